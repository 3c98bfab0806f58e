"""What every recipe shares: rounds of steps, a report and a checkpoint after each, and resuming."""

import logging
import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.fabric.utilities.rank_zero import rank_zero_only
from lightning.pytorch.utilities.exceptions import SIGTERMException

from oidocli.errors import OidoError

# Steps done and, at the end of a round, the result of validation.
Report = Callable[[int, float | None], None]

_STEPS_A_ROUND = 200


@dataclass(frozen=True)
class Processes:
    devices: int = 1  # on each machine: GPUs, or else processes
    machines: int = 1

    def __post_init__(self) -> None:
        if 0 < (gpus := torch.cuda.device_count()) < self.devices:
            raise OidoError(f"This machine has {gpus} GPUs.", f"Give --devices at most {gpus}.")

    @property
    def count(self) -> int:
        return self.devices * self.machines


ONE_PROCESS = Processes()


def is_first_process() -> bool:
    """Lightning starts the others by running the same command again. Only the first speaks."""
    rank: int = rank_zero_only.rank  # type: ignore[attr-defined]
    return rank == 0 and os.environ.get("NODE_RANK", "0") == "0"


def use_threads(threads: int | None) -> None:
    """None leaves PyTorch every core."""
    if threads:
        torch.set_num_threads(threads)
    torch.set_flush_denormal(True)


class Recipe(LightningModule):
    """A model with its data. A batch is a step's number, so a resumed run repeats no data."""

    steps: int

    def __init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False

    def validate(self) -> float:
        """Lower is better."""
        raise NotImplementedError

    def descend(self, loss: torch.Tensor, longest_gradient: float) -> None:
        self.manual_backward(loss)
        if not torch.nn.utils.clip_grad_norm_(self.parameters(), longest_gradient).isfinite():
            raise OidoError(
                "Training diverged: its numbers are no longer finite.",
                "Start again with a lower --rate.",
            )
        for optimizer in self.trainer.optimizers:
            optimizer.step()
            optimizer.zero_grad()
        for schedule in self.trainer.lr_scheduler_configs:
            schedule.scheduler.step()  # type: ignore[call-arg]

    def quick_products(self) -> torch.autocast:
        """Within this, PyTorch's own layers multiply in `product_dtype`."""
        is_native = self.product_dtype == torch.bfloat16
        return torch.autocast(self.device.type, torch.bfloat16, is_native)

    @property
    def product_dtype(self) -> torch.dtype:
        """bfloat16 where the hardware multiplies it; emulated, it is slower than float32."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = self.device.type == "cpu" and bool(
                torch.cpu.get_capabilities().get("avx512_bf16")
            )
        return torch.bfloat16 if native else torch.float32


def fit(
    recipe: Recipe,
    checkpoint: Path,
    report: Report,
    *,
    threads: int | None = None,
    processes: Processes = ONE_PROCESS,
    steps_a_round: int | None = None,
    saves_last: bool = False,
) -> float:
    """Trains for `recipe.steps`, from `checkpoint` if that exists, and validates the result."""
    use_threads(threads)
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    steps = _Steps(recipe, checkpoint, report, steps_a_round or _STEPS_A_ROUND)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        trainer = Trainer(
            accelerator="cuda" if torch.cuda.is_available() else "cpu",  # MPS has no CTC loss
            devices=processes.devices,
            num_nodes=processes.machines,
            max_epochs=1,
            callbacks=[steps],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        resumed = checkpoint if checkpoint.exists() else None
        try:
            trainer.fit(recipe, steps, ckpt_path=resumed, weights_only=True)
        except SIGTERMException as stop:  # which would exit as if all went well
            advice = "Run the same command again to resume."
            raise OidoError("Training was told to stop.", advice) from stop
        if saves_last:
            steps.save(trainer)
    with torch.no_grad():
        return recipe.validate()


class _Steps(Callback):
    """Both the data, which is the numbers of the steps to do, and the record of those done."""

    def __init__(self, recipe: Recipe, checkpoint: Path, report: Report, a_round: int) -> None:
        self._recipe, self._checkpoint, self._report = recipe, checkpoint, report
        self._a_round = a_round
        self._done = 0

    def __iter__(self) -> Iterator[int]:
        yield from range(self._done, self._recipe.steps)

    def state_dict(self) -> dict[str, Any]:
        return {"done": self._done}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._done = state_dict["done"]

    def save(self, trainer: Trainer) -> None:
        partial = self._checkpoint.with_suffix(".partial")
        trainer.save_checkpoint(partial)  # every process calls this, and the first writes
        if trainer.is_global_zero:
            partial.replace(self._checkpoint)  # a kill in mid-write leaves the last one whole

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self._done += 1
        ends_round = self._done % self._a_round == 0 and self._done < self._recipe.steps
        if ends_round:
            self.save(trainer)
        if not trainer.is_global_zero:
            return
        result = None
        if ends_round:
            with torch.no_grad():
                result = self._recipe.validate()
        self._report(self._done, result)
