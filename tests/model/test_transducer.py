import numpy as np
import pytest
from model.nemo_files import DATA, TRANSDUCER, Parts

from oidocli import speech
from oidocli.errors import OidoError
from oidocli.model.checkpoint import load_checkpoint
from oidocli.model.reference import Reference

EMBEDDING = "decoder.prediction.embed.weight"


@pytest.fixture
def parts():
    return Parts(TRANSDUCER)


def scores_of(path, choices=None):
    return Reference(load_checkpoint(path), threads=1).scores(speech.check_clip(), choices)


def test_agrees_with_nemo_at_every_decision():
    """tools/make_nemo_fixture.py has NeMo write both the model and the expected outputs."""
    expected = np.load(DATA / "transducer.npz")
    assert set(np.bincount(expected["frames"])) == {1, 2, 3}  # 3 is its max_symbols
    scores = scores_of(TRANSDUCER)
    np.testing.assert_allclose(
        scores - np.logaddexp.reduce(scores, axis=1, keepdims=True),
        expected["log_probabilities"],
        atol=2e-4,
        strict=True,
    )
    text = Reference(load_checkpoint(TRANSDUCER), threads=1).transcribe(speech.check_clip())
    assert text.split() == str(expected["text"]).split()


def test_follows_given_choices():
    own = scores_of(TRANSDUCER)
    np.testing.assert_equal(scores_of(TRANSDUCER, own.argmax(1)), own)
    blank = own.shape[1] - 1
    assert len(scores_of(TRANSDUCER, [blank] * 1000)) == 106  # frames
    assert len(scores_of(TRANSDUCER, [0] * 1000)) == 3 * 106


def test_a_joint_without_dropout_and_an_embedding_without_the_blank(parts, tmp_path):
    parts.tensors = {k.replace("joint_net.2", "joint_net.1"): v for k, v in parts.tensors.items()}
    parts.tensors[EMBEDDING] = parts.tensors[EMBEDDING][:-1]
    np.testing.assert_equal(scores_of(parts.save(tmp_path / "a.nemo")), scores_of(TRANSDUCER))


@pytest.mark.parametrize(
    ("decoding", "expected"),
    [
        (None, 10),
        ({"greedy": {"max_symbols": 30}}, 30),
        ({"greedy": {"max_symbols": None, "max_symbols_per_step": 5}}, 5),
    ],
)
def test_max_symbols(parts, tmp_path, decoding, expected):
    parts.config["decoding"] = decoding
    assert load_checkpoint(parts.save(tmp_path / "a.nemo")).transducer.max_symbols == expected


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("joint.jointnet.activation", "tanh", None),
        ("joint.num_extra_outputs", 5, None),
        ("decoder.normalization_mode", "layer", None),
        ("decoder.prednet.pred_rnn_layers", 2, None),
        ("decoder.prednet.rnn_hidden_size", 2048, None),
        ("decoding.greedy.max_symbols", -1, None),
        ("decoder._target_", "nemo.StatelessTransducerDecoder", "StatelessTransducerDecoder"),
        ("joint._target_", "nemo.HATJoint", "HATJoint"),
    ],
)
def test_options_are_refused_by_name(parts, tmp_path, option, value, words):
    *sections, key = option.split(".")
    section = parts.config
    for name in sections:
        section = section[name]
    section[key] = value
    with pytest.raises(OidoError, match=words or option):
        load_checkpoint(parts.save(tmp_path / "a.nemo"))


@pytest.mark.parametrize(
    "name", [EMBEDDING, "decoder.prediction.dec_rnn.lstm.weight_hh_l0", "joint.pred.weight"]
)
def test_tensors_of_another_shape_are_refused(parts, tmp_path, name):
    parts.tensors[name] = parts.tensors[name][:-2]
    with pytest.raises(OidoError, match=name.removesuffix(".weight")):
        load_checkpoint(parts.save(tmp_path / "a.nemo"))
