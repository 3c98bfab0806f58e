"""Small programs must cost what they were measured to cost on boards (see docs/simulator.md)."""

import pytest

from oidocli.native.simulator import lib
from oidocli.simulator.timing import CLOCK_HZ

# A name: code, and the published cycles of one pass through it. It starts on a word; a2 points to
# RAM and a3 is zero.
COSTS = {
    "plain": ("add a4, a4, a4", 1),
    "not_taken": ("bnez.n a3, 1f; nop.n; 1:", 1 + 1),
    "taken": ("beqz.n a3, 1f; nop.n; 1:", 3),
    "jump": ("j 1f; .byte 0; 1:", 3),
    "load_use": ("l32i a4, a2, 0; add a5, a4, a4", 2 + 1),
    "load_gap_use": ("l32i a4, a2, 0; nop; add a5, a4, a4", 3),
    "indirect_jump": ("movi a4, 1f; nop.n; jx a4; 1:", 2 + 1 + 6),  # movi is an l32r here
    "multiply_use": ("mull a4, a2, a2; add a5, a4, a4", 2 + 1),
    "quotient": ("quou a4, a2, a2", 4),
    "remainder": ("rems a4, a2, a2", 5),
    "float_chain": ("madd.s f0, f1, f2", 4),
    "float_streams": ("add.s f0, f0, f4; add.s f1, f1, f4; mul.s f2, f2, f4; add.s f3, f3, f4", 4),
    "vector_chain": ("ee.vadds.s16 q0, q0, q0", 1),
    "vector_load_use": ("ee.vld.128.ip q0, a2, 0; ee.vadds.s16 q1, q0, q0", 2 + 1),
    "vector_product_use": ("ee.vmul.s16 q0, q1, q1; ee.vadds.s16 q2, q0, q0", 2 + 1),
    "vector_store": ("ee.vst.128.ip q0, a2, 0", 1.6),
    "load_st_qr": ("ld.qr q0, a2, 0; st.qr q0, a2, 0", 1 + 1.6),
    "accumulate_chain": ("ee.vmulas.s8.accx.ld.ip q0, a2, 0, q1, q1", 1),
    "accumulate_read": ("ee.vmulas.s8.qacc q1, q1; ee.srcmb.s8.qacc q2, a3, 0", 2 + 1),
}
CALLEE = ".align 4; 3: entry a1, 32; retw.n; 4:"
READ = "loop a3, 1f; .rept 4; ee.vld.128.ip q0, a2, 16; .endr; 1:"
REQUEST = f"movi a6, {lib.SIM_PRELOAD_ADDRESS}; s32i a2, a6, 0; slli a7, a3, 6; s32i a7, a6, 4"
WORK = "loopnez a4, 2f; nop; 2:"
FUNCTIONS = {
    **{
        f"{name}_{count}": f"nop.n; nop; .rept {count}; {code}; .endr"
        for name, (code, _) in COSTS.items()
        for count in (8, 264)
    },
    **{
        f"calls_{count}": f"movi a4, 3f; .rept {count}; callx8 a4; .endr; j 4f; {CALLEE}"
        for count in (8, 264)
    },
    # Loop instructions as bytes, so that nothing aligns the body.
    **{
        f"body_at_{(6 + 3 * count) % 4}": "nop;" * count + ".byte 0x76, 0x82, 3; nop.n; nop.n"
        for count in range(4)
    },
    "set_up": "nop.n; nop.n; nop.n; loop a2, 1f; nop; 1:",
    "no_set_up": "nop.n; nop.n; nop.n; nop",
    "back_edge": "loop a3, 1f; add a5, a4, a4; l32i a4, a2, 0; 1:",
    "recurse": "beqz a2, 1f; addi a10, a2, -1; call8 recurse; 1:",
    "read": READ,
    "write": READ.replace("vld", "vst"),
    "preloaded": f"{REQUEST}; {WORK}; {READ}",
    "two_requests": f"{REQUEST}; addmi a2, a2, 16384; {REQUEST}",
    "miss_during_preload": f"{REQUEST}; l32i a4, a4, 0",
    "strided": "loop a3, 1f; l32i a5, a2, 0; add a2, a2, a4; 1:",
    "products": "loop a2, 1f; ee.vsmulas.s8.qacc q0, q0, 0; 1:",
}


@pytest.fixture(scope="module")
def machine(load):
    return load(FUNCTIONS)


@pytest.fixture(scope="module")
def ram(machine):
    return machine.allocate(128 * 1024)


def measure(machine, *call):
    machine.reset()
    machine.call(*call)
    return machine.counts


