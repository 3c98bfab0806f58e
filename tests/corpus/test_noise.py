import numpy as np
import pytest

from oidocli.corpus import noise

SPEECH = (9_000 * np.sin(np.arange(8_000) / 7)).astype(np.int16)


def decibels(signal, other):
    return 10 * np.log10(np.mean(np.square(signal, dtype=float)) / np.mean(np.square(other)))


@pytest.mark.parametrize("seed", range(8))
def test_the_ratio_is_as_asked_for_short_long_and_padded_noises(seed):
    rng = np.random.default_rng(seed)
    sound = rng.integers(-32768, 32767, rng.integers(100, 20_000)).astype(np.int16)
    sound = np.pad(sound, (0, seed % 2 * 200_000))
    snr = rng.uniform(-10, 30)
    mixed = noise.mix(np.random.default_rng(seed), SPEECH, sound, snr)
    assert mixed.dtype == np.float32
    assert decibels(SPEECH, mixed - SPEECH) == pytest.approx(snr, abs=0.01)
    np.testing.assert_array_equal(mixed, noise.mix(np.random.default_rng(seed), SPEECH, sound, snr))


def test_a_room_is_a_convolution_that_keeps_time_and_level():
    room = np.pad(noise.synthetic_room(np.random.default_rng(0)), (300, 0))
    expected = np.convolve(SPEECH.astype(float), room)[300:8_300]
    expected *= 10 ** (decibels(SPEECH, expected) / 20)
    np.testing.assert_allclose(noise.reverberate(SPEECH, room), expected, atol=0.1)


def test_babble_holds_six_talkers_equally_loud():
    time = np.arange(1_000) / 1_000
    talkers = [k * np.sin(2 * np.pi * k * time).astype(np.float32) for k in range(1, 10)]
    spectrum = np.abs(np.fft.rfft(noise.babble(np.random.default_rng(0), talkers, 1_000)))
    np.testing.assert_allclose(spectrum[spectrum > 1], [spectrum.max()] * 6, rtol=1e-3)


def test_a_loud_mix_is_turned_down_and_an_empty_clip_stays_empty():
    assert noise.to_samples(np.float32([-65536, 20_000])).tolist() == [-32768, 10_000]
    assert noise.to_samples(np.float32([-5, 7])).tolist() == [-5, 7]
    empty, rng = SPEECH[:0], np.random.default_rng(0)
    assert len(noise.to_samples(noise.mix(rng, empty, SPEECH, 5))) == 0
    assert len(noise.reverberate(empty, SPEECH)) == 0
