"""The acoustic model's recipe: from scratch or from a checkpoint."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from oidocli.bench.scoring import score
from oidocli.model.conformer import Conformer
from oidocli.train.augment import Augmenter, mask_spans
from oidocli.train.buckets import Buckets
from oidocli.train.clips import Clip
from oidocli.train.features import HOPS_A_FRAME, WARPS, LogMel
from oidocli.train.network import Network, export
from oidocli.train.trainer import Recipe

_DROPOUT = 0.1
_LONGEST_GRADIENT = 5
# A new model also predicts from its middle block (Lee and Watanabe, 2021), with this weight.
_MIDDLE_WEIGHT = 0.3
# It hears plain speech first: augmentation grows to its full strength over this share of the run.
_EASING = 0.2


@dataclass(frozen=True)
class Plan:
    passes: float
    batch_seconds: float  # of speech, in each process
    rate: float  # times the recipe's own learning rates
    augmentation: float  # its strength, from 0 to 1 or more
    from_scratch: bool


class AcousticRecipe(Recipe):
    def __init__(
        self,
        model: Conformer,
        training: Sequence[Clip],
        validation: Sequence[Clip],
        augmenter: Augmenter,
        plan: Plan,
        processes: int,
    ) -> None:
        super().__init__()
        self._model, self._training, self._validation = model, training, validation
        self._augmenter, self._plan = augmenter, plan
        lengths = [len(clip.integers) for clip in training]
        self._buckets = Buckets(lengths, plan.batch_seconds, short_first=plan.from_scratch)
        self.steps = math.ceil(plan.passes * self._buckets.per_pass / processes)
        self.log_mel = LogMel(model.features, model.streaming)
        self.network = Network(model, _DROPOUT * min(plan.augmentation, 1))

    def configure_optimizers(self) -> Any:
        optimizers = (_for_new if self._plan.from_scratch else _for_trained)(
            self.network, self._plan.rate
        )
        warming = min(self.steps / 10, 200)

        def rate(step: int) -> float:
            return min((step + 1) / warming, 1, (1 - step / self.steps) / 0.7)

        return optimizers, [torch.optim.lr_scheduler.LambdaLR(each, rate) for each in optimizers]

    def training_step(self, step: int) -> None:
        batch = step * self.trainer.world_size + self.global_rank
        torch.manual_seed(batch)
        numbers, frames = self._buckets[batch]
        clips = [self._training[number] for number in numbers]
        eased = min(step / self.steps / _EASING, 1) if self._plan.from_scratch else 1
        strength, random = self._plan.augmentation * eased, np.random.default_rng(batch)
        features = torch.stack([self._features(c, frames, strength, random) for c in clips])

        with torch.autocast(self.device.type, torch.bfloat16, self.product_dtype == torch.bfloat16):
            outputs = self.network(features)
            loss = self._ctc_loss(outputs[-1], clips)
            if self._plan.from_scratch:
                loss = loss.lerp(self._ctc_loss(outputs[len(outputs) // 2], clips), _MIDDLE_WEIGHT)
        # By the second of a full batch, so that a small batch counts for less.
        self.descend(loss / self._plan.batch_seconds, _LONGEST_GRADIENT)

    def validate(self) -> float:
        """WER, of greedy decoding in float32."""
        self.network.eval()
        heard = [self._transcribe(clip) for clip in self._validation]
        self.network.train()
        return score([clip.text for clip in self._validation], heard).wer

    def export(self) -> Conformer:
        return export(self.network, self._model)

    def _features(
        self, clip: Clip, frames: int, strength: float, random: np.random.Generator
    ) -> Tensor:
        samples = self._augmenter(clip.samples, strength, random)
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
            (scores.shape[1],) * len(clips),
            tuple(len(clip.tokens) for clip in clips),
            blank=len(self._model.pieces),
            reduction="sum",
            zero_infinity=True,  # a quickened clip can be too short for its text
        )

    def _transcribe(self, clip: Clip) -> str:
        features = self.log_mel(torch.from_numpy(clip.samples).to(self.device))
        best = self.network.head(self.network(features[None])[-1])[0].argmax(-1).tolist()
        pieces = (*self._model.pieces, "")
        return "".join(pieces[index] for index, _ in groupby(best))


def _for_new(network: Network, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices: it needs far fewer passes than Adam."""
    matrices, others = [], []
    for name, values in network.named_parameters():
        is_hidden = name.endswith("weight") and not any(
            part in name for part in ("head.", "depthwise.", "subsampling.first.")
        )
        (matrices if is_hidden else others).append(values)
    return [
        torch.optim.Muon(matrices, 0.01 * rate, weight_decay=0.06, momentum=0.92),
        torch.optim.AdamW(others, 0.003 * rate, (0.9, 0.98), weight_decay=0.02, fused=True),
    ]


def _for_trained(network: Network, rate: float) -> list[torch.optim.Optimizer]:
    """Each tensor moves in proportion to its size, since checkpoints differ widely in scale."""
    groups = [
        {
            "params": [values],
            "lr": 0.001 * rate * max(float(values.detach().square().mean().sqrt()), 0.02),
        }
        for values in network.parameters()
    ]
    return [torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)]
