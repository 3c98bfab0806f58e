"""The same scalar machine code here and on qemu-xtensa: results and instruction counts."""

import itertools
import random
import re
import shutil
import subprocess

import numpy as np
import pytest

from oidocli.native.simulator import lib
from oidocli.simulator.isa.encoding import Origin, Register
from oidocli.simulator.isa.scalar import SCALAR
from oidocli.simulator.machine import Machine
from oidocli.simulator.toolchain import FEATURES

OUTPUT_WORDS = 4096
NOT_IN_QEMU = ("muluh", "mulsh")  # its one core with windows and an FPU lacks these
START = f"""
.bss
.align 16
.global output
output: .space {3 * OUTPUT_WORDS}
stored: .space {OUTPUT_WORDS}
.text
.align 4
.global _start
_start:
    movi a6, output
    call4 main
    movi a2, 13 /* write */
    movi a6, 1
    movi a3, output
    movi a4, {4 * OUTPUT_WORDS}
    .byte 0, 0x50, 0 /* syscall */
    movi a2, 118 /* exit */
    movi a6, 0
    .byte 0, 0x50, 0
"""
MULTIPLY = """
unsigned long long __muldi3(unsigned long long x, unsigned long long y) {
    unsigned long long sum = 0;
    for (; y; y >>= 1, x <<= 1) sum += y & 1 ? x : 0;
    return sum;
}
"""
START_INSTRUCTIONS = 11  # call4 is two


def moved_down(words, machine):
    """QEMU maps nothing near or past 1 GiB, so every word that points into the program changes."""
    size = machine.iram_bytes + machine.static_bytes + 1024
    points_in = (words - np.uint32(lib.SIM_IRAM) < size) | (
        words - np.uint32(lib.SIM_INTERNAL) < size
    )
    return np.where(points_in, words - (1 << 28), words)


@pytest.fixture
def run_both(link, tmp_path):
    """Runs main(output) on both, compares the counts, and returns both outputs."""
    if not shutil.which("qemu-xtensa"):
        pytest.skip("qemu-xtensa is not installed (Debian: qemu-user)")

    def run_both(functions=None, assembly="", **options):
        options["c"] = MULTIPLY + options.get("c", "")
        features = [name for name in FEATURES if name != "mul32high"]
        elf = link(functions, assembly=START + assembly, features=features, **options)
        machine = Machine(elf, stack_bytes=64 * 1024)
        machine.call("main", machine.address("output"))
        log, lowered = tmp_path / "trace", tmp_path / "lowered.elf"
        words = np.fromfile(elf, np.uint32)
        words[6] = machine.address("_start")  # the header's entry point
        code = machine.program.code_at(words[6], machine.iram_bytes)  # all but the literals
        moved, at = bytearray(moved_down(words, machine)), elf.read_bytes().index(code)
        moved[at : at + len(code)] = code
        lowered.write_bytes(moved)
        lowered.chmod(0o755)
        tracing = ("-singlestep", "-d", "exec,nochain", "-D", log)
        qemu = subprocess.run(
            ["qemu-xtensa", "-cpu", "de233_fpu", *tracing, lowered], capture_output=True, check=True
        )
        # An instruction that overflows or underflows the window is traced again after the handler.
        trace = re.findall(r"\[\w+/(\w+)/", log.read_text())
        executed = len(list(itertools.groupby(trace)))
        assert machine.counts.instructions == executed - START_INSTRUCTIONS
        ours = machine.read(machine.address("output"), OUTPUT_WORDS, np.uint32)
        return moved_down(ours, machine), np.frombuffer(qemu.stdout, np.uint32)

    return run_both


