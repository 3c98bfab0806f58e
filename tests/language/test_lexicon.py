from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from oidocli.language.lexicon import Lexicon


def random_words(rng, count):
    return ["".join(letters) for letters in rng.choice(list("abcdefghijklmñé"), (count, 7))]


def test_a_small_text_is_held_whole_in_few_bytes():
    lines = ["el niño come", "el perro come pan"]
    lexicon = Lexicon.count(lines, 100_000)
    assert len(lexicon.filter) == 64
    for words in map(str.split, lines):
        assert all(map(lexicon.has_word, words))
        assert all(lexicon.has_pair(*pair) for pair in pairwise(words))
    assert lexicon.has_beginning("niñ") and not lexicon.has_word("niñ")
    assert not lexicon.has_beginning("nin")
    assert not lexicon.has_pair("come", "el")  # no pair spans two lines
    assert lexicon.unlisted == pytest.approx(1 - 4 / 8)  # `el` and `come` came twice


def test_a_large_text_keeps_its_commonest_and_takes_few_strangers_for_them():
    rng = np.random.default_rng(0)
    words = random_words(rng, 3000)
    text = [words[n % len(words)] for n in rng.zipf(1.2, 30_000)]
    lexicon = Lexicon.count([" ".join(text)], 4096)
    assert len(lexicon.filter) == 4096
    assert all(lexicon.has_word(word) for word, _ in Counter(text).most_common(500))
    assert all(lexicon.has_pair(*pair) for pair, _ in Counter(pairwise(text)).most_common(300))

    strangers = random_words(rng, 1000)
    assert np.mean(list(map(lexicon.has_word, strangers))) < 0.06
    assert np.mean([lexicon.has_pair(*pair) for pair in pairwise(strangers)]) < 0.1
    missing = np.mean([not lexicon.has_word(word) for word in text[:1000]])
    assert lexicon.unlisted == pytest.approx(missing, abs=0.05)
