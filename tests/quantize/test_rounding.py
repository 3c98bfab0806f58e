import numpy as np
import pytest

from oidocli.quantize.rounding import nearest, round_weights

LEVELS = {
    8: range(-127, 128),
    4: [-80, -64, -48, -36, -28, -20, -12, -4, 4, 12, 20, 28, 36, 48, 64, 80],
}


def layer(bits, inputs=150):
    """Weights, steps that hold them, and inputs that are correlated, as speech makes them."""
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(40, inputs))
    steps = np.abs(weights).max(1, keepdims=True) / max(LEVELS[bits]) * np.ones(inputs)
    mixing = rng.normal(size=(inputs, inputs)) * np.geomspace(1, 0.01, inputs)[:, None]
    return weights, steps, rng.normal(size=(4000, inputs)) @ mixing


@pytest.mark.parametrize("bits", LEVELS)
def test_nearest_is_the_nearest_level(bits):
    values, levels = np.random.default_rng(0).uniform(-200, 200, 2000), np.array(LEVELS[bits])
    assert np.array_equal(nearest(values, bits), levels[np.abs(values[:, None] - levels).argmin(1)])


@pytest.mark.parametrize("bits", LEVELS)
def test_it_beats_plain_rounding_on_inputs_that_it_has_not_seen(bits):
    weights, steps, inputs = layer(bits)
    rounded = round_weights(weights, steps, np.cov(inputs[:2000].T), bits)

    def error(integers):
        return (inputs[2000:] @ (integers * steps - weights).T).std()

    assert set(rounded.ravel()) <= set(LEVELS[bits])
    assert error(rounded) < 0.6 * error(nearest(weights / steps, bits))


@pytest.mark.parametrize("bits", LEVELS)
@pytest.mark.parametrize("variances", [np.zeros(150), np.arange(150.0)], ids=["dead", "unrelated"])
def test_without_correlations_it_is_plain_rounding(bits, variances):
    weights, steps, _ = layer(bits)
    rounded = round_weights(weights, steps, np.diag(variances), bits)
    assert np.array_equal(rounded, nearest(weights / steps, bits))


def test_it_leaves_its_arguments_alone():
    weights, steps, inputs = layer(8)
    arguments = weights, steps, np.cov(inputs.T)
    copies = [argument.copy() for argument in arguments]
    round_weights(*arguments, 8)
    assert all(map(np.array_equal, arguments, copies))
