from dataclasses import replace

import numpy as np
import pytest
from support.random_model import random_conformer
from support.small_image import image_of, integer_model_of, packed, speech

from oidocli.errors import OidoError
from oidocli.native.engine import lib
from oidocli.quantize.drift import (
    GREATEST_DRIFT,
    _divergence_from_neighbours,
    check_drift,
    divergence,
)

MODEL = random_conformer(channels=24)


def test_divergence_is_kullback_and_leiblers():
    expected, actual = np.log(np.float32([[[0.5, 0.5], [0.2, 0.8]], [[0.9, 0.1], [0.2, 0.8]]]))
    # What all of a frame's logits share does not count, however large.
    assert divergence(expected + 100, actual - 100) == pytest.approx([np.log(5 / 3), 0], abs=1e-4)


@pytest.mark.parametrize(
    "settings",
    [{}, {"weight_bits": 4}, {"front_end_rank": 16}, {"window_seconds": 2}, {"streaming": True}],
    ids=str,
)
def test_a_sound_build_passes(settings):
    assert 0 < check_drift(MODEL, image_of(MODEL, **settings), speech()) < GREATEST_DRIFT / 4


def test_a_stream_is_judged_on_the_whole_clip_whatever_its_steps():
    stream = image_of(MODEL, streaming=True, chunk_frames=16, look_ahead_frames=0)
    assert check_drift(MODEL, stream, speech()) == check_drift(MODEL, image_of(MODEL), speech())


def test_damaged_weights_fail():
    integers = integer_model_of(MODEL)
    tensors = tuple(
        replace(tensor, scale=2 * tensor.scale) if tensor.kind == lib.OIDO_MATRIX else tensor
        for tensor in integers.tensors
    )
    with pytest.raises(OidoError, match="drifted"):
        check_drift(MODEL, packed(replace(integers, tensors=tensors)), speech())


def test_another_models_image_fails():
    with pytest.raises(OidoError, match="drifted"):
        check_drift(MODEL, image_of(random_conformer(1)), speech())


def test_an_engine_that_hears_nothing_fails():
    deaf = replace(MODEL, features=replace(MODEL.features, log_guard=1e3))
    with pytest.raises(OidoError, match="gave 0 frames"):
        check_drift(deaf, image_of(deaf), speech())


def test_a_piece_that_comes_a_frame_late_is_no_drift_but_a_lost_or_added_one_is():
    def spelled(*classes):
        return 20 * np.eye(3, dtype=np.float32)[list(classes)]

    spoken, late, silent = spelled(2, 0, 2, 2), spelled(2, 2, 0, 2), spelled(2, 2, 2, 2)
    assert _divergence_from_neighbours(spoken, late).max() < 1e-6
    assert _divergence_from_neighbours(spoken, silent).max() > 19
    assert _divergence_from_neighbours(silent, spoken).max() > 19
