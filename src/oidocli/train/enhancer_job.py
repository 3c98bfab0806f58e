"""`oido train enhancer`, from the user's files to the enhancer's."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from oidocli.audio import SAMPLE_RATE
from oidocli.audio.folders import audio_files
from oidocli.corpus import Utterance
from oidocli.corpus.noise import checksums, load_sounds
from oidocli.enhancer import BLOCKS, WIDTH
from oidocli.enhancer.file import write_enhancer
from oidocli.errors import OidoError
from oidocli.model.checkpoint import load_checkpoint
from oidocli.pipeline.cache import key
from oidocli.train.clips import audio_key, load_recordings
from oidocli.train.enhancer import EnhancerRecipe
from oidocli.train.output import check_output, work_folder
from oidocli.train.progress import reporting
from oidocli.train.surroundings import Surroundings
from oidocli.train.trainer import fit
from oidocli.train.untrained import Size, nemo_features, new_enhancer


@dataclass(frozen=True)
class Sources:
    speech: Path
    noise: Path | None = None
    rooms: Path | None = None
    model: Path | None = None  # whose bands to work in; None for those of NeMo's models


def train_enhancer(
    sources: Sources, output: Path, hours: float, threads: int | None = None
) -> float:
    """Returns the share of the error that it leaves. The same call resumes a killed run."""
    check_output(output, "an enhancer", ".npz")
    features = load_checkpoint(sources.model).features if sources.model else nemo_features()
    noises, rooms = (load_sounds(path) if path else [] for path in (sources.noise, sources.rooms))
    rows = [Utterance(path, "") for path in audio_files(sources.speech)]
    with work_folder(output) as work:
        speech = load_recordings(rows, work)
        if not any(clip.any() for clip in speech):
            raise OidoError(f"{sources.speech} holds only silence.", "Give a folder of speech.")
        untrained = new_enhancer(Size(WIDTH, BLOCKS), features)
        # A short run would not meet more.
        surroundings = Surroundings(speech, noises, rooms, count=round(100 * hours) + 20)
        recipe = EnhancerRecipe(untrained, features, speech, surroundings, hours)

        run = key(
            audio_key(rows), checksums(noises), checksums(rooms), features.filters.tolist(), hours
        )
        checkpoint = work / f"{run[:12]}.ckpt"
        minutes = sum(map(len, speech)) / SAMPLE_RATE / 60
        amount = f"{len(speech):,} recordings, {minutes:,.1f} minutes"
        with reporting(recipe, checkpoint, amount, describe) as report:
            left = fit(recipe, checkpoint, report, threads=threads)
        write_enhancer(output, recipe.export())
        del recipe, surroundings, speech  # Windows cannot delete a file that is mapped
    shutil.rmtree(work, ignore_errors=True)
    return left


def describe(left: float) -> str:
    return f"error {100 * left:.1f} % of that without it"
