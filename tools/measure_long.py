"""Joins LibriSpeech sentences into long recordings, and runs `oido transcribe` on them with the
last build. See docs/audio-files.md. It reads each run's memory and time as Linux reports them."""

import argparse
import random
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

from oidocli.audio import SAMPLE_RATE
from oidocli.bench.scoring import score
from oidocli.corpus.reading import read_librispeech

# A process of its own, since a child's peak memory starts at its parent's.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_maxrss / 1024:.0f} MiB, {used.ru_utime + used.ru_stime:.1f} CPU seconds")
"""


def seconds(sentences):
    return sum(len(samples) for samples, _ in sentences) / SAMPLE_RATE


def spread_sentences(splits, minutes):
    """(samples, text), evenly spread over the speakers, and each speaker's together."""
    utterances = [one for split in splits for one in read_librispeech(split)]
    step = max(1, len(utterances) // (9 * minutes))  # a minute holds about 8.5 sentences
    every = [(one.samples(), one.text) for one in utterances[::step]]
    return first_minutes(every, minutes)


def first_minutes(sentences, minutes):
    count = next((n for n in range(len(sentences)) if seconds(sentences[:n]) >= 60 * minutes), None)
    return sentences[:count]


def short_clips(sentences):
    """Of 20 to 36 s, where the sentences allow."""
    clips = [[]]
    for sentence in sentences:
        if seconds(clips[-1]) >= 20 or seconds([*clips[-1], sentence]) > 36:
            clips.append([])
        clips[-1].append(sentence)
    return clips


def measure(title, recordings):
    with tempfile.TemporaryDirectory() as folder:
        for number, sentences in enumerate(recordings):
            with wave.open(f"{folder}/{number:05}.wav", "wb") as file:
                file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
                for samples, _ in sentences:
                    file.writeframes(samples.tobytes())
        command = [sys.executable, "-m", "oidocli", "transcribe", folder]
        output = subprocess.check_output([sys.executable, "-c", MEASURE, *command], text=True)
    *lines, used = output.splitlines()
    spoken = [" ".join(text for _, text in sentences) for sentences in recordings]
    wer = score(spoken, [line.partition(".wav: ")[2] for line in lines]).wer
    minutes = sum(map(seconds, recordings)) / 60
    print(f"{title}: {len(recordings)} files, {minutes:.1f} min, WER {wer:.2f}, {used}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("splits", type=Path, nargs="+", help="such as LibriSpeech/test-clean")
    parser.add_argument("--minutes", type=int, default=60)
    args = parser.parse_args()
    sentences = spread_sentences(args.splits, args.minutes)
    shuffled = random.Random(0).sample(sentences, len(sentences))
    measure("each sentence alone", [[sentence] for sentence in sentences])
    measure("one recording", [sentences])
    measure("its first tenth", [first_minutes(sentences, args.minutes / 10)])
    measure("one recording, shuffled", [shuffled])
    measure("shuffled, in clips of 20 to 36 s", short_clips(shuffled))


if __name__ == "__main__":
    main()
