"""Recordings with their text, and the noise that is added to them: for benches and training."""

from oidocli.corpus.reading import read_corpus
from oidocli.corpus.utterance import Utterance

__all__ = ["Utterance", "read_corpus"]
