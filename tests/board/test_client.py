import itertools
import os
import socket
import struct
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
import serial
from board.test_frames import decode, encode
from board.wire import Faults, flash_with, reporting_fallen
from support.random_model import random_conformer
from support.small_image import image_of

from oidocli.bench.speed import measure
from oidocli.bench.speed_report import summarise
from oidocli.board import job, link
from oidocli.board.client import connect
from oidocli.engine import SAMPLE_RATE, inspect_image
from oidocli.errors import OidoError
from oidocli.image import partitions
from oidocli.native.application import ffi, lib


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(link, "REPLY_SECONDS", 0.02)


def refusal(url):
    with pytest.raises(OidoError) as caught, connect(url):
        pass
    return str(caught.value)


def test_text_words_and_digest_equal_the_hosts(boot, host, clip, image):
    with connect(boot().url) as board:
        expected = host.transcribe(clip)
        assert expected.words
        assert board.transcribe(clip) == expected
        assert board.transcribe(np.array_split(clip, 700)) == expected
        assert board.self_test() == host.self_test()
        assert board.image.image_id == inspect_image(image).image_id
        assert not board.measured


def test_clips_that_end_at_any_boundary(boot, host, clip):
    with connect(boot().url) as board:
        for length in (0, 1, 159, 160, 400, 511, 512, 513, 1600, 4096, 4097):
            assert board.transcribe(clip[:length]) == host.transcribe(clip[:length])


