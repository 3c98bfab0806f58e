"""The float model's forward pass as an ONNX graph, from samples to scores.

Inputs are `samples` (n,), scaled to +-1, and `sinusoids` (2T - 1, width) for the relative positions
T - 1 down to 1 - T, where T counts frames of 40 ms.
"""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from oidocli.model.conformer import (
    Attention,
    Block,
    Conformer,
    Convolution,
    Enhancer,
    EnhancerBlock,
    Features,
    FeedForward,
    Linear,
    Norm,
    Streaming,
    Subsampling,
)

HOP = 160
TRANSFORM = 512
DEVIATION_GUARD = 1e-5

_OPSET = 18
_IR_VERSION = 8


def build_graph(model: Conformer, *, taps: bool, streaming: Streaming | None) -> onnx.ModelProto:
    """The output is `scores`, the head's; with `taps`, every named activation is one too."""
    graph = _Graph(taps, streaming)
    x = graph.tap("log_mel", _log_mel(graph, model.features))
    x = _normalise(graph, model.features, x)
    if model.enhancer:
        x = _by_own_statistics(graph, _enhance(graph, model.enhancer, x))
    x = _subsample(graph, model.subsampling, graph.tap("features", x))
    for index, block in enumerate(model.blocks):
        x = _block(graph, f"blocks.{index}", block, x)
    graph.output("scores", graph.linear(model.head, x))
    return graph.finish()


class _Graph:
    """Collects nodes. A string names a value in the graph; anything else becomes a constant."""

    def __init__(self, taps: bool, streaming: Streaming | None) -> None:
        self.taps = taps
        self.streaming = streaming
        inputs = [_declare("samples", ["samples"]), _declare("sinusoids", ["positions", "width"])]
        self._model = helper.make_model(
            helper.make_graph([], "conformer", inputs, []),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
        )
        self._graph = self._model.graph

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        name = f"{kind}_{len(self._graph.node)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._graph.node.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def linear(self, layer: Linear, x: str) -> str:
        return self.op("Gemm", x, layer.weight, layer.bias, transB=1)

    def norm(self, norm: Norm, x: str) -> str:
        return self.op("LayerNormalization", x, norm.gain, norm.offset, epsilon=1e-5)

    def silu(self, x: str) -> str:
        return self.op("Mul", x, self.op("Sigmoid", x))

    def transpose(self, x: str, *order: int) -> str:
        return self.op("Transpose", x, perm=order)

    def tap(self, name: str, x: str) -> str:
        if self.taps:
            self.output(name, x)
        return x

    def output(self, name: str, x: str) -> None:
        self._graph.node.append(helper.make_node("Identity", [x], [name]))
        self._graph.output.append(_declare(name, None))

    def finish(self) -> onnx.ModelProto:
        return self._model

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64, copy=False)
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name


