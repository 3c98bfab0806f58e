from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from board.wire import Wire, flash_with
from serial.tools import list_ports
from serial.urlhandler import protocol_socket
from support.random_model import random_conformer

from oidocli.board.virtual import VirtualBoard
from oidocli.engine import Engine
from oidocli.image import pack
from oidocli.quantize import Settings, quantize
from oidocli.speech import check_clip, known_answer_clip


@pytest.fixture(autouse=True)
def usb_ports(monkeypatch):
    """What the computer seems to have attached: no test may find a real board."""
    attached = []
    monkeypatch.setattr(list_ports, "comports", lambda: attached)
    return attached


@pytest.fixture(autouse=True)
def _sockets_close_at_once(monkeypatch):
    monkeypatch.setattr(protocol_socket, "time", SimpleNamespace(sleep=lambda _seconds: None))


@pytest.fixture(scope="session")
def clip():
    return check_clip()


@pytest.fixture(scope="session")
def integer_model(clip):
    return quantize(random_conformer(), [clip], Settings())


@pytest.fixture(scope="session")
def image(integer_model):
    return pack(integer_model, profile="tiny", licence="none", known_answer=known_answer_clip())


@pytest.fixture(scope="session")
def other_image(integer_model):
    return pack(integer_model, profile="other", licence="none", known_answer=known_answer_clip())


@pytest.fixture(scope="session")
def host(image):
    return Engine(image)


@pytest.fixture
def closer():
    """Closes what it is given when the test ends."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def boot(image, closer):
    """Starts a virtual board, from the small model's flash unless given another."""
    return lambda flash=None, **port: closer(VirtualBoard(flash or flash_with(image), **port))


@pytest.fixture
def wire(boot, closer):
    return closer(Wire(boot()))


@pytest.fixture
def build(tmp_path, image):
    """A build folder with no firmware."""
    folder = tmp_path / "build"
    folder.mkdir()
    (folder / "model.bin").write_bytes(image)
    return folder
