"""One core of an ESP32-S3 and its memories, with a program loaded: call its functions, count."""

import struct
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from oidocli.errors import OidoError
from oidocli.native.simulator import ffi, lib
from oidocli.simulator import timing
from oidocli.simulator.isa.decoder import decode
from oidocli.simulator.lowering import UnsupportedError, lower
from oidocli.simulator.program import Program
from oidocli.simulator.timing import Counts

Memory = Literal["internal", "psram", "flash"]

STACK_BYTES = 8 * 1024
_SLICE = 20_000_000  # instructions between chances for Python to see Ctrl-C
_DECODE_AHEAD = 64
_COUNTERS = len(ffi.typeof("sim_counts").fields)


class SimulationError(OidoError):
    """The program did something that the chip forbids, or whose result is in doubt."""

    def __init__(self, fault: str, place: str) -> None:
        super().__init__(
            f"The simulated chip stopped at {place}: {fault}.",
            "This is a fault in that code: mend it, or report it with this message.",
        )


@dataclass
class _Region:
    base: int
    data: NDArray[np.uint8]
    used: int = 0


class Machine:
    """Use one from one thread at a time. Several run in parallel: the core releases the GIL."""

    def __init__(self, elf: Path, stack_bytes: int = STACK_BYTES) -> None:
        self.program = Program(elf)
        self._regions: dict[Memory, _Region] = {
            "internal": _Region(lib.SIM_INTERNAL, np.zeros(lib.SIM_INTERNAL_BYTES, np.uint8)),
            "psram": _Region(lib.SIM_PSRAM, np.zeros(lib.SIM_PSRAM_BYTES, np.uint8)),
            "flash": _Region(lib.SIM_FLASH, np.zeros(lib.SIM_FLASH_BYTES, np.uint8)),
        }
        self.iram_bytes = self._extent(lib.SIM_IRAM, lib.SIM_INTERNAL_BYTES)
        flash_code_bytes = self._extent(lib.SIM_FLASH_CODE, lib.SIM_FLASH_BYTES)
        for section in self.program.sections:
            if not section.is_code:
                self.write(section.address, section.data)
        for region in self._regions.values():
            region.used = self._extent(region.base, len(region.data))
        internal, flash = self._regions["internal"], self._regions["flash"]
        internal.used = max(internal.used, self.iram_bytes)
        flash.used = max(flash.used, flash_code_bytes)
        self.static_bytes = internal.used - self.iram_bytes
        stack_limit = self.allocate(stack_bytes)
        self._stack_top = stack_limit + stack_bytes

        # Function 0 is the core's mark for code that is not decoded yet.
        functions = len(self.program.functions) + 1
        self._counts = np.zeros((lib.SIM_STAGES, functions, _COUNTERS), np.uint64)
        setup: dict[str, Any] = {
            **{
                str(name): ffi.from_buffer("uint8_t[]", r.data) for name, r in self._regions.items()
            },
            "data_start": lib.SIM_INTERNAL + self.iram_bytes,
            "stack_limit": stack_limit,
            "iram_bytes": self.iram_bytes,
            "flash_code_bytes": flash_code_bytes,
            "functions": functions,
            "counts": ffi.from_buffer("sim_counts[]", self._counts),
            "timing": {name: timing.ticks(cost) for name, cost in timing.EVENTS.items()}
            | timing.CACHES,
        }
        cpu = lib.sim_create(ffi.new("sim_setup *", setup))
        if cpu == ffi.NULL:
            raise MemoryError
        self._cpu = ffi.gc(cpu, lib.sim_destroy)
        self._state = ffi.new("sim_state *")
        self._decoded: set[int] = set()
        self.reset()

    def address(self, symbol: str) -> int:
        return self.program.symbols[symbol]

    def allocate(self, size: int, memory: Memory = "internal", align: int = 16) -> int:
        """The address of `size` bytes that nothing else uses. They are never freed."""
        region = self._regions[memory]
        start = region.used + -region.used % align
        if start + size > len(region.data):
            raise OidoError(
                f"The chip's {memory} memory has {len(region.data) - start:,} bytes left, "
                f"and {size:,} are needed.",
                "Use a smaller model or buffer.",
            )
        region.used = start + size
        return region.base + start

    def put(self, data: bytes | NDArray[Any], memory: Memory = "internal", align: int = 16) -> int:
        """Allocates a copy of `data`, and returns its address."""
        address = self.allocate(
            len(data) if isinstance(data, bytes) else data.nbytes, memory, align
        )
        self.write(address, data)
        return address

    def write(self, address: int, data: bytes | NDArray[Any]) -> None:
        """Writes as a debugger would: even to flash, at no cost, and leaving the caches alone."""
        content = np.frombuffer(data if isinstance(data, bytes) else data.tobytes(), np.uint8)
        self._view(address, len(content))[:] = content

    def read(self, address: int, count: int, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        """A copy of `count` elements."""
        return self._view(address, count * np.dtype(dtype).itemsize).copy().view(dtype)

    def call(
        self,
        symbol: str,
        *arguments: int | float,
        limit: int = 10_000_000_000,
        meanwhile: Callable[[], None] | None = None,
    ) -> int:
        """Calls a function whose arguments are 32-bit words, and returns its result as signed.

        A call that takes more than `limit` instructions is a runaway. `meanwhile` stands for the
        other core: it runs about every millisecond of the chip's time.
        """
        words = [_word(argument) for argument in arguments]
        on_stack = np.array(words[lib.SIM_REGISTER_ARGUMENTS :], np.uint32)
        stack = (self._stack_top - on_stack.nbytes) & ~15
        self.write(stack, on_stack)
        in_registers = (words + [0] * lib.SIM_REGISTER_ARGUMENTS)[: lib.SIM_REGISTER_ARGUMENTS]
        lib.sim_call(self._cpu, self.address(symbol), stack, in_registers)
        state = self._state
        step = timing.CLOCK_HZ // 1000 if meanwhile else _SLICE
        while (stop := lib.sim_run(self._cpu, step, state)) != lib.SIM_RETURNED:
            if stop == lib.SIM_FAULT:
                raise self._error(ffi.string(state.fault).decode(), state.address)
            if state.instructions > limit:
                raise self._error(f"a runaway, past {limit:,} instructions", state.address)
            if stop == lib.SIM_UNDECODED:
                self._decode_from(state.address)
            elif meanwhile:
                meanwhile()
        return int(ffi.cast("int32_t", state.result))

    def reset(self) -> None:
        """Zeroes the counts and the registers, and empties the caches. Memory stays."""
        lib.sim_reset(self._cpu)
        self._counts[:] = 0
        self._state.lowest_stack = self._stack_top

    def save_ram(self) -> dict[int, NDArray[np.uint8]]:
        """What is allocated in internal RAM and PSRAM, by address, to `write` back later."""
        regions = (self._regions["internal"], self._regions["psram"])
        return {region.base: region.data[: region.used].copy() for region in regions}

    @property
    def stack_bytes_used(self) -> int:
        """The most since the last reset."""
        return max(0, self._stack_top - int(self._state.lowest_stack))

    @property
    def counts(self) -> Counts:
        """Since the last reset, as are the counts by stage and by function."""
        return Counts.from_c(np.einsum("sfc->c", self._counts).tolist())

    def counts_by_stage(self) -> dict[int, Counts]:
        rows = self._counts.sum(axis=1).tolist()
        return {stage: Counts.from_c(row) for stage, row in enumerate(rows) if any(row)}

    def counts_by_function(self, stage: int | None = None) -> dict[str, Counts]:
        """What each function did itself, without its callees; the slowest first."""
        rows = self._counts.sum(axis=0) if stage is None else self._counts[stage]
        totals: dict[str, Counts] = defaultdict(Counts)
        for name, row in zip(self.program.functions, rows[1:].tolist(), strict=True):
            if any(row):
                totals[name] += Counts.from_c(row)
        return dict(sorted(totals.items(), key=lambda item: -item[1].cycles))

    def _extent(self, base: int, size: int) -> int:
        """How far the program reaches into a range of addresses."""
        inside = (s for s in self.program.sections if base <= s.address < base + size)
        return max((section.end - base for section in inside), default=0)

    def _view(self, address: int, size: int) -> NDArray[np.uint8]:
        for region in self._regions.values():
            if region.base <= address <= region.base + len(region.data) - size:
                return region.data[address - region.base :][:size]
        raise ValueError(f"{size} bytes at {address:#x} are outside the chip's data memory")

    def _decode_from(self, first: int) -> None:
        """Decodes the instruction that is due, and looks ahead as far as the bytes make sense."""
        address = first
        for _ in range(_DECODE_AHEAD):
            code = self.program.code_at(address, 4)
            decoded = decode(code, address) if code else None
            try:
                if decoded is None:
                    reason = f"unknown instruction {code.hex(' ')}" if code else "no code is here"
                    raise UnsupportedError(reason)
                members = lower(decoded, address, self.program)
            except UnsupportedError as error:
                if address == first:
                    raise self._error(str(error), address) from None
                return
            lib.sim_define(self._cpu, ffi.new("sim_instruction *", members))
            self._decoded.add(address)
            address += decoded.instruction.length
            if address in self._decoded:
                return

    def _error(self, fault: str, address: int) -> SimulationError:
        code = self.program.code_at(address, 4)
        decoded = decode(code, address) if code else None
        place = self.program.place_of(address)
        return SimulationError(fault, f"{place} ({decoded})" if decoded else place)


def _word(argument: int | float) -> int:
    if isinstance(argument, float | np.floating):
        return int.from_bytes(struct.pack("<f", argument), "little")
    return int(argument) & 0xFFFFFFFF