def operand_pool(rng):
    integers = [0, 1, 2, 31, 32, 2**31, 2**31 - 1, 2**32 - 1, 0x8000, 0xFFFF, 2**32 - 32, 256]
    integers += [rng.getrandbits(rng.choice([4, 12, 32])) for _ in range(20)]
    floats = [0.0, -0.0, 0.5, 1.5, -2.5, 3e9, -3e9, 5e9, 1e-40, np.inf, -np.inf, np.nan]
    floats += [rng.gauss(0, 1) * 10 ** rng.randint(-2, 6) for _ in range(20)]
    return integers + np.array(floats, np.float32).view(np.uint32).tolist()


def one_case(row, rng):
    """Lines that give an instruction random operands, run it, and append what it did at a2.

    a3 points to the pool, and a4 is scratch. The instruction goes in as bytes, for QEMU to decode.
    """
    word, before, after = row.opcode, [f"movi a4, {rng.randrange(32)}", "ssr a4"], []
    spare = rng.sample(range(5, 16), 3)
    stores = row.name.startswith(("s8i", "s16i", "s32i", "ss")) and row.operands[1:]
    for operand in row.operands:
        field = rng.getrandbits(len(operand.bits))
        if isinstance(operand, Register):
            field = spare.pop() if operand.file != "f" else field
            name, pick = f"{operand.file}{field}", 4 * rng.randrange(32)
            if operand.role == "base":  # stores go to the output's last quarter, loads to the pool
                before.append(f"movi {name}, {'stored' if stores else 'pool'}")
            elif operand.role == "index":
                before.append(f"movi {name}, {pick}")
            elif operand.file == "a":
                divides = row.name.startswith(("quo", "rem")) and operand.role == "y"
                before.append(f"l32i {name}, a3, {4 * rng.randrange(1, 7) if divides else pick}")
            elif operand.file == "f":
                before.append(f"lsi {name}, a3, {128 + pick}")
            else:
                before += [
                    "const.s f0, 1",
                    f"const.s f1, {rng.randrange(2)}",
                    f"oeq.s {name}, f0, f1",
                ]
            if operand.written:
                after += {
                    "a": [f"s32i {name}, a2, 0"],
                    "f": [f"ssi {name}, a2, 0"],
                    "b": ["movi a4, 2", f"movt a4, a3, {name}", "s32i a4, a2, 0"],
                }[operand.file] + ["addi a2, a2, 4"]
        elif operand.origin is Origin.BRANCH:  # over the two instructions below
            field = row.length + 6 - 4
            before += ["movi a4, 0"] + (
                [f"extui {name}, {name}, 0, 2"] if "loop" in row.name else []
            )
            before += (
                [f"addi {name}, {name}, {int(row.name == 'loop')}"] if "loop" in row.name else []
            )
            after += ["addi a4, a4, 1", "addi a4, a4, 2", "s32i a4, a2, 0", "addi a2, a2, 4"]
        elif row.name == "slli":
            field = rng.randrange(1, 32)
        word |= sum((field >> at & 1) << bit for at, bit in enumerate(operand.bits))
    if not after:
        after = ["rsr.sar a4", "s32i a4, a2, 0", "addi a2, a2, 4"]
    code = ", ".join(str(byte) for byte in word.to_bytes(row.length, "little"))
    return [*before, f".byte {code}", *after]


@pytest.mark.parametrize("seed", range(4))
def test_every_instruction_on_random_operands(run_both, seed):
    rng = random.Random(seed)
    calls = re.compile(r"call|ret|entry|movsp|jx|l32r")  # compiled C covers these
    rows = [row for row in SCALAR if not calls.match(row.name) and row.name not in NOT_IN_QEMU]
    lines = [line for row in rows * 16 for line in one_case(row, rng)]
    pool = ", ".join(str(word) for word in operand_pool(rng) * 5)
    ours, theirs = run_both(
        {"main": ";".join(["movi a3, pool", *lines])},
        assembly=f".data\n.align 4\npool: .word {pool}\n.text\n",
    )
    # Which quiet NaN an operation gives is not modelled.
    differ = (ours != theirs) & ~(
        np.isnan(ours.view(np.float32)) & np.isnan(theirs.view(np.float32))
    )
    assert np.flatnonzero(differ).tolist() == []
    assert np.count_nonzero(ours) > 1500


