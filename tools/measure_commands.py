"""How often commands are found, mistaken and falsely accepted, with the last build.

python tools/measure_commands.py LIBRISPEECH SPLIT --noise DIR --rooms DIR [--synthetic DIR]

Real commands are runs of two to five words, cut out of the split where a forced alignment of its
transcripts puts them. In a list of 100, up to 25 hold "on", "off" or a number, and each of those
has a twin that differs in that one word and is not spoken.

An hour of other speech is heard twice: cut at its pauses, and all of it cut into runs of two to
five words, which gives a false accept every chance.
"""

import argparse
import functools
import itertools
import tempfile
from pathlib import Path

import numpy as np

from oidocli.audio import SAMPLE_RATE, read_audio
from oidocli.audio.folders import audio_files
from oidocli.bench.librispeech import load_split
from oidocli.corpus.noise import level, load_sounds, mix, reverberate, to_samples
from oidocli.engine import Engine
from oidocli.image.reader import read_pieces
from oidocli.pipeline.folder import Build
from oidocli.words.lists import compile_words
from oidocli.words.settings import DEFAULT_THRESHOLD, WordSettings
from oidocli.words.spelling import Speller

FRAME = 640  # samples
HOUR = 3600 * SAMPLE_RATE
PAUSE = 1920  # samples
LISTS = 4
WORDS = range(2, 6)  # of a command
LEAST_LETTERS = 8  # as in "lights on"
NOISE_DECIBELS = 10
THRESHOLDS = (0, 0.3, 0.4, 0.5, 0.6, 0.7)
PAIRS = "on off one two three four five six seven eight nine ten twenty thirty fifteen fifty"
TWINS = {word: PAIRS.split()[index ^ 1] for index, word in enumerate(PAIRS.split())}


def align(scores, text, pieces):
    """The first and last frame of each word, on the best CTC path through any split of the text."""
    text = f" {text}"
    index = {piece: number for number, piece in enumerate(pieces) if piece}
    arcs = [
        (start, end, index[text[start:end]])
        for start in range(len(text))
        for end in range(start + 1, min(start + 16, len(text)) + 1)
        if text[start:end] in index
    ]
    starts, ends, classes = np.array(arcs).T
    # A state is an arc, or the blank after so many letters.
    ends = np.concatenate([ends, np.arange(len(text) + 1)])
    classes = np.concatenate([classes, np.full(len(text) + 1, -1)])
    starts = np.concatenate([starts, np.arange(len(text) + 1)])
    best = np.where((ends == 0) & (classes < 0), 0.0, -np.inf)
    sources = []
    for frame in scores:
        order = np.lexsort((best, ends))
        entry = order[np.flatnonzero(np.diff(ends[order], append=len(text) + 1))][starts]
        sources.append(np.where(best[entry] > best, entry, np.arange(len(best))))
        best = best[sources[-1]] + frame[classes]
    state = np.argmax(np.where(ends == len(text), best, -np.inf))
    frames = [[] for _ in text.split()]
    for number in reversed(range(len(scores))):
        if classes[state] >= 0:
            frames[text[: ends[state]].count(" ") - 1].append(number)
        state = sources[number][state]
    return [(min(word), max(word)) for word in frames]


