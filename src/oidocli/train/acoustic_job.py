"""`oido train model`, from the user's files to the model's."""

import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from oidocli.audio import SAMPLE_RATE
from oidocli.corpus import Utterance, read_corpus
from oidocli.errors import OidoError
from oidocli.model.checkpoint import load_checkpoint
from oidocli.model.trained_file import SUFFIX, Trained, is_trained_file, write_trained
from oidocli.pipeline.cache import file_hash, key
from oidocli.train import untrained
from oidocli.train.acoustic import AcousticRecipe, Plan
from oidocli.train.augment import Augmenter
from oidocli.train.clips import load_clips
from oidocli.train.progress import reporting
from oidocli.train.trainer import Processes, fit, is_first_process
from oidocli.train.vocabulary import Vocabulary

_MOST_HELD_OUT = 200


@dataclass(frozen=True)
class Speech:
    training: tuple[Path, ...]
    validation: Path | None
    noise: Path | None
    rooms: Path | None
    skip_bad_rows: bool


@dataclass(frozen=True)
class Start:
    """The model that training starts from."""

    origin: Path | untrained.Size  # a checkpoint, or the size of a new model
    vocabulary: Path | None


@dataclass(frozen=True)
class Running:
    """What does not change the result, but for the number of processes."""

    processes: Processes
    threads: int | None
    steps_a_round: int


def train_model(speech: Speech, start: Start, plan: Plan, output: Path, running: Running) -> float:
    """Returns the validation WER. The same call resumes a killed run."""
    if not is_trained_file(output) or output.is_dir() or not output.parent.is_dir():
        raise OidoError(
            f"Cannot write a model to {output}.",
            f"Give --output a name that ends in {SUFFIX}, in a folder that exists.",
        )
    training, validation = _read_rows(speech)
    first = _first_model(start, training)
    vocabulary = Vocabulary(first.model.pieces, first.tokenizer)

    work = output.with_name(f"{output.name}.work")
    work.mkdir(exist_ok=True)
    keys = [key([repr(row) for row in rows])[:12] for rows in (training, validation)]
    clips, held_out = (
        load_clips(rows, vocabulary, work / f"{name}.pcm", skip_bad_rows=speech.skip_bad_rows)
        for rows, name in zip((training, validation), keys, strict=True)
    )
    augmenter = Augmenter(clips, speech.noise, speech.rooms)
    recipe = AcousticRecipe(first.model, clips, held_out, augmenter, plan, running.processes.count)

    origin = file_hash(start.origin) if isinstance(start.origin, Path) else repr(start.origin)
    run = key(keys, origin, vocabulary.pieces, asdict(plan), running.processes.count)[:12]
    checkpoint = work / f"{run}.ckpt"
    hours = sum(len(clip.integers) for clip in clips) / SAMPLE_RATE / 3600
    data = f"{len(clips):,} clips, {hours:.2f} hours"
    with reporting(recipe, checkpoint, data, lambda wer: f"WER {wer:.1f} %") as report:
        wer = fit(
            recipe,
            checkpoint,
            report,
            threads=running.threads,
            processes=running.processes,
            steps_a_round=running.steps_a_round,
        )
    if is_first_process():
        write_trained(output, Trained(recipe.export(), first.tokenizer, first.source))
        shutil.rmtree(work)
    return wer


def _read_rows(speech: Speech) -> tuple[list[Utterance], list[Utterance]]:
    rows = [row for path in speech.training for row in read_corpus(path)]
    if speech.validation:
        return rows, read_corpus(speech.validation)
    if len(rows) < 2:
        raise OidoError("Training needs more than one clip.", "Give it more speech.")
    held = set(np.linspace(0, len(rows) - 1, min(-(-len(rows) // 20), _MOST_HELD_OUT), dtype=int))
    return [r for n, r in enumerate(rows) if n not in held], [rows[n] for n in sorted(held)]


def _first_model(start: Start, training: list[Utterance]) -> Trained:
    if isinstance(start.origin, untrained.Size):
        if start.vocabulary:
            vocabulary = Vocabulary.read(start.vocabulary)
        else:
            vocabulary = Vocabulary.learn((row.text for row in training), 127)
        return Trained(untrained.new_model(start.origin, vocabulary.pieces), vocabulary.tokenizer)
    return Trained(load_checkpoint(start.origin), Vocabulary.read(start.origin).tokenizer)
