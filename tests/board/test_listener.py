"""The engine component's listener, driven by hand with a small random model."""

from dataclasses import replace

import numpy as np
import pytest
from support.random_model import random_conformer, with_enhancer
from support.small_image import image_of

from oidocli.engine import EXTERNAL_BYTES, INTERNAL_BYTES, Engine, aligned, aligned_image
from oidocli.native.application import ffi, lib

RATE = 16000


class Listener:
    def __init__(self, image, wait_ms=800, on_stage=ffi.NULL):
        sizes = (INTERNAL_BYTES, EXTERNAL_BYTES, lib.OIDO_LISTENER_BYTES)
        self._memory = [ffi.from_buffer(m) for m in (aligned_image(image), *map(aligned, sizes))]
        model, internal, external, own = self._memory
        config = ffi.new("oido_config *", ((internal, sizes[0]), (external, sizes[1])))
        config.on_stage = on_stage
        engine = ffi.new("oido_engine **")
        assert lib.oido_open(model, len(image), config, engine) == lib.OIDO_OK
        self.handle = lib.oido_listener_open(own, engine[0], wait_ms)
        self.given = 0
        self.finals, self.final_times, self.partial_times = [], [], []

    def hear(self, samples):
        taken = lib.oido_listener_hear(
            self.handle, ffi.from_buffer("int16_t[]", samples), len(samples)
        )
        self.given += taken
        return taken

    def poll(self):
        heard = ffi.new("oido_heard *")
        while lib.oido_listener_poll(self.handle, heard):
            if heard.result.last:
                self.finals.append((heard.start, heard.end, f"{heard.result.digest:016x}"))
            (self.final_times if heard.result.last else self.partial_times).append(
                self.given / RATE
            )

    def play(self, samples, block=160):
        for start in range(0, len(samples), block):
            assert self.hear(piece := samples[start : start + block]) == len(piece)
            self.poll()
        return self

    @property
    def spans(self):
        return [(start / RATE, end / RATE) for start, end, _ in self.finals]


def scene(*seconds, room=30):
    """Quiet and loud by turns. The loud parts have syllables, and all is as dull as a vowel."""
    parts = [
        3000 * (1.1 + np.sin(np.arange(round(length * RATE)) / 500)) * (index % 2)
        for index, length in enumerate(seconds)
    ]
    loudness = np.concatenate(parts) + room
    noise = np.random.default_rng(1).normal(size=len(loudness))
    return (np.convolve(noise, np.hanning(9) / 2, "same") * loudness).astype(np.int16)


def test_an_utterance_has_a_pre_roll_and_a_tail_and_the_model_runs_during_the_wait(image):
    listener = Listener(image).play(scene(2, 1, 2))
    assert listener.spans == [pytest.approx((1.6, 3.09), abs=0.05)]
    assert listener.partial_times == [pytest.approx(3.09, abs=0.05)]
    assert listener.final_times == [pytest.approx(3.8, abs=0.05)]


def test_the_tail_takes_in_a_stops_faint_release(image):
    audio = scene(2, 1, 2)
    release = slice(round(3.11 * RATE), round(3.13 * RATE))
    audio[release] += np.random.default_rng(2).normal(0, 150, len(audio[release])).astype(np.int16)
    assert Listener(image).play(audio).spans == [pytest.approx((1.6, 3.19), abs=0.03)]


@pytest.mark.parametrize(
    ("wait_ms", "pause", "utterances"),
    [(800, 0.3, 1), (800, 0.7, 1), (800, 0.9, 2), (400, 0.5, 2), (0, 0.25, 1), (9999, 3.2, 2)],
)
def test_the_wait_decides_what_a_pause_is_within_its_limits(image, wait_ms, pause, utterances):
    assert len(Listener(image, wait_ms).play(scene(2, 0.5, pause, 0.5, 3.2)).finals) == utterances


@pytest.mark.parametrize("streaming", [False, True])
def test_results_are_those_of_the_clips_whenever_the_audio_arrives(image, streaming):
    image = image_of(random_conformer(), streaming=True) if streaming else image
    audio = scene(19, 0.4, 0.4, 0.3, 0.5, 1, 1, 0.3, 2, 5, 0.5, 4, 0.3, 1, 2)  # and the ring wraps
    finals = Listener(image).play(audio).finals
    assert len(finals) == 3
    for block in (77, 4001, 4 * RATE):
        assert Listener(image).play(audio, block).finals == finals
    for start, end, digest in finals:
        assert Engine(image).transcribe(audio[start:end]).digest == digest


@pytest.mark.parametrize("fixed_statistics", [False, True])
def test_a_head_start_changes_only_the_statistics_whenever_the_audio_arrives(
    image, fixed_statistics
):
    if fixed_statistics:
        model, mean, deviation = random_conformer(mels=20), np.full(20, -9.0), np.full(20, 3.0)
        features = replace(model.features, fixed_mean=mean, fixed_deviation=deviation)
        image = image_of(replace(model, features=features))
    audio = scene(2, 3, 0.3, 1.2, 0.4, 2, 0.2, 2, 1.5, 4.5, 1.5)
    finals = Listener(image).play(audio).finals
    assert len(finals) == 2
    for block in (4001, 12 * RATE):
        assert Listener(image).play(audio, block).finals == finals
    for start, end, digest in finals:
        assert (Engine(image).transcribe(audio[start:end]).digest == digest) == fixed_statistics


