"""The language model's recipe."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from oidocli.language import EMBEDDING, HIDDEN, PASSES
from oidocli.language.model import LanguageModel
from oidocli.model.conformer import Linear
from oidocli.train.fused import Recurrence, SoftmaxLoss
from oidocli.train.network import array
from oidocli.train.text import Batches, Corpus, hold_out
from oidocli.train.trainer import Recipe

_ROWS = 256
_STEPS = 48  # gradients reach this far back; the state carries on into the next batch
_VALIDATION_TOKENS = 60_000


@dataclass(frozen=True)
class Plan:
    embedding: int = EMBEDDING
    hidden: int = HIDDEN
    passes: float = PASSES


class LanguageRecipe(Recipe):
    def __init__(self, corpus: Corpus, classes: int, plan: Plan) -> None:
        super().__init__()
        training, validation = hold_out(corpus, _VALIDATION_TOKENS)
        self._training = _lay_out(training, classes)
        self._validation = _lay_out(validation, classes)
        self.steps = math.ceil(plan.passes * self._training.per_pass)

        torch.manual_seed(0)
        self.embedding = nn.Embedding(classes, plan.embedding)
        self.cell = nn.GRUCell(plan.embedding, plan.hidden)
        self.output = nn.Linear(plan.hidden, classes)
        counts = np.bincount(training.tokens, minlength=classes) + 1
        self.output.bias.data = torch.tensor(np.log(counts / counts.sum()), dtype=torch.float32)
        self.state = nn.Buffer(torch.zeros(self._training.rows, plan.hidden))

    def configure_optimizers(self) -> Any:
        cell = self.cell
        muon = torch.optim.Muon([cell.weight_ih, cell.weight_hh], lr=0.02, weight_decay=0.02)
        groups: list[dict[str, Any]] = [
            {"params": [self.embedding.weight], "lr": 0.04, "weight_decay": 0.005},
            {"params": [self.output.weight], "weight_decay": 0.04},
            {"params": [cell.bias_ih, cell.bias_hh, self.output.bias], "weight_decay": 0},
        ]
        optimizers = [muon, torch.optim.AdamW(groups, lr=0.004, betas=(0.9, 0.98))]

        def rate(step: int) -> float:
            return min((step + 1) / (1 + self.steps / 200), 1 - step / self.steps)

        return optimizers, [torch.optim.lr_scheduler.LambdaLR(each, rate) for each in optimizers]

    def training_step(self, step: int) -> None:
        self.descend(self._loss(self._training, step, self.state), longest_gradient=0.5)

    def validate(self) -> float:
        batches = self._validation
        state = self.state.new_zeros(batches.rows, self.cell.hidden_size)
        return float(
            np.mean([float(self._loss(batches, n, state)) for n in range(batches.per_pass)])
        )

    def export(self, vocabulary: str) -> LanguageModel:
        return LanguageModel(
            vocabulary,
            array(self.embedding.weight),
            Linear(array(self.cell.weight_ih), array(self.cell.bias_ih)),
            Linear(array(self.cell.weight_hh), array(self.cell.bias_hh)),
            Linear(array(self.output.weight), array(self.output.bias)),
        )

    def _loss(self, batches: Batches, index: int, state: Tensor) -> Tensor:
        inputs, starts, targets = (torch.from_numpy(a).to(self.device) for a in batches[index])
        cell = self.cell
        gate_bias, new_bias = torch.split(cell.bias_hh, 2 * cell.hidden_size)
        # A batch has more tokens than there are classes: multiply each class once.
        bias = cell.bias_ih + torch.cat([gate_bias, torch.zeros_like(new_bias)])
        table = nn.functional.linear(self.embedding.weight, cell.weight_ih, bias)
        states = Recurrence.apply(  # type: ignore[no-untyped-call]
            table, cell.weight_hh, new_bias, inputs, starts, state, self.product_dtype
        )
        loss: Tensor = SoftmaxLoss.apply(  # type: ignore[no-untyped-call]
            states.flatten(0, 1), self.output.weight, self.output.bias, targets.flatten()
        )
        return loss


def _lay_out(corpus: Corpus, classes: int) -> Batches:
    # A small text gets smaller batches, so that a pass still takes several steps.
    rows = min(max(len(corpus) // (_STEPS * 50), 1), _ROWS)
    return Batches(corpus, rows, min(_STEPS, len(corpus)), start_token=classes - 1)
