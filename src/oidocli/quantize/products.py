"""A float layer -> the matrices and biases of the engine's product kernel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oidocli.image import tensors
from oidocli.image.tensors import Integers, Tensor
from oidocli.model.conformer import FourBit, Linear
from oidocli.native.engine import lib
from oidocli.quantize.calibration import Reals, Statistics
from oidocli.quantize.rounding import nearest, round_weights

# Which of a layer's rows or columns lies at each place in the engine; -1 for padding.
Places = NDArray[np.intp]

LANE_UNIT = 1 << lib.OIDO_LANE_SHIFT
# An int16 has this much room above the largest value that calibration saw.
HEADROOM = 4
_CLIPPINGS = np.linspace(0.6, 1.1, 11)  # shares of a row's peak that four bits might span
_QUIET = 0.1  # channels below this share of the mean level are smoothed as if they were at it


@dataclass(frozen=True)
class Encoding:
    """How the engine holds an activation: (value - centre) * units, by channel."""

    statistics: Statistics
    centre: Reals
    units: Reals


def places(count: int, parts: int = 1) -> Places:
    """`count` channels in equal parts, each padded to whole vectors."""
    return tensors.pad(np.arange(count).reshape(parts, -1), fill=-1).ravel()


def arrange(values: Reals | Integers, where: Places) -> Reals:
    """Along the first axis."""
    arranged = values[where].astype(np.float64)
    arranged[where < 0] = 0
    return arranged


def smoothing(levels: Reals, weights: Reals, layer: Linear | None = None) -> Reals:
    """Relative units for a product's input channels, which share the burden of uneven channels
    equally between inputs and weights (SmoothQuant; Xiao et al., 2023).

    If `layer`, which the inputs go to, is rounded already, they are those that it was rounded for.
    """
    if isinstance(layer, FourBit):
        return layer.columns[: len(levels)].astype(np.float64)
    if _own_steps(weights) is not None:
        return np.ones(len(levels))  # scaling their columns would round them a second time
    importance = np.sqrt(np.square(weights).mean(0))
    return np.sqrt(at_least(importance, _QUIET) / at_least(levels, _QUIET))


def _own_steps(weights: Reals) -> Reals | None:
    """Each row's step, if the weights are 8-bit integers times a row scale already."""
    steps: Reals = np.maximum(np.abs(weights).max(1), 2.0**-60) / 127
    integers = weights / steps[:, None]
    return steps if np.abs(integers - np.rint(integers)).max() < 1e-3 else None


def at_least(levels: Reals, share: float) -> Reals:
    return np.maximum(levels, max(share * levels.mean(), 1e-9))


def fill_int16(relative_units: Reals, peaks: Reals) -> Reals:
    """The same units, scaled so that the largest of these peaks leaves the headroom."""
    return relative_units * (32767 / HEADROOM / max((peaks * relative_units).max(), 1e-9))


def linear(
    layer: Linear, inputs: Encoding, units: Reals | float, rows: Sequence[Places], bits: int = 8
) -> list[Tensor]:
    """A matrix for each set of rows, giving the layer's outputs times `units`."""
    columns = places(layer.weight.shape[1])
    rounded = _round(layer, inputs, units, rows, [columns], bits)
    biases = tensors.int16(rounded.bias + 0.5)  # the kernel floors
    return [rounded.matrix(part, columns, biases) for part in rows]


def centred(classes: Linear) -> Linear:
    """Softmax ignores what all classes share, but the weights' precision would pay for it."""
    return Linear(classes.weight - classes.weight.mean(0), classes.bias - classes.bias.mean())


def class_scores(classes: Linear, inputs: Encoding, bits: int = 8) -> Tensor:
    """A matrix that gives scores, padded with classes that have the lowest."""
    spare = -len(classes.bias) % tensors.LANES
    bias = np.pad(classes.bias, (0, spare), constant_values=-1e6)
    padded = Linear(np.pad(classes.weight, [(0, spare), (0, 0)]), bias)
    return linear(padded, inputs, lib.OIDO_SCORE_UNIT, [places(len(bias))], bits)[0]


def accumulation(
    layer: Linear, inputs: Encoding, units: Reals | float, columns: Sequence[Places], bits: int = 8
) -> tuple[Tensor, list[Tensor]]:
    """A bias, and a matrix for each set of columns, which add up to the outputs times `units`."""
    rows = places(len(layer.weight))
    rounded = _round(layer, inputs, units, [rows], columns, bits)
    scale = max(np.abs(rounded.bias).max() / 32767, 2.0**-60)
    zeros = np.zeros(len(layer.weight), np.int16)
    return tensors.vector(rounded.bias / scale, scale), [
        rounded.matrix(rows, part, zeros) for part in columns
    ]


def table(weights: Reals, mean_inputs: Reals, mean_outputs: Reals) -> Tensor:
    """A matrix whose rows meet different inputs, so are rounded plainly. In the engine's units."""
    steps = np.broadcast_to(_expressible(_finest_steps(weights, 127))[:, None], weights.shape)
    integers = np.rint(weights / steps).astype(np.int8)
    rounded = _Rounded(integers, steps, mean_outputs - (integers * steps * mean_inputs).sum(1))
    return rounded.matrix(
        places(len(weights)), places(weights.shape[1]), tensors.int16(rounded.bias)
    )


def round_to_four_bits(layer: Linear, inputs: Statistics, columns: Reals, span: int) -> FourBit:
    """As a build would, but for training to go on with."""
    parts = np.split(places(len(columns)), range(span, len(columns), span))
    encoding = Encoding(inputs, np.zeros(len(columns)), columns)
    rounded = _round(layer, encoding, 1.0, [places(len(layer.bias))], parts, 4)
    bias, steps, scales = (
        values.astype(np.float32) for values in (rounded.bias, rounded.steps[:, ::span], columns)
    )
    return FourBit(bias, rounded.weights, steps, scales, span)


