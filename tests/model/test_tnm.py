"""The authors' own files were not at hand: these are NeMo checkpoints written in their layout."""

from dataclasses import astuple

import numpy as np
import pytest
from model.nemo_files import Parts, tnm_sized_tensors
from support.packed_files import SPANISH_PIECES, random_gru, write_tlm, write_tnm

from oidocli import speech
from oidocli.errors import OidoError
from oidocli.language.tlm import read_tlm
from oidocli.model import packed_file
from oidocli.model.checkpoint import load_checkpoint
from oidocli.model.conformer import Streaming
from oidocli.model.reference import Reference

STATISTICS = (np.linspace(-12, -8, 80), np.linspace(2, 4, 80))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.tnm"


@pytest.fixture(scope="module")
def tensors():
    return tnm_sized_tensors(len(SPANISH_PIECES))


def assert_refused(path, words, read=load_checkpoint):
    with pytest.raises(OidoError) as caught:
        read(path)
    assert caught.value.problem.startswith(str(path))
    assert words in caught.value.problem.removeprefix(str(path))


def leaves(value):
    return [x for part in value for x in leaves(part)] if isinstance(value, tuple) else [value]


@pytest.mark.parametrize(("bits", "megabytes"), [(8, 13.98), (4, 8.28)])
def test_holds_the_same_model_as_the_checkpoint_it_was_written_from(
    checkpoint, path, bits, megabytes
):
    parts = Parts(checkpoint)
    parts.tensors = write_tnm(path, parts.tensors, load_checkpoint(checkpoint).pieces, bits=bits)
    assert round(path.stat().st_size / 1e6, 2) == megabytes  # the paper's are 14.0 and 8.3 MB
    model, expected = load_checkpoint(path), load_checkpoint(parts.save(path.with_suffix(".nemo")))
    for found, wanted in zip(leaves(astuple(model)), leaves(astuple(expected)), strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)
    if bits == 8:
        assert Reference(model, threads=1).transcribe(speech.check_clip()) == speech.CHECK_TEXT


def test_a_nibble_is_its_weight_plus_eight(path):
    block = bytearray([0x88] * 8 * 16)
    block[3 * 16 + 5] = 0xF0  # row 5: -8 in column 6, and 7 in column 7
    path.write_bytes(b"TNM1" + bytes(12) + block + np.array([0.5] * 16 + [0] * 16, "<f4").tobytes())
    weight = packed_file.PackedFile(path, b"TNM1").matrix(16, 10, "it", bits=4).weight
    assert (weight[5, 6], weight[5, 7], np.count_nonzero(weight)) == (-4, 3.5, 2)


def test_flags_and_accents(tensors, path):
    write_tnm(path, tensors, SPANISH_PIECES, chunk=32)
    plain = load_checkpoint(path)
    assert (plain.streaming, plain.features.fixed_mean) == (None, None)
    assert plain.pieces == tuple(SPANISH_PIECES)

    write_tnm(path, tensors, SPANISH_PIECES, statistics=STATISTICS, streaming=(32, 128))
    model = load_checkpoint(path.rename(path.with_suffix(".bin")))
    assert model.streaming == Streaming(chunk=32, left_context=128)
    np.testing.assert_allclose(
        (model.features.fixed_mean, model.features.fixed_deviation), STATISTICS, rtol=1e-6
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "version 2"),
        ({"stack": 2}, "stack = 2"),
        ({"transducer": 1}, "transducer"),
        ({"stated_bits": 2}, "2-bit"),
        ({"stated_bits": 4}, "damaged"),
        ({"flags": 4}, "flags"),
        ({"flags": 2}, "0 for chunk"),
        ({"flags": 1}, "before the end of the feature statistics"),
        ({"heads": 0}, "0 for heads"),
        ({"heads": 5}, "multiple of its heads"),
        ({"kernel": 8}, "even convolution kernel"),
        ({"channels": 2**32 - 1}, "before the end of the front end"),
        ({"layers": 2**32 - 1}, "layer 2"),
        ({"vocabulary": 2**32 - 1}, "before the end of the CTC head"),
        ({"statistics": (np.zeros(80), np.zeros(80))}, "standard deviation"),
        ({"statistics": (np.full(80, np.nan), np.ones(80))}, "NaN"),
    ],
)
def test_what_cannot_run_is_refused_by_name(tensors, path, change, words):
    write_tnm(path, tensors, SPANISH_PIECES, **change)
    assert_refused(path, words)


