"""Folders of recordings, and the table of their results."""

import csv
import io
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from support.audio_files import wav
from support.command import fails, records, run, succeeds
from support.small_image import speech

from oidocli import console
from oidocli.devices import Device
from oidocli.output.table import CsvWriter
from oidocli.transcript import Command, Transcript, Word
from oidocli.transcription import STEPS, transcribe_files


def record(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(wav(speech()[:16000]))


def test_a_folder_gives_its_recordings_in_order_and_no_other_file(install):
    install()
    wanted = ["talks/a/1.WAV", "talks/b/1.wav", "talks/c.mp3"]
    record(*reversed(wanted), "talks/._c.mp3", "talks/.trash/old.wav", "talks/notes.txt")
    assert [Path(one["file"]) for one in records("transcribe", "talks")] == [*map(Path, wanted)]
    assert succeeds("transcribe", "talks/b").stdout.startswith(f"{Path(wanted[1])}: ")

    succeeds("transcribe", "talks", "--format", "srt", "--output-dir", "out")
    written = sorted(path.as_posix() for path in Path("out").rglob("*.srt"))
    assert written == ["out/a/1.srt", "out/b/1.srt", "out/c.srt"]


def test_a_bad_file_or_an_empty_folder_does_not_stop_the_table(install):
    install()
    record("talks/1.wav", "talks/3.wav")
    Path("talks/2.wav").write_text("not audio")
    Path("empty").mkdir()
    assert "empty holds no audio files" in fails("transcribe", "empty")
    for arguments, fault in (
        (["talks"], "2.wav"),
        (["empty", "talks/1.wav", "talks/3.wav"], "empty"),
    ):
        done = run("transcribe", *arguments, "--format", "csv")
        assert (done.returncode, done.stderr.count("Error:")) == (1, 1)
        assert fault in done.stderr
        rows = csv.DictReader(io.StringIO(done.stdout))
        assert [Path(row["file"]).name for row in rows] == ["1.wav", "3.wav"]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ('año, "he" said', 'año, "he" said'),
        ("=1+1", "'=1+1"),
        ("\t@sum(a1)", "'\t@sum(a1)"),
        ("-2+3", "'-2+3"),
        ("a\r\n=1\x1b[2J", "a\\x0d\\x0a=1\\x1b[2J"),
    ],
)
def test_a_cell_stays_text(capsys, text, cell):
    CsvWriter().write(text, [Transcript(text, (), "", Command(text, 0.5))])
    rows = list(csv.reader(io.StringIO(capsys.readouterr().out)))
    assert rows == [["file", "text", "command", "command_score"], [cell, cell, cell, "0.500"]]


def test_progress_follows_the_words_through_a_file(tmp_path, monkeypatch):
    def results(_blocks):
        for end in (2, 5):
            yield Transcript("a", (Word("a", end - 1, end, 1),), "")

    (file := tmp_path / "ten seconds.wav").write_bytes(wav(np.zeros(160_000, np.int16)))
    steps = []
    monkeypatch.setattr(console, "shows_progress", lambda: True)
    monkeypatch.setattr(console, "progress", lambda *_: nullcontext(steps.append))
    assert transcribe_files(Device("", "", 1, results), [str(file)], CsvWriter())
    assert [step / STEPS for step in steps] == [0.2, 0.3, 0.5]
