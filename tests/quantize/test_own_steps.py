"""Weights that arrive as 8-bit integers times a row scale are not rounded a second time."""

import numpy as np
from support.random_model import random_conformer
from support.small_image import changed, integer_model_of

from oidocli.native.engine import lib


def integers_of(weight):
    return np.rint(weight / np.abs(weight).max(1, keepdims=True) * 127)


def rounded(weight):
    return integers_of(weight) * np.abs(weight).max(1, keepdims=True) / 127


def stored(matrix):
    """(rows, columns) of a tensor's int8 weights."""
    groups = np.frombuffer(matrix.data, np.int8).reshape(matrix.rows // 16, -1)
    lanes = groups[:, lib.OIDO_GROUP_HEADER_BYTES :].reshape(-1, matrix.columns, 16)
    return lanes.swapaxes(1, 2).reshape(matrix.rows, -1)


def test_the_blocks_integers_reach_the_image():
    model = changed(random_conformer(heads=3, layers=1), (".weight",), rounded)
    tensors = integer_model_of(model).tensors
    matrices = [stored(tensor) for tensor in tensors if tensor.kind == lib.OIDO_MATRIX]
    (block,) = model.blocks
    attention, convolution, feed_forward = (
        block.attention,
        block.convolution,
        block.first_feed_forward,
    )
    layers = [attention.query, attention.key, attention.value, attention.output]
    for layer in [
        *layers,
        convolution.expand,
        convolution.project,
        feed_forward.up,
        feed_forward.down,
    ]:
        whole = integers_of(layer.weight)
        for part in np.split(whole, whole.size // 48**2, axis=int(np.argmax(whole.shape))):
            assert any(m.shape == part.shape and (m != part).mean() < 0.02 for m in matrices)
