"""Rounds a network to 4 bits one layer at a time, so that each makes up for those before it.

A layer is first refitted by least squares, from the inputs that it now gets to the outputs of the
float network. The quantizer's GPTQ then rounds it.
"""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from oidocli.model import conformer
from oidocli.model.conformer import FourBit, Streaming
from oidocli.quantize.calibration import Statistics
from oidocli.quantize.four_bit import Layout
from oidocli.quantize.products import round_to_four_bits
from oidocli.train.network import Linear, Network, array

# Each module's last layer, and the share of its output that joins the residual stream.
_LAST_LAYERS = {"down": 0.5, "output": 1.0, "project": 1.0}
_RIDGE = 0.02  # of the inputs' mean variance
_FRAMES_AN_INPUT = 12  # with this many, half of a least-squares correction is believed
_CLIPS_AT_ONCE = 4  # in the front end, whose activations are large

Round = Callable[[str, Linear, Tensor, Tensor | None], None]


@torch.no_grad()
def round_in_order(
    network: Network,
    teacher: Network,
    features: Tensor,
    layouts: Mapping[str, Layout],
    streaming: Streaming | None,
) -> dict[str, FourBit]:
    """`network` starts as a copy of `teacher`, and ends with the rounded layers' weights."""
    rounded = {}

    def round_layer(name: str, layer: Linear, inputs: Tensor, wanted: Tensor | None) -> None:
        rounded[name] = result = _refit(layer, inputs, wanted, layouts[name])
        layer.weight.copy_(torch.from_numpy(result.weight))
        layer.bias.copy_(torch.from_numpy(result.bias))

    front = network.subsampling
    convolved = torch.cat([front.convolve(part) for part in torch.split(features, _CLIPS_AT_ONCE)])
    exact = front.projection(convolved)
    round_layer("subsampling.projection", front.projection, convolved[:, ::2], None)
    x = front.projection(convolved)
    del convolved

    kept = x.new_ones(4, 1, 1, 1)
    for index in range(len(network.blocks)):
        prefix = f"blocks.{index}"
        names = [name for name in layouts if name.startswith(f"{prefix}.")]
        with _Lesson(network, teacher, names, round_layer):
            exact = teacher.blocks[index](exact, kept, streaming)
            x = network.blocks[index](x, kept, streaming)
    return rounded


class _Lesson(ExitStack):
    """Hooks that note what the teacher's layers give, and round the network's just before use."""

    def __init__(self, network: Network, teacher: Network, names: list[str], round: Round) -> None:
        super().__init__()
        self._round = round
        self._outputs: dict[str, Tensor] = {}  # of the teacher's layers
        self._streams: dict[str, list[Tensor]] = {}  # into a module: the teacher's, the network's
        for name in names:
            taught, learning = teacher.get_submodule(name), network.get_submodule(name)
            self.enter_context(taught.register_forward_hook(partial(self._note_output, name)))
            self.enter_context(learning.register_forward_pre_hook(partial(self._correct, name)))
        for name in {name.rpartition(".")[0] for name in names}:
            for module in (teacher.get_submodule(name), network.get_submodule(name)):
                self.enter_context(module.register_forward_pre_hook(partial(self._note_in, name)))

    def _note_output(self, name: str, _layer: nn.Module, _inputs: object, output: Tensor) -> None:
        self._outputs[name] = output

    def _note_in(self, name: str, _module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        self._streams.setdefault(name, []).append(inputs[0])

    def _correct(self, name: str, layer: Linear, inputs: tuple[Tensor, ...]) -> None:
        module, _, own = name.rpartition(".")
        wanted = self._outputs.pop(name)
        if own in _LAST_LAYERS:  # it can also take out the error that the stream has gathered
            exact, actual = self._streams.pop(module)
            wanted = wanted + (exact - actual) / _LAST_LAYERS[own]
        self._round(name, layer, inputs[0], wanted)


def _refit(layer: Linear, inputs: Tensor, wanted: Tensor | None, layout: Layout) -> FourBit:
    x = inputs.flatten(0, -2)
    frames, count = x.shape
    mean = x.mean(0)
    centred = x - mean
    covariance = (centred.T @ centred).double() / frames
    weight, bias = layer.weight, layer.bias
    if wanted is not None:
        errors = wanted.flatten(0, -2) - layer.forward(x)
        scales = torch.from_numpy(layout.columns).square()
        ridge = (_RIDGE * (covariance.diagonal() * scales).mean() + 1e-12) / scales
        change = torch.linalg.solve(
            covariance + ridge.diag(), (centred.T @ errors).double() / frames
        )
        change = change.T.float() * frames / (frames + _FRAMES_AN_INPUT * count)
        weight, bias = weight + change, bias + errors.mean(0) - change @ mean
    unused = np.empty(0)
    statistics = Statistics(array(mean), unused, unused, unused, covariance.numpy())
    refitted = conformer.Linear(array(weight), array(bias))
    return round_to_four_bits(refitted, statistics, layout.columns, layout.span)
