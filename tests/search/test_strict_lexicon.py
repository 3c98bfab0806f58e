"""The engine's lexicon, made so strict that it overrules the sound."""

import pytest

from oidocli.engine import Engine
from oidocli.image.writer import seal
from oidocli.language.lexicon import Lexicon
from oidocli.native.engine import ffi, lib
from oidocli.speech import CHECK_TEXT, check_clip

WORDS = CHECK_TEXT.split()
FAINT = 0.001  # a strength at which a hot word earns next to nothing


def strict_engine(image, lines, word_nats=100, pair_nats=0):
    data, bits = bytearray(image), Lexicon.count(lines, 1000).filter.tobytes()
    header = ffi.from_buffer("oido_header *", data)
    tensors = ffi.cast("oido_language_tensors *", header + 1)
    penalties = ffi.new("int16_t[]", [n * lib.OIDO_SCORE_UNIT for n in (word_nats, pair_nats)])
    for tensor, content in (tensors.penalties, ffi.buffer(penalties)[:]), (tensors.lexicon, bits):
        data[tensor.offset : tensor.offset + len(content)] = content
    tensors.lexicon.bytes = tensors.lexicon.columns = len(bits)
    return Engine(seal(header, bytes(data[ffi.sizeof("oido_header") :])))


def test_listed_words_and_pairs_cost_nothing(image):
    engine = strict_engine(image, [CHECK_TEXT], pair_nats=4)
    assert engine.transcribe(check_clip()).text == CHECK_TEXT


@pytest.mark.parametrize("is_paired", [True, False])
def test_an_unlisted_pair_of_listed_words_does(image, is_paired):
    engine = strict_engine(image, [CHECK_TEXT] if is_paired else WORDS, pair_nats=100)
    assert engine.transcribe(check_clip()).text.startswith("the children") == is_paired


@pytest.mark.parametrize("place", [1, -1])
def test_an_unlisted_word_is_heard_only_as_a_hot_word(image, lists, place):
    word = WORDS[place]
    engine = strict_engine(image, [other for other in WORDS if other != word])
    assert word not in engine.transcribe(check_clip()).text.split()
    for hot in (word, " ".join(WORDS[1:])):
        engine.use_words(lists(hotwords=[hot], hotword_strength=FAINT))
        assert engine.transcribe(check_clip()).text == CHECK_TEXT


def test_a_hot_word_may_take_an_ending(image, lists, speech):
    samples, text = min((one for one in speech if "'s " in one[1]), key=lambda one: len(one[0]))
    [word] = [word for word in text.split() if word.endswith("'s")]
    engine = strict_engine(image, [other for other in text.split() if other != word])
    assert word not in engine.transcribe(samples).text.split()
    engine.use_words(lists(hotwords=[word.removesuffix("'s")], hotword_strength=FAINT))
    assert word in engine.transcribe(samples).text.split()