@pytest.mark.parametrize("size", ["d", "ff", "kernel", "layers", "channels", "vocabulary"])
@pytest.mark.parametrize("error", [-2, 2])
def test_every_size_in_the_header_is_checked(tensors, path, size, error):
    true = {"d": 48, "ff": 96, "kernel": 9, "layers": 2, "channels": 12, "vocabulary": 39}
    write_tnm(path, tensors, SPANISH_PIECES, **true)
    load_checkpoint(path)
    write_tnm(path, tensors, SPANISH_PIECES, **{size: true[size] + error})
    assert_refused(path, "damaged")


def test_the_file_must_end_where_the_layout_does(tensors, path):
    write_tnm(path, tensors, SPANISH_PIECES)
    data = path.read_bytes()
    for kept in (4, 63, 64, *range(1000, len(data), 9973), len(data) - 1):
        path.write_bytes(data[:kept])
        assert_refused(path, f"ends at byte {kept:,}")
    path.write_bytes(data + bytes(2))
    assert_refused(path, "2 bytes more")


def test_vocabularies_that_are_not_plain_text(tensors, path):
    write_tnm(path, tensors, [*SPANISH_PIECES[:-1], "\x1b[2J"])
    assert_refused(path, "control character")
    path.write_bytes(path.read_bytes()[:-1] + b"\xff")
    assert_refused(path, "not UTF-8")


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.tnm", b"", "is empty"),
        ("a.tnm", b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("a.tnm", b"<!doctype html>", "web page"),
        ("a.tnm", b"TLM1" + bytes(60), "does not start with TNM1"),
        ("a.tnm", b"TNM1" + bytes(2000), "holds more than"),
        ("a.tlm", b"TLM1" + bytes(60), "is a language model"),
    ],
)
def test_other_kinds_of_file(tmp_path, monkeypatch, name, data, words):
    monkeypatch.setattr(packed_file, "MAX_BYTES", 1000)
    (tmp_path / name).write_bytes(data)
    assert_refused(tmp_path / name, words)


def test_a_language_model_gives_pytorchs_outputs(tmp_path):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    classes = len(SPANISH_PIECES)
    embedding, output = torch.nn.Embedding(classes, 20), torch.nn.Linear(24, classes)
    gru = torch.nn.GRU(20, 24)
    pairs = [(gru.weight_ih_l0, gru.bias_ih_l0), (gru.weight_hh_l0, gru.bias_hh_l0)]
    layers = [[p.detach().numpy() for p in pair] for pair in (*pairs, output.parameters())]
    write_tlm(tmp_path / "a.tlm", embedding.weight.detach().numpy(), layers, weight=45)
    sentence = [classes - 1, 5, 9, 34, 2]
    expected = output(gru(embedding(torch.tensor(sentence)))[0]).detach().numpy()

    model, settings = read_tlm(tmp_path / "a.tlm", SPANISH_PIECES)
    assert settings == {"weight": 0.45}
    state = np.zeros((1, 24), np.float32)
    for piece, wanted in zip(sentence, expected, strict=True):
        state, logits = model.step(state, np.array([piece]))
        np.testing.assert_allclose(logits[0], wanted, atol=0.01)


def test_a_language_model_that_does_not_fit(tmp_path):
    def read(path):
        read_tlm(path, SPANISH_PIECES)

    path = tmp_path / "a.tlm"
    write_tlm(path, *random_gru(30))
    assert_refused(path, "vocabulary of 30 pieces, and the model has 39", read)
    data = path.read_bytes()
    for changed, words in [
        (data[:-1], "before the end of the output layer"),
        (data + bytes(16), "16 bytes more"),
        (data[:8] + bytes(4) + data[12:], "size of 0"),
        (b"TNM1" + data[4:], "not a .tlm file"),
    ]:
        path.write_bytes(changed)
        assert_refused(path, words, read)
