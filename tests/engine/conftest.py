import shutil

import pytest
from engine.kernel_harness import ChipKernels, HostKernels
from engine.sanitizers import SanitizedEngine

from oidocli.native.engine import lib
from oidocli.simulator.chip import engine_program
from oidocli.simulator.machine import Machine


def _host_sets():
    rank = 0
    while table := lib.oido_host_kernels(rank):
        yield f"host{rank}" if rank else "portable", HostKernels(table)
        rank += 1


HOST_SETS = dict(_host_sets())


@pytest.fixture(scope="session")
def program(xtensa_tools):
    return engine_program()


@pytest.fixture(scope="session", params=[*HOST_SETS, "pie"])
def kernels(request):
    """Each set that this processor runs, then the chip's on the simulator."""
    if request.param == "pie":
        return ChipKernels(Machine(request.getfixturevalue("program")))
    return HOST_SETS[request.param]


@pytest.fixture(scope="session")
def sanitized(tmp_path_factory):
    compiler = shutil.which("gcc")
    if not compiler:
        pytest.skip("the sanitizers need gcc")
    return SanitizedEngine(compiler, tmp_path_factory.mktemp("sanitized"))
