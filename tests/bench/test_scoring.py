import pytest

from oidocli.bench.scoring import Score, score
from oidocli.errors import OidoError


def test_wer_is_all_errors_over_all_words():
    result = score(["a b c d e f g h", "x y", "", "one"], ["a b c d e f g h", "", "oh", "won"])
    assert result == Score(errors=4, words=11, utterances=4)
    assert result.wer == pytest.approx(400 / 11)


def test_a_set_without_words_has_no_wer():
    with pytest.raises(OidoError, match="no words"):
        score(["", "."], ["a", ""])
