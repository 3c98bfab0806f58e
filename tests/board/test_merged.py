"""One file for other flashers, and flash reserved for a larger application."""

from pathlib import Path

import pytest
from board import fake_esp_idf
from board.test_flash import bootloader
from model.nemo_files import TINY
from support.command import fails, succeeds

from oidocli.board import firmware
from oidocli.board.client import connect
from oidocli.board.flash import merge
from oidocli.board.virtual import flash_file
from oidocli.errors import OidoError
from oidocli.image import partitions
from oidocli.image.partitions import APP_OFFSET, TABLE_OFFSET
from oidocli.pipeline import steps
from oidocli.pipeline.recipe import Recipe


def test_a_board_starts_from_the_merged_file(build, boot, host, tmp_path, monkeypatch):
    program = {0: bootloader(size_code=4), APP_OFFSET: fake_esp_idf.application("oido")}
    monkeypatch.setattr(firmware, "read_parts", lambda _folder: program)
    merge(build, tmp_path / "merged.bin")
    merged = (tmp_path / "merged.bin").read_bytes()
    assert merged.startswith(bootloader(size_code=3))  # a small model suits 8 MB too
    assert merged[APP_OFFSET:].startswith(program[APP_OFFSET])
    with connect(boot(merged).url) as board:
        assert board.self_test() == host.self_test()


def test_a_profile_reserves_flash_in_every_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("base.yaml").write_text(f"model: {{file: '{TINY}'}}\napplication_kib: 2048\n")
    Path("own.yaml").write_text("extends: base.yaml\n")
    folder = steps.build(Recipe("own.yaml"), firmware=False).folder
    assert "oido_model, data, undefined, 0x210000," in (folder / "partitions.csv").read_text()
    assert "oido setup" in fails("pack", "--merged")

    fake_esp_idf.install(tmp_path / "esp-idf", monkeypatch)
    succeeds("pack", "--merged")
    assert "Self-test passed" in succeeds("flash", "virtual").stdout
    for flash in (flash_file().read_bytes(), (folder / "merged.bin").read_bytes()):
        assert (
            partitions.find_model(partitions.from_binary(flash[TABLE_OFFSET:])).offset == 0x210000
        )
        assert flash[0x210000:].startswith((folder / "model.bin").read_bytes())

    steps.build(Recipe("own.yaml"), firmware=False)
    assert not (folder / "merged.bin").exists()  # it would be stale


def test_a_reserve_that_leaves_the_model_no_room_is_named():
    with pytest.raises(OidoError, match="application_kib"):
        partitions.layout(14_000_000, app_bytes=3 << 20)
