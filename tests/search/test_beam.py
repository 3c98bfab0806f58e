"""The engine's search against plain float decoding of the same scores."""

from functools import cache

import jiwer
import numpy as np
import pytest
from support.float_search import FloatLanguage, FloatLexicon, log_softmax, prefix_beam_search

from oidocli.engine import SAMPLE_RATE, Engine
from oidocli.image.reader import read_pieces
from oidocli.language import BUNDLED
from oidocli.language.model import LanguageModel
from oidocli.native.engine import ffi, lib
from oidocli.profile.loading import load_profile
from oidocli.quantize.language import sample


def spell(pieces, path):
    return " ".join("".join(pieces[piece] for piece in path).split())


def test_a_beam_of_one_is_greedy(int8_build, speech):
    engine, pieces = Engine(int8_build.image), read_pieces(int8_build.image)
    for samples, _ in speech[:8]:
        scores = engine.scores(samples)
        best = scores.shape[1] - 1 - scores[:, ::-1].argmax(1)  # of equals, the later
        frames = np.flatnonzero((np.diff(best, prepend=-1) != 0) & (best < len(pieces)))
        heard = engine.transcribe(samples)
        assert heard.text == spell(pieces, best[frames])

        chances = np.exp(log_softmax(scores).max(1))
        for word in heard.words:
            span = np.arange(round(word.start * 25), round(word.end * 25))
            assert span[0] in frames and best[span[-1]] < len(pieces)
            assert chances[span].min() - 0.05 < word.confidence < chances[span].max() + 0.05


def test_the_search_agrees_with_a_float_one_and_beats_greedy(engine, image, int8_build, speech):
    pieces, choice = read_pieces(image), load_profile("int8-lm").language_model
    model = LanguageModel.load(BUNDLED["english"])
    offsets = choice.bonus - choice.prior * np.log(sample(model)[2])
    lexicon = FloatLexicon(model.lexicon, choice.word_weight, choice.pair_penalty)

    @cache
    def cost(prefix, after=""):
        return lexicon.cost("".join(pieces[piece] for piece in prefix) + after)

    def ending(prefix):
        return cost(prefix) - cost(prefix, " ")

    def float_search(samples):
        language = FloatLanguage(model)

        def reward(prefix, piece):
            of_words = cost(prefix) - cost((*prefix, piece))
            return choice.weight * language.after(prefix)[1][piece] + offsets[piece] + of_words

        scores = engine.scores(samples)
        return spell(
            pieces, prefix_beam_search(scores, reward, ending, beam=choice.beam, tokens=16)
        )

    clips, truth = map(list, zip(*speech, strict=True))
    ours = [engine.transcribe(clip).text for clip in clips]
    greedy_engine = Engine(int8_build.image)
    greedy = [greedy_engine.transcribe(clip).text for clip in clips]
    floats = list(map(float_search, clips))
    assert jiwer.wer(floats, ours) < 0.005 < 0.02 < jiwer.wer(floats, greedy)
    assert jiwer.wer(truth, ours) < jiwer.wer(truth, greedy)


def test_word_times_are_those_of_greedy_decoding(engine, int8_build, speech):
    greedy_engine, shifts = Engine(int8_build.image), []
    for samples, _ in speech[:12]:
        ours, greedy = engine.transcribe(samples), greedy_engine.transcribe(samples)
        assert " ".join(word.text for word in ours.words) == ours.text
        times = [time for word in ours.words for time in (word.start, word.end)]
        assert times == sorted(times)
        if ours.text == greedy.text:
            shifts += [a.start - b.start for a, b in zip(ours.words, greedy.words, strict=True)]
    assert len(shifts) > 30 and np.mean(np.abs(shifts) < 0.05) > 0.97


def test_windows_hand_on_their_unsettled_words(engine, speech):
    clip = np.concatenate([samples for samples, _ in speech[:14]])
    assert len(clip) > 72 * SAMPLE_RATE
    result, results, taken = ffi.new("oido_result *"), [], 0
    while not results or not result.last:
        rest = ffi.from_buffer("int16_t[]", clip[taken:])
        taken += lib.oido_push(engine._engine, rest, len(rest))
        if taken == len(clip):
            lib.oido_finish(engine._engine)
        while lib.oido_poll(engine._engine, result):
            results.append([ffi.string(text).decode() for text in (result.text, result.partial)])
    texts, partials = zip(*results, strict=True)
    assert partials[-1] == "" and len(texts) >= 3
    for partial, following in zip(partials[:-1], texts[1:], strict=True):
        assert partial and jiwer.cer(partial, following[: len(partial)]) < 0.3
    truth = " ".join(text for _, text in speech[:14])
    assert jiwer.wer(truth, " ".join(texts)) == pytest.approx(0, abs=0.2)
