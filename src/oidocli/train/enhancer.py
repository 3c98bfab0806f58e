"""The enhancer's recipe: speech is put in rooms and noise, and it learns the features from before.

It needs no transcripts and no acoustic model.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from oidocli.audio import SAMPLE_RATE, Samples
from oidocli.corpus import noise
from oidocli.model import conformer
from oidocli.train.features import FRAME_SAMPLES, HOPS_A_FRAME, WARPS, LogMel
from oidocli.train.network import Enhancer, export
from oidocli.train.optimizers import for_new, scheduled
from oidocli.train.surroundings import Surroundings
from oidocli.train.trainer import Recipe

BATCH_SECONDS = 100
_VALIDATION_BATCHES = 4
_LONGEST_GRADIENT = 1
# Most examples are as long as a command, and some as long as a sentence.
_SHORT_SECONDS, _LONG_SECONDS, _LONG_SHARE = (1.2, 3.2), (3.2, 12), 0.2
_LONGEST_MARGIN = 7000  # samples of quiet at each end
_PACES = 0.85, 1.15
_IN_A_ROOM = 0.55
_NOISY_IN_A_ROOM, _NOISY_OUTSIDE = 0.35, 0.75  # the rest have only a faint noise
_NOISE_DB, _FAINT_DB = (0, 22), (25, 50)  # under the speech
_TARGET_DB = 38  # the noise is to be turned down to this, not removed: no recording is silent
_LEVEL_DB = -36, -18  # of the speech, under full scale

Pair = tuple[Tensor, Tensor]  # the features as heard, and as they should be


class EnhancerRecipe(Recipe):
    def __init__(
        self,
        enhancer: conformer.Enhancer,
        features: conformer.Features,
        speech: Sequence[Samples],
        surroundings: Surroundings,
        hours: float,
    ) -> None:
        super().__init__()
        self._enhancer, self._speech, self._surroundings = enhancer, speech, surroundings
        self._ends = np.cumsum([len(clip) for clip in speech])
        self.steps = math.ceil(hours * 3600 / BATCH_SECONDS)
        self.log_mel = LogMel(features, None)
        self.network = Enhancer(enhancer)

    def configure_optimizers(self) -> Any:
        return scheduled(for_new(self, 1), self.steps)

    def training_step(self, step: int) -> None:
        heard, wanted = self._batch(step + _VALIDATION_BATCHES)
        with self.quick_products():
            estimate = self.network(heard)
        self.descend(torch.nn.functional.mse_loss(estimate, wanted), _LONGEST_GRADIENT)

    @torch.no_grad()
    def validate(self) -> float:
        """The share of the features' squared error that is left, in mixtures not trained on."""
        before = after = 0.0
        for heard, wanted in map(self._batch, range(_VALIDATION_BATCHES)):
            before += float((heard - wanted).square().sum())
            after += float((self.network(heard) - wanted).square().sum())
        return after / before

    def export(self) -> conformer.Enhancer:
        return export(self.network, self._enhancer)

    def _batch(self, number: int) -> Pair:
        random = np.random.default_rng(number)
        seconds = random.uniform(
            *_LONG_SECONDS if random.random() < _LONG_SHARE else _SHORT_SECONDS
        )
        frames = round(seconds * SAMPLE_RATE / FRAME_SAMPLES)
        pairs = [self._example(frames, random) for _ in range(round(BATCH_SECONDS / seconds))]
        heard, wanted = map(torch.stack, zip(*pairs, strict=True))
        return heard, wanted

    def _example(self, frames: int, random: Generator) -> Pair:
        length = round(frames * FRAME_SAMPLES * random.uniform(*_PACES))
        clip = self._speech[np.searchsorted(self._ends, random.integers(self._ends[-1]), "right")]
        margins = random.integers(_LONGEST_MARGIN, size=2)
        dry = np.pad(noise.excerpt(random, clip, length - margins.sum()), margins)
        # By the whole clip, so that a stretch of its silence stays quiet.
        dry /= noise.level(clip) or 1

        in_a_room = random.random() < _IN_A_ROOM
        wet = noise.reverberate(dry, self._surroundings.room(random)) if in_a_room else dry
        is_noisy = random.random() < (_NOISY_IN_A_ROOM if in_a_room else _NOISY_OUTSIDE)
        under = random.uniform(*_NOISE_DB if is_noisy else _FAINT_DB)
        sound = self._surroundings.noise(random, length)
        level, warp = noise.gain(random.uniform(*_LEVEL_DB)), int(random.integers(len(WARPS)))

        def features(speech: noise.Signal, noise_under: float) -> Tensor:
            samples = torch.from_numpy((speech + sound * noise.gain(-noise_under)) * level)
            return self.log_mel.forward(samples.to(self.device), frames * HOPS_A_FRAME, warp)

        return features(wet, under), features(dry, max(under, _TARGET_DB))
