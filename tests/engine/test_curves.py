"""The sigmoid and the exponential at every input. The simulator faults if any step overflows."""

import numpy as np
import pytest
from engine.kernel_cases import gating_of
from engine.kernel_harness import PORTABLE, Buffer, run

from oidocli.native.engine import lib

EVERY_INT16 = np.arange(-32768, 32768)


def sigmoids(kernels, bits):
    """Out of 32767."""
    gates = Buffer(EVERY_INT16.reshape(-1, 256))
    values = Buffer(np.full(gates.values.shape, 32767), written=True)
    gains = Buffer(np.full(256, 2048))
    return run(kernels, "gate", gating_of(values, gates, gains, values, bits, shift=14))[1]


@pytest.mark.parametrize("bits", range(lib.OIDO_MAX_GATE_BITS + 1))
def test_the_sigmoid_keeps_silu_within_its_stated_error(kernels, bits):
    actual = sigmoids(kernels, bits)
    assert np.array_equal(actual, sigmoids(PORTABLE, bits))
    x = EVERY_INT16 / 2**bits
    error = np.abs(actual / 32767 - (0.5 + 0.5 * np.tanh(x / 2)))
    assert error.max() < 0.003
    assert (error * np.abs(x))[np.abs(x) <= 16].max() <= 0.003
    assert not actual[x <= -9].any()


@pytest.mark.parametrize("highest", [32767, 0, -16384])
def test_the_exponential_is_within_its_stated_error(kernels, highest):
    scores = np.minimum(EVERY_INT16, highest)
    x = (scores - highest) / lib.OIDO_SCORE_UNIT
    arguments = [Buffer(scores, written=True), len(scores), highest]
    total, actual = run(kernels, "exponentiate", arguments)
    assert np.array_equal(actual, run(PORTABLE, "exponentiate", arguments)[1])
    assert total == actual.sum()
    assert np.abs(actual / 32767 - np.exp(x)).max() <= 0.005
    assert not actual[x <= -10].any()
    assert actual.min() >= 0
    assert (np.diff(actual) >= 0).all()
