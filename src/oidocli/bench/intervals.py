"""How far a word error rate may move on other utterances like these.

A bootstrap over utterances, after Bisani and Ney (2004): errors within one are not independent.
"""

from collections.abc import Sequence

import numpy as np

Interval = tuple[float, float]

FEWEST_UTTERANCES = 10
_RESAMPLES = 2_000
_UNSEEN_ERRORS = 3  # a count that was 0 has a mean under 3, with 95 % confidence


def interval(errors: Sequence[int], words: Sequence[int]) -> Interval | None:
    """The central 95 % of errors over words, in per cent. Both are given by utterance.

    For a paired difference, `errors` are one system's less another's.
    """
    if np.count_nonzero(words) < FEWEST_UTTERANCES:
        return None
    counts, rng = np.array([errors, words]), np.random.default_rng(0)
    draws = (rng.integers(len(words), size=len(words)) for _ in range(_RESAMPLES))
    sums = np.array([counts.take(drawn, axis=1).sum(axis=1) for drawn in draws])
    low, high = np.percentile(100 * sums[:, 0] / np.maximum(sums[:, 1], 1), [2.5, 97.5])
    return float(low), float(high)


def wer_interval(errors: Sequence[int], words: Sequence[int]) -> Interval | None:
    """A few utterances without a fault do not show that there never is one."""
    found = interval(errors, words)
    return found and (found[0], max(found[1], 100 * _UNSEEN_ERRORS / sum(words)))
