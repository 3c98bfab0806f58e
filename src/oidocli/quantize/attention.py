"""The attention module, with its table of relative positions made at build time."""

import math
from dataclasses import replace

import numpy as np

from oidocli.image import tensors
from oidocli.image.tensors import Integers, Tensor
from oidocli.model.conformer import Attention, Linear
from oidocli.model.positions import sinusoids
from oidocli.native.engine import lib
from oidocli.quantize import elementwise, products
from oidocli.quantize.calibration import Reals, Statistics
from oidocli.quantize.products import LANE_UNIT, Encoding, arrange, at_least, fill_int16, places

_RANGE = 4.5  # standard deviations that the int8 keys and values span, each way


def quantize_attention(
    module: Attention, seen: dict[str, Statistics], reach: int, weight_bits: int
) -> list[Tensor]:
    heads, head_width = module.content_bias.shape
    width = heads * head_width
    by_head = places(width, heads)
    key, value, context = seen["key"], seen["value"], seen["context"]
    table = _position_table(module, reach)

    # Softmax ignores what all keys share, and passes on what all values share, so both are centred.
    # A key's step goes into the query, which meets the positions as well: it must suit both.
    key_steps = _RANGE / 127 * at_least(np.hypot(key.deviation, table.std(0)), 0.1)
    value_steps = _RANGE / 127 * at_least(value.deviation, 0.1)
    content_bias = module.content_bias.ravel()
    query_units = fill_int16(key_steps, seen["query"].peak(-content_bias))

    moved = moved_by_inputs(module, seen)
    norm, normed = elementwise.norm_before(module.norm, seen["normed"], moved, module.query)
    # The engine keeps the high byte, so half a step more makes that a rounding.
    layers = [
        (_shifted(module.key, key_steps / 2 - key.mean), 256 / key_steps),
        (_shifted(module.value, value_steps / 2 - value.mean), 256 / value_steps),
        (_shifted(module.query, content_bias), query_units),
    ]
    projections = [
        products.linear(layer, normed, units, [by_head], weight_bits)[0] for layer, units in layers
    ]

    score_unit = lib.OIDO_SCORE_UNIT / math.sqrt(head_width)
    content_scale = LANE_UNIT * score_unit * key_steps[0] / query_units[0]
    contents = tensors.vector(np.full(tensors.LANES, 16384), 2 * content_scale)
    positions = _positions(module, table * score_unit, seen["query"], query_units)

    units = fill_int16(
        products.smoothing(context.deviation, module.output.weight, module.output),
        context.peak(context.mean),
    )
    gains = LANE_UNIT * value_steps * units
    scale = gains.max() * 32768 / 32767
    offsets = (value.mean - context.mean) * units + 0.5
    mixing = tensors.vector(
        [arrange(gains / scale * 32768, by_head), arrange(offsets, by_head)], scale
    )
    bias, output = products.accumulation(
        module.output, Encoding(context, context.mean, units), 1.0, [by_head], weight_bits
    )
    return [norm, bias, *projections, contents, mixing, positions, *output]


def moved_by_inputs(module: Attention, seen: dict[str, Statistics]) -> Reals:
    """The three projections, weighted by what each moves: a score, or else the context."""
    root = math.sqrt(module.content_bias.shape[1])
    return np.vstack(
        [
            module.key.weight * seen["query"].rms(-module.content_bias.ravel())[:, None] / root,
            module.query.weight * seen["key"].deviation[:, None] / root,
            module.value.weight / max(seen["value"].deviation.mean(), 1e-9),
        ]
    )


def _shifted(layer: Linear, offset: Reals) -> Linear:
    return replace(layer, bias=(layer.bias + offset).astype(np.float32))


def _position_table(module: Attention, reach: int) -> Reals:
    """(entries, width), as oido_position_entry lays them out. Centred, as keys are."""

    def encode(key_minus_query: Integers) -> Reals:
        return sinusoids(-key_minus_query, len(module.position)).astype(np.float64)

    # A far entry serves 16 first keys, and the 16 keys from each: it is their mean.
    lanes = np.arange(tensors.LANES)
    served, groups = (
        np.add.outer(lanes, lanes).ravel(),
        np.arange(lib.OIDO_FAR_ENTRIES) * len(lanes),
    )
    before = [encode(start + served).mean(0) for start in -reach - len(lanes) - groups[::-1]]
    after = [encode(start + served).mean(0) for start in reach - len(lanes) + groups]
    table = np.vstack([*before, encode(np.arange(-reach, reach)), *after]) @ module.position.T
    centred: Reals = table - table.mean(0)
    return centred


def _positions(module: Attention, table: Reals, query: Statistics, query_units: Reals) -> Tensor:
    """One matrix, whose rows are each head's positions in turn and whose input is query + u."""
    heads, head_width = module.content_bias.shape
    weights = np.vstack(np.hsplit(table / query_units, heads))

    def by_row(vector: Reals) -> Reals:
        return np.repeat(vector.reshape(heads, head_width), len(table), axis=0)

    mean_input = by_row((query.mean + module.content_bias.ravel()) * query_units)
    mean_score = (weights * by_row((query.mean + module.position_bias.ravel()) * query_units)).sum(
        1
    )
    return products.table(weights, mean_input, mean_score)
