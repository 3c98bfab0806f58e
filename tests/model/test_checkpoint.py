import dataclasses
import gzip
import io
import os
import re
import zipfile

import numpy as np
import pytest
import sentencepiece
from model.nemo_files import TINY, Parts, View, torch_save

from oidocli.errors import OidoError
from oidocli.model import nemo_archive
from oidocli.model.checkpoint import load_checkpoint
from oidocli.model.torch_file import read_tensors

MODULES = "nemo.collections.asr.modules"
QUERY = "encoder.layers.1.self_attn.linear_q.weight"


@pytest.fixture
def parts():
    return Parts()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.nemo"


def assert_is_tiny(path):
    found, expected = (dataclasses.asdict(load_checkpoint(p)) for p in (path, TINY))
    np.testing.assert_equal(found, expected)


def assert_refused(path, words):
    with pytest.raises(OidoError, match=re.escape(words)) as raised:
        load_checkpoint(path)
    assert str(path) in raised.value.problem
    assert raised.value.next_step


def test_dimensions_come_from_the_file():
    model = load_checkpoint(TINY)
    assert (model.width, model.heads, len(model.blocks)) == (72, 3, 2)
    assert model.subsampling.second.weight.shape == (40, 360)
    assert model.subsampling.projection.weight.dtype == np.float32
    assert model.blocks[0].convolution.depthwise.weight.shape == (72, 9)
    assert model.blocks[0].convolution.depthwise.weight.dtype == np.float32
    assert (len(model.pieces), model.pieces[0]) == (60, "")
    assert " the" in model.pieces


@pytest.mark.parametrize("prefix", ["./", "", "model/"])
@pytest.mark.parametrize(
    ("model_path", "member"),
    [
        ("nemo:0123abcd_tokenizer.model", "0123abcd_tokenizer.model"),
        ("/data/spe_1024/words.model", "words.model"),
        ("C:\\data\\words.model", "words.model"),
        ("/data/renamed.model", "tokenizer.model"),
        (None, "tokenizer.model"),
    ],
)
def test_compressed_archives_and_older_tokenizer_names(parts, path, prefix, model_path, member):
    parts.files[member] = parts.files.pop(parts.tokenizer)
    parts.config["tokenizer"]["model_path"] = model_path
    assert_is_tiny(parts.save(path, mode="w:gz", prefix=prefix))


def test_the_first_releases_configuration_and_training_leftovers(parts, path):
    parts.config["preprocessor"] |= {"stft_conv": False, "dither": 1e-5, "mag_power": 2.0}
    parts.config["train_ds"] = {"manifest_filepath": "???", "sample_rate": "${model.sample_rate}"}
    for name in ("preprocessor", "encoder", "decoder"):
        section = parts.config[name]
        parts.config[name] = {"cls": section.pop("_target_"), "params": section}
    parts.tensors["encoder.pos_enc.pe"] = np.zeros((1, 9, 72), np.float32)
    assert_is_tiny(parts.save(path))


def test_tensors_that_share_one_storage_with_offsets_and_strides(parts, path):
    # Each tensor is stored transposed, and in every second item.
    storage = np.zeros(3 + 2 * sum(tensor.size for tensor in parts.tensors.values()), np.float32)
    offset = 3
    for name, tensor in parts.tensors.items():
        storage[offset : offset + 2 * tensor.size : 2] = tensor.flatten(order="F")
        strides = tuple(2 * int(np.prod(tensor.shape[:axis])) for axis in range(tensor.ndim))
        parts.tensors[name] = View(storage, offset, tensor.shape, strides)
        offset += 2 * tensor.size
    assert_is_tiny(parts.save(path))


