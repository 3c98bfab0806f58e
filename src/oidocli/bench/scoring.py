"""Word error rate over a set of utterances."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import jiwer

from oidocli import console
from oidocli.audio import read_audio
from oidocli.corpus import Utterance
from oidocli.corpus.text import normalise
from oidocli.devices import Device, FloatDevice
from oidocli.errors import OidoError


@dataclass(frozen=True)
class Score:
    errors: int  # substitutions, deletions and insertions
    words: int  # in the references
    utterances: int

    @property
    def wer(self) -> float:
        """Per cent, of the whole set: not a mean over utterances."""
        return 100 * self.errors / self.words


def score(references: Sequence[str], hypotheses: Sequence[str]) -> Score:
    spoken = [normalise(text) for text in references]
    words = sum(len(text.split()) for text in spoken)
    if words == 0:
        raise OidoError("The reference texts hold no words.", "Check the data set's transcripts.")
    alignment = jiwer.process_words(spoken, [normalise(text) for text in hypotheses])
    errors = alignment.substitutions + alignment.deletions + alignment.insertions
    return Score(errors, words, len(references))


def evaluate(device: Device | FloatDevice, utterances: Sequence[Utterance], title: str) -> Score:
    hypotheses = []
    pool = ThreadPoolExecutor(device.parallel_clips)
    try:
        with console.progress(title, len(utterances)) as advance:
            for text in pool.map(lambda one: device.text(read_audio(one.audio)), utterances):
                hypotheses.append(text)
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return score([utterance.text for utterance in utterances], hypotheses)