def more_cycles(machine, longer, shorter):
    return measure(machine, *longer).cycles - measure(machine, *shorter).cycles


@pytest.mark.parametrize("name", COSTS)
def test_instruction_costs(machine, ram, name):
    cycles = more_cycles(machine, (f"{name}_264", ram, 0), (f"{name}_8", ram, 0))
    assert cycles / 256 == pytest.approx(COSTS[name][1])


def test_call_and_return(machine):
    assert more_cycles(machine, ["calls_264"], ["calls_8"]) == 1920


def test_loop_set_up(machine):
    assert more_cycles(machine, ("set_up", 1), ["no_set_up"]) == 5


@pytest.mark.parametrize(("offset", "cycles"), [(0, 2), (1, 2), (2, 2), (3, 3)])
def test_a_loop_pass_is_free_unless_its_body_straddles_a_fetch(machine, offset, cycles):
    name = f"body_at_{offset}"
    assert more_cycles(machine, (name, 101), (name, 1)) == 100 * cycles


def test_a_late_result_stalls_across_the_back_edge(machine, ram):
    assert more_cycles(machine, ("back_edge", ram, 101), ("back_edge", ram, 1)) == 100 * 3


def test_window_overflow_and_underflow(machine):
    def level(depth):
        return more_cycles(machine, ("recurse", depth + 1), ("recurse", depth))

    assert level(20) - level(2) == 35


def megabytes_a_second(counts, size):
    return size / counts.cycles * CLOCK_HZ / 1e6


@pytest.mark.parametrize(("memory", "rate"), [("internal", 3800), ("psram", 89), ("flash", 32)])
def test_read_rates(machine, ram, memory, rate):
    address = {"internal": ram, "psram": lib.SIM_PSRAM, "flash": lib.SIM_FLASH}[memory]
    counts = measure(machine, "read", address, 2048)
    assert megabytes_a_second(counts, 2048 * 64) == pytest.approx(rate, rel=0.015)


def test_memcpy_rate(machine, ram):
    counts = measure(machine, "memcpy", ram, ram + 65536, 65536)
    assert megabytes_a_second(counts, 65536) == pytest.approx(366, rel=0.06)


def test_the_cache_holds_64_kb_in_8_ways(machine):
    def misses_on_second_pass(count, stride):
        first = measure(machine, "strided", lib.SIM_PSRAM, count, stride).memory_stalls
        machine.call("strided", lib.SIM_PSRAM, count, stride)
        return (machine.counts.memory_stalls - first) / 170

    assert (misses_on_second_pass(1024, 64), misses_on_second_pass(1025, 64)) == (0, 9)
    assert (misses_on_second_pass(8, 8192), misses_on_second_pass(9, 8192)) == (0, 9)


def test_flash_evicts_psram_and_pays_to_write_it_back(machine):
    assert measure(machine, "write", lib.SIM_PSRAM, 1024).memory_stalls == 1024 * 170
    machine.call("read", lib.SIM_FLASH, 2048)
    assert machine.counts.memory_stalls == 2 * 1024 * 170 + 2048 * 473


def test_preload_hides_as_much_as_there_is_work(machine):
    bus = 100 * 473
    for work, stalls in ((bus, 0), (bus // 2, bus // 2), (0, bus)):
        counts = measure(machine, "preloaded", lib.SIM_FLASH, 100, work)
        assert counts.memory_stalls == pytest.approx(stalls, abs=420)  # the reads' own time
        assert counts.bus_cycles == bus
        assert counts.pessimistic_cycles == counts.cycles - counts.memory_stalls + bus


def test_a_request_waits_for_the_last(machine):
    stalls = measure(machine, "two_requests", lib.SIM_PSRAM, 100).memory_stalls
    assert stalls == pytest.approx(100 * 170, abs=20)


def test_a_miss_waits_for_the_line_in_flight_only(machine):
    counts = measure(machine, "miss_during_preload", lib.SIM_FLASH, 100, lib.SIM_PSRAM)
    assert counts.memory_stalls == pytest.approx(473 + 170, abs=6)


def test_the_pessimistic_figure_doubles_multiply_accumulates(machine):
    counts = measure(machine, "products", 1000)
    assert counts.pessimistic_cycles - counts.cycles == counts.multiply_accumulates == 1000


def test_code_in_flash_misses_once_a_line(load):
    machine = load({"f": ".rept 1598; nop.n; .endr"}, code_in="flash")
    first = measure(machine, "f").memory_stalls
    machine.call("f")
    assert machine.counts.memory_stalls == first == 101 * 266
