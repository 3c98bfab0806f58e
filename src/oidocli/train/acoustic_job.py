"""`oido train model`, from the user's files to the model's.

All that is unfinished lies in NAME.oido.work, under names that hash what it was made from.
"""

import math
import shutil
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path

from oidocli import console
from oidocli.audio import SAMPLE_RATE
from oidocli.bench.scoring import require_words
from oidocli.errors import OidoError
from oidocli.model.conformer import Conformer
from oidocli.model.locate import TRAINED
from oidocli.model.trained_file import Trained, write_trained
from oidocli.pipeline.cache import key
from oidocli.train.acoustic import AcousticRecipe, Data, Plan
from oidocli.train.augment import Augmenter
from oidocli.train.clips import audio_key, load_clips
from oidocli.train.companions import LanguageSource, build_command
from oidocli.train.four_bit import FourBitRecipe
from oidocli.train.output import check_output, refuse_existing, work_folder
from oidocli.train.progress import reporting
from oidocli.train.rows import Speech, read_rows, write_rows
from oidocli.train.start import Start, first_model
from oidocli.train.text import read_lines
from oidocli.train.trainer import ONE_PROCESS, Processes, fit, is_first_process, use_threads
from oidocli.train.vocabulary import Vocabulary

_UNLEARNT_WER = 90
_ROUNDING_COST = 1.3  # times the float WER


@dataclass(frozen=True)
class Running:
    """What does not change the result, but for the number of processes."""

    processes: Processes = ONE_PROCESS
    threads: int | None = None
    steps_a_round: int | None = None


@dataclass(frozen=True)
class Finish:
    """What follows the training in float."""

    four_bit_passes: float | None = None  # None leaves the weights unrounded
    text: Path | None = None  # for the language model, and for a new vocabulary
    compact: bool = False


def train_model(
    speech: Speech,
    start: Start,
    plan: Plan,
    output: Path,
    running: Running,
    finish: Finish = Finish(),
) -> None:
    """The same call resumes a killed run."""
    check_output(output, "a model", TRAINED)
    use_threads(running.threads)
    training, validation = read_rows(speech)
    transcripts = [row.text for row in training]
    lines = chain(transcripts, read_lines(finish.text) if finish.text else ())
    trained, has_new_head = first_model(start, lines)
    plan = replace(plan, has_new_head=has_new_head)
    vocabulary = Vocabulary(trained.model.pieces, trained.tokenizer)

    with work_folder(output) as work:
        if is_first_process():
            language = LanguageSource(trained, start.origin, finish.text, transcripts, work)
            if language.needs_file:
                refuse_existing(output.with_suffix(".npz"))
        clips, held_out = load_clips(
            training, validation, vocabulary, work, skip_bad_rows=speech.skip_bad_rows
        )
        require_words([clip.text for clip in held_out])
        data = Data(clips, held_out, Augmenter(clips, speech.noise, speech.rooms))
        if is_first_process() and not speech.validation:
            write_rows(validation, listing := output.with_suffix(".held-out.jsonl"))
            share = f"{len(validation):,} of {len(validation) + len(training):,} rows"
            console.note(f"Held out for validation: {share}, listed in {listing}.")

        run = key(
            [audio_key(training), transcripts, data.augmenter.key],
            [start.key(), vocabulary.pieces, asdict(plan), running.processes.count],
        )
        stages = _Stages(data, plan, running, work / run[:12])
        model, verdict = stages.train(trained.model, finish.four_bit_passes)
        trained = replace(trained, model=model)
        if not is_first_process():
            return
        _write(trained, language, work, output, finish.compact, running.threads)
        del stages, data, clips, held_out  # Windows cannot delete a file that is mapped
    shutil.rmtree(work, ignore_errors=True)
    console.result(f"{output}: validation WER {verdict}. To use it:")
    console.result(build_command(trained, output, has_language_model=language.exists))


@dataclass(frozen=True)
class _Stages:
    """In float, then at 4 bits. Each keeps its last checkpoint, so a resumed run passes through."""

    data: Data
    plan: Plan
    running: Running
    stem: Path  # of the checkpoints

    def train(self, model: Conformer, four_bit_passes: float | None) -> tuple[Conformer, str]:
        """Also words the validation WER."""
        processes = self.running.processes.count
        recipe = AcousticRecipe(model, self.data, self.plan, processes)
        before = math.inf if self.plan.has_new_head else recipe.validate()
        wer, verdict = before, f"{before:.1f} %"
        if self.plan.passes:
            wer, model = self._fit(recipe, "float"), recipe.export()
            verdict = f"{wer:.1f} %" + ("" if self.plan.has_new_head else f" (it was {verdict})")
            if wer > before:
                _note(
                    "Warning: the model hears the validation speech worse than before training. "
                    "Check the transcripts, or try a lower --rate or more speech."
                )
            elif wer >= _UNLEARNT_WER:
                _note("Warning: the model gets almost no word right. Add speech or --passes.")
        if four_bit_passes is None:
            return model, verdict

        _note("Rounding to 4 bits, layer by layer.")
        plan = replace(self.plan, passes=four_bit_passes)
        recipe = FourBitRecipe(model, self.data, plan, processes)
        rounded = self._fit(recipe, f"int4-{four_bit_passes}")
        if rounded > wer * _ROUNDING_COST + 1:
            _note("Warning: 4 bits cost this model a lot. Try a lower --rate, or more speech.")
        return recipe.export(), f"{verdict} in float, and {rounded:.1f} % at 4 bits"

    def _fit(self, recipe: AcousticRecipe, stage: str) -> float:
        clips, checkpoint = self.data.training, Path(f"{self.stem}-{stage}.ckpt")
        minutes = sum(len(clip.integers) for clip in clips) / SAMPLE_RATE / 60
        amount = f"{len(clips):,} clips, {minutes:,.1f} minutes"
        with reporting(recipe, checkpoint, amount, lambda wer: f"WER {wer:.1f} %") as report:
            return fit(
                recipe,
                checkpoint,
                report,
                processes=self.running.processes,
                steps_a_round=self.running.steps_a_round,
                saves_last=True,
            )


def _note(text: str) -> None:
    if is_first_process():
        console.note(text)


def _write(
    trained: Trained,
    language: LanguageSource,
    work: Path,
    output: Path,
    compact: bool,
    threads: int | None,
) -> None:
    """The model appears last, so that it is there only when the whole run is done."""
    model, beside = work / f"model{TRAINED}", work / "model.npz"
    write_trained(model, trained, compact=compact)
    if language.needs_file:
        language.write(model, beside, threads)
    if output.exists():
        raise OidoError(
            f"{output} appeared during training.", "Move it away, and run the same command again."
        )
    if language.needs_file:
        beside.replace(output.with_suffix(".npz"))
    model.replace(output)
