"""The application listening, on the virtual board with the real model."""

import textwrap
import threading
import time
import wave
from types import SimpleNamespace

import numpy as np
import pytest
from board.wire import Faults, Wire, flash_with
from support.command import records

from oidocli.audio import read_audio
from oidocli.board import link, virtual
from oidocli.board.client import Board
from oidocli.board.job import Job
from oidocli.board.link import Link
from oidocli.errors import OidoError
from oidocli.image import partitions
from oidocli.live.choices import LiveChoices
from oidocli.live.file_microphone import FileMicrophone
from oidocli.live.listening import Listening
from oidocli.live.settings import BoardSettings
from oidocli.live.view import meter
from oidocli.native.application import ffi, lib
from oidocli.speech import CHECK_TEXT, KNOWN_ANSWER_TEXT, known_answer_clip
from oidocli.words.lists import command_lines, compile_words
from oidocli.words.settings import WordSettings
from oidocli.words.spelling import Speller

RATE = 16000
QUIET = np.zeros(2 * RATE, np.int16)


@pytest.fixture(scope="module")
def greeting():
    return np.concatenate([QUIET, known_answer_clip(), QUIET])


def wired(image, words=b"", **choices):
    settings = BoardSettings(LiveChoices(**choices)).encode(command_lines(words))
    model = image.ljust(partitions.words_offset(len(image)), b"\xff") + words
    return virtual.write_flash(flash_with(model), {partitions.SETTINGS_OFFSET: settings})


@pytest.fixture
def start(boot, closer):
    def started(flash, **port):
        chip = boot(flash, listens=True, **port)
        line = closer(Link("virtual", chip.url))
        return SimpleNamespace(chip=chip, line=line, board=Board(line))

    return started


def wav_of(samples, file):
    with wave.open(str(file), "wb") as recording:
        recording.setparams((1, 2, RATE, 0, "NONE", ""))
        recording.writeframes(samples.tobytes())
    return file


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def said(chip, session, audio):
    microphone, heard = FileMicrophone(chip, [audio], fast=True), []

    def step():
        microphone.play()
        heard.extend(session.poll())
        return microphone.is_done(session)

    until(step)
    return [one.transcript.text for one in heard if one.last]


def test_faint_clipped_and_offset_speech_is_transcribed(int8_build, start, greeting):
    rig = start(wired(int8_build.image))
    speech = greeting * (20000 / np.abs(greeting).max())
    click = np.where(np.arange(len(speech)) < 40, 32767, 0)
    for audio in (speech + click, speech / 10, speech / 100, speech * 8, speech / 4 + 9000):
        samples = audio.clip(-32768, 32767).astype(np.int16)
        assert said(rig.chip, rig.board.listen(), samples) == [KNOWN_ANSWER_TEXT]


@pytest.mark.parametrize("slot", [0, 1])
def test_the_live_slot_is_used_and_its_level_is_told(image, start, slot):
    rig = start(wired(image, gain_db=12))
    assert "no signal" in str(rig.board.microphone_level(0).fault())
    frames = np.full((RATE, 2), -(1 << 31), np.int32)  # the other slot is stuck at an extreme
    frames[:, slot] = (0.025 * np.sin(np.arange(RATE) * 0.4) + 0.1) * 2**31
    lib.app_hear(rig.chip._app, ffi.from_buffer("int32_t[]", frames), RATE)
    level = rig.board.microphone_level(0)
    assert (level.dbfs, level.peak_dbfs) == pytest.approx((-23, -20), abs=0.2)
    assert (level.slot, level.fault()) == (["left", "right"][slot], None)
    assert meter(level).startswith("[##############      ] -23 dB  ")

    rig.chip.hear(np.random.default_rng(1).integers(-32768, 32767, RATE, np.int16), slot)
    assert "overloaded" in str(rig.board.microphone_level(0).fault())


def test_a_board_without_a_microphone_or_settings_says_so_and_still_transcribes(image, start):
    assert start(wired(image, target="bare")).board.microphone_level(0) is None
    board = start(flash_with(image)).board
    with pytest.raises(OidoError, match="no settings"):
        board.listen()
    board.self_test()


def test_by_itself_a_board_prints_and_draws_what_it_hears(int8_build, boot, clip):
    console, screen = bytearray(), SimpleNamespace(pages={}, page=None, lit=False)

    @ffi.callback("void(*)(const uint8_t *, size_t)")
    def draw(data, count):
        control, *rest = ffi.buffer(data, count)[:]
        if control == 0x40:
            screen.pages[screen.page] = rest
        elif rest[0] & 0xF8 == 0xB0:
            screen.page = rest[0] & 7
        screen.lit |= [control, *rest] == [0, 0xAF]

    def shape():
        rows = [np.reshape(screen.pages[page][:126], (21, 6)).any(1) for page in range(8)]
        return "\n".join("".join(" #"[int(c)] for c in row).rstrip() for row in rows).lstrip("\n")

    show = ffi.callback(
        "void(*)(const char *, size_t)", lambda t, n: console.extend(ffi.buffer(t, n))
    )
    chip = boot(wired(int8_build.image), listens=True, print=show, draw=draw)
    until(lambda: chip.room and screen.lit)
    chip.hear(np.concatenate([clip, QUIET]))
    until(lambda: console.endswith(b"\n"))
    assert console.decode() == f"{CHECK_TEXT}\r\n"
    blocks = " ".join("#" * len(word) for word in CHECK_TEXT.split())
    until(lambda: shape() == textwrap.fill(blocks, 21))
    chip.close()


