import numpy as np
import pytest

from oidocli.bench.intervals import wer_interval
from oidocli.bench.scoring import Run, Score, align, normaliser, score
from oidocli.errors import OidoError


def test_wer_is_all_errors_over_all_words():
    result = score(["a b c d e f g h", "x y", "", "one"], ["a b c d e f g h", "", "oh", "won"])
    assert result == Score(errors=4, words=11, utterances=4)
    assert result.wer == pytest.approx(400 / 11)


def test_a_set_without_words_has_no_wer():
    with pytest.raises(OidoError, match="no words"):
        score(["", "."], ["a", ""])


def test_an_alignment_keeps_both_texts_and_marks_what_differs():
    one = align("turn the light on now", "turn light off now please")
    assert (one.said, one.heard) == ("turn the light on now", "turn light off now please")
    wrong = [(run.said, run.heard) for run in one.runs if run.is_error]
    assert wrong == [("the", ""), ("on", "off"), ("", "please")]
    assert align("a main hall", "a mainhall").runs[1:] == (Run("main hall", "mainhall"),)


def test_the_english_normalisation_is_fair_to_written_text():
    english = normaliser("english")
    written = "Mr. Grey didn\N{RIGHT SINGLE QUOTATION MARK}t pay for the colour in 1850."
    assert english(written) == english("MISTER GRAY DIDN'T PAY FOR THE COLOR IN EIGHTEEN FIFTY")
    assert english("fifty cats") != english("fifteen cats")


def test_an_interval_agrees_with_the_ratio_estimators_standard_error():
    rng = np.random.default_rng(1)
    words = rng.integers(5, 40, 400)
    errors = rng.binomial(words, rng.beta(1, 9, 400))
    rate = errors.sum() / words.sum()
    spread = 1.96 * np.linalg.norm(errors - rate * words) / words.sum()
    expected = 100 * (rate - spread), 100 * (rate + spread)
    assert wer_interval(errors, words) == pytest.approx(expected, abs=0.12)


def test_little_evidence_is_not_shown_as_certainty():
    assert wer_interval([1] * 9, [5] * 9) is None
    assert wer_interval([0] * 10, [5] * 10) == (0, 6)
