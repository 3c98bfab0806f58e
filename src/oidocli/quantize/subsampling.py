"""The front end: two convolutions and the projection into the residual stream."""

import numpy as np

from oidocli.image import tensors
from oidocli.image.tensors import Tensor
from oidocli.model.conformer import FourBit, Linear, Subsampling
from oidocli.native.engine import lib
from oidocli.quantize import products
from oidocli.quantize.calibration import Reals, Statistics
from oidocli.quantize.elementwise import finest_shift
from oidocli.quantize.products import Encoding, at_least, fill_int16, places, smoothing

_TAPS = 9
_CENTRE_TAP = 4
_SPREAD = 1.5


def quantize_subsampling(
    layers: Subsampling, seen: dict[str, Statistics], rank: int, weight_bits: int
) -> list[Tensor]:
    """`rank` is 0, or how many combinations of the first convolution's channels the second sees."""
    channels = len(layers.first.weight)
    second_out = seen["subsampling.second"]
    frequencies = len(second_out.mean) // channels
    projection_in = projection_encoding(layers, second_out)
    bias, slices = products.accumulation(
        layers.projection,
        projection_in,
        1.0,
        np.split(places(frequencies * channels, frequencies), frequencies),
        weight_bits,
    )

    second, patches = layers.second, seen["subsampling.patches"]
    if rank:
        importance = np.linalg.norm(layers.projection.weight.reshape(-1, channels), axis=0)
        centre_tap = patches.through(np.eye(channels, _TAPS * channels, _CENTRE_TAP * channels))
        reduction = _reduction(second, centre_tap, importance.astype(np.float64), rank)
        second, patches = _refit(second, patches, reduction)
    second_in = _shared_encoding(patches, second, _TAPS)
    inner = rank or channels
    by_frequency = places(_TAPS * inner, _TAPS).reshape(3, 3, -1).swapaxes(0, 1).reshape(3, -1)
    second_bias, taps = products.accumulation(
        second, second_in, projection_in.units[:channels], list(by_frequency)
    )

    first_units, reduce = second_in.units[:inner], []
    if rank:
        units = fill_int16(
            smoothing(centre_tap.rms(), reduction * first_units[:, None]),
            seen["subsampling.first"].peak(),
        )
        layer = Linear(reduction.astype(np.float32), np.zeros(rank, np.float32))
        reduce = products.linear(
            layer, Encoding(centre_tap, np.zeros(channels), units), first_units, [places(rank)]
        )
        first_units = units
    return [
        bias,
        _first_convolution(layers.first, first_units),
        *reduce,
        second_bias,
        *taps,
        *slices,
    ]


def projection_encoding(layers: Subsampling, inputs: Statistics) -> Encoding:
    frequencies = len(inputs.mean) // len(layers.second.bias)
    return _shared_encoding(inputs, layers.projection, frequencies, layers.second)


def _shared_encoding(
    inputs: Statistics, layer: Linear, repeats: int, summed_by: Linear | None = None
) -> Encoding:
    """For inputs that are the same channels at several places. A ReLU's zeros stay zeros."""
    levels = np.sqrt(np.square(inputs.rms()).reshape(repeats, -1).mean(0))
    units = smoothing(levels, layer.weight.reshape(-1, len(levels)).astype(np.float64), layer)
    if summed_by and not isinstance(layer, FourBit):
        # Sums share an exponent. A channel that is quiet only because the ReLU hides its large
        # weights must not be scaled up, or it would set that exponent for all.
        largest = at_least(np.abs(summed_by.weight).max(1), 0.01)
        units = np.minimum(units, np.median(units * largest) * _SPREAD / largest)
    return Encoding(
        inputs, np.zeros_like(inputs.mean), fill_int16(np.tile(units, repeats), inputs.peak())
    )


def _first_convolution(layer: Linear, units: Reals) -> Tensor:
    weights = layer.weight.T * units / 2**lib.OIDO_FEATURE_BITS
    rows = np.vstack([weights, (layer.bias * units + 0.5) / lib.OIDO_PATCH_ONE])
    shift = finest_shift(rows)
    return tensors.depthwise(rows * 2**shift, shift)


def _reduction(second: Linear, channels: Statistics, importance: Reals, rank: int) -> Reals:
    """(rank, channels): the directions that move the second convolution's output most."""
    variances, axes = np.linalg.eigh(channels.covariance + np.outer(channels.mean, channels.mean))
    spread = np.sqrt(np.maximum(variances, 1e-6 * variances.max()))
    weights = (second.weight * importance[:, None]).reshape(-1, len(spread))
    directions = np.linalg.svd(weights @ (axes * spread), full_matrices=False).Vh[:rank]
    reduction: Reals = directions @ (axes / spread).T
    return reduction


def _refit(second: Linear, patches: Statistics, reduction: Reals) -> tuple[Linear, Statistics]:
    """The least-squares second convolution on reduced patches, and those patches' statistics."""
    by_tap = np.kron(np.eye(_TAPS), reduction)
    reduced = patches.through(by_tap)
    ridge = 1e-6 * reduced.covariance.diagonal().mean() * np.eye(len(by_tap))
    weight = np.linalg.solve(
        reduced.covariance + ridge, by_tap @ patches.covariance @ second.weight.T
    ).T
    bias = second.bias + second.weight @ patches.mean - weight @ reduced.mean
    return Linear(weight.astype(np.float32), bias.astype(np.float32)), reduced
