"""A clip is cut where its speaker changes. With the real model."""

import numpy as np
import pytest
from engine.real_speech import dev_clips

from oidocli.bench.scoring import score
from oidocli.engine import SAMPLE_RATE, Engine


@pytest.fixture(scope="module")
def host(int8_build):
    return Engine(int8_build.image)


def test_joined_speakers_are_heard_as_well_as_each_alone(host, librispeech):
    sentences = [
        one for one in dev_clips(librispeech, "dev-other") if 4 < len(one.samples) / SAMPLE_RATE < 8
    ]
    order = np.random.default_rng(0).permutation(len(sentences))
    clips = [[sentences[index] for index in group] for group in order[:24].reshape(-1, 4)]
    spoken = [" ".join(one.text for one in clip) for clip in clips]
    alone = [" ".join(host.transcribe(one.samples).text for one in clip) for clip in clips]
    stretches = [list(host.results(one.samples for one in clip)) for clip in clips]
    joined = [" ".join(stretch.text for stretch in clip) for clip in stretches]
    assert 20 <= sum(map(len, stretches)) <= 27  # of 24 sentences
    assert score(spoken, joined).wer < score(spoken, alone).wer + 1


def test_one_speakers_sentence_is_seldom_cut_and_a_short_clip_never(host, librispeech):
    sentences = [one.samples for one in dev_clips(librispeech, "dev-clean")]
    long = [one for one in sentences if len(one) > 10 * SAMPLE_RATE][:8]
    assert sum(len(list(host.results([one]))) > 1 for one in long) <= 1

    first, second = (one for one in sentences[::20] if len(one) < 5 * SAMPLE_RATE)
    assert len(list(host.results([first, second]))) == 1