def test_with_an_enhancer_live_speech_has_the_result_of_its_clip():
    image = image_of(with_enhancer(random_conformer(mels=20)))
    audio = scene(2, 3, 0.3, 1.2, 0.4, 2, 1.5, 1, 1.5)  # with guesses that are given up
    finals = Listener(image).play(audio).finals
    assert len(finals) == 2
    for start, end, digest in finals:
        assert Engine(image).transcribe(audio[start:end]).digest == digest


def test_the_front_end_runs_while_the_speaker_talks(image):
    times = {lib.OIDO_STAGE_SUBSAMPLING: set(), lib.OIDO_STAGE_FEED_FORWARD: set()}

    @ffi.callback("void(void *, oido_stage)")
    def on_stage(_user, stage):
        times.get(stage, set()).add(listener.given / RATE)

    listener = Listener(image, on_stage=on_stage)
    listener.play(scene(2, 5, 2))
    front_end, blocks = map(sorted, times.values())
    assert front_end == pytest.approx([5.46, 6.1, 6.74, 7.09], abs=0.05)
    assert blocks == front_end[-1:]


def test_an_early_run_is_given_up_when_the_speaker_goes_on(image):
    audio, stages = scene(2, 1, 0.3, 1, 2), []

    @ffi.callback("void(void *, oido_stage)")
    def on_stage(_user, stage):
        stages.append(stage)
        if stage == lib.OIDO_STAGE_SUBSAMPLING:
            listener.hear(audio[listener.given :])

    listener = Listener(image, on_stage=on_stage)
    while listener.given < len(audio):
        listener.play(audio[listener.given :][:160])
    assert listener.finals == Listener(image).play(audio).finals
    assert listener.partial_times == []
    begun = stages.index(lib.OIDO_STAGE_SUBSAMPLING)
    assert stages.index(lib.OIDO_STAGE_LOG_MEL, begun) < stages.index(lib.OIDO_STAGE_FEED_FORWARD)


def test_steady_sounds_clicks_and_clatter_start_nothing(image):
    time = np.arange(5 * RATE) / RATE
    clicks = np.where(np.arange(len(time)) % 9000 < 16, 32767, 0)
    noises = [np.random.default_rng(1).normal(0, size, len(time)) for size in (1, 5000)]
    noises.append(20000 * np.sin(6000 * np.pi * time) * np.exp(-15 * (time % 0.7)))
    for sound in (0 * time, 0 * time + 9000, 9000 * np.sin(100 * np.pi * time), clicks, *noises):
        listener = Listener(image).play(sound.astype(np.int16), 1600)
        assert listener.finals == listener.partial_times == []
        assert lib.oido_listener_report(listener.handle).room > lib.OIDO_RING_SAMPLES - RATE


def test_speech_followed_by_a_minute_of_noise_ends(image):
    audio = np.concatenate([scene(2, 1), scene(60, room=1000)])
    [(_, end)] = Listener(image).play(audio, RATE).spans
    assert end < 6.5


def test_sound_with_no_pause_is_cut_with_no_sample_lost_or_doubled(image):
    first, second = Listener(image).play(scene(2, 33, 2), RATE).spans
    assert first[1] - first[0] == pytest.approx(30)
    assert second == (first[1], pytest.approx(35.09, abs=0.05))


def test_the_ring_holds_32_s_refuses_more_and_can_be_read_back(image):
    listener, audio = Listener(image), scene(2, 1, 26, 1, 4)
    assert listener.hear(audio) == lib.OIDO_RING_SAMPLES > 32 * RATE
    listener.poll()
    assert len(listener.finals) == 2
    listener.play(audio[listener.given :])

    copy = np.zeros(RATE, np.int16)
    into = ffi.from_buffer("int16_t[]", copy)
    assert lib.oido_listener_recall(listener.handle, 32 * RATE, into, RATE) == RATE
    assert np.array_equal(copy, audio[32 * RATE : 33 * RATE])
    for gone_or_to_come in (0, len(audio), len(audio) + 1):
        assert lib.oido_listener_recall(listener.handle, gone_or_to_come, into, RATE) == 0


def test_on_stage_can_feed_a_watchdog_within_a_stage(image):
    """With a fallen product kernel, the front end alone outlasts the board's watchdog."""
    stages, frequencies = [], 8
    on_stage = ffi.callback("void(void *, oido_stage)", lambda _user, stage: stages.append(stage))
    Listener(image, on_stage=on_stage).play(scene(2, 1, 2))
    assert stages.count(lib.OIDO_STAGE_SUBSAMPLING) > frequencies
