"""CTC prefix beam search (Hannun et al., 2014) in plain floats: the engine's yardstick."""

from collections import defaultdict
from functools import cache
from itertools import pairwise

import numpy as np


def log_softmax(logits):
    logits = np.asarray(logits, np.float64)
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


class FloatLanguage:
    def __init__(self, model):
        self.model = model
        self.after = cache(self._after)

    def _after(self, prefix):
        """The state, and the log probability of each next piece."""
        start = np.zeros((1, self.model.hidden), np.float32)
        state = self.after(prefix[:-1])[0] if prefix else start
        state, logits = self.model.step(state, np.array(prefix[-1:] or [self.model.classes - 1]))
        return state, log_softmax(logits[0])

    def sentence(self, pieces):
        return sum(self.after(tuple(pieces[:n]))[1][piece] for n, piece in enumerate(pieces))


class FloatLexicon:
    def __init__(self, lexicon, word_weight, pair_penalty):
        self.lexicon = lexicon
        self.word_penalty = -word_weight * np.log(lexicon.unlisted)
        self.pair_penalty = pair_penalty
        self.word_cost = cache(self._word_cost)

    def _word_cost(self, previous, word, is_whole):
        is_listed = self.lexicon.has_word(word)
        may_be = is_listed or (not is_whole and self.lexicon.has_beginning(word))
        is_paired = not previous or (is_listed and self.lexicon.has_pair(previous, word))
        return self.word_penalty * (not may_be) + self.pair_penalty * (not is_paired)

    def cost(self, text):
        """Of a text whose last word may go on, unless a space follows it."""
        words = text.split()
        whole = len(words) - (not text.endswith(" "))
        pairs = enumerate(pairwise(["", *words]))
        return sum(self.word_cost(previous, word, n < whole) for n, (previous, word) in pairs)


def prefix_beam_search(logits, reward, ending, *, beam, tokens=8, within=12.0):
    """The best piece sequence; blank is last.

    `reward(prefix, piece)` is added for each piece, and `ending(prefix)` after the last.
    """
    prefixes = {(): (0.0, -np.inf)}  # ending in a blank, ending in the last piece
    for frame in log_softmax(logits):
        likely = [
            int(p) for p in np.argsort(-frame[:-1])[:tokens] if frame[p] > frame.max() - within
        ]
        grown = defaultdict(lambda: np.full(2, -np.inf))
        for prefix, (in_blank, in_piece) in prefixes.items():
            either = np.logaddexp(in_blank, in_piece)
            repeated = in_piece + frame[prefix[-1]] if prefix else -np.inf
            grown[prefix] = np.logaddexp(grown[prefix], (either + frame[-1], repeated))
            for piece in likely:
                before = in_blank if prefix[-1:] == (piece,) else either
                longer = grown[(*prefix, piece)]
                longer[1] = np.logaddexp(longer[1], before + frame[piece] + reward(prefix, piece))
        prefixes = dict(sorted(grown.items(), key=lambda item: -np.logaddexp(*item[1]))[:beam])
    return max(prefixes, key=lambda prefix: np.logaddexp(*prefixes[prefix]) + ending(prefix))
