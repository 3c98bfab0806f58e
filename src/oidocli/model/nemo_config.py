"""`model_config.yaml`: the options that change the arithmetic are honoured or refused by name.

An absent option has NeMo's default. Sizes come from the tensors, and training options are ignored.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from oidocli.model.refusal import damaged, quote, unsupported

MAX_CONFIG_BYTES = 1 << 20

Section = dict[str, Any]

_CLASSES = {
    "encoder": "ConformerEncoder",
    "decoder": "ConvASRDecoder",
    "preprocessor": "AudioToMelSpectrogramPreprocessor",
}
_TRANSDUCER_CLASSES = _CLASSES | {"decoder": "RNNTDecoder", "joint": "RNNTJoint"}

# The values that each option may have. The first is NeMo's default.
_FIXED: dict[str, dict[str, tuple[object, ...]]] = {
    "preprocessor": {
        "sample_rate": (16000,),
        "n_fft": (None, 512),
        "normalize": ("per_feature",),
        "log": (True,),
        "log_zero_guard_type": ("add",),
        "mag_power": (2,),
        "exact_pad": (False,),
        "stft_exact_pad": (False,),
        "frame_splicing": (1,),
        "use_torchaudio": (False,),
    },
    "encoder": {
        "subsampling": ("striding",),
        "subsampling_factor": (4,),
        "causal_downsampling": (False,),
        "self_attention_model": ("rel_pos",),
        "att_context_size": (None, [-1, -1], [[-1, -1]]),
        "att_chunk_context_size": (None,),
        "att_context_style": ("regular",),
        "conv_context_style": ("regular",),
        "conv_norm_type": ("batch_norm",),
        "reduction": (None,),
        "global_tokens": (0,),
    },
    "decoder": {"add_blank": (True,), "normalization_mode": (None,)},
    "decoder.prednet": {"pred_rnn_layers": (1,)},
    "joint": {"num_extra_outputs": (0,)},
    "joint.jointnet": {"activation": ("relu", "ReLU")},
}
_NAMED_GUARDS = {"tiny": float(np.finfo(np.float32).tiny), "eps": float(np.finfo(np.float32).eps)}


@dataclass(frozen=True)
class Config:
    preemphasis: float
    log_guard: float
    layers: int
    heads: int
    x_scaling: bool
    has_biases: bool  # in the blocks' linear and convolution layers
    tokenizer_path: str | None  # None for a model of characters
    vocabulary: object
    max_symbols: int | None  # a frame; None unless it is a transducer


def read_config(data: bytes) -> Config:
    root = _parse(data)
    _check_architecture(root)
    for section, options in _FIXED.items():
        for option, allowed in options.items():
            _require(section, option, _section(root, section).get(option, allowed[0]), allowed)

    features, encoder = _section(root, "preprocessor"), _section(root, "encoder")
    if features.get("n_window_stride"):
        _require("preprocessor", "n_window_stride", features["n_window_stride"], (160,))
    else:
        _require("preprocessor", "window_stride", features.get("window_stride", 0.01), (0.01,))
    half = _count(encoder, "conv_kernel_size", 31) // 2
    _require("encoder", "conv_context_size", encoder.get("conv_context_size"), (None, [half, half]))
    _require("encoder", "feat_out", encoder.get("feat_out", -1), (-1, encoder.get("d_model")))
    prednet = _section(root, "decoder.prednet")
    sizes = (-1, prednet.get("pred_hidden"))
    _require("decoder.prednet", "rnn_hidden_size", prednet.get("rnn_hidden_size", -1), sizes)
    is_transducer = "joint" in root

    return Config(
        preemphasis=_preemphasis(features.get("preemph", 0.97)),
        log_guard=_log_guard(features.get("log_zero_guard_value", 2**-24)),
        layers=_count(encoder, "n_layers", None),
        heads=_count(encoder, "n_heads", 4),
        x_scaling=bool(encoder.get("xscaling", True)),
        has_biases=bool(encoder.get("use_bias", True)),
        tokenizer_path=_tokenizer_path(_section(root, "tokenizer")),
        vocabulary=_section(root, "joint" if is_transducer else "decoder").get("vocabulary"),
        max_symbols=_max_symbols(_section(root, "decoding.greedy")) if is_transducer else None,
    )


def _parse(data: bytes) -> Section:
    if len(data) > MAX_CONFIG_BYTES:
        raise unsupported(f"has a configuration of more than {MAX_CONFIG_BYTES >> 20} MiB")
    try:
        root = YAML(typ="safe", pure=True).load(data)
    except (YAMLError, AssertionError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise damaged("its configuration is not plain YAML") from error
    if not isinstance(root, dict):
        raise damaged("its configuration is not a mapping")
    return root


def _section(root: Section, name: str) -> Section:
    """The first releases wrote `cls` and `params` where later ones have `_target_` and options."""
    outer, _, inner = name.rpartition(".")
    section = (_section(root, outer) if outer else root).get(inner)
    if not isinstance(section, dict):
        return {}
    if isinstance(section.get("params"), dict):
        return {"_target_": section.get("cls", section.get("_target_")), **section["params"]}
    return section


def _class_name(section: Section, key: str = "_target_") -> str:
    target = section.get(key)
    return target.rpartition(".")[2] if isinstance(target, str) else ""


def _check_architecture(root: Section) -> None:
    encoder = _section(root, "encoder")
    if _class_name(encoder) == "ConvASREncoder":
        raise unsupported("is a Citrinet, QuartzNet or Jasper model (ConvASREncoder)")
    if encoder.get("subsampling") == "dw_striding" and _class_name(encoder) == _CLASSES["encoder"]:
        raise unsupported("is a FastConformer model (encoder.subsampling: dw_striding)")
    if "aux_ctc" in root:
        raise unsupported("is a hybrid of a transducer and a CTC model (aux_ctc)")
    for section, expected in (_TRANSDUCER_CLASSES if "joint" in root else _CLASSES).items():
        found = _class_name(_section(root, section))
        if not found:
            raise unsupported(f"has no {section} (it is a {quote(_class_name(root, 'target'))})")
        if found != expected:
            raise unsupported(f"has {quote(found)} as its {section}, where oido needs {expected}")


def _require(section: str, option: str, value: object, allowed: tuple[object, ...]) -> None:
    if value not in allowed:
        choices = " or ".join("null" if choice is None else quote(choice) for choice in allowed)
        raise unsupported(f"sets {section}.{option} to {quote(value)}, where oido needs {choices}")


def _count(encoder: Section, option: str, default: int | None) -> int:
    value = encoder.get(option, default)
    if not isinstance(value, int) or value < 1:
        raise damaged(f"encoder.{option} is {quote(value)}")
    return value


def _max_symbols(greedy: Section) -> int:
    value = greedy.get("max_symbols") or greedy.get("max_symbols_per_step") or 10
    if not isinstance(value, int) or value < 1:
        raise damaged(f"decoding.greedy.max_symbols is {quote(value)}")
    return value


def _preemphasis(value: object) -> float:
    if value is None:
        return 0.0
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise unsupported(f"sets preprocessor.preemph to {quote(value)}, where oido needs 0 to 1")
    return float(value)


def _log_guard(value: object) -> float:
    number = _NAMED_GUARDS.get(value) if isinstance(value, str) else value
    if not isinstance(number, int | float) or not _NAMED_GUARDS["tiny"] <= number <= 1:
        raise unsupported(
            f"sets preprocessor.log_zero_guard_value to {quote(value)}, "
            "where oido needs 'tiny', 'eps' or a positive number up to 1"
        )
    return float(number)


def _tokenizer_path(tokenizer: Section) -> str | None:
    if not tokenizer:
        return None
    kind = tokenizer.get("type")
    _require("tokenizer", "type", kind.lower() if isinstance(kind, str) else kind, ("bpe",))
    path = tokenizer.get("model_path")
    return path if isinstance(path, str) else ""
