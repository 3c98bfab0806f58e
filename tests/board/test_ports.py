from types import SimpleNamespace

import pytest

from oidocli.board import ports
from oidocli.board.client import connect
from oidocli.errors import OidoError

NATIVE = SimpleNamespace(device="native", vid=0x303A, pid=0x1001)
BRIDGE = SimpleNamespace(device="bridge", vid=0x10C4, pid=0xEA60)
MODEM = SimpleNamespace(device="modem", vid=None, pid=None)


@pytest.mark.parametrize(
    ("attached", "last", "chosen"),
    [
        ([NATIVE, MODEM], None, "native"),
        ([BRIDGE], "virtual", "bridge"),
        ([BRIDGE], "native", "bridge"),
        ([MODEM], "virtual", "virtual"),
        ([], "socket://127.0.0.1:1", "socket://127.0.0.1:1"),
        ([NATIVE, BRIDGE], "bridge", "bridge"),
    ],
)
def test_the_one_board_attached_else_the_last_flashed(usb_ports, attached, last, chosen):
    usb_ports += attached
    if last:
        ports.remember_flashed(last)
    assert ports.port_to_use(None) == chosen
    assert ports.port_to_use("named") == "named"


def test_virtual_never_wins_over_real_boards(usb_ports):
    usb_ports += [NATIVE, BRIDGE]
    ports.remember_flashed("virtual")
    with pytest.raises(OidoError, match="bridge, native"):
        ports.port_to_use(None)


def test_flashing_never_guesses(usb_ports):
    ports.remember_flashed("bridge")
    with pytest.raises(OidoError, match="No board is attached"):
        ports.port_to_flash(None)
    usb_ports.append(NATIVE)
    assert ports.port_to_flash(None) == "native"
    usb_ports.append(BRIDGE)
    with pytest.raises(OidoError, match="Several ports"):
        ports.port_to_flash(None)


def test_ports_that_cannot_be_used_are_explained(tmp_path):
    (tmp_path / "file").touch()
    for port, words in [
        (None, "none has been flashed"),
        ("virtual", "oido flash virtual"),
        (str(tmp_path / "missing"), "There is no port"),
        (str(tmp_path / "file"), "cannot be opened as a serial port"),
        ("nonsense://x", "cannot be opened as a serial port"),
    ]:
        with pytest.raises(OidoError, match=words), connect(port):
            pass


@pytest.mark.parametrize(
    ("detail", "words"),
    [
        ("[Errno 13] could not open port P: [Errno 13] Permission denied: 'P'", "no permission"),
        ("[Errno 16] could not open port P: [Errno 16] Resource busy: 'P'", "in use"),
        ("could not open port 'P': PermissionError(13, 'Zugriff verweigert', None, 5)", "in use"),
        ("could not open port 'P': FileNotFoundError(2, 'The system cannot', None, 2)", "no port"),
    ],
)
def test_each_systems_words_find_their_cure(detail, words):
    assert words in str(ports.cannot_open("P", detail))
