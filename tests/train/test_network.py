"""The torch model against the ONNX reference, the engine and the quantizer."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pytest

pytest.importorskip("lightning", reason="needs the train extra")

import torch
from support.random_model import random_conformer, random_transducer, with_enhancer
from support.small_image import calibration, changed, image_of, score_error, speech

from oidocli.engine import Engine
from oidocli.model.checkpoint import load_checkpoint
from oidocli.model.conformer import Streaming
from oidocli.model.reference import Reference
from oidocli.model.transducer import decode
from oidocli.train import transducer, untrained
from oidocli.train.acoustic import Data, Plan
from oidocli.train.augment import Augmenter
from oidocli.train.clips import Clip
from oidocli.train.features import LogMel
from oidocli.train.four_bit import FourBitRecipe
from oidocli.train.network import Enhancer, Network, export

MODEL = random_conformer()
FIXED = replace(
    MODEL.features,
    fixed_mean=np.full(32, -9, np.float32),
    fixed_deviation=np.full(32, 3, np.float32),
)


@torch.no_grad()
def scores(model, samples, network=None):
    network = network or Network(model)
    features = LogMel(model.features, model.streaming)(
        torch.from_numpy(samples / np.float32(32768))
    )
    return network.head(network(features[None])[-1])[0].numpy()


@pytest.mark.parametrize(
    "model",
    [
        MODEL,
        changed(MODEL, (".position",), np.zeros_like),
        replace(MODEL, features=FIXED, streaming=Streaming(16, 20)),
    ],
    ids=["positions", "no positions", "streaming"],
)
def test_it_equals_the_reference(model):
    reference = Reference(model, threads=1, streaming=model.streaming)
    for samples in (speech(), speech()[9000:20_333]):
        assert score_error(reference.scores(samples), scores(model, samples)) < 1e-3
    exported = export(Network(model), model)
    assert np.array_equal(scores(exported, speech()), scores(model, speech()))


def test_streaming_is_what_the_engine_does_with_no_look_ahead():
    model = replace(MODEL, streaming=Streaming(16, 32))
    actual = Engine(image_of(model, streaming=True)).scores(speech())
    error = (actual - scores(model, speech())).std(1).mean()
    assert error < 0.25 * (actual - scores(MODEL, speech())).std(1).mean()


def test_a_four_bit_build_keeps_the_trained_grid():
    clips = [Clip("a", [1], samples) for samples in calibration()]
    data = Data(clips, clips, Augmenter(clips, None, None))
    recipe = FourBitRecipe(MODEL, data, Plan(1, 10, 1, 0, False), 1)
    torch.manual_seed(0)
    for name, values in recipe.network.named_parameters():
        if name.endswith(("growth", "gain")):  # as training would, and so the smoothing changes
            values.data *= torch.empty_like(values).uniform_(0.8, 1.2)
    model = recipe.export()
    trained = scores(model, speech(), recipe.network)
    assert score_error(Reference(model, threads=1).scores(speech()), trained) < 1e-3

    def error(model, bits):
        image = image_of(model, weight_bits=bits, position_reach=128)
        return (Engine(image).scores(speech()) - trained).std(1).mean()

    rounded_again = export(Network(model), model)
    assert error(model, 4) < 1.3 * error(model, 8)
    assert error(model, 4) < 0.4 * error(rounded_again, 4)


@pytest.mark.parametrize("frames", [4, 18])  # the longer is taken in parts
def test_the_transducer_loss_sums_every_alignment(frames, monkeypatch):
    monkeypatch.setattr(transducer, "_MOST_SCORES", 1)
    head = replace(random_transducer(5, width=8, joint=6), max_symbols=9)
    texts = [[3, 0], [], [4]]
    encoded = np.random.default_rng(0).normal(size=(3, frames, 6)).astype(np.float32)

    def likelihood(own, text, moments):
        choices = []
        for frame in range(frames):
            choices += [piece for piece, at in zip(text, moments, strict=True) if at == frame] + [5]
        path = np.array([one.scores for one in decode(head, own, choices)], np.float64)
        return (path[range(len(path)), choices] - np.log(np.exp(path).sum(1))).sum()

    expected = [
        -np.logaddexp.reduce(
            [
                likelihood(own, text, moments)
                for moments in combinations_with_replacement(range(frames), len(text))
            ]
        )
        for own, text in zip(encoded, texts, strict=True)
    ]
    module = transducer.Transducer(head)
    losses = module(torch.from_numpy(encoded), texts)
    assert losses.tolist() == pytest.approx(expected, rel=1e-4)
    losses.sum().backward()
    assert all(values.grad.isfinite().all() for values in module.parameters())
    assert np.array_equal(export(module, head).recurrent.weight, head.recurrent.weight)


def test_a_new_vocabulary_keeps_the_rows_of_known_pieces():
    model = untrained.with_vocabulary(MODEL, ("ç", MODEL.pieces[7]))
    assert np.array_equal(model.head.weight[1:], MODEL.head.weight[[7, -1]])


@torch.no_grad()
def test_the_enhancer_equals_the_reference():
    model, samples = with_enhancer(MODEL), speech()[: 300 * 160]
    heard = LogMel(model.features, None)(torch.from_numpy(samples / np.float32(32768)))
    both = heard + Enhancer(model.enhancer)(heard[None])[0]
    expected = Reference(model, threads=1, taps=True).activations(samples)["features"]
    assert np.allclose((both - both.mean(0)) / both.std(0), expected, atol=2e-3)
    assert not np.allclose(heard, expected, atol=0.5)


def test_our_bands_for_nemo_are_nemos(checkpoint):
    ours, theirs = untrained.nemo_features(), load_checkpoint(checkpoint).features
    for name in ("filters", "window", "preemphasis", "log_guard"):
        assert np.allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6), name