@dataclass(frozen=True)
class _Rounded:
    weights: NDArray[np.int8]  # (outputs, inputs)
    steps: Reals  # (outputs, inputs): the same within a row of one matrix
    bias: Reals
    bits: int = 8

    def matrix(self, rows: Places, columns: Places, biases: Integers) -> Tensor:
        weights = nearest(arrange(arrange(self.weights, rows).T, columns).T, self.bits)
        if np.square(weights).sum(1).max() > lib.OIDO_NORM_LIMIT**2:
            raise AssertionError("rounding lengthened a row past what the chip's lanes can sum")
        steps = arrange(self.steps[:, columns[0]], rows)
        gains = tensors.int16(steps * (32767 / steps.max()))
        scale = LANE_UNIT * steps.max() * 32768 / 32767
        return tensors.matrix(
            weights.astype(np.int8), gains, tensors.int16(arrange(biases, rows)), scale, self.bits
        )


def _round(
    layer: Linear,
    inputs: Encoding,
    units: Reals | float,
    rows: Sequence[Places],
    columns: Sequence[Places],
    bits: int,
) -> _Rounded:
    if isinstance(layer, FourBit) and bits == 4:
        weights, steps = layer.levels, _trained_steps(layer, inputs, units, rows, columns)
    else:
        weights, steps = _solve(layer, inputs, units, rows, columns, bits)
    # The bias makes the mean output exact, whatever rounding did.
    mean_input = (inputs.statistics.mean - inputs.centre) * inputs.units
    mean_output = (layer.weight @ inputs.statistics.mean + layer.bias) * units
    return _Rounded(weights, steps, mean_output - (weights * steps) @ mean_input, bits)


def _parts(rows: Sequence[Places], columns: Sequence[Places]) -> list[tuple[Places, ...]]:
    """An index into the layer's weights for each of the engine's matrices."""
    return [np.ix_(some[some >= 0], part[part >= 0]) for some in rows for part in columns]


def _trained_steps(
    layer: FourBit,
    inputs: Encoding,
    units: Reals | float,
    rows: Sequence[Places],
    columns: Sequence[Places],
) -> Reals:
    steps = np.empty(layer.weight.shape)
    for part in _parts(rows, columns):
        own = part[1][0]
        # The inputs' units follow the columns' scales, up to one factor and a gate's rounding.
        factor = np.median(layer.columns[own] / inputs.units[own])
        wanted = layer.steps[:, own[0] // layer.span] * units * factor
        steps[part] = _expressible(wanted[part[0][:, 0]])[:, None]
    return steps


def _solve(
    layer: Linear,
    inputs: Encoding,
    units: Reals | float,
    rows: Sequence[Places],
    columns: Sequence[Places],
    bits: int,
) -> tuple[NDArray[np.int8], Reals]:
    exact = layer.weight * np.reshape(units, (-1, 1)) / inputs.units
    covariance = inputs.statistics.covariance * np.outer(inputs.units, inputs.units)
    steps = np.empty_like(exact)
    own = _own_steps(layer.weight) if bits == 8 else None
    for part in _parts(rows, columns):
        wanted = _wanted_steps(exact[part], covariance.diagonal()[part[1]], bits)
        if own is not None and np.ptp(inputs.units[part[1]]) == 0:
            wanted = np.maximum(wanted, (own * units)[part[0][:, 0]] / inputs.units[part[1]][0, 0])
        steps[part] = _expressible(wanted)[:, None]

    weights = round_weights(exact, steps, covariance, bits)
    # Where one part of a row has far finer steps than another, the errors passed on swamp it.
    for column_part in columns:
        squares = np.square(weights[:, column_part[column_part >= 0]], dtype=np.int32).sum(1)
        too_long = squares > lib.OIDO_NORM_LIMIT**2
        weights[too_long] = nearest(exact[too_long] / steps[too_long], bits)
    return weights, steps


def _finest_steps(weights: Reals, limit: Reals | float, rounding: float = 0.5) -> Reals:
    """For each row, the finest step that holds its peak within the limit, and its length."""
    # Leaves room for every weight to grow by `rounding`, and for the errors that GPTQ passes on.
    room = max(rounding * np.sqrt(weights.shape[1]), 0.03 * lib.OIDO_NORM_LIMIT)
    longest = lib.OIDO_NORM_LIMIT - room
    steps: Reals = np.maximum(
        np.abs(weights).max(1) / limit, np.linalg.norm(weights, axis=1) / longest
    )
    return steps


def _wanted_steps(weights: Reals, variances: Reals, bits: int) -> Reals:
    if bits == 8:
        return _finest_steps(weights, 127)
    # With 16 levels, it pays to clip a row's largest weights.
    finest = [
        _finest_steps(weights, tensors.FOUR_BIT_LEVELS[-1] / share, rounding=8)
        for share in _CLIPPINGS
    ]
    candidates = np.maximum(finest, 2.0**-60)
    errors = [
        (np.square(nearest(weights / steps, 4) * steps - weights) * variances).sum(1)
        for steps in candidates[:, :, None]
    ]
    best: Reals = candidates[np.argmin(errors, axis=0), np.arange(len(weights))]
    return best


def _expressible(wanted: Reals) -> Reals:
    """The next steps up that are whole gains, with the largest at 32767."""
    unit = max(wanted.max(), 2.0**-60) / 32767
    steps: Reals = np.clip(np.ceil(wanted / unit), 1, 32767) * unit
    return steps
