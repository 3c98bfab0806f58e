"""Cycles on the chip, simulated or counted by a board, and seconds on this computer."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

from oidocli import console
from oidocli.audio import SAMPLE_RATE, Samples, read_audio
from oidocli.devices import reference_of
from oidocli.engine import INTERNAL_BYTES, Engine
from oidocli.errors import OidoError
from oidocli.pipeline.folder import Build
from oidocli.speech import check_clip

if TYPE_CHECKING:
    from oidocli.board.client import Board

HOST_ROUNDS = 5

Clips = Sequence[tuple[str, Samples]]


@dataclass(frozen=True)
class Cost:
    """None where a device cannot tell: a board counts only cycles, and the virtual one nothing."""

    cycles: float | None = None
    instructions: float | None = None
    pipeline_stalls: float | None = None
    memory_stalls: float | None = None
    pessimistic_cycles: float | None = None

    @classmethod
    def per_second(cls, costs: Sequence[Self], seconds: float) -> Self:
        columns = ([getattr(cost, field.name) for cost in costs] for field in fields(cls))
        return cls(*(None if None in column else sum(column) / seconds for column in columns))


@dataclass(frozen=True)
class ClipSpeed:
    file: str
    audio_seconds: float
    digest: str
    stages: Mapping[str, Cost]
    total: Cost
    final_text_seconds: float | None  # from the last sample to the text
    pessimistic_final_text_seconds: float | None
    sram_bytes: int
    psram_bytes: int


@dataclass(frozen=True)
class ChipSpeed:
    profile: str
    device: str
    measured: bool  # by a real board
    cpu_hz: int
    clips: Sequence[ClipSpeed]
    fallen_kernels: Sequence[str] = ()


@dataclass(frozen=True)
class HostSpeed:
    profile: str
    audio_seconds: float
    engine_seconds: float
    float_seconds: float
    digests: Sequence[str]


def read_clips(files: Sequence[str], language: str | None = None) -> Clips:
    clips = [(file, read_audio(file)) for file in files] or [("bundled clip", check_clip(language))]
    for file, samples in clips:
        if len(samples) == 0:
            raise OidoError(f"{file} has no samples to time.", "Give a recording of speech.")
    return clips


def simulate(build: Build, clips: Clips, internal_bytes: int = INTERNAL_BYTES) -> ChipSpeed:
    from oidocli.simulator.chip import SimulatedChip
    from oidocli.simulator.timing import CLOCK_HZ

    def cost(counts: Any) -> Cost:
        return Cost(*(getattr(counts, field.name) for field in fields(Cost)))

    results = []
    with console.progress("Simulating", sum(len(samples) for _, samples in clips)) as advance:
        chip = SimulatedChip(build.read_image(), internal_bytes, words=build.read_words())
        for file, samples in clips:
            run = chip.run(samples)
            results.append(
                ClipSpeed(
                    file,
                    len(samples) / SAMPLE_RATE,
                    run.transcript.digest,
                    {stage: cost(counts) for stage, counts in run.stages.items()},
                    cost(run.total),
                    run.final_text_seconds,
                    run.pessimistic_final_text_seconds,
                    run.sram_bytes,
                    run.psram_bytes,
                )
            )
            advance(len(samples))
    fallen = chip.describe().fallen_kernels
    return ChipSpeed(build.manifest.profile, "simulated ESP32-S3", False, CLOCK_HZ, results, fallen)


def measure(board: "Board", clips: Clips) -> ChipSpeed:
    results = []
    with console.progress("Measuring", sum(len(samples) for _, samples in clips)) as advance:
        for file, samples in clips:
            run = board.measure(samples)
            cycles = run.stage_cycles if board.measured else {}
            results.append(
                ClipSpeed(
                    file,
                    len(samples) / SAMPLE_RATE,
                    run.transcript.digest,
                    {stage: Cost(count) for stage, count in cycles.items()},
                    Cost(sum(cycles.values()) if board.measured else None),
                    run.final_cycles / board.cpu_hz if board.measured else None,
                    None,
                    run.internal_bytes,
                    run.external_bytes,
                )
            )
            advance(len(samples))
    profile, fallen = board.image.profile, board.image.fallen_kernels
    return ChipSpeed(profile, board.device, board.measured, board.cpu_hz, results, fallen)


def time_host(build: Build, clips: Clips) -> HostSpeed:
    """Both on one thread, from samples to text, in turn. Each clip counts with its best round."""
    engine, reference = Engine(build.read_image()), reference_of(build)
    engine_seconds = float_seconds = 0.0
    digests = []
    with console.progress("Timing", len(clips)) as advance:
        for _, samples in clips:
            digests.append(engine.transcribe(samples).digest)
            rounds = [
                (_seconds(engine.transcribe, samples), _seconds(reference.transcribe, samples))
                for _ in range(HOST_ROUNDS)
            ]
            engine_seconds += min(ours for ours, _ in rounds)
            float_seconds += min(theirs for _, theirs in rounds)
            advance(1)
    audio_seconds = sum(len(samples) for _, samples in clips) / SAMPLE_RATE
    return HostSpeed(build.manifest.profile, audio_seconds, engine_seconds, float_seconds, digests)


def _seconds(transcribe: Callable[[Samples], object], samples: Samples) -> float:
    start = time.perf_counter()
    transcribe(samples)
    return time.perf_counter() - start
