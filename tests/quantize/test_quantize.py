from dataclasses import replace

import numpy as np
import pytest
from support.random_model import random_conformer
from support.small_image import changed, image_of, integer_model_of, packed, score_error, speech

from oidocli.engine import Engine, inspect_image
from oidocli.errors import OidoError
from oidocli.image import pack
from oidocli.model.reference import Reference
from oidocli.native.engine import lib
from oidocli.quantize import IntegerModel

# NumPy's warnings are of NaNs and overflows, which would pass into an image unseen.
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def error_of(model, clips=None, **settings):
    image = image_of(model, clips, position_reach=128, **settings)
    return score_error(Reference(model, threads=1).scores(speech()), Engine(image).scores(speech()))


@pytest.mark.parametrize("settings", [{}, {"front_end_rank": 16}, {"weight_bits": 4}], ids=str)
def test_the_same_inputs_give_the_same_bytes(settings):
    first, again, other = (
        image_of(random_conformer(seed, channels=24), **settings) for seed in (0, 0, 1)
    )
    assert first == again
    assert inspect_image(first).image_id != inspect_image(other).image_id


def test_an_integer_model_survives_saving(tmp_path):
    integers = integer_model_of(random_conformer())
    integers.save(tmp_path / "model")
    assert IntegerModel.load(tmp_path / "model") == integers
    assert packed(IntegerModel.load(tmp_path / "model")) == packed(integers)


def test_a_long_profile_name_is_cut_between_letters():
    integers = integer_model_of(random_conformer())
    image = pack(integers, profile="í" * 40, licence="©", known_answer=speech())
    assert inspect_image(image).profile == "í" * 15


def test_a_rank_of_all_the_channels_is_no_reduction():
    model = random_conformer(channels=24)
    assert image_of(model, front_end_rank=24) == image_of(model, front_end_rank=400)
    assert image_of(model, front_end_rank=24) == image_of(model)


def small(**dimensions):
    least = {"width": 8, "heads": 1, "hidden": 8, "mels": 4, "channels": 2, "layers": 1}
    return random_conformer(**least | dimensions)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (small(mels=132), "132 mel bands"),
        (small(channels=497), "497 subsampling channels"),
        (small(width=500, heads=4), r"500 features a frame \(d_model\)"),
        (small(width=34, heads=17), "17 attention heads"),
        (small(width=130), "features a head"),
        (small(hidden=4097), "feed-forward channels"),
        (small(taps=1), "1 convolution taps"),
        (small(taps=65), "65 convolution taps"),
        (small(layers=65), "65 blocks"),
        (small(pieces=8192), "8193 classes"),
        (replace(small(pieces=2), pieces=("", "é" * 32)), "64 bytes in its longest piece"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_model_past_a_limit_is_refused_by_name(model, name):
    with pytest.raises(OidoError, match=name):
        integer_model_of(model)


@pytest.mark.parametrize(
    "dimensions",
    [{"channels": 1}, {"pieces": 1}, {"pieces": 8191}, {"taps": 3}, {"mels": 128}],
    ids=str,
)
def test_a_model_at_a_limit_runs(dimensions):
    assert len(Engine(image_of(small(**dimensions), [speech()])).scores(speech())) == 106


DEAD = [
    *("norm.gain", "attention.norm.gain", "feed_forward.norm.gain", "convolution.norm.gain"),
    *("first.weight", "second.weight", "projection.weight", "up.weight", "down.weight"),
    *("query.weight", "key.weight", "value.weight", "output.weight", "position"),
    *("expand.weight", "depthwise.weight", "project.weight"),
]


@pytest.mark.parametrize("ending", DEAD)
def test_a_layer_of_zeros(ending):
    model = changed(random_conformer(), (ending,), np.zeros_like)
    assert error_of(model, [speech()]) < 0.05


@pytest.mark.parametrize("bits", [8, 4])
@pytest.mark.parametrize("faintness", [1e-3, 0])
def test_a_layer_whose_slices_differ_greatly_in_size(faintness, bits):
    """As pruning leaves them. Rounding must not pass a coarse slice's errors to a fine one."""

    def fade_half(weights):
        weights[:, weights.shape[1] // 2 :] *= faintness
        return weights

    def fade_one_tap(weights):
        weights.reshape(len(weights), 3, 3, -1)[:, :, 0] *= faintness
        return weights

    model = changed(random_conformer(), ("down.weight", "projection.weight"), fade_half)
    model = changed(model, ("second.weight",), fade_one_tap)
    assert error_of(model, weight_bits=bits) < (0.04 if bits == 8 else 0.2)


@pytest.mark.parametrize("bits", [8, 4])
@pytest.mark.parametrize("width", [208, 304, 480])
def test_no_row_is_too_long_for_the_lanes(width, bits):
    """Equal weights on equal inputs all round the same way, which lengthens a row the most."""
    model = changed(
        small(width=width, heads=4, hidden=width), ("up.weight", "up.bias"), np.ones_like
    )
    model = changed(model, ("down.weight",), np.sign)
    integers = integer_model_of(model, [speech()[:16000]], weight_bits=bits, position_reach=16)
    assert max(tensor.detail for tensor in integers.tensors) <= lib.OIDO_NORM_LIMIT
    assert Engine(packed(integers)).scores(speech()[:16000]).size


def test_channels_of_very_different_sizes_are_smoothed():
    """The same function, with each norm's outputs spread over a range of 30 to 1."""
    sizes = np.geomspace(0.3, 9, 48)
    model = changed(
        random_conformer(), ("_forward.norm.gain", "_forward.norm.offset"), sizes.__mul__
    )
    model = changed(model, ("up.weight",), lambda weights: weights / sizes)
    assert error_of(model) < 1.5 * error_of(random_conformer())


def test_calibration_on_half_a_second_still_gives_a_usable_model():
    assert error_of(random_conformer(), [speech()[8000:16000]]) < 0.1