def cut(samples, scores, text, pieces, rng):
    """Three lists of (text, clip): the runs of two to five words that lie between pauses; the
    whole utterance in such runs; and the whole utterance cut at its pauses."""
    words, times = text.split(), align(scores, text, pieces)
    envelope = np.convolve(np.abs(samples.astype(float)), np.hanning(320), "same")
    loud = np.concatenate([[0], np.cumsum(envelope > np.percentile(envelope, 90) / 12)])
    edges, pauses = [0], [0]
    for word, ((_, before), (after, _)) in enumerate(itertools.pairwise(times), 1):
        # The model marks a word about a frame after it begins.
        low = max((after - 2) * FRAME, before * FRAME)
        edges.append(low + int(envelope[low : after * FRAME].argmin()))
        # It may also mark a word in the pause before it, and that word has yet to be said.
        has_spoken = loud[edges[-1]] - loud[edges[pauses[-1]]] > PAUSE
        if has_spoken and loud[edges[-1]] == loud[edges[-1] - PAUSE]:
            edges[-1] -= PAUSE // 2
            pauses.append(word)
    edges.append(len(samples))

    def runs(bounds, lengths, rng):
        for first, last in itertools.pairwise(bounds):
            if last - first in lengths and last <= len(words):
                clip = np.pad(samples[edges[first] : edges[last]], SAMPLE_RATE // 4)
                yield " ".join(words[first:last]), clip + rng.normal(0, 10, len(clip))

    pauses.append(len(words))
    return (
        list(runs(pauses, WORDS, rng)),
        list(runs([0, *rng.integers(WORDS.start, WORDS.stop, len(words)).cumsum()], WORDS, rng)),
        list(runs(pauses, range(1, len(words) + 1), np.random.default_rng(0))),
    )


def twin(text):
    words = text.split()
    place = next((index for index, word in enumerate(words) if word in TWINS), None)
    if place is not None:
        words[place] = TWINS[words[place]]
        return " ".join(words)


def make_lists(runs, rng):
    """Lists of 100 lines, each with its spoken (text, clip) pairs."""
    usable = {t: clip for t, clip in runs if len(t.replace(" ", "")) >= LEAST_LETTERS}
    texts = [str(text) for text in rng.permutation(list(usable))]
    paired, plain = [t for t in texts if twin(t)], [t for t in texts if not twin(t)]
    lists = []
    for n in range(LISTS):
        pairs = paired[n::LISTS][:25]
        singles = plain[n::LISTS][: 100 - 2 * len(pairs)]
        lines = [*pairs, *map(twin, pairs), *singles]
        lists.append((lines, [(text, usable[text]) for text in pairs + singles]))
    return lists


def seconds_of_speech(spoken):
    return np.array([len(clip) / SAMPLE_RATE - 0.5 for _, clip in spoken])


def real_speech(engine, pieces, data, split, rng):
    """Sets of lists by name; and from other utterances, hours of (text, clip) that are in none."""
    utterances = load_split(split, data)
    shuffled = (utterances[number] for number in rng.permutation(len(utterances)))

    def cut_hours(hours):
        cuts = []
        while hours > 0:
            utterance = next(shuffled)
            samples = utterance.samples()
            cuts.append(cut(samples, engine.scores(samples), utterance.text.lower(), pieces, rng))
            hours -= len(samples) / HOUR
        return [list(itertools.chain(*kind)) for kind in zip(*cuts, strict=True)]

    def an_hour(spoken):
        others = [(text, clip) for text, clip in spoken if text not in listed]
        return list(itertools.compress(others, seconds_of_speech(others).cumsum() <= 3600))

    paused, running, _ = cut_hours(1.4)
    sets = {"between pauses": make_lists(paused, rng), "mid-speech": make_lists(running, rng)}
    listed = {line for lists in sets.values() for lines, _ in lists for line in lines}
    _, running, stretches = cut_hours(1.15)
    return sets, {"cut at pauses": an_hour(stretches), "cut into runs": an_hour(running)}


def synthetic_speech(folder):
    lines = Path(__file__).with_name("home_commands.txt").read_text("utf-8").splitlines()
    files = sorted(folder.glob("*.flac"))
    return [
        (lines, [(lines[int(f.name.split("_")[0])], read_audio(f).astype(float)) for f in files])
    ]


def conditions(noise_folder, room_folder, rng):
    """Ways to change a clip, by name: with a room drawn at random, and with each by itself."""
    noises, rooms = load_sounds(noise_folder), load_sounds(room_folder)

    def in_noise(clip):
        """The ratio is to the speech, without the silence around it."""
        speech = clip[SAMPLE_RATE // 4 : -SAMPLE_RATE // 4]
        ratio = NOISE_DECIBELS + 20 * np.log10(level(clip) / level(speech))
        return mix(rng, clip, noises[rng.integers(len(noises))], ratio)

    def in_room(clip):
        return reverberate(clip, rooms[rng.integers(len(rooms))])

    roomless = {"as recorded": lambda clip: clip, "noise": in_noise}
    each_room = {
        file.stem: functools.partial(reverberate, response=room)
        for file, room in zip(audio_files(room_folder), rooms, strict=True)
    }
    return roomless | {"rooms": in_room}, roomless | each_room


def near_misses(sets, rng):
    """By kind, (lines, clips, leading phrase), where each clip is a word away from a line."""
    twins, swapped, shorter = [], [], []
    for lines, spoken in sets["between pauses"] + sets["mid-speech"]:
        pairs = [(text, clip) for text, clip in spoken if twin(text)]
        rest = sorted(set(lines) - {text for text, _ in pairs})
        twins.append((rest, [clip for _, clip in pairs], None))
    for lines, spoken in sets["between pauses"][:2] + sets["mid-speech"][:2]:
        vocabulary = " ".join(lines).split()
        with_another, with_one_less = [], []
        for text, _ in spoken:
            words = text.split()
            place = rng.integers(len(words))
            another = rng.choice([word for word in vocabulary if word != words[place]])
            with_another.append(" ".join([*words[:place], another, *words[place + 1 :]]))
            if len(words) > 2:
                with_one_less.append(" ".join(words[:place] + words[place + 1 :]))
        swapped.append((with_another, [clip for _, clip in spoken], None))
        shorter.append((with_one_less, [c for text, c in spoken if len(text.split()) > 2], None))
    lines, spoken = sets["between pauses"][0]
    return {
        "only the twin is listed": twins,
        "any one word differs": swapped,
        "one more word is said": shorter,
        "no leading phrase is said": [(lines, [clip for _, clip in spoken], "computer")],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("split")
    parser.add_argument("--noise", type=Path, required=True)
    parser.add_argument("--rooms", type=Path, required=True)
    parser.add_argument("--synthetic", type=Path, help="from speak_commands.py")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    image = Build.find().read_image()
    engine, pieces = Engine(image), read_pieces(image)
    speller = Speller(pieces, "en")

    def hear(lines, clips, leading_phrase=None):
        """The nearest command to each clip, and its score."""
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "commands.txt")).write_text("\n".join(lines), "utf-8")
            settings = WordSettings(
                commands=path, command_threshold=0, leading_phrase=leading_phrase
            )
            engine.use_words(compile_words(settings, speller))
        return [engine.transcribe(to_samples(clip)).command for clip in clips]

    def row(title, commands, total, unit):
        counts = (sum(c.text is not None and c.score >= t for c in commands) for t in THRESHOLDS)
        print(f"{title:72}", *(f"{count / total:7.1f}" for count in counts), unit, flush=True)

    sets, others = real_speech(engine, pieces, arguments.data, arguments.split, rng)
    if arguments.synthetic:
        sets["synthetic"] = synthetic_speech(arguments.synthetic)
    changes, by_room = conditions(arguments.noise, arguments.rooms, rng)
    for way, spoken in list(others.items()):
        harder = [(text, changes[rng.choice(["noise", "rooms"])](clip)) for text, clip in spoken]
        others[f"{way}, in noise or rooms"] = harder

    def false_accepts(title, lists, spoken):
        """Each clip meets one of the lists. Those accepted at the default threshold are named."""
        heard, hours = [], seconds_of_speech(spoken).sum() / 3600
        for number, (lines, _) in enumerate(lists):
            texts, clips = zip(*spoken[number :: len(lists)], strict=True)
            heard += zip(texts, hear(lines, clips), strict=True)
        wrong = [(t, c) for t, c in heard if c.text and f" {t}" not in speller.spellings(c.text)]
        row(title, [command for _, command in wrong], hours, "an hour")
        for text, command in wrong:
            if command.score >= DEFAULT_THRESHOLD:
                print(f"    {text} => {command.text} [{command.score:.2f}]")

    print(f"{'threshold':72}", *(f"{threshold:7}" for threshold in THRESHOLDS))
    for name, lists in sets.items():
        for condition, change in by_room.items():
            right, wrong = [], []
            for lines, spoken in lists:
                heard = hear(lines, [change(clip) for _, clip in spoken])
                for (text, _), command in zip(spoken, heard, strict=True):
                    (right if command.text == text else wrong).append(command)
            total = len(right) + len(wrong)
            row(f"{name}, {condition}: found, of {total}", right, total / 100, "%")
            row(f"{name}, {condition}: taken for another", wrong, total / 100, "%")
        for way, spoken in others.items():
            false_accepts(f"{name}: {len(spoken)} others, {way}", lists, spoken)

    for kind, trials in near_misses(sets, rng).items():
        for condition, change in changes.items():
            heard = [
                command
                for lines, clips, leading_phrase in trials
                for command in hear(lines, map(change, clips), leading_phrase)
            ]
            row(f"{kind}, {condition}: accepted, of {len(heard)}", heard, len(heard) / 100, "%")


if __name__ == "__main__":
    main()
