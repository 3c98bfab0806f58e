"""The acoustic model's recipe: from scratch or from a checkpoint."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from oidocli.bench.scoring import score
from oidocli.model import conformer
from oidocli.model.conformer import Conformer
from oidocli.model.reference import spell
from oidocli.model.transducer import decode
from oidocli.train.augment import Augmenter, mask_spans
from oidocli.train.buckets import Buckets
from oidocli.train.clips import Clip
from oidocli.train.features import HOPS_A_FRAME, WARPS, LogMel
from oidocli.train.network import Network, array, export
from oidocli.train.optimizers import adam, for_new, in_proportion, scheduled
from oidocli.train.trainer import Recipe
from oidocli.train.transducer import Transducer

_DROPOUT = 0.1
_LONGEST_GRADIENT = 5
# A new model also predicts from its middle block (Lee and Watanabe, 2021), with this weight.
_MIDDLE_WEIGHT = 0.3
# It hears plain speech first: augmentation grows to its full strength over this share of the run.
_EASING = 0.2
# Learning rates from a checkpoint: as shares of each tensor's size, and for new heads as they are.
_RATE, _NEW_LANGUAGE_RATE = 0.00025, 0.004
_NEW_HEAD_RATE, _TRANSDUCER_RATE = 0.01, 0.001


@dataclass(frozen=True)
class Plan:
    passes: float
    batch_seconds: float  # of speech, in each process
    rate: float  # times the recipe's own learning rates
    augmentation: float  # its strength, from 0 to 1 or more
    from_scratch: bool
    frozen: bool = False  # the encoder
    has_new_head: bool = False


@dataclass(frozen=True)
class Data:
    training: Sequence[Clip]
    validation: Sequence[Clip]
    augmenter: Augmenter


class AcousticRecipe(Recipe):
    def __init__(self, model: Conformer, data: Data, plan: Plan, processes: int) -> None:
        super().__init__()
        self._model, self._data, self._plan = model, data, plan
        lengths = [len(clip.integers) for clip in data.training]
        self._buckets = Buckets(lengths, plan.batch_seconds, short_first=plan.from_scratch)
        self.steps = math.ceil(plan.passes * self._buckets.per_pass / processes)
        self.log_mel = LogMel(model.features, model.streaming)
        self.network = Network(model, 0 if plan.frozen else _DROPOUT * min(plan.augmentation, 1))
        self.transducer = Transducer(model.transducer) if model.transducer else None
        for part in (self.network.subsampling, self.network.blocks):
            part.requires_grad_(not plan.frozen)

    def configure_optimizers(self) -> Any:
        return scheduled(self._optimizers(), self.steps)

    def training_step(self, step: int) -> None:
        batch = step * self.trainer.world_size + self.global_rank
        torch.manual_seed(batch)
        eased = min(step / self.steps / _EASING, 1) if self._plan.from_scratch else 1
        features, clips = self._batch(batch, self._plan.augmentation * eased)
        with self.quick_products():
            loss = self._loss(features, clips)
        # By the second of a full batch, so that a small batch counts for less.
        self.descend(loss / self._plan.batch_seconds, _LONGEST_GRADIENT)

    @torch.no_grad()
    def validate(self) -> float:
        """WER, of greedy decoding in float32."""
        head = export(self.transducer, self._model.transducer)
        self.network.eval()
        heard = [self._transcribe(clip, head) for clip in self._data.validation]
        self.network.train()
        return score([clip.text for clip in self._data.validation], heard).wer

    def export(self) -> Conformer:
        model = export(self.network, self._model)
        return replace(model, transducer=export(self.transducer, model.transducer))

    def _optimizers(self) -> list[torch.optim.Optimizer]:
        plan = self._plan
        if plan.from_scratch:
            return for_new(self, plan.rate)
        if not plan.has_new_head:
            return [in_proportion(self.parameters(), _RATE * plan.rate)]
        head = [*self.network.head.parameters()]
        head += self.transducer.parameters() if self.transducer else []
        rate = (_TRANSDUCER_RATE if self.transducer else _NEW_HEAD_RATE) * plan.rate
        optimizers: list[torch.optim.Optimizer] = [adam(head, rate)]
        if not plan.frozen:
            encoder = chain(self.network.subsampling.parameters(), self.network.blocks.parameters())
            rate = (_RATE if self.transducer else _NEW_LANGUAGE_RATE) * plan.rate
            optimizers.append(in_proportion(encoder, rate))
        return optimizers

    def _batch(self, number: int, strength: float) -> tuple[Tensor, list[Clip]]:
        numbers, frames = self._buckets[number]
        clips, random = [self._data.training[n] for n in numbers], np.random.default_rng(number)
        if self._plan.from_scratch:
            clips = [self._data.augmenter.or_speechless(clip, strength, random) for clip in clips]
        return torch.stack([self._features(c, frames, strength, random) for c in clips]), clips

    def _loss(self, features: Tensor, clips: Sequence[Clip]) -> Tensor:
        outputs = self.network(features)
        if self.transducer:
            frames = self.network.head(outputs[-1])
            return self.transducer.forward(frames, [clip.tokens for clip in clips]).sum()
        loss = self._ctc_loss(outputs[-1], clips)
        if self._plan.from_scratch:
            loss = loss.lerp(self._ctc_loss(outputs[len(outputs) // 2], clips), _MIDDLE_WEIGHT)
        return loss

    def _features(
        self, clip: Clip, frames: int, strength: float, random: np.random.Generator
    ) -> Tensor:
        samples = self._data.augmenter(clip.samples, strength, random)
        warp = int(random.integers(len(WARPS))) if random.random() < 2 * strength else 0
        features = self.log_mel(
            torch.from_numpy(samples).to(self.device), frames * HOPS_A_FRAME, warp
        )
        return mask_spans(features, strength, random)

    def _ctc_loss(self, encoded: Tensor, clips: Sequence[Clip]) -> Tensor:
        scores = self.network.head(encoded).float().log_softmax(-1)
        targets = [token for clip in clips for token in clip.tokens]
        return nn.functional.ctc_loss(
            scores.transpose(0, 1),
            torch.tensor(targets, dtype=torch.long, device=self.device),
            torch.full((len(clips),), scores.shape[1]),
            torch.tensor([len(clip.tokens) for clip in clips]),
            blank=len(self._model.pieces),
            reduction="sum",
            zero_infinity=True,  # a quickened clip can be too short for its text
        )

    def _transcribe(self, clip: Clip, transducer: conformer.Transducer | None) -> str:
        features = self.log_mel(torch.from_numpy(clip.samples).to(self.device))
        frames = self.network.head(self.network(features[None])[-1])[0]
        if transducer:
            best = [decision.choice for decision in decode(transducer, array(frames))]
        else:
            best = frames.argmax(-1).tolist()
        return spell(best, self._model.pieces, is_ctc=not transducer)
