from dataclasses import replace

import numpy as np
import pytest
from model.nemo_files import DATA
from support.random_model import random_conformer

from oidocli import speech
from oidocli.audio import read_audio
from oidocli.model.checkpoint import load_checkpoint
from oidocli.model.conformer import Linear, Streaming
from oidocli.model.positions import sinusoids
from oidocli.model.reference import Reference


@pytest.mark.parametrize("name", ["tiny", "options"])
def test_agrees_with_nemo(name):
    """tools/make_nemo_fixture.py has NeMo write both the model and the expected outputs."""
    reference = Reference(load_checkpoint(DATA / f"{name}.nemo"), threads=1)
    expected = dict(np.load(DATA / f"{name}.npz"))
    clip = speech.check_clip()[expected["start"] :]
    for length in expected["lengths"]:
        scores = reference.scores(clip[:length])
        np.testing.assert_allclose(
            scores - np.logaddexp.reduce(scores, axis=1, keepdims=True),
            expected[f"log_probabilities_{length}"],
            atol=1e-4,
            strict=True,
        )
    assert reference.transcribe(clip[: expected["lengths"][-1]]) == expected["text"]


def test_reproduces_known_transcripts_of_the_published_model(checkpoint, librispeech):
    reference = Reference(load_checkpoint(checkpoint), threads=1)
    lines = checkpoint.with_name("float-transcripts.tsv").read_text(encoding="utf-8").splitlines()
    for name, text in (line.split("\t") for line in lines[::10]):
        (path,) = librispeech.rglob(f"{name}.flac")
        assert reference.transcribe(read_audio(path)) == text


@pytest.mark.parametrize(
    ("length", "frames"), [(0, 0), (1, 0), (159, 0), (160, 1), (400, 1), (799, 1), (800, 2)]
)
def test_very_short_clips(length, frames):
    reference = Reference(random_conformer(), threads=1)
    clip = speech.check_clip()[8000 : 8000 + length]
    assert reference.scores(clip).shape == (frames, 41)
    assert np.isfinite(reference.scores(clip)).all()
    assert frames or reference.transcribe(clip) == ""


def test_digital_silence_gives_zero_features():
    reference = Reference(random_conformer(), threads=1, taps=True)
    assert not reference.activations(np.zeros(16_000, np.int16))["features"].any()


def test_taps_are_the_values_that_their_names_say():
    model = random_conformer(width=24, heads=3, layers=1, hidden=40, mels=16, channels=6)
    clip = speech.check_clip()[:16_000]
    taps = Reference(model, threads=1, taps=True).activations(clip)
    block = model.blocks[0]

    def tap(name):
        return taps[f"blocks.0.{name}"]

    def check(found, expected):
        np.testing.assert_allclose(found, expected, atol=2e-4)

    def apply(layer, x):
        return x @ layer.weight.T + layer.bias

    def normed(norm, x):
        return (x - x.mean(1)[:, None]) / np.sqrt(
            x.var(1)[:, None] + 1e-5
        ) * norm.gain + norm.offset

    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    assert taps["features"].shape == (100, 16)
    check(
        taps["features"],
        (taps["log_mel"] - taps["log_mel"].mean(0)) / taps["log_mel"].std(0, ddof=1),
    )
    x = taps["features"][..., None]
    for name in ("first", "second"):
        output, layer = taps[f"subsampling.{name}"], getattr(model.subsampling, name)
        check(output[5, 1], np.maximum(apply(layer, x[9:12, 1:4].ravel()), 0))
        x = output
    check(taps["subsampling.projection"], apply(model.subsampling.projection, x.reshape(25, -1)))

    x = taps["subsampling.projection"]
    for name, inner, last, share in [
        ("first_feed_forward", "hidden", "down", 0.5),
        ("attention", "context", "output", 1),
        ("convolution", "hidden", "project", 1),
        ("second_feed_forward", "hidden", "down", 0.5),
    ]:
        module = getattr(block, name)
        check(tap(f"{name}.normed"), normed(module.norm, x))
        for layer in {"up", "query", "key", "value", "expand"} & vars(module).keys():
            check(tap(f"{name}.{layer}"), apply(getattr(module, layer), tap(f"{name}.normed")))
        if inner == "hidden":
            before = tap(f"{name}.depthwise" if name == "convolution" else f"{name}.up")
            check(tap(f"{name}.hidden"), before * sigmoid(before))
        x = x + share * apply(getattr(module, last), tap(f"{name}.{inner}"))
        check(tap(f"{name}.residual"), x)

    values, gates = np.split(tap("convolution.expand"), 2, axis=1)
    check(tap("convolution.gated"), values * sigmoid(gates))
    check(tap("output"), normed(block.norm, x))
    check(taps["scores"], apply(model.head, tap("output")))
    check(taps["scores"], Reference(model, threads=1).scores(clip))


def test_fixed_feature_statistics():
    model = random_conformer(layers=1)
    mean, deviation = np.linspace(-12, -8, 32, dtype="f"), np.linspace(2, 4, 32, dtype="f")
    features = replace(model.features, fixed_mean=mean, fixed_deviation=deviation)
    reference = Reference(replace(model, features=features), threads=1, taps=True)
    taps = reference.activations(speech.check_clip())
    np.testing.assert_allclose(taps["features"], (taps["log_mel"] - mean) / deviation, atol=1e-5)


@pytest.mark.parametrize(("chunk", "left", "chunks_seen"), [(8, 12, 3), (5, 5, 2), (7, 0, 1)])
def test_streaming_limits_attention_and_convolution_to_chunks(chunk, left, chunks_seen):
    model = random_conformer(layers=1)
    (block,) = model.blocks
    # Without queries, attention is the plain mean of the values that a frame can see.
    zeros = {name: 0 * getattr(block.attention, name) for name in ("content_bias", "position_bias")}
    query = Linear(0 * block.attention.query.weight, 0 * block.attention.query.bias)
    block = replace(block, attention=replace(block.attention, query=query, **zeros))
    reference = Reference(
        replace(model, blocks=(block,)), threads=1, taps=True, streaming=Streaming(chunk, left)
    )
    taps = reference.activations(speech.check_clip()[:25_600])
    values, gated = taps["blocks.0.attention.value"], taps["blocks.0.convolution.gated"]
    depthwise = block.convolution.depthwise

    for frame in range(40):
        end = (frame // chunk + 1) * chunk
        seen = values[max(end - chunks_seen * chunk, 0) : end]
        np.testing.assert_allclose(
            taps["blocks.0.attention.context"][frame], seen.mean(0), atol=1e-4
        )
        around = np.pad(gated[:end], [(4, 4), (0, 0)])[frame : frame + 9]
        expected = (around * depthwise.weight.T).sum(0) + depthwise.bias
        np.testing.assert_allclose(
            taps["blocks.0.convolution.depthwise"][frame], expected, atol=1e-4
        )


def test_sinusoids():
    row = [np.sin(-3), np.cos(-3), np.sin(-0.03), np.cos(-0.03)]
    np.testing.assert_allclose(sinusoids([0, -3], 4), [[0, 1, 0, 1], row], atol=1e-7)
