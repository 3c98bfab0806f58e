import hashlib

import pytest
from board import fake_esp_idf
from board.mock_chip import MockChip
from board.wire import flash_with, reporting_fallen
from support.command import run

from oidocli import history
from oidocli.board import doctor, link
from oidocli.board.client import Board
from oidocli.board.flash import flash
from oidocli.board.live import Level
from oidocli.engine import inspect_image
from oidocli.pipeline.folder import Manifest, Origin


@pytest.fixture(autouse=True)
def _last_build(build, image, monkeypatch):
    origin, digest = Origin("tiny.nemo", ""), hashlib.sha256(image).hexdigest()
    image_id = inspect_image(image).image_id
    Manifest("", "tiny", "", {}, origin, "", 0, len(image), digest, image_id).write(build)
    history.remember("builds", "tiny", str(build))


def findings(port=None):
    return {
        found.check: f"{found.verdict}: {found.detail} {found.fix}"
        for found in doctor.examine(port, None)
    }


def test_the_virtual_board_passes_and_a_missing_tool_is_only_a_warning(build):
    flash(build, "virtual")
    done = run("doctor", "--port", "virtual")
    assert done.returncode == 0
    assert "warning  firmware tools" in done.stdout and "Run `oido setup`" in done.stdout
    assert "ok       self-test" in done.stdout


def test_a_damaged_build_and_a_missing_port_fail(build, tmp_path):
    (build / "model.bin").write_bytes(b"")
    done = run("doctor", "--port", tmp_path / "ttyACM9")
    assert done.returncode == 1
    assert "failed   build" in done.stdout and "There is no port" in done.stdout


def test_with_no_board_it_says_to_plug_one_in(tmp_path, monkeypatch):
    fake_esp_idf.install(tmp_path / "esp-idf", monkeypatch)
    found = findings()
    assert found["firmware tools"].startswith("ok: ESP-IDF 5.5.1 in")
    assert "cable that carries data" in found["port"]


def test_the_firmwares_account_of_a_fault_is_passed_on(boot):
    assert "has no model. Run `oido flash" in findings(boot(flash_with(b"")).url)["board"]
    assert "PSRAM" in findings(boot(external_bytes=0).url)["board"]


def test_another_model_and_fallen_kernels_are_warnings(boot, wire, other_image, capsys):
    wire.board, wire.to_host = boot(flash_with(other_image)), reporting_fallen("product")
    found = findings(wire.url)
    assert found["model"].startswith("warning") and "other, not tiny" in found["model"]
    assert found["kernels"].startswith("warning") and "product" in found["kernels"]
    assert found["self-test"].startswith("ok")
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("level", "words"),
    [
        (Level(-52, -40, "left"), "ok: -52 dBFS"),
        (Level(float("-inf"), float("-inf"), "left"), "failed: The microphone gives no signal"),
        (None, "built with no microphone"),
    ],
)
def test_the_microphones_level_is_judged(boot, monkeypatch, level, words):
    monkeypatch.setattr(Board, "microphone_level", lambda _board: level)
    assert words in findings(boot().url)["microphone"]


def test_a_board_that_does_not_answer_is_asked_through_its_bootloader(monkeypatch, closer):
    monkeypatch.setattr(link, "SILENCE_SECONDS", 0.2)
    chip = closer(MockChip(monkeypatch, megabytes=4))
    found = findings(chip.url)
    assert found["chip"].startswith("ok: ESP32-S3")
    assert "needs 8 MB of flash" in found["flash"] and "has 4 MB" in found["flash"]
    assert "`oido flash`" in found["firmware"]
