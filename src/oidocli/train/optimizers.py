"""Optimizers and their schedule, for the recipes that learn from speech."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import nn

_LEAST_SIZE = 0.02
_NOT_HIDDEN = ("head.", "depthwise.", "subsampling.first.", "gates.", "addends.")


def scheduled(optimizers: list[torch.optim.Optimizer], steps: int) -> Any:
    """As Lightning takes them. The rates warm up, hold, and fall to 0."""
    warming = min(steps / 10, 200)

    def rate(step: int) -> float:
        return min((step + 1) / warming, 1, (1 - step / steps) / 0.7)

    return optimizers, [torch.optim.lr_scheduler.LambdaLR(each, rate) for each in optimizers]


def for_new(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices: it needs far fewer passes than Adam."""
    matrices: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for name, values in network.named_parameters():
        is_hidden = name.endswith("weight") and not any(part in name for part in _NOT_HIDDEN)
        (matrices if is_hidden else others).append(values)
    return [
        torch.optim.Muon(matrices, 0.01 * rate, weight_decay=0.06, momentum=0.92),
        torch.optim.AdamW(others, 0.003 * rate, (0.9, 0.98), weight_decay=0.02, fused=True),
    ]


def in_proportion(parameters: Iterable[nn.Parameter], rate: float) -> torch.optim.Optimizer:
    """Each tensor moves in proportion to its size, since checkpoints differ widely in scale."""
    by_size = defaultdict(list)
    for values in parameters:
        if values.requires_grad:
            size = max(float(values.detach().square().mean().sqrt()), _LEAST_SIZE)
            by_size[2 ** (round(2 * math.log2(size)) / 2)].append(values)  # few groups are quicker
    return adam([{"params": group, "lr": rate * size} for size, group in by_size.items()], rate)


def adam(parameters: Any, rate: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(parameters, rate, (0.9, 0.98), weight_decay=0, fused=True)
