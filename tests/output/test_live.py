"""Results while the audio is still arriving."""

import json
import os
import signal
import struct
import subprocess
import sys
import threading
import tracemalloc
from contextlib import contextmanager, redirect_stdout, suppress
from itertools import takewhile
from operator import length_hint
from pathlib import Path

import av
import numpy as np
import pytest
from support.command import fails, records, run, succeeds
from support.small_image import speech

from oidocli.devices import Device
from oidocli.engine import Engine
from oidocli.output.subtitles import SubtitleWriter
from oidocli.output.text import TextWriter
from oidocli.transcript import Transcript, Word
from oidocli.transcription import transcribe_files

PATIENCE_SECONDS = 60
# As arecord writes it to a pipe.
HEADER = struct.pack(
    "<4sI8sIHHIIHH4sI",
    *(b"RIFF", 0x8000_0024, b"WAVEfmt ", 16, 1, 1, 16000, 32000, 2, 16, b"data", 0x8000_0000),
)


def recording(name="clip.wav", samples=None):
    Path(name).write_bytes(HEADER + (speech() if samples is None else samples).tobytes())
    return name


@contextmanager
def listening(*options):
    """`oido transcribe -`, ended if it keeps a test waiting."""
    command = [sys.executable, "-m", "oidocli", "transcribe", "-", *options]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def say(process, data):
    for start in range(0, len(data), 333):  # which cuts samples, and the header
        process.stdin.write(data[start : start + 333])
        process.stdin.flush()


@pytest.mark.parametrize("device", [[], ["--port", "virtual"]])
def test_a_stream_is_answered_while_its_writer_waits(install, device):
    host = Engine(install())
    if device:
        succeeds("flash", "virtual")
    early = 24_000  # 1.5 s: one window, and less than FFmpeg would wait for
    expected = list(host.results([speech()]))
    with listening("--json", "--partial", *device) as process:
        say(process, HEADER + speech()[:early].tobytes())
        first = json.loads(process.stdout.readline())
        assert (first["settled"], first["partial"]) == (expected[0].text, expected[0].partial)
        assert first["partial"]
        rest = process.communicate(speech()[early:].tobytes())[0]
    *partials, final = [first, *map(json.loads, rest.splitlines())]
    assert process.returncode == 0
    assert [one["partial"] for one in partials] == [one.partial for one in expected]
    assert " ".join(filter(None, (one["settled"] for one in partials))) == final["text"]
    assert [word for one in partials for word in one["words"]] == final["words"]
    assert final == records("transcribe", recording(), *device)[0] | {"file": "-"}
    assert final["digest"] == expected[-1].digest


@pytest.mark.parametrize("streaming", [True, False])
def test_a_pipe_gets_settled_text_before_the_audio_ends(install, streaming):
    host, seconds = Engine(install(streaming=streaming)), np.split(speech()[:64_000], 4)
    results = list(host.results([speech()]))
    # The results that come while a block is still to be read do not wait for the end.
    blocks = iter([*seconds, speech()[64_000:], speech()[:0]])
    before_the_end = takewhile(lambda _: length_hint(blocks) > 1, host.results(blocks))
    early = Transcript.join(before_the_end).text.encode()
    assert early
    with listening() as process:
        say(process, HEADER + speech().tobytes())
        assert process.stdout.read(len(early)) == early
        process.stdin.close()
        assert (early + process.stdout.read()).decode() == Transcript.join(results).text + "\n"


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_recording_with_its_result(install):
    install()
    with listening("--json", "--partial") as process:
        say(process, HEADER + speech()[:24_000].tobytes())
        assert process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert json.loads(process.stdout.readlines()[-1])["text"]
        assert process.wait() == 130
        assert b"Traceback" not in process.stderr.read()


def test_a_terminal_keeps_settled_words_and_redraws_the_rest(install, monkeypatch):
    pty, pyte = pytest.importorskip("pty"), pytest.importorskip("pyte")
    results = list(Engine(install()).results([np.tile(speech(), 2)]))
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    file = recording(samples=np.tile(speech(), 2))
    command = [sys.executable, "-m", "oidocli", "transcribe", file]
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=subprocess.DEVNULL):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other end has closed
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)

    screen = pyte.Screen(40, 200)
    terminal, views = pyte.ByteStream(screen), []
    for drawn in shown.split(b"\r"):
        terminal.feed(drawn)
        views.append("".join("".join(screen.display[: screen.cursor.y + 2]).split()))
        terminal.feed(b"\r")
    for count, result in enumerate(results, 1):
        assert (Transcript.join(results[:count]).text + result.partial).replace(" ", "") in views
    assert views[-1] == Transcript.join(results).text.replace(" ", "")
    assert screen.cursor.y > 2


def test_several_files_come_in_order_each_on_its_line(install):
    host = Engine(install())
    clips = {"long.wav": np.tile(speech(), 3), "none.wav": speech()[:0], "short.wav": speech()}
    for name, samples in clips.items():
        recording(name, samples)
    done = run("transcribe", "long.wav", "gone.wav", "x" * 300, "none.wav", "short.wav")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [f"{n}: {host.transcribe(s).text}" for n, s in clips.items()]


@pytest.mark.parametrize("kind", ["text", "srt"])
def test_memory_does_not_grow_with_the_recording(tmp_path, kind):
    def results(blocks):
        for number, _ in enumerate(blocks):
            word = Word(f"word{number}", number / 10, number / 10 + 0.04, 1)
            yield Transcript(word.text, (word,), "0", partial="more")

    def peak(minutes):
        file = recording(tmp_path / "long.wav", np.zeros(minutes * 60 * 16000, np.int16))
        writer = TextWriter(False) if kind == "text" else SubtitleWriter(kind, [], None)
        with (tmp_path / "out").open("w") as out, redirect_stdout(out):
            tracemalloc.start()
            transcribe_files(Device("any", "any", 1, results), [str(file)], writer)
            most = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert f"word{minutes * 600 - 1}" in (tmp_path / "out").read_text()
        return most

    assert peak(1) + 100_000 > peak(6)  # keeping the 3,000 more results would take over 1 MB


def test_subtitles_go_to_standard_output_or_a_file_each_and_replace_nothing(install):
    text = Engine(install()).transcribe(speech()).text
    single = succeeds("transcribe", recording("a.wav"), "--format", "vtt").stdout
    several = ["a.wav", "gone.wav", recording("b.c.wav"), "--format", "vtt", "--output-dir", "out"]
    assert run("transcribe", *several).returncode == 1
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.vtt", "b.c.vtt"]
    assert Path("out/a.vtt").read_text("utf-8") == single
    with av.open("out/b.c.vtt") as container:
        shown = b"".join(bytes(packet) for packet in container.demux()).decode()
    assert "".join(shown.split()) == text.replace(" ", "")

    assert "exists already" in fails("transcribe", *several)
    assert "would both" in fails("transcribe", "x/A.mp3", *several[:-1], "other")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("a b --format srt", "--output-dir"),
        ("a --partial", "--json"),
        ("a --json --format vtt", "do not go together"),
        ("a --output-dir x", "--format"),
        ("- -", "only once"),
    ],
)
def test_options_that_make_no_sense_are_refused(arguments, advice):
    done = run("transcribe", *arguments.split())
    assert done.returncode == 2
    assert advice in done.stderr
