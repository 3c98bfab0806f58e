"""The cycle model: every cost in CPU cycles, each with its source.

docs/simulator.md names the sources in full:
  [manual]   the ESP32-S3 Technical Reference Manual, chapter 1
  [esp32sim] measurements on a board at 240 MHz, with flash and octal PSRAM at 80 MHz
  [hw-mcp]   measurements of the vector instructions on a board
  [gcc]      the pipeline description in GCC's Xtensa back end
  [assumed]  nothing published was found
"""

from dataclasses import dataclass, fields
from typing import Self

from oidocli.simulator.isa.encoding import Instruction

CLOCK_HZ = 240_000_000
TICKS_PER_CYCLE = 10  # the core counts whole ticks

ISSUE = 1  # [esp32sim] any instruction not listed in SLOW_INSTRUCTIONS
SLOW_INSTRUCTIONS = {  # [esp32sim]
    **dict.fromkeys(("loop", "loopnez", "loopgtz"), 5),
    **dict.fromkeys(("quos", "quou"), 4),
    **dict.fromkeys(("rems", "remu"), 5),
    "jx": 4,  # 6 with the jump
    "l32r": 2,  # measured between 1 and 2
}
WIDE_STORE = 0.6  # [hw-mcp] more, for storing 128 bits
FETCH_BYTES = 4  # [esp32sim] a loop body at 3 mod 4 pays for straddling a fetch

EVENTS = {
    # A late result that the next instruction uses. The instruction tables say which are late.
    "interlock": 1,  # [manual] vectors; [esp32sim] loads; [gcc] multiplies, float conversions
    "straddle": 1,  # [esp32sim] for loops; [assumed] for other jumps
    "taken_jump": 2,  # [manual, esp32sim] 3 with the instruction; calls and returns too
    "float_latency": 4,  # [esp32sim] add, multiply, multiply-add
    "window_spill": 17.5,  # [esp32sim] 35 for the pair
    "window_fill": 17.5,
    "flash_line": 473,  # [esp32sim] 64 bytes: 32 MB/s, as the paper's authors measured
    "psram_line": 170,  # [esp32sim] 64 bytes: 89 MB/s, likewise
    "psram_write_back": 170,  # [assumed] as long as a read
    "code_line": 266,  # [esp32sim] 32 bytes from flash
    "register_write": 4,  # [esp32sim] the cache controller's registers
}

# As firmware/sdkconfig.defaults sets them. Least-recently-used replacement is [assumed].
CACHES = {
    "data_cache": {"bytes": 64 * 1024, "ways": 8, "line_bytes": 64},
    "code_cache": {"bytes": 16 * 1024, "ways": 8, "line_bytes": 32},
}

PESSIMISTIC_MULTIPLY_ACCUMULATE = 2  # nobody has published the rate of vmulas on its own

_WIDE_STORES = {"store_128", "st_qr", "store_window", "store_qacc_128", "stf_128"}


def ticks(cycles: float) -> int:
    return round(cycles * TICKS_PER_CYCLE)


def issue_cycles(instruction: Instruction) -> float:
    """What an instruction costs if it waits for nothing and jumps nowhere."""
    extra = WIDE_STORE if _WIDE_STORES.intersection(instruction.steps) else 0
    return SLOW_INSTRUCTIONS.get(instruction.name, ISSUE) + extra


@dataclass(frozen=True)
class Counts:
    """What some code did. Every figure in cycles is an estimate."""

    instructions: int = 0
    multiply_accumulates: int = 0  # vector instructions, not lanes
    issue_cycles: float = 0
    pipeline_stalls: float = 0  # cycles waiting for a result or a fetch
    memory_stalls: float = 0  # cycles waiting for flash or PSRAM
    bus_cycles: float = 0  # of transfers from and to flash and PSRAM, waited for or not

    @classmethod
    def from_c(cls, row: list[int]) -> Self:
        """Reads the members of a `sim_counts`."""
        return cls(row[0], row[1], *(time / TICKS_PER_CYCLE for time in row[2:]))

    @property
    def cycles(self) -> float:
        return self.issue_cycles + self.pipeline_stalls + self.memory_stalls

    @property
    def pessimistic_cycles(self) -> float:
        """If no transfer overlapped with computing, and multiply-accumulates were slower."""
        slower = (PESSIMISTIC_MULTIPLY_ACCUMULATE - ISSUE) * self.multiply_accumulates
        return self.issue_cycles + self.pipeline_stalls + self.bus_cycles + slower

    def __add__(self, other: Self) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(getattr(self, name) + getattr(other, name) for name in names))
