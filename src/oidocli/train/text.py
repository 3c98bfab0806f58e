"""From a text file to batches of tokens that look like what the recogniser hears."""

import lzma
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oidocli.errors import OidoError, unreadable
from oidocli.train.vocabulary import Vocabulary

Tokens = NDArray[np.int16]
Marks = NDArray[np.bool_]

# An utterance mostly starts with a sentence and may run over several, but a window or a late
# microphone can also open one at any word.
_START_AT_LINE = 0.6
_START_AT_WORD = 0.004
_LINES_AT_ONCE = 10_000


@dataclass(frozen=True)
class Corpus:
    tokens: Tokens
    line_starts: Marks  # one a token
    word_starts: Marks

    def __len__(self) -> int:
        return len(self.tokens)

    def select(self, which: Marks) -> "Corpus":
        return Corpus(self.tokens[which], self.line_starts[which], self.word_starts[which])


def read_corpus(path: Path, vocabulary: Vocabulary) -> Corpus:
    """Tokenizes a file of one sentence a line."""
    pieces = vocabulary.pieces
    tokens: list[Tokens] = []
    lengths: list[int] = []
    lines = spelt_lines(path, pieces)
    while batch := list(islice(lines, _LINES_AT_ONCE)):
        encoded = vocabulary.encode(batch)
        tokens.append(np.array([token for line in encoded for token in line], np.int16))
        lengths += map(len, encoded)
    if not lengths:
        raise OidoError(
            f"{path} has no line that the vocabulary can spell.",
            "Give a text in the model's language, one sentence a line, with numbers in words.",
        )
    joined = np.concatenate(tokens)
    line_starts = np.zeros(len(joined), np.bool_)
    line_starts[np.cumsum(lengths) - lengths] = True
    return Corpus(joined, line_starts, np.array([p.startswith(" ") for p in pieces])[joined])


def spelt_lines(path: Path, pieces: Sequence[str]) -> Iterator[str]:
    """A file's lines in the pieces' letters. Lines that they cannot spell are left out."""
    alphabet = set("".join(pieces))
    fold = str.lower if not any(map(str.isupper, alphabet)) else str
    punctuation = re.compile(f"[^\\w{re.escape(''.join(alphabet))}]|_")
    for line in read_lines(path):
        text = unicodedata.normalize("NFC", fold(line)).replace("\u2019", "'")
        text = " ".join(punctuation.sub(" ", text).split())
        if text and set(text) <= alphabet:
            yield text


def read_lines(path: Path) -> Iterator[str]:
    try:
        with (lzma.open if path.suffix == ".xz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            yield from file
    except (UnicodeDecodeError, lzma.LZMAError, EOFError) as error:
        raise OidoError(
            f"{path} is not UTF-8 text, plain or in an intact .xz file.", "Save it as UTF-8."
        ) from error
    except OSError as error:
        raise unreadable(path, error) from error


def hold_out(corpus: Corpus, tokens: int) -> tuple[Corpus, Corpus]:
    """Splits off about this many tokens, at most a twentieth, as 50 evenly spaced runs of lines."""
    period = max(len(corpus) // 50, 1)
    firsts = np.flatnonzero(corpus.line_starts)
    held = firsts % period < period * min(tokens / len(corpus), 0.05)
    held_tokens = np.repeat(held, np.diff(firsts, append=len(corpus)))
    return corpus.select(~held_tokens), corpus.select(held_tokens)


class Batches:
    """Batch n is a function of n alone, so a resumed run goes on with the same text.

    Each pass cuts the corpus into utterances anew, shuffles them, and lays them end to end along
    `rows` rows. A batch is the next `steps` tokens of every row.
    """

    def __init__(self, corpus: Corpus, rows: int, steps: int, start_token: int) -> None:
        self._corpus, self.rows, self._steps = corpus, rows, steps
        self._start_token = start_token
        self.per_pass = len(corpus) // (rows * steps)
        self._pass = -1

    def __getitem__(self, index: int) -> tuple[NDArray[np.int64], Marks, NDArray[np.int64]]:
        """Inputs, the marks of utterance starts, and targets, each (steps, rows)."""
        number, index = divmod(index, self.per_pass)
        if number != self._pass:
            self._pass, self._arrays = number, self._shuffle(np.random.default_rng(number))
        inputs, starts, targets = (
            array[:, index * self._steps : (index + 1) * self._steps].T for array in self._arrays
        )
        return (
            inputs.astype(np.int64, "C"),
            starts.astype(np.bool_, "C"),
            targets.astype(np.int64, "C"),
        )

    def _shuffle(self, random: np.random.Generator) -> tuple[Tokens, Marks, Tokens]:
        corpus = self._corpus
        draws = random.random(len(corpus), np.float32)
        cuts = corpus.line_starts & (draws < _START_AT_LINE)
        cuts |= corpus.word_starts & (draws < _START_AT_WORD)
        cuts[0] = True
        firsts = np.flatnonzero(cuts)
        order = random.permutation(len(firsts))
        lengths = np.diff(firsts, append=len(corpus))[order]
        source = np.repeat(firsts[order] - (np.cumsum(lengths) - lengths), lengths)
        source += np.arange(len(corpus))
        grid = source[: self.per_pass * self._steps * self.rows].reshape(self.rows, -1)
        targets, starts = corpus.tokens[grid], cuts[grid]
        starts[:, 0] = True
        inputs = np.where(starts, np.int16(self._start_token), np.roll(targets, 1, axis=1))
        return inputs, starts, targets
