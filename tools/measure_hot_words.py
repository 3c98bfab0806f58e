"""Recall of rare words and WER elsewhere, with and without them as hot words, for the last build.

python tools/measure_hot_words.py LIBRISPEECH SPLIT TEXT.xz

A word is rare if the language model's training text never has it. One list holds all of the
split's rare words, so nearly every entry is a distractor in any one utterance.
"""

import lzma
import sys
import tempfile
from pathlib import Path

import jiwer

from oidocli.audio import read_audio
from oidocli.bench.librispeech import load_split
from oidocli.devices import open_device
from oidocli.words.settings import WordSettings


def rare_words(references, text):
    rare = {word for reference in references for word in reference.split()}
    with lzma.open(text, "rt", encoding="utf-8") as lines:
        for line in lines:
            rare.difference_update(line.split())
    return rare


def recall_and_wer(references, hypotheses, rare):
    """Per cent. Every insertion counts as an error elsewhere, even that of a rare word."""
    output = jiwer.process_words(references, hypotheses)
    missed = sum(
        word in rare
        for words, chunks in zip(output.references, output.alignments, strict=True)
        for chunk in chunks
        if chunk.type != "equal"
        for word in words[chunk.ref_start_idx : chunk.ref_end_idx]
    )
    spoken = [word in rare for words in output.references for word in words]
    errors = output.substitutions + output.deletions + output.insertions
    return 100 - 100 * missed / sum(spoken), 100 * (errors - missed) / spoken.count(False)


def main(data, split, text):
    utterances = load_split(split, Path(data))
    references = [utterance.text.lower() for utterance in utterances]
    rare = rare_words(references, text)
    print(f"{split}: {len(rare)} rare words")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "rare.txt")).write_text("\n".join(rare), "utf-8")
        for name, words in ("without", None), ("with", WordSettings(hotwords=path)):
            with open_device(None, False, None, words) as device:
                hypotheses = [device.text(read_audio(utterance.audio)) for utterance in utterances]
            recall, wer = recall_and_wer(references, hypotheses, rare)
            whole = 100 * jiwer.wer(references, hypotheses)
            print(
                f"{name:8} recall {recall:.1f} %, WER elsewhere {wer:.2f}, in all {whole:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
