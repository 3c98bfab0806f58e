"""Flashing, with the real esptool against a mock of the chip's bootloader."""

import hashlib
import struct
from dataclasses import replace

import pytest
from board import fake_esp_idf
from board.mock_chip import MockChip
from board.wire import Wire

from oidocli.board import firmware, virtual
from oidocli.board import flash as flashing
from oidocli.board.client import connect
from oidocli.board.flash import flash
from oidocli.board.flasher import MEBIBYTE, Chip, Flasher
from oidocli.errors import OidoError
from oidocli.image import partitions
from oidocli.image.partitions import APP_OFFSET, MODEL_OFFSET, TABLE_OFFSET

SETTINGS, APP, MODEL = partitions.layout()
OUR_TABLE = {TABLE_OFFSET: partitions.to_binary([SETTINGS, APP, MODEL])}
OURS = OUR_TABLE | {APP_OFFSET: fake_esp_idf.application("oido")}
THEIR_APP = {APP_OFFSET: fake_esp_idf.application("doorbell")}
THEIR_TABLE = {TABLE_OFFSET: partitions.to_binary([APP, replace(MODEL, name="model")])}


@pytest.fixture
def full_build(build, tmp_path, monkeypatch):
    fake_esp_idf.install(tmp_path / "esp-idf", monkeypatch)
    firmware.build_firmware(build / "firmware")
    return build


@pytest.fixture
def mock_chip(monkeypatch, closer):
    return lambda *args, **kwargs: closer(MockChip(monkeypatch, *args, **kwargs))


@pytest.fixture
def quick_chip(monkeypatch):
    """In place of esptool, which takes a second to start, for the many cases that are decisions."""

    class QuickChip:
        port, can_reset, restarts = "quick", False, 0
        chip = Chip("ESP32-S3", 16 * MEBIBYTE, 8 * MEBIBYTE)
        flash = virtual.write_flash(b"", {})
        written = None

        def put(self, parts):
            self.flash = virtual.write_flash(self.flash, parts)

        def identify(self):
            return self.chip

        def read(self, offset, size):
            return self.flash[offset : offset + size]

        def write(self, parts, _flash_bytes):
            self.written = sorted(parts)
            return 1

        def restart(self):
            self.restarts += 1

    chip = QuickChip()
    monkeypatch.setattr(flashing, "Flasher", lambda _port, _baud: chip)
    return chip