PROGRAM = """
#include <stdint.h>
typedef struct { int16_t key; uint8_t tag[21]; } record;
static uint32_t state = SEED;
static uint32_t next(void) { return state ^= state << 13, state ^= state >> 17, state *= 5; }

__attribute__((noinline)) static uint32_t descend(int depth, uint32_t a, uint32_t b, uint32_t c,
                                                  uint32_t d, uint32_t e, uint32_t f, uint32_t g) {
    if (depth == 0) return a + g;
    uint32_t first = descend(depth - 1, b, c, d, e, f, g, a ^ next());
    return first * 3 + (depth % 5 ? b - e : descend(depth / 3, g, f, e, d, c, b, first));
}

static void sort(record *r, int count) {
    if (count < 2) return;
    int low = 0;
    for (int i = 1; i < count; i++)
        if (r[i].key < r[0].key) { record t = r[++low]; r[low] = r[i]; r[i] = t; }
    record t = r[0]; r[0] = r[low]; r[low] = t;
    sort(r, low), sort(r + low + 1, count - low - 1);
}

uint32_t wide_frames(uint32_t depth);
int main(uint32_t *out) {
    *out++ = descend(22, 1, 2, 3, 4, 5, 6, 7);
    *out++ = wide_frames(20);
    record records[24];
    for (int i = 0; i < 24; i++) {
        __builtin_memset(records[i].tag, next(), next() % 8 + 14);
        records[i].key = next();
    }
    sort(records, 24);
    float sum = 0;
    for (int i = 0; i < 24; i++) {
        int64_t wide = (int64_t)((uint64_t)next() << next() % 32) * (i % 2 ? 1 : -1);
        *out++ = records[i].key + records[i].tag[13];
        *out++ = wide / (records[i].key | 1) >> i;
        sum = sum * 0.75f + (float)records[i].key - (sum > 99.0f ? (float)(next() >> 20) : 0.25f);
        switch (next() % 6) {
        case 0: *out++ = (int32_t)sum; break;
        case 1: *out++ = __builtin_clz(next() | 1); break;
        case 2: *out++ = next() % (i + 1); break;
        case 3: *out++ = (int8_t)next(); break;
        case 4: *out++ = wide < -1; break;
        default: *out++ = wide >> 40;
        }
    }
    return 0;
}
"""

# Calls of every size, each with live registers to spill, around a stack pointer that moves.
FRAMES = {
    "wide_frames": "beqz a2, 1f; addi a14, a2, -1; addi a7, a2, 5; slli a11, a2, 9;"
    "call12 middle_frames; add a2, a14, a7; xor a2, a2, a11; 1:",
    "middle_frames": "mov a10, a2; addx8 a6, a2, a2; call8 narrow_frames; addi a8, a1, -32;"
    "movsp a1, a8; addx2 a2, a10, a6",
    "narrow_frames": "mov a6, a2; addi a3, a2, 77; call4 wide_frames; mov a4, a0;"
    "call0 1f; mov a0, a4; j 2f; .align 4; 1: sub a2, a6, a3; ret; 2:",
}


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-Os"])
@pytest.mark.parametrize("seed", [1, 20260101])
def test_compiled_c(run_both, level, seed):
    ours, theirs = run_both(FRAMES, c=PROGRAM, flags=[level, f"-DSEED={seed}"])
    assert ours.tolist() == theirs.tolist()
    assert np.count_nonzero(ours) > 60


def test_high_products_which_qemu_lacks(load):
    machine = load({name: f"{name} a2, a2, a3" for name in NOT_IN_QEMU})
    for x, y in itertools.product(operand_pool(random.Random(0))[:16], repeat=2):
        signed = [value - (value >> 31 << 32) for value in (x, y)]
        assert machine.call("muluh", x, y) % 2**32 == x * y >> 32
        assert machine.call("mulsh", x, y) == signed[0] * signed[1] >> 32