def _declare(name: str, shape: list[str] | None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def _log_mel(g: _Graph, features: Features) -> str:
    """(n // 160, mels). Frame t covers samples 160t - 200 to 160t + 199."""
    previous = g.op("Pad", "samples", [1, -1])
    x = g.op("Sub", "samples", g.op("Mul", previous, features.preemphasis))

    # The windowed Fourier transform is a strided convolution: real parts, then imaginary ones.
    length, bins = len(features.window), features.filters.shape[1]
    angles = np.outer(np.arange(bins), np.arange(length)) * (2 * np.pi / TRANSFORM)
    basis = np.concatenate([np.cos(angles), np.sin(angles)]) * features.window
    pads = [length // 2, length // 2 - HOP]
    x = g.op("Conv", g.op("Reshape", x, [1, 1, -1]), basis[:, None], strides=[HOP], pads=pads)
    x = g.op("Reshape", x, [2, bins, -1])
    power = g.op("ReduceSum", g.op("Mul", x, x), [0], keepdims=0)  # (bins, frames)
    mel = g.op("Gemm", power, features.filters, transA=1, transB=1)
    return g.op("Log", g.op("Add", mel, features.log_guard))


def _normalise(g: _Graph, features: Features, x: str) -> str:
    if features.fixed_mean is not None:
        return g.op("Div", g.op("Sub", x, features.fixed_mean), features.fixed_deviation)
    return _by_own_statistics(g, x)


def _by_own_statistics(g: _Graph, x: str) -> str:
    # Taking the first frame away first leaves exact zeros where a band is constant; the rounding
    # error of a mean would be magnified by the division.
    x = g.op("Sub", x, g.op("Slice", x, [0], [1]))
    x = g.op("Sub", x, g.op("ReduceMean", x, [0]))
    frames = g.op("Cast", g.op("Shape", x, end=1), to=onnx.TensorProto.FLOAT)
    freedom = g.op("Max", g.op("Sub", frames, 1.0), 1.0)
    deviation = g.op("Sqrt", g.op("Div", g.op("ReduceSumSquare", x, [0]), freedom))
    return g.op("Div", x, g.op("Add", deviation, DEVIATION_GUARD))


def _enhance(g: _Graph, enhancer: Enhancer, features: str) -> str:
    mels, hops = len(enhancer.filters), g.op("Shape", features, end=1)
    rows = g.op("Reshape", _in_whole_groups(g, features, 4), [-1, 4 * mels])
    x = g.linear(enhancer.input, g.tap("enhancer.rows", rows))
    for index, block in enumerate(enhancer.blocks):
        x = _modules(g, f"enhancer.{index}", block, x)
    x = g.tap("enhancer.output", g.norm(enhancer.norm, x))
    gates = g.op("Sigmoid", g.tap("enhancer.gates", g.linear(enhancer.gates, x)))
    estimate = g.op(
        "Add", g.op("Mul", g.op("Mul", gates, 2.0), rows), g.linear(enhancer.addends, x)
    )
    x = g.op("Add", rows, estimate)
    return g.op("Slice", g.op("Reshape", x, [-1, mels]), [0], hops)


def _in_whole_groups(g: _Graph, x: str, size: int) -> str:
    """Adds rows of zeros, up to a multiple of `size`."""
    missing = g.op("Mod", g.op("Neg", g.op("Shape", x, end=1)), size)
    return g.op("Pad", x, g.op("Concat", [0, 0], missing, [0], axis=0))


def _subsample(g: _Graph, subsampling: Subsampling, x: str) -> str:
    x = g.op("Unsqueeze", x, [0, 1])  # (1, channels, time, frequency)
    for name, layer in (("first", subsampling.first), ("second", subsampling.second)):
        kernel = layer.weight.reshape(len(layer.weight), 3, 3, -1).transpose(0, 3, 1, 2)
        x = g.op("Relu", g.op("Conv", x, kernel, layer.bias, strides=[2, 2], pads=[1, 1, 1, 1]))
        if g.taps:
            g.tap(f"subsampling.{name}", g.op("Squeeze", g.transpose(x, 0, 2, 3, 1), [0]))
    x = g.op("Flatten", g.transpose(x, 0, 2, 3, 1), axis=2)
    return g.tap("subsampling.projection", g.linear(subsampling.projection, x))


def _block(g: _Graph, prefix: str, block: Block, x: str) -> str:
    return g.tap(f"{prefix}.output", g.norm(block.norm, _modules(g, prefix, block, x)))


def _modules(g: _Graph, prefix: str, block: Block | EnhancerBlock, x: str) -> str:
    """Each adds to the residual stream, in the order of the block's fields."""
    forwards: dict[type, Any] = {
        FeedForward: _feed_forward,
        Attention: _attention,
        Convolution: _convolution,
    }
    for field, module in vars(block).items():
        if forward := forwards.get(type(module)):
            name = f"{prefix}.{field}"
            normed = g.tap(f"{name}.normed", g.norm(module.norm, x))
            x = g.tap(f"{name}.residual", g.op("Add", x, forward(g, name, module, normed)))
    return x


def _feed_forward(g: _Graph, name: str, module: FeedForward, x: str) -> str:
    x = g.tap(f"{name}.up", g.linear(module.up, x))
    x = g.tap(f"{name}.hidden", g.silu(x))
    return g.linear(Linear(module.down.weight * 0.5, module.down.bias * 0.5), x)


def _attention(g: _Graph, name: str, module: Attention, x: str) -> str:
    heads, size = module.content_bias.shape

    def by_head(rows: str, *order: int) -> str:
        return g.transpose(g.op("Reshape", rows, [-1, heads, size]), *order)

    query = by_head(g.tap(f"{name}.query", g.linear(module.query, x)), 1, 0, 2)  # (heads, T, size)
    key = by_head(g.tap(f"{name}.key", g.linear(module.key, x)), 1, 2, 0)  # (heads, size, T)
    value = by_head(g.tap(f"{name}.value", g.linear(module.value, x)), 1, 0, 2)
    position = by_head(g.op("MatMul", "sinusoids", module.position.T), 1, 2, 0)

    def scores(bias: Any, against: str) -> str:
        return g.op("MatMul", g.op("Mul", g.op("Add", query, bias[:, None]), size**-0.5), against)

    by_content = scores(module.content_bias, key)
    by_position = _align_positions(g, scores(module.position_bias, position), heads)
    logits = g.op("Add", by_content, by_position)
    if g.streaming:
        logits = g.op("Where", _visible(g, g.streaming, x), logits, -np.inf)
    weights = g.op("Softmax", logits)
    context = g.op("Flatten", g.transpose(g.op("MatMul", weights, value), 1, 0, 2), axis=1)
    return g.linear(module.output, g.tap(f"{name}.context", context))


def _visible(g: _Graph, streaming: Streaming, x: str) -> str:
    """(queries, keys), for `x` of (T, width)."""
    frames = g.op("Range", 0, g.op("Squeeze", g.op("Shape", x, end=1)), 1)
    chunks = g.op("Div", frames, streaming.chunk)
    behind = g.op("Sub", g.op("Unsqueeze", chunks, [1]), chunks)
    furthest = -(-streaming.left_context // streaming.chunk)
    return g.op("And", g.op("GreaterOrEqual", behind, 0), g.op("LessOrEqual", behind, furthest))


def _align_positions(g: _Graph, x: str, heads: int) -> str:
    """(heads, T, 2T - 1) by relative position to (heads, T, T) by key.

    Query i finds key j in column T - 1 - i + j. Reading rows of 2T values as rows of 2T - 1 moves
    each row one column further than the row before.
    """
    shape, frames = g.op("Shape", x), g.op("Shape", x, start=1, end=2)
    flat = g.op("Reshape", g.op("Pad", x, [0, 0, 1, 0, 0, 0]), [heads, -1])
    shifted = g.op("Reshape", g.op("Slice", flat, frames, [np.iinfo(np.int64).max], [1]), shape)
    return g.op("Slice", shifted, [0], frames, [2])


def _convolution(g: _Graph, name: str, module: Convolution, x: str) -> str:
    width = len(module.depthwise.weight)
    x = g.tap(f"{name}.expand", g.linear(module.expand, x))
    values, gates = (g.op("Slice", x, [start], [start + width], [1]) for start in (0, width))
    x = g.tap(f"{name}.gated", g.op("Mul", values, g.op("Sigmoid", gates)))
    if g.streaming:
        x = _depthwise_by_chunk(g, g.streaming, module.depthwise, x)
    else:
        x = _depthwise(g, module.depthwise, g.op("Reshape", x, [1, 1, -1, width]))
    x = g.tap(f"{name}.depthwise", x)
    return g.linear(module.project, g.tap(f"{name}.hidden", g.silu(x)))


def _depthwise(g: _Graph, layer: Linear, x: str) -> str:
    """(1, stretches, frames, width) to (stretches * frames, width), with zeros around each."""
    width, taps = layer.weight.shape
    # As an image, because ONNX Runtime's fast depthwise kernel is two-dimensional.
    kernel, image = layer.weight[:, None, None], g.transpose(x, 0, 3, 1, 2)
    x = g.op("Conv", image, kernel, layer.bias, group=width, pads=[0, taps // 2] * 2)
    return g.op("Reshape", g.transpose(x, 0, 2, 3, 1), [-1, width])


def _depthwise_by_chunk(g: _Graph, streaming: Streaming, layer: Linear, x: str) -> str:
    """The taps on the past run over the whole clip, and those on the future within each chunk."""
    width, taps = layer.weight.shape
    is_future = np.arange(taps) > taps // 2
    past = Linear(layer.weight * ~is_future, layer.bias)
    future = Linear(layer.weight * is_future, np.zeros_like(layer.bias))

    frames, padded = g.op("Shape", x, end=1), _in_whole_groups(g, x, streaming.chunk)
    ahead = _depthwise(g, future, g.op("Reshape", padded, [1, -1, streaming.chunk, width]))
    behind = _depthwise(g, past, g.op("Reshape", x, [1, 1, -1, width]))
    return g.op("Add", behind, g.op("Slice", ahead, [0], frames))
