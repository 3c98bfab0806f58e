"""The 16-bit layers between the products: norms, gates and small convolutions."""

import math

import numpy as np

from oidocli.image import tensors
from oidocli.image.tensors import Tensor
from oidocli.model.conformer import Linear, Norm
from oidocli.native.engine import lib
from oidocli.quantize.calibration import Reals, Statistics
from oidocli.quantize.products import HEADROOM, Encoding, fill_int16, smoothing

_EPSILON = 1e-5
_GATE_UNIT = 8  # the sigmoid counts to 65536, and its product with the gain loses 13 bits


def _norm_tensor(norm: Norm, centre: Reals, units: Reals, exponent: int) -> Tensor:
    width = len(norm.gain)
    gains = norm.gain * units * math.sqrt(width) * 32768 / lib.OIDO_NORM_LENGTH
    offsets = (norm.offset - centre) * units + 0.5  # the kernel floors
    return tensors.norm(gains, offsets, width * _EPSILON, exponent)


def _norm_reach(norm: Norm, centre: Reals) -> Reals:
    """No input can take a channel further than this from the centre."""
    reach: Reals = np.abs(norm.gain) * math.sqrt(len(norm.gain)) + np.abs(norm.offset - centre)
    return np.maximum(reach, 1e-9)


def norm_before(
    norm: Norm, outputs: Statistics, weights: Reals, layer: Linear | None = None
) -> tuple[Tensor, Encoding]:
    """A norm whose output, centred and smoothed, is multiplied by `weights`."""
    units = smoothing(outputs.deviation, weights, layer)
    units *= 32766 / (units * _norm_reach(norm, outputs.mean)).max()
    return _norm_tensor(norm, outputs.mean, units, 0), Encoding(outputs, outputs.mean, units)


def norm_of_block(norm: Norm) -> Tensor:
    """A norm whose output is the residual stream."""
    zeros = np.zeros(len(norm.gain))
    exponent = math.ceil(math.log2(_norm_reach(norm, zeros).max() / 32766))
    return _norm_tensor(norm, zeros, zeros + 2.0**-exponent, exponent)


def gate_bits(peaks: Reals) -> int:
    """Fraction bits for the input of a sigmoid."""
    most: int = lib.OIDO_MAX_GATE_BITS
    return min(finest_shift(peaks, 32767 / HEADROOM), most)


def finest_shift(values: Reals, limit: float = 32767) -> int:
    """The greatest left shift that keeps these within the limit."""
    return int(np.clip(math.floor(math.log2(limit / max(np.abs(values).max(), 1e-9))), 0, 31))


def gate(ratios: Reals, bits: int) -> tuple[Tensor, Reals]:
    """A gate whose outputs have about `ratios` times its values' units, and the exact ratios."""
    shift = finest_shift(ratios / _GATE_UNIT, lib.OIDO_MAX_GATE_GAIN)
    gains = np.clip(np.rint(ratios / _GATE_UNIT * 2**shift), 1, lib.OIDO_MAX_GATE_GAIN)
    return tensors.vector(gains, 2.0**-shift, bits), gains * _GATE_UNIT / 2**shift


def silu(relative_units: Reals, peaks: Reals, bits: int) -> tuple[Tensor, Reals]:
    """SiLU of inputs with `bits` fraction bits, and its outputs' units."""
    tensor, ratios = gate(fill_int16(relative_units, peaks) / 2**bits, bits)
    return tensor, ratios * 2**bits
