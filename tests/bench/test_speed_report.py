import pytest

from oidocli.bench.speed import ChipSpeed, ClipSpeed, Cost
from oidocli.bench.speed_report import report_chip, summarise


def counted(seconds, cycles, late, sram):
    stages = {"log_mel": Cost(cycles / 4), "head": Cost(3 * cycles / 4)}
    return ClipSpeed("a.wav", seconds, "00", stages, Cost(cycles), late, None, sram, 4096)


BOARD = ChipSpeed(
    "int8", "board on COM3", True, 240_000_000, [counted(1, 240e6, 1, 10), counted(3, 48e6, 2, 20)]
)


def test_clips_count_by_their_length():
    summary = summarise(BOARD)
    assert summary["rtf"] == pytest.approx(0.3)
    assert summary["stages"]["head"]["cycles"] == pytest.approx(54e6)
    assert (summary["final_text_seconds"], summary["sram_bytes"]) == (1.5, 20)
    assert summary["instructions_per_audio_second"] is None
    assert summary["clips"][0]["rtf"] == pytest.approx(1)


def test_a_boards_count_is_not_called_an_estimate(capsys):
    report_chip(BOARD, as_json=False)
    table = capsys.readouterr().out
    assert "240 MHz: measured" in table
    assert "75%" in table
    assert "estimate" not in table