def test_long_clips_come_back_in_several_results(boot, host, clip):
    with connect(boot().url) as board:
        window = board.image.window_samples
        for length in (window - 1, window, window + 1, 5 * window // 2):
            audio = np.resize(clip, length)
            assert board.transcribe(audio) == host.transcribe(audio)


@pytest.mark.parametrize("seed", range(2))
def test_a_faulty_link_changes_no_transcript(wire, host, clip, seed, impatient):
    wire.to_board, wire.to_host = Faults(seed, 4000), Faults(seed + 100, 300)
    with connect(wire.url) as board:
        for length in range(0, 30000, 3001):
            assert board.transcribe(clip[:length]) == host.transcribe(clip[:length])
    assert wire.to_board.count > 30 and wire.to_host.count > 30


@pytest.mark.parametrize("ring_bytes", [256, 3584])
def test_unanswered_frames_never_exceed_the_boards_ring(
    boot, wire, host, clip, ring_bytes, monkeypatch
):
    monkeypatch.setattr(link, "REPLY_SECONDS", 5)
    unanswered, peaks = bytearray(), []

    def count_in(data):
        unanswered.extend(data)
        peaks.append(len(unanswered))
        time.sleep(0.0005)  # a slow reader
        return data

    def count_out(data):
        for _reply in decode(data):
            del unanswered[: unanswered.index(0, 1) + 1]
        return data

    wire.board, wire.to_board, wire.to_host = boot(receive_bytes=ring_bytes), count_in, count_out
    with connect(wire.url) as board:
        assert board.transcribe(clip[:9000]) == host.transcribe(clip[:9000])
    assert ring_bytes // 2 < max(peaks) <= ring_bytes


def test_the_line_carries_audio_at_over_twice_real_time(wire, clip, monkeypatch):
    monkeypatch.setattr(link, "REPLY_SECONDS", 5)
    sent = bytearray()
    wire.to_board = lambda data: sent.extend(data) or data
    with connect(wire.url) as board:
        board.transcribe(clip)
    with_audio = [f for f in sent.split(b"\0") if len(f) > ffi.sizeof("message_feed") + 5]
    line_seconds = sum(len(frame) + 2 for frame in with_audio) * 10 / lib.PROTOCOL_BAUD
    assert 2.75 < len(clip) / SAMPLE_RATE / line_seconds < 2.88


def test_the_next_command_works_after_ctrl_c_in_mid_frame(wire, host, clip):
    def interrupted():
        yield clip
        wire.to_board = lambda data: data[: len(data) // 2]
        yield clip[:1000]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), connect(wire.url) as board:
        board.transcribe(interrupted())
    wire.to_board = bytes
    with connect(wire.url) as board:
        assert board.transcribe(clip) == host.transcribe(clip)


@pytest.mark.parametrize(
    ("cause", "words"),
    [
        (lib.RESET_NORMAL, "was reset"),
        (lib.RESET_BROWNOUT, "lost power"),
        (lib.RESET_CRASH, "crashed"),
    ],
)
def test_a_reset_in_mid_clip_is_named_and_the_next_clip_works(boot, wire, host, clip, cause, words):
    def with_a_reset():
        yield clip
        wire.board = boot(reset_cause=cause)
        yield clip

    with connect(wire.url) as board:
        with pytest.raises(OidoError, match=words):
            board.transcribe(with_a_reset())
        assert board.transcribe(clip) == host.transcribe(clip)


def test_a_model_swapped_between_clips_is_an_error(boot, wire, clip, other_image):
    with connect(wire.url) as board:
        wire.board = boot(flash_with(other_image))
        time.sleep(0.05)
        with pytest.raises(OidoError, match="has changed"):
            board.transcribe(clip[:2000])


def test_a_port_that_vanishes_is_opened_again(wire, host, clip):
    def unplug(_data):
        wire.to_board = bytes
        raise ConnectionError

    def unplugged_halfway():
        yield clip
        wire.to_board = unplug
        yield clip

    with connect(wire.url) as board:
        with pytest.raises(OidoError, match="went away"):
            board.transcribe(unplugged_halfway())
        assert board.transcribe(clip) == host.transcribe(clip)
        wire.to_board = unplug
        assert board.transcribe(clip) == host.transcribe(clip)


def test_the_client_waits_for_a_slow_engine_and_gives_up_on_a_stuck_one(
    boot, host, clip, monkeypatch
):
    monkeypatch.setattr(link, "SILENCE_SECONDS", 0.5)
    gate = threading.Event()
    gate.set()
    hook = ffi.callback("void(void)", lambda: gate.wait() and None)
    with connect(boot(feed_watchdog=hook).url) as board:
        gate.clear()
        threading.Timer(1, gate.set).start()
        assert board.transcribe(clip[:2000]) == host.transcribe(clip[:2000])

        gate.clear()
        monkeypatch.setattr(job, "STALL_SECONDS", 0.2)
        try:
            with pytest.raises(OidoError, match="gets no further"):
                board.transcribe(clip[:2000])
        finally:
            gate.set()


def test_cycles_are_charged_by_stage_across_the_counters_wrap(boot, clip):
    step = 3 << 28
    ticks = itertools.count(step=step)
    counter = ffi.callback("uint32_t(void)", lambda: next(ticks) % 2**32)
    with connect(boot(cpu_hz=240_000_000, cycles=counter).url) as board:
        first, second = board.measure(clip), board.measure(clip)
        assert board.measured
    assert all(cycles and cycles % step == 0 for cycles in first.stage_cycles.values())
    assert first.stage_cycles["attention"] == second.stage_cycles["attention"]
    assert 2**32 < first.final_cycles < sum(first.stage_cycles.values())


def test_a_streams_late_text_includes_the_step_under_way_when_the_clip_ends(boot, clip):
    image = image_of(random_conformer(), streaming=True, chunk_frames=16, look_ahead_frames=16)
    ticks = itertools.count(step=1000)
    counter = ffi.callback("uint32_t(void)", lambda: next(ticks))
    window = inspect_image(image).window_samples
    with connect(boot(flash_with(image), cpu_hz=16_000, cycles=counter).url) as slow:
        run = slow.measure(clip[: 2 * window])  # a chip this slow never catches up
    assert 0 <= sum(run.stage_cycles.values()) - run.final_cycles <= 2 * window
    with connect(boot(flash_with(image), cpu_hz=240_000_000, cycles=counter).url) as fast:
        assert 0 < fast.measure(clip[: 2 * window]).final_cycles < run.final_cycles / 2


def test_kernels_that_fell_back_are_named(wire, clip, capsys):
    wire.to_host = reporting_fallen("gate", "spread")
    with connect(wire.url) as board:
        speed = summarise(measure(board, [("clip", clip[:2000])]))
    assert speed["fallen_kernels"] == ["gate", "spread"]
    assert "failed their check at start-up: gate, spread." in capsys.readouterr().err


def test_a_board_with_another_image_is_refused(boot, other_image):
    with connect(boot().url) as board, pytest.raises(OidoError, match="profile tiny, not other"):
        board.require(inspect_image(other_image))


def test_each_fault_of_the_model_is_named(boot, image):
    middle = len(image) // 2
    version = struct.pack("<I", 99)
    cases = [
        (flash_with(b""), "has no model. Run `oido flash"),
        (flash_with(image[:middle]), "half-written"),
        (flash_with(image[:middle] + bytes([image[middle] ^ 1]) + image[middle + 1 :]), "damaged"),
        (flash_with(image[:4] + version + image[8:]), "another format version"),
        (flash_with(image)[: partitions.MODEL_OFFSET + middle], "larger than its partition"),
        (b"\xff" * 0x10000, "no model partition"),
    ]
    for flash, words in cases:
        assert words in refusal(boot(flash).url)


@pytest.mark.parametrize(
    ("port", "words"),
    [
        ({"external_bytes": 0}, "of PSRAM, and .* has none that works"),
        ({"external_bytes": 4096}, "of PSRAM, and .* has 4 KiB"),
        ({"internal_bytes": 4096}, "of internal RAM, and .* has 4 KiB"),
        ({"start_failed": True, "reset_cause": lib.RESET_CRASH}, "crashed or hung while it loaded"),
        ({"start_failed": True, "reset_cause": lib.RESET_BROWNOUT}, "lost power while it loaded"),
    ],
)
def test_each_fault_of_the_board_is_named(boot, port, words):
    with pytest.raises(OidoError, match=words), connect(boot(**port).url):
        pass


def test_firmware_of_another_version_is_named(wire):
    wire.to_board = lambda data: b"".join(encode(m[:1] + b"\x63" + m[2:]) for m in decode(data))
    assert "another version" in refusal(wire.url)


@pytest.mark.parametrize("echoes", [False, True])
def test_a_silent_board_says_what_to_press(wire, echoes, impatient, monkeypatch):
    monkeypatch.setattr(link, "SILENCE_SECONDS", 0.1)
    wire.to_host = lambda _data: b""
    assert "RESET" in refusal("loop://" if echoes else wire.url)


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs pseudo-terminals")
def test_a_terminal_device_carries_every_byte_and_is_held_alone(boot, host, clip):
    far = socket.create_connection(("127.0.0.1", int(boot().url.rpartition(":")[2])))
    master, slave = os.openpty()

    def pump(read, write):
        try:
            while data := read(4096):
                write(data)
        except OSError:
            pass

    for ends in [
        (lambda n: os.read(master, n), far.sendall),
        (far.recv, lambda d: os.write(master, d)),
    ]:
        threading.Thread(target=pump, args=ends, daemon=True).start()
    with far, connect(os.ttyname(slave)) as board:
        assert board.transcribe(clip) == host.transcribe(clip)
        assert "is in use" in refusal(os.ttyname(slave))
    os.close(slave)


@pytest.mark.parametrize(
    ("platform", "at_open"), [("linux", True), ("darwin", True), ("win32", False)]
)
def test_opening_leaves_dtr_and_rts_as_the_system_sets_them(platform, at_open, monkeypatch):
    monkeypatch.setattr(link, "sys", SimpleNamespace(platform=platform))
    lines = []
    monkeypatch.setattr(serial.Serial, "open", lambda port: lines.append((port.dtr, port.rts)))
    link._open_without_reset("unopened")
    assert lines == [(at_open, at_open)]
