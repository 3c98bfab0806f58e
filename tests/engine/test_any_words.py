"""Whatever a list of words holds, the engine refuses it or searches within its memory."""

import zlib
from collections import Counter

import numpy as np
import pytest
from support.random_model import random_conformer
from support.small_image import integer_model_of, packed, speech, with_language_model

from oidocli.engine import Engine
from oidocli.native.engine import ffi, lib
from oidocli.words.lists import compile_words
from oidocli.words.settings import WordSettings
from oidocli.words.spelling import Speller

CHECKSUM, COVERED = (ffi.offsetof("oido_phrases", name) for name in ("checksum", "kind"))


def resealed(words):
    checksum = zlib.crc32(words[COVERED:]).to_bytes(4, "little")
    return words[:CHECKSUM] + checksum + words[COVERED:]


def damaged(words, rng):
    """Every length, each 16-bit field at its extremes, and random bytes."""
    size = ffi.offsetof("oido_phrases", "bytes")
    for length in range(1, len(words)):
        yield words[:length]
        yield resealed(words[:size] + length.to_bytes(4, "little") + words[size + 4 : length])
    for offset in range(0, len(words), 2):
        for value in (0, 1, len(words) - 1, len(words), 10000, 0xFFFF):
            yield resealed(words[:offset] + value.to_bytes(2, "little") + words[offset + 2 :])
    for _ in range(100):
        changed = np.frombuffer(words, np.uint8).copy()
        changed[rng.integers(COVERED, len(words), 2)] = rng.integers(256, size=2)
        yield resealed(changed.tobytes())


@pytest.mark.parametrize(("kind", "add"), [("hotwords", with_language_model), ("commands", None)])
def test_any_list(sanitized, tmp_path, kind, add):
    model = random_conformer(width=12, heads=1, hidden=20, taps=3, mels=4, channels=20, layers=1)
    integers, clip = integer_model_of(model, window_seconds=2), speech()[8000:][:6000]
    image = packed(add(integers) if add else integers, clip)
    heard = Engine(image).transcribe(clip).text  # so that the search goes down the list
    assert heard
    (tmp_path / "list.txt").write_text(f"{heard}\n{heard} bad\ncab\n")
    settings = WordSettings(**{kind: tmp_path / "list.txt"})
    words = compile_words(settings, Speller(model.pieces, "en"))

    lists = dict(enumerate([words, words + words, *damaged(words, np.random.default_rng(0))]))
    outcomes = sanitized.run(dict.fromkeys(lists, image), lists)
    statuses = Counter(outcome.status for outcome in outcomes.values())
    assert outcomes[0].status == lib.OIDO_OK
    assert set(statuses) == {lib.OIDO_OK, lib.OIDO_WORDS_INVALID}
    assert min(statuses.values()) > 50
