"""What is not speech gives no words, and poor speech still does. With the real model."""

import numpy as np
import pytest
from engine.real_speech import as_samples, dev_clips

from oidocli.audio import read_audio
from oidocli.bench.scoring import score
from oidocli.engine import SAMPLE_RATE, Engine

TIME = np.arange(5 * SAMPLE_RATE) / SAMPLE_RATE
HUM = 8000 * np.sin(2 * np.pi * 50.07 * TIME)


def white(level, length):
    return np.random.default_rng(0).normal(0, level, length)


def with_click(samples):
    return np.where(np.arange(len(samples)) == 800, 32767, samples)


# The engine does not run the model on these.
STEADY = {
    "zeros": 0 * TIME,
    "one bit of noise": np.random.default_rng(0).integers(-1, 2, len(TIME)),
    "hum": HUM,
    "hum and hiss": HUM + white(3, len(TIME)),
    "offset": 0 * TIME + 5000,
    "lowest offset": 0 * TIME - 32768,
}
# On these it may.
RESTLESS = {
    "white noise": white(3000, len(TIME)),
    "a window of white noise": white(3000, 36 * SAMPLE_RATE),
    "noise after silence": white(300, len(TIME)) * (TIME > 1),
    "buzz": 8000 * (49.95 * TIME % 1),
    "click": with_click(0 * TIME),
    "beeps": 8000 * np.sin(2 * np.pi * 1000 * TIME) * (TIME % 1 < 0.3),
    "settling offset": 8000 * np.exp(-5 * TIME) + white(2, len(TIME)),
}
# Each with the word error rate that it must stay under.
POOR_SPEECH = {
    "-20 dB": (lambda speech: speech / 10, 15),
    "-40 dB": (lambda speech: speech / 100, 25),
    "clipped": (lambda speech: speech * 20000 / speech.std(), 25),
    "offset": (lambda speech: speech / 2 + 8000, 15),
    "click": (with_click, 15),
    "noise at 0 dB": (lambda speech: speech + white(speech.std(), len(speech)), 70),
}


@pytest.fixture(scope="module")
def host(int8_build):
    return Engine(int8_build.image)


@pytest.fixture(scope="module")
def clips(librispeech):
    return dev_clips(librispeech, "dev-clean")[:12]


@pytest.mark.parametrize("name", STEADY)
def test_steady_sound_is_skipped(host, name):
    assert not host.scores(as_samples(STEADY[name])).size
    assert host.transcribe(as_samples(STEADY[name])).text == ""


@pytest.mark.parametrize("name", RESTLESS)
def test_other_sounds_give_no_words(host, name):
    assert host.transcribe(as_samples(RESTLESS[name])).text == ""


def test_household_noise_gives_no_words(host, shared):
    recordings = [read_audio(path) for path in sorted((shared / "data" / "noise").iterdir())]
    pieces = [noise[n * SAMPLE_RATE :][: len(TIME)] for noise in recordings for n in (1, 21, 41)]
    assert [host.transcribe(piece).text for piece in pieces] == [""] * 9


@pytest.mark.parametrize("name", POOR_SPEECH)
def test_poor_speech_is_still_heard(host, clips, name):
    spoil, worst = POOR_SPEECH[name]
    heard = [host.transcribe(as_samples(spoil(clip.samples / 1.0))).text for clip in clips]
    assert all(heard)
    assert score([clip.text for clip in clips], heard).wer < worst


def test_single_short_words_reach_the_model(host, clips):
    """Cut out of running speech, with no pause on either side."""
    words = [
        clip.samples[max(round(word.start * SAMPLE_RATE) - 1600, 0) :][: 3 * SAMPLE_RATE // 10]
        for clip in clips[:6]
        for word in host.transcribe(clip.samples).words
    ]
    assert len(words) > 25
    assert [index for index, word in enumerate(words) if not host.scores(word).size] == []
