"""The enhancer, in the order of the image's directory."""

import numpy as np

from oidocli.image.tensors import Tensor
from oidocli.model.conformer import Enhancer
from oidocli.native.engine import lib
from oidocli.quantize import elementwise, products
from oidocli.quantize.calibration import Statistics, under
from oidocli.quantize.modules import quantize_convolution, quantize_feed_forward
from oidocli.quantize.products import Encoding, places

_BITS = 8


def enhancer_shape(enhancer: Enhancer) -> dict[str, int]:
    block = enhancer.blocks[0]
    width, taps = block.convolution.depthwise.weight.shape
    return {
        "enhancer_blocks": len(enhancer.blocks),
        "enhancer_width": width,
        "enhancer_hidden": len(block.feed_forward.up.weight),
        "enhancer_taps": taps,
    }


def quantize_enhancer(enhancer: Enhancer, seen: dict[str, Statistics]) -> list[Tensor]:
    row, unit = len(enhancer.gates.bias), 2.0**lib.OIDO_FEATURE_BITS
    rows = Encoding(seen["enhancer.rows"], np.zeros(row), np.full(row, unit))
    bias, weights = products.accumulation(enhancer.input, rows, 1.0, [places(row)])
    result = [bias, *weights]
    for index, block in enumerate(enhancer.blocks):
        name = f"enhancer.{index}"
        result += quantize_convolution(
            block.convolution, under(seen, f"{name}.convolution."), _BITS
        )
        result += quantize_feed_forward(
            block.feed_forward, under(seen, f"{name}.feed_forward."), _BITS
        )

    readers = np.vstack([enhancer.gates.weight, enhancer.addends.weight])
    norm, normed = elementwise.norm_before(enhancer.norm, seen["enhancer.output"], readers)
    bits = elementwise.gate_bits(seen["enhancer.gates"].peak())
    gates = products.linear(enhancer.gates, normed, 2.0**bits, [places(row)])
    gate, _ = elementwise.gate(np.full(row, 2.0), bits)
    addends = products.linear(enhancer.addends, normed, unit, [places(row)])
    return [*result, norm, *gates, gate, *addends]
