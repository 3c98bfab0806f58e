"""Quantization-aware training: round to 4 bits, then teach all that is unrounded to make up for it.

The levels stay as GPTQ chose them. It picks them so that their errors cancel, which levels moved by
a noisy gradient would undo.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from oidocli.audio import SAMPLE_RATE, Samples
from oidocli.model.conformer import Conformer, FourBit
from oidocli.quantize.calibration import calibrate
from oidocli.quantize.four_bit import layouts
from oidocli.train.acoustic import AcousticRecipe, Data, Plan
from oidocli.train.clips import Clip
from oidocli.train.features import FRAME_SAMPLES, HOPS_A_FRAME
from oidocli.train.network import Network, array, parameter
from oidocli.train.optimizers import in_proportion
from oidocli.train.refit import round_in_order

_SCALING_SECONDS = 60  # of speech, for the columns' scales
_ROUNDING_FRAMES, _ROUNDING_PASSES = 36_000, 4  # at most, for the least squares
_STRETCH_FRAMES = 160  # that speech is joined, and cut again into stretches of one length
_RATE = 0.0002  # of each tensor's size


class FourBitLinear(nn.Module):
    def __init__(self, layer: FourBit) -> None:
        super().__init__()
        self.levels = parameter(layer.levels.astype(np.float32)).requires_grad_(False)
        self.columns = parameter(layer.columns).requires_grad_(False)
        self.steps = parameter(layer.steps).requires_grad_(False)
        self.growth = parameter(np.ones_like(layer.steps))
        self.bias, self._span = parameter(layer.bias), layer.span

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = self.bias
        parts = (torch.split(whole, self._span, -1) for whole in (x * self.columns, self.levels))
        for inputs, levels, steps in zip(*parts, self._trained_steps().T, strict=True):
            output = output.addcmul(functional.linear(inputs, levels), steps)
        return output

    def exported(self, _like: object) -> FourBit:
        levels, steps = array(self.levels).astype(np.int8), array(self._trained_steps())
        return FourBit(array(self.bias), levels, steps, array(self.columns), self._span)

    def _trained_steps(self) -> Tensor:
        return self.steps * self.growth.clamp(min=0.1)  # the engine's are positive


class FourBitRecipe(AcousticRecipe):
    """It learns from the float model, and not from the transcripts."""

    def __init__(self, model: Conformer, data: Data, plan: Plan, processes: int) -> None:
        super().__init__(model, data, replace(plan, from_scratch=False, frozen=False), processes)
        self.network = Network(model)  # with no dropout
        self.teacher = Network(model).requires_grad_(False)
        if self.transducer:
            self.transducer.requires_grad_(False)
        grid = layouts(model, calibrate(model, _some_speech(data.training)))
        rounded = round_in_order(
            self.network, self.teacher, self._stretches(), grid, model.streaming
        )
        for name, layer in rounded.items():
            self.network.set_submodule(name, FourBitLinear(layer))

    def _optimizers(self) -> list[torch.optim.Optimizer]:
        return [in_proportion(self.network.parameters(), _RATE * self._plan.rate)]

    def _loss(self, features: Tensor, clips: Sequence[Clip]) -> Tensor:
        """Of every block's output and the head's. The scores' divergence is a worse teacher: it
        is mostly of pieces that come a frame early or late, which changes no text."""
        actual, wanted = self.network(features), self.teacher(features)
        actual.append(self.network.head(actual[-1]))
        wanted.append(self.teacher.head(wanted[-1]))
        frames = math.prod(actual[0].shape[:2])
        return torch.stack(list(map(_relative_error, actual, wanted))).mean() * frames

    def _stretches(self) -> Tensor:
        """(stretches, hops, mels), augmented as in training."""
        heard = sum(len(clip.integers) for clip in self._data.training) // FRAME_SAMPLES
        hops = min(_ROUNDING_FRAMES, _ROUNDING_PASSES * heard) * HOPS_A_FRAME
        parts: list[Tensor] = []
        for number in count():
            features, _ = self._batch(number, self._plan.augmentation)
            parts.append(features.flatten(0, 1))
            if sum(map(len, parts)) >= hops:
                break
        length = min(_STRETCH_FRAMES * HOPS_A_FRAME, hops)
        return torch.cat(parts)[: hops // length * length].view(-1, length, features.shape[2])


def _relative_error(actual: Tensor, wanted: Tensor) -> Tensor:
    wanted = wanted.float()
    return (actual - wanted).square().mean() / (wanted - wanted.mean((0, 1))).square().mean().add(
        1e-6
    )


def _some_speech(clips: Sequence[Clip]) -> list[Samples]:
    order = np.random.default_rng(0).permutation(len(clips))
    seconds = np.cumsum([len(clips[number].integers) for number in order]) / SAMPLE_RATE
    return [clips[n].integers for n in order[: np.searchsorted(seconds, _SCALING_SECONDS) + 1]]
