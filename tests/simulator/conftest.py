import pytest

from oidocli.simulator.machine import Machine
from oidocli.simulator.toolchain import build


@pytest.fixture(autouse=True)
def oido_home():
    """Keeps the session's OIDO_HOME, so that the runtime is compiled once."""


@pytest.fixture(scope="session")
def link(xtensa_tools, tmp_path_factory):
    """Builds a program from texts: functions in assembly by name, and C."""

    def link(functions=None, *, c="", assembly="", **options):
        folder = tmp_path_factory.mktemp("program")
        for name, body in (functions or {}).items():
            lines = body.replace(";", "\n")
            assembly += f".align 4\n.global {name}\n{name}: entry a1, 64\n{lines}\nretw\n"
        (folder / "a.S").write_text(assembly)
        (folder / "c.c").write_text(c)
        return build([folder / "a.S", folder / "c.c"], **options)

    return link


@pytest.fixture(scope="session")
def load(link):
    return lambda *functions, **options: Machine(link(*functions, **options))