@pytest.mark.parametrize(
    "stored", [np.float16([1.5, -2]), np.float64([1.5, -2]), np.uint16([0x3FC0, 0xC000])]
)
def test_other_precisions(stored):
    tensor = read_tensors(torch_save({"x": stored}))["x"]
    assert (tensor.dtype, tensor.tolist()) == (np.float32, [1.5, -2])


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("preprocessor.sample_rate", 8000),
        ("preprocessor.window_stride", 0.02),
        ("preprocessor.n_window_stride", 128),
        ("preprocessor.n_fft", 1024),
        ("preprocessor.normalize", "all_features"),
        ("preprocessor.normalize", None),
        ("preprocessor.preemph", "high"),
        ("preprocessor.log", False),
        ("preprocessor.log_zero_guard_type", "clamp"),
        ("preprocessor.log_zero_guard_value", 0),
        ("preprocessor.mag_power", 1.0),
        ("preprocessor.exact_pad", True),
        ("preprocessor.stft_exact_pad", True),
        ("preprocessor.frame_splicing", 3),
        ("preprocessor.use_torchaudio", True),
        ("encoder.n_heads", 5),
        ("encoder.n_heads", 0),
        ("encoder.n_layers", None),
        ("encoder.subsampling", "vggnet"),
        ("encoder.subsampling_factor", 8),
        ("encoder.causal_downsampling", True),
        ("encoder.self_attention_model", "abs_pos"),
        ("encoder.att_context_size", [70, 13]),
        ("encoder.att_context_size", [[-1, -1], [70, 0]]),
        ("encoder.att_chunk_context_size", [[70], [13], [0]]),
        ("encoder.att_context_style", "chunked_limited"),
        ("encoder.conv_context_size", "causal"),
        ("encoder.conv_context_size", [8, 0]),
        ("encoder.conv_context_style", "dcc"),
        ("encoder.conv_norm_type", "layer_norm"),
        ("encoder.reduction", "pooling"),
        ("encoder.global_tokens", 1),
        ("encoder.feat_out", 32),
        ("decoder.add_blank", False),
        ("tokenizer.type", "wpe"),
        ("tokenizer.type", "agg"),
    ],
)
def test_options_are_refused_by_name(parts, path, option, value):
    section, key = option.split(".")
    parts.config[section][key] = value
    assert_refused(parts.save(path), option)


def test_numeric_feature_options_are_honoured(parts, path):
    parts.config["preprocessor"] |= {"preemph": 0.9, "log_zero_guard_value": 1e-05}
    features = load_checkpoint(parts.save(path)).features
    assert (features.preemphasis, features.log_guard) == (0.9, 1e-05)


@pytest.mark.parametrize(
    ("section", "change", "name"),
    [
        ("encoder", {"subsampling": "dw_striding", "subsampling_factor": 8}, "FastConformer"),
        ("encoder", {"_target_": f"{MODULES}.ConvASREncoder"}, "Citrinet"),
        ("encoder", {"_target_": f"{MODULES}.SqueezeformerEncoder"}, "SqueezeformerEncoder"),
        ("encoder", {"_target_": None}, "has no encoder"),
        ("aux_ctc", {"ctc_loss_weight": 0.3}, "hybrid"),
        ("decoder", {"_target_": f"{MODULES}.LSTMDecoder"}, "LSTMDecoder"),
        ("preprocessor", {"_target_": f"{MODULES}.AudioToMFCCPreprocessor"}, "MFCC"),
    ],
)
def test_other_architectures_are_refused_by_name(parts, path, section, change, name):
    parts.config.setdefault(section, {}).update(change)
    assert_refused(parts.save(path), name)


@pytest.mark.parametrize(
    ("name", "tensor", "words"),
    [
        ("encoder.layers.0.adapter_layer.weight", np.ones(3), "adapter_layer"),
        ("encoder.layers.2.norm_out.weight", np.ones(72), "layers.2.norm_out"),
        (QUERY, None, f"no tensor {QUERY}"),
        (QUERY, np.ones((72, 71)), "(72, 71)"),
        (QUERY, np.full((72, 72), np.nan), "NaN"),
        (QUERY, View(np.ones(72 * 72 - 1), 0, (72, 72), (72, 1)), "damaged"),
        (QUERY, View(np.ones(72 * 72), 1, (72, 72), (72, 1)), "damaged"),
        (QUERY, View(np.ones(72 * 72), 0, (72, 72), (-72, 1)), "damaged"),
        (QUERY, View(np.ones(1), 0, (1 << 20, 1 << 20), (0, 0)), "M weights"),
        (QUERY, "text", "damaged"),
        ("encoder.layers.0.conv.batch_norm.running_var", -np.ones(72), "negative"),
        ("encoder.layers.0.conv.depthwise_conv.weight", np.ones((72, 1, 8)), "conv_kernel_size"),
        ("preprocessor.featurizer.window", np.ones(512), "window_size"),
        ("preprocessor.featurizer.fb", np.ones((1, 62, 257)), "multiple of 4"),
        ("decoder.decoder_layers.0.weight", np.ones((62, 72, 1)), "(61, 72, 1)"),
    ],
)
def test_tensors_that_do_not_fit(parts, path, name, tensor, words):
    parts.tensors[name] = tensor
    parts.tensors = {key: value for key, value in parts.tensors.items() if value is not None}
    assert_refused(parts.save(path), words)