@pytest.fixture
def lamp(int8_build, tmp_path):
    (tmp_path / "commands.txt").write_text("Good morning!\nopen the door\n")
    speller = Speller([*"abcdefghijklmnopqrstuvwxyz' "], "en")
    words = compile_words(WordSettings(commands=tmp_path / "commands.txt"), speller)
    actions = {"good morning": "on 7, toggle 8, pulse 9 50ms, off 10", "open the door": "on 11"}
    return wired(int8_build.image, words, actions=actions, active_low=[7])


def test_commands_work_pins_that_start_off(lamp, start, greeting, clip):
    rig = start(lamp)
    changes, session = rig.chip.pin_changes, rig.board.listen()
    assert list(changes) == [(7, True), (8, False), (9, False), (10, False), (11, False)]
    for toggled in (True, False):
        changes.clear()
        said(rig.chip, session, greeting)
        until(lambda: len(changes) == 5)
        assert list(changes) == [(7, False), (8, toggled), (9, True), (10, False), (9, False)]
    assert said(rig.chip, session, clip) == [CHECK_TEXT]
    assert len(changes) == 5


def test_lost_audio_is_reported_and_a_command_near_it_is_not_obeyed(lamp, start, greeting):
    may_work = threading.Event()
    may_work.set()
    watchdog = ffi.callback("void(void)", lambda: may_work.wait(60) and None)
    rig = start(lamp, feed_watchdog=watchdog)
    session = rig.board.listen()
    rig.chip.pin_changes.clear()
    may_work.clear()
    time.sleep(0.1)
    rig.chip.hear(np.pad(greeting, (0, lib.OIDO_RING_SAMPLES + RATE - len(greeting))))
    may_work.set()
    assert said(rig.chip, session, QUIET) == [KNOWN_ANSWER_TEXT]
    assert 0 < session.lost <= RATE
    assert not rig.chip.pin_changes
    said(rig.chip, session, greeting)
    until(lambda: rig.chip.pin_changes)
    rig.chip.close()


def test_jobs_come_first_and_listening_resumes_even_if_one_is_abandoned(
    image, start, host, clip, monkeypatch
):
    rig = start(wired(image))
    rig.chip.hear(clip)
    assert rig.board.transcribe(clip) == host.transcribe(clip)
    until(lambda: rig.chip.room)

    def abandon():
        yield clip[:2000]
        until(lambda: not rig.chip.room)
        raise KeyboardInterrupt

    later = SimpleNamespace(monotonic=lambda: time.monotonic() + 31)
    for resume in (rig.board.listen, lambda: monkeypatch.setattr(virtual, "time", later)):
        with pytest.raises(KeyboardInterrupt):
            list(Job(rig.line, 4096, abandon()).run(lib.JOB_TRANSCRIBE))
        rig.board._hello()  # the board has read all that was sent
        resume()
        until(lambda: rig.chip.room)


def test_a_bad_line_changes_nothing_and_a_restart_is_told(
    int8_build, boot, closer, greeting, monkeypatch
):
    monkeypatch.setattr(link, "REPLY_SECONDS", 0.03)
    flash = wired(int8_build.image)
    wire = closer(Wire(boot(flash, listens=True), Faults(1, 300), Faults(2, 600)))
    session = Board(closer(Link("virtual", wire.url))).listen()
    assert said(wire.board, session, np.tile(greeting, 2)) == [KNOWN_ANSWER_TEXT] * 2
    assert wire.to_board.count and wire.to_host.count
    wire.board = boot(flash, listens=True)
    with pytest.raises(OidoError, match="restarted"):
        until(session.poll)


def test_a_time_limit_waits_for_the_text_of_what_was_said_by_then(int8_build, tmp_path, greeting):
    virtual.flash_file().write_bytes(wired(int8_build.image))
    file = wav_of(np.concatenate([greeting, *[QUIET] * 20, greeting]), tmp_path / "in.wav")
    [heard] = records("listen", "--microphone", file, "--fast", "--seconds", "2.5")
    assert heard["text"] == KNOWN_ANSWER_TEXT


def test_the_command_prints_json_and_saves_what_the_board_heard(int8_build, tmp_path):
    virtual.flash_file().write_bytes(wired(int8_build.image))
    saved, speech = tmp_path / "heard.wav", known_answer_clip()
    file = wav_of(np.concatenate([QUIET, speech]), tmp_path / "in.wav")

    *partials, final = records(
        "listen", "--microphone", file, "--fast", "--partial", "--save", saved
    )
    assert (final["text"], final["device"]) == (KNOWN_ANSWER_TEXT, "virtual board")
    assert " ".join(one["settled"] for one in partials).strip() == KNOWN_ANSWER_TEXT
    assert 1.5 < final["start"] < final["words"][0]["start"] < final["end"]
    heard = read_audio(saved)[len(QUIET) :][: len(speech)]
    assert np.corrcoef(heard, speech)[0, 1] > 0.99

    for microphone, save, message in (
        (str(file), saved, "Cannot save"),
        (None, None, "--microphone FILE"),
        (str(tmp_path / "no.wav"), tmp_path / "new.wav", "Cannot read"),
    ):
        with pytest.raises(OidoError, match=message):
            Listening("virtual", microphone, True, save, None, False, False).run()
    assert len(read_audio(saved)) > len(speech)
    assert not (tmp_path / "new.wav").exists()
