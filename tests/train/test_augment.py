import numpy as np

from oidocli.train.augment import Augmenter
from oidocli.train.clips import Clip


def test_a_few_clips_become_noise_with_no_text():
    random = np.random.default_rng(0)
    tone = (3000 * np.sin(np.arange(8000) / 5)).astype(np.int16)
    clip = Clip("a", [1], tone)
    augmenter = Augmenter([clip], None, None)
    drawn = [augmenter.or_speechless(clip, 1, random) for _ in range(400)]
    speechless = [one for one in drawn if one is not clip]
    assert 10 <= len(speechless) <= 30
    for one in speechless:
        assert (one.text, one.tokens, len(one.integers)) == ("", [], len(tone))
        assert abs(np.corrcoef(one.integers, tone)[0, 1]) < 0.2
    assert all(augmenter.or_speechless(clip, 0, random) is clip for _ in range(100))
