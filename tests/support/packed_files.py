"""Writes `.tnm` and `.tlm` files from NeMo's own tensors, sharing no code with the readers."""

import struct

import numpy as np

SPANISH_PIECES = ["", " ", *"abcdefghijklmnopqrstuvwxyzáéíóúüñ", " el", " año", "ción", " más"]


class Writer:
    def __init__(self, magic, header):
        self.data = bytearray(magic + struct.pack(f"<{len(header)}I", *header))

    def align(self):
        self.data += bytes(-len(self.data) % 16)

    def floats(self, *arrays):
        for values in arrays:
            self.align()
            self.data += np.asarray(values, "<f4").tobytes()

    def matrix(self, weight, bias, bits=8):
        """Returns the weights as the file holds them."""
        rows = weight.reshape(len(weight), -1)
        scales = (np.maximum(abs(rows).max(1), 1e-9) / (2 ** (bits - 1) - 1)).astype("f4")
        integers = np.rint(rows / scales[:, None]).astype(np.int8)
        padded = np.pad(integers, [(0, 0), (0, -rows.shape[1] % 16)])
        self.align()
        if bits == 8:
            self.data += padded.tobytes()
        else:
            for first in range(0, len(rows), 16):
                block = (padded[first : first + 16] + 8).astype(np.uint8)
                self.data += (block[:, 0::2] | block[:, 1::2] << 4).T.tobytes()
        self.floats(scales, bias)
        return (integers * scales[:, None]).reshape(weight.shape)


def write_tnm(path, tensors, pieces, *, bits=8, statistics=None, streaming=None, **overrides):
    """`tensors` is a NeMo state dict. Returns it with the weights as they were rounded."""
    rounded = dict(tensors)
    hidden, width = tensors["encoder.layers.0.feed_forward1.linear1.weight"].shape
    header = {
        "version": 1,
        "d": width,
        "heads": len(tensors["encoder.layers.0.self_attn.pos_bias_u"]),
        "ff": hidden,
        "kernel": tensors["encoder.layers.0.conv.depthwise_conv.weight"].shape[-1],
        "layers": sum(name.endswith("norm_out.weight") for name in tensors),
        "channels": len(tensors["encoder.pre_encode.conv.0.bias"]),
        "vocabulary": len(pieces),
        "stated_bits": bits,
        "transducer": 0,
        "flags": (statistics is not None) + 2 * (streaming is not None),
        "chunk": streaming[0] if streaming else 0,
        "left": streaming[1] if streaming else 0,
        "stack": 1,
        "reserved": 0,
    }
    out = Writer(b"TNM1", list((header | overrides).values()))

    def pair(name):
        out.floats(tensors[f"{name}.weight"], tensors[f"{name}.bias"])

    def matrix(*names, bits=bits):
        weight = np.concatenate([tensors[f"{name}.weight"] for name in names])
        unused = np.ones(len(weight))
        bias = np.concatenate([tensors.get(f"{name}.bias", unused) for name in names])
        parts = np.split(out.matrix(weight, bias, bits), len(names))
        rounded.update({f"{name}.weight": part for name, part in zip(names, parts, strict=True)})

    def feed_forward(layer, number):
        pair(f"{layer}.norm_feed_forward{number}")
        matrix(f"{layer}.feed_forward{number}.linear1")
        matrix(f"{layer}.feed_forward{number}.linear2")

    out.floats(
        tensors["preprocessor.featurizer.window"], tensors["preprocessor.featurizer.fb"][0].T
    )
    pair("encoder.pre_encode.conv.0")
    matrix("encoder.pre_encode.conv.2", bits=8)
    matrix("encoder.pre_encode.out", bits=8)
    for layer in (f"encoder.layers.{index}" for index in range(header["layers"])):
        feed_forward(layer, 1)
        pair(f"{layer}.norm_self_att")
        matrix(*(f"{layer}.self_attn.linear_{part}" for part in "qkv"))
        matrix(f"{layer}.self_attn.linear_out")
        matrix(f"{layer}.self_attn.linear_pos", bits=8)
        out.floats(*(tensors[f"{layer}.self_attn.pos_bias_{part}"] for part in "uv"))
        pair(f"{layer}.norm_conv")
        matrix(f"{layer}.conv.pointwise_conv1")
        out.floats(*_depthwise(tensors, f"{layer}.conv"))
        matrix(f"{layer}.conv.pointwise_conv2")
        feed_forward(layer, 2)
        pair(f"{layer}.norm_out")
    matrix("decoder.decoder_layers.0", bits=8)
    out.align()
    for piece in map(str.encode, pieces):
        out.data += bytes([len(piece)]) + piece
    out.floats(*statistics or ())
    path.write_bytes(out.data)
    return rounded


def _depthwise(tensors, module):
    weight, bias = (tensors[f"{module}.depthwise_conv.{part}"] for part in ("weight", "bias"))
    gain, offset, mean, variance = (
        tensors[f"{module}.batch_norm.{part}"]
        for part in ("weight", "bias", "running_mean", "running_var")
    )
    scale = gain / np.sqrt(variance + 1e-5)
    return weight * scale[:, None, None], (bias - mean) * scale + offset


def write_tlm(path, embedding, layers, *, weight=0, bonus=0):
    """`layers` are (weight, bias) of the GRU's input and state, and of the output."""
    classes, width = embedding.shape
    out = Writer(b"TLM1", [classes, width, layers[2][0].shape[1], weight, bonus, 0, 0])
    out.matrix(embedding, np.ones(classes))
    for layer in layers:
        out.matrix(*layer)
    path.write_bytes(out.data)


def random_gru(classes, width=20, hidden=24):
    """The first two arguments of write_tlm, after the path."""
    rng = np.random.default_rng(0)
    shapes = [(3 * hidden, width), (3 * hidden, hidden), (classes, hidden)]
    layers = [(rng.normal(0, 0.3, shape), rng.normal(0, 0.1, shape[0])) for shape in shapes]
    return rng.normal(0, 1, (classes, width)), layers
