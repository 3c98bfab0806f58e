"""The same utterances in noise, in babble and in rooms."""

import hashlib
import json
import wave
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from oidocli import console
from oidocli.audio import SAMPLE_RATE, Samples
from oidocli.audio.folders import audio_files
from oidocli.bench.clips import Clip, ClipSet, evenly_spaced
from oidocli.corpus import Utterance, noise
from oidocli.corpus.reading import MANIFEST
from oidocli.errors import OidoError
from oidocli.pipeline.cache import file_hash, key

CLEAN = "as recorded"
SYNTHETIC = "synthetic"
SNRS = (10.0, 5.0)  # the paper's

_TALKERS = 48  # utterances that babble is drawn from

Change = Callable[[Generator, Utterance, Samples], noise.Sound]


@dataclass(frozen=True)
class Condition:
    name: str
    source: str  # a hash of what is added; the same at every ratio, which then alone differs
    change: Change
    snr_db: float | None = None


def choose_conditions(
    corpus: Sequence[Utterance],
    noises: Sequence[Path],
    snrs: Sequence[float],
    babble: bool,
    rooms: str | None,
) -> list[Condition]:
    """With nothing chosen, babble and synthetic rooms, which need no files."""
    if not (noises or babble or rooms):
        babble, rooms = True, SYNTHETIC
    ratios = dict.fromkeys(snrs or SNRS)
    chosen = [Condition(CLEAN, "", lambda _rng, _utterance, speech: speech)]
    for name, path in _named([one for given in noises for one in _noises_in(given)]).items():
        sounds = noise.load_sounds(path)
        source = _hash(sounds)
        for snr in ratios:
            change = partial(_in_noise, sounds, snr)
            chosen.append(Condition(f"{name} {snr:g} dB", source, change, snr))
    if babble:
        talkers = {one: one.samples() for one in evenly_spaced(corpus, _TALKERS)}
        if len(talkers) < 2:
            raise OidoError("Babble is made of other utterances.", "Give more, or give --noise.")
        source = _hash(list(talkers.values()))
        for snr in ratios:
            change = partial(_in_babble, talkers, snr)
            chosen.append(Condition(f"babble {snr:g} dB", source, change, snr))
    if rooms == SYNTHETIC:
        chosen.append(Condition("synthetic rooms", SYNTHETIC, partial(_in_room, [])))
    elif rooms:
        responses = noise.load_sounds(Path(rooms))
        chosen.append(Condition("rooms", _hash(responses), partial(_in_room, responses)))
    return chosen


def clip_sets(
    conditions: Sequence[Condition], utterances: Sequence[Utterance], seed: int
) -> list[ClipSet]:
    """A clip depends on the seed, its condition and its recording, and not on what else is run.

    Its file's name hashes the same, so no transcript of another mix can pass for its own.
    """
    content, speech = cache(file_hash), lru_cache(maxsize=64)(Utterance.samples)

    def samples(condition: Condition, utterance: Utterance, draws: str) -> Samples:
        changed = condition.change(
            np.random.default_rng(int(draws, 16)), utterance, speech(utterance)
        )
        return noise.to_samples(changed)

    sets = []
    for condition in conditions:
        clips = []
        for one in utterances:
            draws = key(seed, condition.source, content(one.audio), one.offset, one.duration)
            file = Path(f"{one.audio.stem[:50]}-{key(draws, condition.snr_db)[:12]}.wav")
            clips.append(Clip(one, file, 0, partial(samples, condition, one, draws)))
        fields = {"condition": condition.name, "snr_db": condition.snr_db, "seed": seed}
        sets.append(ClipSet(condition.name, clips, fields))
    return sets


def save_clips(sets: Sequence[ClipSet], folder: Path) -> None:
    """Writes them as WAV files, and a manifest that names each one's condition."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OidoError(f"{folder} is not an empty folder.", "Give --save a new one.")
    folder.mkdir(parents=True, exist_ok=True)
    clips = [(clip, one.fields) for one in sets for clip in one.clips]
    lines = []
    with console.progress("Mixing", len(clips)) as advance:
        for clip, fields in sorted(clips, key=lambda pair: pair[0].utterance.audio):
            samples = clip.samples()
            with wave.open(str(folder / clip.file), "wb") as file:
                file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
                file.writeframes(samples.tobytes())
            row = {"audio_filepath": clip.file.name, "duration": len(samples) / SAMPLE_RATE}
            lines.append(json.dumps({**row, "text": clip.utterance.text, **fields}) + "\n")
            advance(1)
    (folder / MANIFEST).write_text("".join(lines), "utf-8", newline="\n")
    console.note(f"Wrote {len(clips):,} clips and {MANIFEST} to {folder}.")


def _noises_in(path: Path) -> list[Path]:
    """A file is one noise. So is each file or subfolder in a folder."""
    if not path.is_dir():
        return [path]
    return list(dict.fromkeys(path / file.relative_to(path).parts[0] for file in audio_files(path)))


def _named(paths: Sequence[Path]) -> dict[str, Path]:
    """With their folders where names repeat, as DEMAND's ch01.wav does."""
    stems = Counter(["babble", *(path.stem for path in set(paths))])
    return {one.stem if stems[one.stem] == 1 else one.as_posix(): one for one in paths}


def _hash(sounds: Sequence[Samples]) -> str:
    return key([hashlib.sha256(sound.tobytes()).hexdigest() for sound in sounds])


def _in_noise(
    sounds: Sequence[Samples], snr: float, rng: Generator, _utterance: Utterance, speech: Samples
) -> noise.Signal:
    return noise.mix(rng, speech, sounds[int(rng.integers(len(sounds)))], snr)


def _in_babble(
    talkers: dict[Utterance, Samples], snr: float, rng: Generator, own: Utterance, speech: Samples
) -> noise.Signal:
    others = [samples for utterance, samples in talkers.items() if utterance != own]
    return noise.mix(rng, speech, noise.babble(rng, others, len(speech)), snr)


def _in_room(
    responses: Sequence[Samples], rng: Generator, _utterance: Utterance, speech: Samples
) -> noise.Signal:
    room = responses[int(rng.integers(len(responses)))] if responses else noise.synthetic_room(rng)
    return noise.reverberate(speech, room)
