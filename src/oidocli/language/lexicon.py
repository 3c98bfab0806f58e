"""A text's commonest words and pairs of words, as the Bloom filter that image_format.h describes.

It holds letters, not pieces, so every way that a model can split a word counts.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from oidocli.native.engine import lib

Keys = NDArray[np.uint32]

_LINE_BYTES: int = lib.OIDO_LEXICON_LINE_BYTES
_MIXER = np.uint32(lib.OIDO_LEXICON_MIXER)
_PROBES_A_BYTE = 8 * math.log(2)  # sets half of the bits, at which a Bloom filter tells most
_SHARE_FOR_WORDS = 0.5  # of the probes, at most; pairs get the rest


@dataclass(frozen=True)
class Lexicon:
    filter: NDArray[np.uint8]
    unlisted: float  # the share of the words of a like text that it is expected to lack

    @classmethod
    def count(cls, lines: Iterable[str], most_bytes: int) -> Self:
        """From lines in the vocabulary's letters. A small text takes fewer bytes."""
        numbers: dict[str, int] = defaultdict(count(1).__next__)  # 0 ends a line
        text = np.fromiter(
            (number for line in lines for number in (*map(numbers.__getitem__, line.split()), 0)),
            np.int32,
        )
        spellings = [b"", *(word.encode() for word in numbers)]
        counts = np.bincount(text)
        counts[0] = 0
        room = int(most_bytes * _PROBES_A_BYTE)

        commonest = np.argsort(-counts, kind="stable")[:-1]
        words, beginnings = _fit_words((spellings[n] for n in commonest), room * _SHARE_FOR_WORDS)
        listed = commonest[: len(words)]
        keys = np.zeros(len(counts), np.uint32)
        keys[listed] = words
        spent = len(words) * lib.OIDO_WORD_PROBES + len(beginnings) * lib.OIDO_BEGINNING_PROBES
        pairs = _commonest_pairs(keys[text], (room - spent) // lib.OIDO_PAIR_PROBES)
        spent += len(pairs) * lib.OIDO_PAIR_PROBES

        size = min(spent, most_bytes)  # where there is room, a byte a probe leaves few mistakes
        bits = np.zeros(8 * _LINE_BYTES * max(size // _LINE_BYTES, 1), np.bool_)
        _mark(bits, words, lib.OIDO_WORD_PROBES)
        _mark(bits, beginnings, lib.OIDO_BEGINNING_PROBES)
        _mark(bits, pairs, lib.OIDO_PAIR_PROBES)
        # Words that came once stand for those that have not come yet (Good, 1953).
        known = counts[listed][counts[listed] > 1].sum()
        return cls(np.packbits(bits, bitorder="little"), float(1 - known / (counts.sum() + 1)))

    def has_word(self, word: str) -> bool:
        return self._has(_keys(word), lib.OIDO_WORD_PROBES)

    def has_beginning(self, letters: str) -> bool:
        return self.has_word(letters) or self._has(_keys(letters), lib.OIDO_BEGINNING_PROBES)

    def has_pair(self, first: str, second: str) -> bool:
        return self._has(_pair_keys(_keys(first), _keys(second)), lib.OIDO_PAIR_PROBES)

    def _has(self, key: Keys, probes: int) -> bool:
        places = _places(key, probes, len(self.filter))
        return all(self.filter[place // 8] >> place % 8 & 1 for place in places)


def _fit_words(spellings: Iterable[bytes], room: float) -> tuple[Keys, Keys]:
    """The first words, as many as `room` probes hold, and their beginnings that are no words."""
    words: list[int] = []
    all_beginnings: set[int] = set()
    for word in spellings:
        words.append(crc32(word))
        all_beginnings.update(crc32(word[:end]) for end in range(1, len(word) + 1))
        others = len(all_beginnings) - len(words)
        if len(words) * lib.OIDO_WORD_PROBES + others * lib.OIDO_BEGINNING_PROBES >= room:
            break
    return np.array(words, np.uint32), np.fromiter(all_beginnings.difference(words), np.uint32)


def _commonest_pairs(text: Keys, most: int) -> Keys:
    """`text` has 0 for what is no listed word."""
    first, second = text[:-1], text[1:]
    keys = _pair_keys(first, second)[(first != 0) & (second != 0)]
    pairs, counts = np.unique(keys, return_counts=True)
    return pairs[np.argsort(-counts, kind="stable")[: max(most, 0)]]


def _keys(word: str) -> Keys:
    return np.array([crc32(word.encode())], np.uint32)


def _pair_keys(first: Keys, second: Keys) -> Keys:
    return first * _MIXER + second


def _mark(bits: NDArray[np.bool_], keys: Keys, probes: int) -> None:
    for places in _places(keys, probes, len(bits) // 8):
        bits[places] = True


def _places(keys: Keys, probes: int, filter_bytes: int) -> Iterator[Keys]:
    """For each probe, the number of each key's bit."""
    lines = keys % np.uint32(filter_bytes // _LINE_BYTES) * np.uint32(8 * _LINE_BYTES)
    keys = keys + np.uint32(probes)
    for _ in range(probes):
        keys = (keys ^ keys >> 15) * _MIXER
        yield lines + (keys >> 23)
