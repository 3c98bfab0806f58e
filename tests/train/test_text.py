import lzma
import string

import numpy as np
import pytest

from oidocli.errors import OidoError
from oidocli.train.text import Batches, hold_out, read_corpus
from oidocli.train.vocabulary import Vocabulary

LETTERS = Vocabulary((" ", "'", "ñ", *string.ascii_lowercase), None)


def spelled(tokens):
    return "".join(LETTERS.pieces[token] for token in tokens)


@pytest.mark.parametrize("name", ["text.txt", "text.txt.xz"])
def test_text_as_people_save_it(tmp_path, name):
    data = "\ufeffDon\u2019t, An\u0303o!\r\n\r\nroom 101\r\nwell-known".encode()
    (tmp_path / name).write_bytes(lzma.compress(data) if name.endswith("xz") else data)
    corpus = read_corpus(tmp_path / name, LETTERS)
    assert spelled(corpus.tokens) == " don't año well known"
    assert list(np.flatnonzero(corpus.line_starts)) == [0, 10]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [("a.txt", b"a\xf1o", "UTF-8"), ("a.xz", b"plain", "UTF-8"), ("a.txt", b"12\n", "no line")],
)
def test_unusable_text_names_the_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(OidoError, match=cause):
        read_corpus(tmp_path / name, LETTERS)


@pytest.fixture
def corpus(tmp_path):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefgh"), 5)) for _ in range(3000)]
    lines = (" ".join(line) for line in np.reshape(words, (-1, 3)))
    (tmp_path / "text").write_text("\n".join(lines))
    return read_corpus(tmp_path / "text", LETTERS)


def test_whole_lines_are_held_out(corpus):
    training, validation = hold_out(corpus, 60_000)
    assert len(training) + len(validation) == len(corpus)
    assert len(validation) == len(corpus) // 20 == 18 * validation.line_starts.sum()


def test_a_pass_predicts_every_token_once_from_the_one_before(corpus):
    batches = Batches(corpus, rows=10, steps=18, start_token=28)
    whole_pass = zip(*(batches[n] for n in range(batches.per_pass)), strict=True)
    inputs, starts, targets = map(np.concatenate, whole_pass)
    assert np.array_equal(np.sort(targets, None), np.sort(corpus.tokens))
    assert (inputs[starts] == 28).all() and (targets[starts] == 0).all()
    assert np.array_equal(inputs[1:][~starts[1:]], targets[:-1][~starts[1:]])
    assert not np.array_equal(batches[batches.per_pass][2], targets[:18])
    assert np.array_equal(Batches(corpus, 10, 18, 28)[3][2], targets[54:72])