def test_the_largest_model_is_written_and_then_skipped(full_build, mock_chip, image):
    # Each sector differs, yet they compress: the mock is slow at reading its socket.
    sectors = (number.to_bytes(2) * 2048 for number in range(MODEL.size // 4096))
    model = (image + b"".join(sectors))[: MODEL.size]
    (full_build / "model.bin").write_bytes(model)
    chip = mock_chip()
    report = flash(full_build, chip.url)
    for offset, data in (OURS | {0: b"boot" * 5000, MODEL_OFFSET: model}).items():
        assert chip.holds(offset, data)
    assert report.written_bytes == 20000 + sum(map(len, OURS.values())) + len(model)
    assert report.self_test is None
    assert flash(full_build, chip.url).written_bytes == 0


def bootloader(size_code):
    """An ESP32-S3 image of one segment, with its checksum and its SHA-256."""
    header = struct.pack("<4BIB3xH9xB", 0xE9, 1, 2, size_code << 4 | 0xF, 0x403C8000, 0xEE, 9, 1)
    body = header + struct.pack("<II", 0x403C8000, 16) + bytes(16 + 15) + b"\xef"
    return body + hashlib.sha256(body).digest()


def test_a_board_with_8_mb_gets_a_table_and_a_bootloader_of_its_size(
    build, mock_chip, boot, host, image, monkeypatch
):
    program = {0: bootloader(size_code=4), APP_OFFSET: OURS[APP_OFFSET]}  # built for 16 MB
    monkeypatch.setattr(firmware, "read_parts", lambda _folder: program)
    chip = mock_chip(megabytes=8)
    flash(build, chip.url)
    assert chip.holds(0, bootloader(size_code=3))
    assert partitions.from_binary(bytes(chip.flash[TABLE_OFFSET:]))[-1].end == 8 * MEBIBYTE
    with connect(boot(bytes(chip.flash)).url) as board:
        assert board.self_test() == host.self_test()
    assert flash(build, chip.url).written_bytes == 0


def test_words_count_towards_the_flash_that_a_build_needs(full_build, quick_chip, image):
    quick_chip.chip = replace(quick_chip.chip, flash_bytes=8 * MEBIBYTE)
    (full_build / "model.bin").write_bytes(image.ljust(8 * MEBIBYTE - MODEL_OFFSET - 4096))
    (full_build / "words.bin").write_bytes(bytes(4097))
    with pytest.raises(OidoError, match="needs 16 MB of flash, and quick has 8 MB"):
        flash(full_build, "quick")
    (full_build / "words.bin").write_bytes(bytes(4096))
    flash(full_build, "quick")
    assert quick_chip.written[-1] == 8 * MEBIBYTE - 4096


def test_a_half_written_board_is_mended_and_ends_with_its_self_test(
    full_build, mock_chip, closer, boot, host, image, monkeypatch
):
    chip = mock_chip()
    chip.put(OURS | {0: b"boot" * 5000, MODEL_OFFSET: image[: len(image) // 2]})
    wire = closer(Wire(chip))

    class WithResetLines(Flasher):
        def __init__(self, port, baud):
            super().__init__(port, baud)
            self.can_reset = True

        def restart(self):
            super().restart()
            wire.board = boot(bytes(chip.flash))

    monkeypatch.setattr(flashing, "Flasher", WithResetLines)
    report = flash(full_build, wire.url)
    assert (report.written_bytes, report.self_test) == (len(image), host.self_test())
    with connect() as board:
        assert board.port == wire.url


def test_other_firmware_is_named_and_kept_unless_the_user_agrees(full_build, mock_chip):
    chip = mock_chip()
    chip.put(THEIR_TABLE | THEIR_APP)
    before = bytes(chip.flash)
    with pytest.raises(OidoError, match=r"other firmware \(doorbell\), so nothing was written"):
        flash(full_build, chip.url)
    assert chip.flash == before


@pytest.mark.parametrize(
    ("name", "megabytes", "words"),
    [("esp32c3", 16, "is ESP32-C3, and"), ("esp32s3", 4, "needs 8 MB of flash, and .* has 4 MB")],
)
def test_the_wrong_chip_is_refused_before_writing(full_build, mock_chip, name, megabytes, words):
    chip = mock_chip(name, megabytes)
    with pytest.raises(OidoError, match=words):
        flash(full_build, chip.url)
    assert chip.flash.count(0xFF) == len(chip.flash)


def test_esptools_failures_are_explained(build, tmp_path, mock_chip, closer):
    def cut(data):
        if cut_at in data:
            raise ConnectionError
        return data

    with pytest.raises(OidoError, match="There is no port"):
        flash(build, str(tmp_path / "missing"))
    with pytest.raises(OidoError, match="cannot be opened"):
        flash(build, "nonsense://x")
    url = closer(Wire(mock_chip(), to_board=cut)).url
    cut_at = b"UUUU"  # in esptool's first packet
    with pytest.raises(OidoError, match="Hold its BOOT button"):
        flash(build, url)
    cut_at = b"\xc0\x00\xd2"  # the command to read flash
    with pytest.raises(OidoError, match=r"esptool failed on .* Flashing again mends"):
        flash(build, url)


@pytest.mark.parametrize(
    ("held", "asks"),
    [
        ({}, False),
        (OURS, False),
        (OUR_TABLE, False),
        (OUR_TABLE | THEIR_APP, True),
        (THEIR_TABLE, True),
        ({APP_OFFSET: b"no description"}, True),
    ],
    ids=["blank", "ours", "interrupted", "their app", "their table", "unknown"],
)
def test_when_the_user_is_asked(full_build, quick_chip, held, asks):
    quick_chip.put(held)
    questions = []
    flash(full_build, "quick", confirm=lambda question: not questions.append(question))
    assert len(questions) == asks
    assert quick_chip.written[:-1] == [0, TABLE_OFFSET, APP_OFFSET, MODEL_OFFSET]  # then the words


@pytest.mark.parametrize("held", [{}, OUR_TABLE, OUR_TABLE | THEIR_APP], ids=len)
def test_no_firmware_in_the_build_or_on_the_board_is_refused(build, quick_chip, held):
    quick_chip.put(held)
    with pytest.raises(OidoError, match="Neither the build nor the board"):
        flash(build, "quick")
    assert (quick_chip.written, quick_chip.restarts) == (None, 1)


def test_a_board_keeps_its_firmware_when_the_build_has_none(build, quick_chip):
    quick_chip.put(OURS)
    flash(build, "quick")
    assert quick_chip.written[:-1] == [MODEL_OFFSET]


def test_model_only_follows_the_boards_own_table(full_build, quick_chip, image):
    def flash_beside(partition):
        quick_chip.put(THEIR_APP | {TABLE_OFFSET: partitions.to_binary([APP, partition])})
        flash(full_build, "quick", model_only=True)

    with pytest.raises(OidoError, match="no data partition named oido_model"):
        flash_beside(replace(MODEL, name="model"))
    with pytest.raises(OidoError, match="partition has 4,096"):
        flash_beside(replace(MODEL, size=4096))
    assert quick_chip.written is None
    flash_beside(replace(MODEL, offset=0x200000, size=len(image)))
    assert quick_chip.written == [0x200000]


def test_too_little_psram_is_refused(full_build, quick_chip):
    quick_chip.chip = replace(quick_chip.chip, psram_bytes=2 * MEBIBYTE)
    with pytest.raises(OidoError, match="needs 8 MB of PSRAM, and quick has 2 MB"):
        flash(full_build, "quick")
    assert quick_chip.written is None


def test_a_missing_or_damaged_model_is_refused(build, quick_chip, image):
    (build / "model.bin").write_bytes(image[:-100])
    with pytest.raises(OidoError, match="cannot be used"):
        flash(build, "quick")
    (build / "model.bin").unlink()
    with pytest.raises(OidoError, match="oido build"):
        flash(build, "quick")
    assert quick_chip.written is None


def test_the_virtual_board_needs_no_firmware(build, host, clip, other_image):
    with pytest.raises(OidoError, match="without `--model-only`"):
        flash(build, "virtual", model_only=True)
    assert flash(build, "virtual").self_test == host.self_test()
    assert flash(build, "virtual").written_bytes == 0
    with connect() as board:
        assert (board.device, board.measured) == ("virtual board", False)
        assert board.transcribe(clip) == host.transcribe(clip)

    (build / "model.bin").write_bytes(other_image)
    assert flash(build, "virtual", model_only=True).written_bytes == len(other_image)
    with connect() as board:
        assert board.image.profile == "other"
