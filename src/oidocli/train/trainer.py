"""What every recipe shares: rounds of steps, a report and a checkpoint after each, and resuming."""

import logging
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer

# Steps done and, at the end of a round, the validation loss.
Report = Callable[[int, float | None], None]

_STEPS_A_ROUND = 200


class Recipe(LightningModule):
    """A model with its data. A batch is a step's number, so a resumed run repeats no data."""

    steps: int

    def validation_loss(self) -> float:
        raise NotImplementedError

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


def fit(recipe: Recipe, checkpoint: Path, report: Report, *, threads: int | None = None) -> float:
    """Trains for `recipe.steps`, from `checkpoint` if that exists. Returns the validation loss."""
    if threads:
        torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    steps = _Steps(recipe, checkpoint, report)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        trainer = Trainer(
            devices=1,
            max_epochs=1,
            callbacks=[steps],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        resumed = checkpoint if checkpoint.exists() else None
        trainer.fit(recipe, steps, ckpt_path=resumed, weights_only=True)
    with torch.no_grad():
        return recipe.validation_loss()


class _Steps(Callback):
    """Both the data, which is the numbers of the steps to do, and the record of those done."""

    def __init__(self, recipe: Recipe, checkpoint: Path, report: Report) -> None:
        self._recipe, self._checkpoint, self._report = recipe, checkpoint, report
        self._done = 0

    def __iter__(self) -> Iterator[int]:
        yield from range(self._done, self._recipe.steps)

    def state_dict(self) -> dict[str, Any]:
        return {"done": self._done}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._done = state_dict["done"]

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self._done += 1
        loss = None
        if self._done % _STEPS_A_ROUND == 0 and self._done < self._recipe.steps:
            with torch.no_grad():
                loss = self._recipe.validation_loss()
            # A kill in mid-write must leave the last checkpoint whole.
            partial = self._checkpoint.with_suffix(".partial")
            trainer.save_checkpoint(partial)
            partial.replace(self._checkpoint)
        self._report(self._done, loss)
