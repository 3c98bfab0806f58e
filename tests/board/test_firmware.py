import shutil

import pytest
from board import fake_esp_idf

from oidocli import prebuilt
from oidocli.board import firmware
from oidocli.board.esp_idf import EspIdfMissingError
from oidocli.errors import OidoError
from oidocli.paths import bundled


@pytest.fixture
def tools(tmp_path, monkeypatch):
    return fake_esp_idf.install(tmp_path / "esp idf", monkeypatch)


def calls(tools):
    return len((tools / "calls").read_text().splitlines())


def test_it_is_built_once_and_then_needs_no_esp_idf(tools, tmp_path, monkeypatch):
    first = firmware.build_firmware(tmp_path / "a")
    assert first.parts == {"bootloader.bin": 0, "oido.bin": 0x10000}
    assert firmware.build_firmware(tmp_path / "b") == first
    monkeypatch.delenv("IDF_PATH")
    assert firmware.build_firmware(tmp_path / "c") == first
    assert firmware.read_parts(tmp_path / "c")[0x10000] == fake_esp_idf.application("oido")
    assert calls(tools) == 1


def test_other_sources_or_another_esp_idf_build_it_again(tools, tmp_path, monkeypatch):
    sources = shutil.copytree(bundled("firmware"), tmp_path / "firmware")
    monkeypatch.setattr(prebuilt, "bundled", lambda _name: sources)
    firmware.build_firmware(tmp_path / "out")
    (sources / "examples" / "light" / "sdkconfig").write_text("left by idf.py, and no source")
    firmware.build_firmware(tmp_path / "out")
    (sources / "sdkconfig.defaults").write_text("")
    firmware.build_firmware(tmp_path / "out")
    fake_esp_idf.install(tools.parent, monkeypatch, (6, 0, 0))
    assert firmware.build_firmware(tmp_path / "out").esp_idf == "6.0.0"
    assert calls(tools) == 3


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda patch, idf: patch.delenv("IDF_PATH"), "ESP-IDF is not set up"),
        (lambda patch, idf: patch.setenv("IDF_PATH", str(idf.parent)), "holds no ESP-IDF"),
        (lambda patch, idf: patch.delenv("IDF_PYTHON_ENV_PATH"), "export scripts"),
        (lambda patch, idf: fake_esp_idf.install(idf, patch, (4, 4, 8)), "4.4.8 is too old"),
    ],
)
def test_what_is_missing_is_said_in_one_line(tools, tmp_path, monkeypatch, change, words):
    change(monkeypatch, tools.parent)
    with pytest.raises(EspIdfMissingError, match=words) as caught:
        firmware.build_firmware(tmp_path / "out")
    assert "\n" not in str(caught.value)
    assert firmware.read_parts(tmp_path / "out") == {}


def test_a_failed_build_points_to_its_log_and_leaves_nothing(tools, tmp_path, oido_home):
    (tools / "broken").touch()
    with pytest.raises(OidoError, match=r"build\.log"):
        firmware.build_firmware(tmp_path / "out")
    assert "build stopped" in next(oido_home.rglob("build.log")).read_text()
    assert not (tmp_path / "out").exists()


def test_damaged_firmware_is_not_flashed(tools, tmp_path):
    firmware.build_firmware(tmp_path / "out")
    (tmp_path / "out" / "oido.bin").write_bytes(b"cut short")
    with pytest.raises(OidoError, match="damaged"):
        firmware.read_parts(tmp_path / "out")
