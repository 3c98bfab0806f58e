"""The feed-forward and convolution modules. Each yields its tensors in the directory's order."""

import numpy as np

from oidocli.image import tensors
from oidocli.image.tensors import Tensor
from oidocli.model.conformer import Convolution, FeedForward
from oidocli.quantize import elementwise, products
from oidocli.quantize.calibration import Statistics
from oidocli.quantize.products import HEADROOM, Encoding, at_least, places, smoothing


def quantize_feed_forward(
    module: FeedForward, seen: dict[str, Statistics], weight_bits: int
) -> list[Tensor]:
    hidden, width = module.up.weight.shape
    step = tensors.padded_length(width)
    slices = np.split(places(hidden), range(step, hidden, step))
    norm, normed = elementwise.norm_before(module.norm, seen["normed"], module.up.weight, module.up)

    relative_units = smoothing(seen["hidden"].rms(), module.down.weight, module.down)
    up_units, hidden_units, gates = np.empty(hidden), np.empty(hidden), []
    for part in slices:
        own = part[part >= 0]
        bits = elementwise.gate_bits(seen["up"].peak()[own])
        gate, hidden_units[own] = elementwise.silu(
            relative_units[own], seen["hidden"].peak()[own], bits
        )
        up_units[own] = 2.0**bits
        gates.append(gate)

    ups = products.linear(module.up, normed, up_units, slices, weight_bits)
    activated = Encoding(seen["hidden"], np.zeros(hidden), hidden_units)
    bias, downs = products.accumulation(module.down, activated, 0.5, slices, weight_bits)
    return [
        norm,
        bias,
        *(tensor for part in zip(ups, gates, downs, strict=True) for tensor in part),
    ]


def quantize_convolution(
    module: Convolution, seen: dict[str, Statistics], weight_bits: int
) -> list[Tensor]:
    width = len(module.project.weight)
    norm, normed = elementwise.norm_before(
        module.norm, seen["normed"], module.expand.weight, module.expand
    )

    value_peaks, gate_peaks = np.split(seen["expand"].peak(), 2)
    value_units = 32767 / HEADROOM / at_least(value_peaks, 0.25)
    gate_bits = elementwise.gate_bits(gate_peaks)
    expand_units = np.concatenate([value_units, np.full(width, 2.0**gate_bits)])
    values, gates = products.linear(
        module.expand, normed, expand_units, np.split(places(2 * width, 2), 2), weight_bits
    )
    glu, ratios = elementwise.gate(np.ones(width), gate_bits)

    bits = elementwise.gate_bits(seen["depthwise"].peak())
    taps = module.depthwise.weight.T * 2**bits / (value_units * ratios)
    shift = elementwise.finest_shift(taps)
    depthwise = tensors.depthwise(
        np.vstack([taps * 2**shift, module.depthwise.bias * 2**bits + 0.5]), shift
    )

    hidden = seen["hidden"]
    activation, units = elementwise.silu(
        smoothing(hidden.rms(), module.project.weight, module.project), hidden.peak(), bits
    )
    bias, project = products.accumulation(
        module.project, Encoding(hidden, np.zeros(width), units), 1.0, [places(width)], weight_bits
    )
    return [norm, bias, values, gates, glu, depthwise, activation, *project]