def test_pickled_code_is_refused_and_not_run(parts, path, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    parts.tensors["extra"] = MakesFolder()
    assert_refused(parts.save(path), "runs no pickled code")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("member", "data", "words"),
    [
        ("model_config.yaml", None, "no model_config.yaml"),
        ("model_config.yaml", b"", "not a mapping"),
        ("model_config.yaml", b"a: [", "not plain YAML"),
        ("model_config.yaml", b"a: !!python/name:os.getcwd", "not plain YAML"),
        ("model_config.yaml", b"#" * (2 << 20), "more than 1 MiB"),
        ("model_weights.ckpt", None, "no model_weights.ckpt"),
        ("model_weights.ckpt", b"\x80\x02}.", "PyTorch 1.6"),
        ("tokenizer", None, "tokenizer is missing"),
        ("tokenizer", b"words", "not a SentencePiece model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_missing_and_wrong_members(parts, path, member, data, words):
    parts.files[parts.tokenizer if member == "tokenizer" else member] = data
    assert_refused(parts.save(path), words)


def test_vocabularies_that_are_not_plain_text(parts, path):
    tokenizer = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["a few words"]),
        model_writer=tokenizer,
        model_type="char",
        byte_fallback=True,
        vocab_size=300,
        minloglevel=2,
    )
    parts.files[parts.tokenizer] = tokenizer.getvalue()
    assert_refused(parts.save(path), "byte_fallback")

    del parts.config["tokenizer"]
    parts.config["decoder"]["vocabulary"][5] = "\x1b[2J"
    assert_refused(parts.save(path), r"control character in its vocabulary ('\x1b[2J')")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"RIFF" + bytes(1000), "not a .nemo file"),
        (gzip.compress(b"notes"), "not a .nemo file"),
        (b"\n<!DOCTYPE html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (torch_save({}), "bare PyTorch checkpoint"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_kinds_of_file(path, data, words):
    path.write_bytes(data)
    assert_refused(path, words)


def test_a_path_that_is_no_file(path):
    assert_refused(path, "Cannot read")
    assert_refused(path.parent, "Cannot read")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kept", [0.001, 0.01, 0.5, 0.98])
def test_a_download_that_was_cut_short(path, pack, kept):
    data = pack(TINY.read_bytes())
    path.write_bytes(data[: int(len(data) * kept)])
    assert_refused(path, "cut short")


def test_a_flipped_bit_in_the_weights(parts, path):
    data = bytearray(TINY.read_bytes())
    data[data.index(parts.tensors[QUERY].tobytes())] ^= 1
    path.write_bytes(data)
    assert_refused(path, "damaged")


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_size_limits(parts, path, monkeypatch, mode):
    monkeypatch.setattr(nemo_archive, "MAX_BYTES", 2 << 20)
    assert_is_tiny(parts.save(path, mode=mode))
    parts.files["zeros"] = bytes(2 << 20)
    assert_refused(parts.save(path, mode=mode), "more than 2 MiB")

    parts.files |= {"zeros": None} | {str(number): b"" for number in range(1000)}
    assert_refused(parts.save(path, mode=mode), "1000 files")


@pytest.mark.filterwarnings("ignore:invalid .*escape sequence")
def test_random_damage_to_the_pickle_gives_tensors_or_a_message():
    rng = np.random.default_rng(0)
    with zipfile.ZipFile(io.BytesIO(torch_save({"a": np.ones((2, 3)), "b": np.ones(4)}))) as source:
        members = {name: source.read(name) for name in source.namelist()}
    refused = 0
    for _ in range(2000):
        pickled = bytearray(members["archive/data.pkl"])
        pickled[rng.integers(len(pickled))] = rng.integers(256)
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            for name, content in (members | {"archive/data.pkl": pickled}).items():
                archive.writestr(name, bytes(content))
        try:
            assert all(t.dtype == np.float32 for t in read_tensors(data.getvalue()).values())
        except OidoError:
            refused += 1
    assert 0 < refused < 2000
