"""The engine's ESP32-S3 build on the simulator, set up as the firmware sets it up."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from oidocli import prebuilt
from oidocli.engine import EXTERNAL_BYTES, INTERNAL_BYTES, SAMPLE_RATE, Engine, ImageInfo, Samples
from oidocli.native.engine import ffi, lib
from oidocli.paths import bundled
from oidocli.simulator.machine import Machine, SimulationError
from oidocli.simulator.timing import CACHES, CLOCK_HZ, Counts
from oidocli.simulator.toolchain import TARGET, build
from oidocli.transcript import Command, Transcript

BLOCK_SAMPLES = 320  # audio arrives 20 ms at a time
_STAGES = {
    number: name.removeprefix("OIDO_STAGE_").lower()
    for number, name in ffi.typeof("oido_stage").elements.items()
}


def engine_program() -> Path:
    """Builds the engine and target/runner.c, and returns the ELF file."""
    if (ready_made := prebuilt.place("engine.elf")).is_file():
        return ready_made
    component = bundled("firmware") / "components" / "oido"
    text = re.sub(r"#.*", "", (component / "sources.cmake").read_text(encoding="utf-8"))
    lists = {name: words.split() for name, words in re.findall(r"set\((\w+)([^)]*)\)", text)}
    sources = [component / name for name in lists["OIDO_SOURCES"] + lists["OIDO_ESP32S3_SOURCES"]]
    folders = [component / name for name in lists["OIDO_INCLUDE_DIRS"]]
    return build(
        [*sources, TARGET / "runner.c"],
        include_dirs=[*folders, TARGET.parent / "core"],
        flags=lists["OIDO_C_FLAGS"],
    )


@dataclass(frozen=True)
class Run:
    """One clip, from samples to text. Instructions are counted; every time is an estimate."""

    transcript: Transcript
    audio_seconds: float
    total: Counts
    stages: dict[str, Counts]  # "idle" is what the engine did between its named stages
    functions: dict[str, Counts]  # the slowest first
    final_text_seconds: float  # after the last sample arrives
    pessimistic_final_text_seconds: float
    sram_bytes: int  # of the internal arena, the stack and static data
    psram_bytes: int
    iram_bytes: int  # code

    @property
    def instructions_per_audio_second(self) -> float:
        return self.total.instructions / self.audio_seconds

    @property
    def rtf(self) -> float:
        return self.total.cycles / CLOCK_HZ / self.audio_seconds

    @property
    def pessimistic_rtf(self) -> float:
        return self.total.pessimistic_cycles / CLOCK_HZ / self.audio_seconds


class SimulatedChip:
    """Opens an image, which is not counted, then starts every run from that state, caches empty.

    `elf` is the engine and target/runner.c built by another compiler, linked by target/iram.ld.
    """

    def __init__(
        self,
        image: bytes,
        internal_bytes: int = INTERNAL_BYTES,
        elf: Path | None = None,
        words: bytes = b"",
    ) -> None:
        self.machine = machine = Machine(elf or engine_program())
        line = CACHES["data_cache"]["line_bytes"]
        self._block = machine.allocate(2 * BLOCK_SAMPLES)
        status = machine.call(
            "runner_open",
            *(machine.put(image, "flash", line), len(image)),
            *(machine.allocate(internal_bytes, "internal", line), internal_bytes),
            *(machine.allocate(EXTERNAL_BYTES, "psram", line), EXTERNAL_BYTES),
        )
        if status != lib.OIDO_OK:
            Engine(image, internal_bytes)  # the host's engine says what is wrong
            raise SimulationError(f"status {status} for an image that the host opens", "oido_open")
        if words and machine.call("runner_use_words", machine.put(words, "flash"), len(words)):
            Engine(image).use_words(words)
            raise SimulationError("a fault in lists that the host takes", "oido_use_words")
        self._opening_stack_bytes = machine.stack_bytes_used
        self._opened = machine.save_ram()

    def describe(self) -> ImageInfo:
        self.machine.call("runner_describe")
        info = self._structs("oido_info", self.machine.address("runner_info"), 1)
        return ImageInfo.from_c(info[0])

    def run(self, samples: Samples) -> Run:
        """Pushes 16 kHz mono samples as they would arrive from a microphone."""
        if samples.dtype != np.int16 or samples.ndim != 1:
            raise TypeError(f"expected mono int16 samples, not {samples.dtype} {samples.shape}")
        machine = self.machine
        for address, data in self._opened.items():
            machine.write(address, data)
        machine.reset()

        stretches: list[Transcript] = []
        # The work so far when each block arrives, with that moment in cycles before the last one.
        arrivals = [(Counts(), len(samples) / SAMPLE_RATE * CLOCK_HZ)]
        for start in range(0, len(samples), BLOCK_SAMPLES):
            block = samples[start : start + BLOCK_SAMPLES]
            to_come = len(samples) - start - len(block)
            arrivals.append((machine.counts, to_come / SAMPLE_RATE * CLOCK_HZ))
            machine.write(self._block, block)
            taken = 0
            while taken < len(block):
                taken += machine.call("runner_push", self._block + 2 * taken, len(block) - taken)
                stretches += self._poll()
        machine.call("runner_finish")
        stretches += self._poll()

        total, functions = machine.counts, machine.counts_by_function()
        stages = {_STAGES[stage]: counts for stage, counts in machine.counts_by_stage().items()}
        # The text is late by the work that follows the last wait for audio, less its head start.
        late = max(total.cycles - done.cycles - early for done, early in arrivals)
        at_worst = max(
            total.pessimistic_cycles - done.pessimistic_cycles - early for done, early in arrivals
        )
        info = self.describe()
        stack_bytes = max(machine.stack_bytes_used, self._opening_stack_bytes)
        return Run(
            transcript=Transcript.join(stretches),
            audio_seconds=len(samples) / SAMPLE_RATE,
            total=total,
            stages=stages,
            functions=functions,
            final_text_seconds=late / CLOCK_HZ,
            pessimistic_final_text_seconds=at_worst / CLOCK_HZ,
            sram_bytes=info.internal_bytes + stack_bytes + machine.static_bytes,
            psram_bytes=info.external_bytes,
            iram_bytes=machine.iram_bytes,
        )

    def _poll(self) -> list[Transcript]:
        machine, stretches = self.machine, []
        while machine.call("runner_poll"):
            result = machine.read(machine.address("runner_result"), 10, np.uint32).tolist()
            text, text_bytes, words, word_count, digest_low, digest_high = result[:6]
            has_command, line, line_bytes, score = result[6:]
            stretches.append(
                Transcript.from_c(
                    self._bytes(text, text_bytes),
                    self._structs("oido_word", words, word_count),
                    digest_high << 32 | digest_low,
                    Command.from_c(self._bytes(line, line_bytes), score) if has_command else None,
                )
            )
        return stretches

    def _bytes(self, address: int, count: int) -> bytes:
        return self.machine.read(address, count).tobytes() if count else b""

    def _structs(self, name: str, address: int, count: int) -> Any:
        """Structs that hold no pointers, and so have the same layout on the chip and the host."""
        data = self._bytes(address, count * ffi.sizeof(name))
        return ffi.from_buffer(f"{name}[]", data)
