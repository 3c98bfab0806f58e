"""Imports a NeMo Conformer checkpoint, CTC or transducer, as the float model."""

from pathlib import Path

import numpy as np

from oidocli.model import nemo_archive, tnm
from oidocli.model.conformer import (
    Attention,
    Block,
    Conformer,
    Convolution,
    Features,
    FeedForward,
    Floats,
    Linear,
    Norm,
    Subsampling,
    Transducer,
)
from oidocli.model.nemo_config import Config, read_config
from oidocli.model.nemo_pieces import read_pieces
from oidocli.model.refusal import Refusal, damaged, naming, quote, unsupported
from oidocli.model.torch_file import read_tensors
from oidocli.model.torch_layout import arrange_subsampling
from oidocli.model.trained_file import is_trained_file, read_trained

_WINDOW = 400
_TRANSFORM = 512
_BATCH_NORM_EPSILON = 1e-5
_IGNORED_SUFFIXES = (".num_batches_tracked", "encoder.pos_enc.pe")


def load_checkpoint(path: Path | str) -> Conformer:
    """Reads a `.nemo`, `.tnm` or `.oido` file, or raises `OidoError` with the reason why not."""
    path = Path(path)
    if is_trained_file(path):
        return read_trained(path).model
    with naming(path, "Give --model the path of a .nemo or .tnm file."):
        with path.open("rb") as file:
            start = file.read(len(tnm.MAGIC))
        if start == tnm.MAGIC or path.suffix.lower() == ".tnm":
            return tnm.read_tnm(path)
        if path.suffix.lower() == ".tlm":
            raise Refusal("is a language model", "Give --model the .tnm file that goes with it.")
        members = nemo_archive.read_members(path)
        config = read_config(members[nemo_archive.CONFIG])
        pieces = read_pieces(config, members)
        return _assemble(_Tensors(read_tensors(members[nemo_archive.WEIGHTS])), config, pieces)


class _Tensors:
    """Hands out each tensor once, so that what remains is unexplained."""

    def __init__(self, tensors: dict[str, Floats]) -> None:
        self._tensors = tensors

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def take(self, name: str, *shape: int | None) -> Floats:
        """None in the shape stands for any size."""
        if name not in self._tensors:
            raise unsupported(f"has no tensor {name}")
        tensor = self._tensors.pop(name)
        if (
            tensor.size == 0
            or tensor.ndim != len(shape)
            or any(want not in (None, have) for want, have in zip(shape, tensor.shape, strict=True))
        ):
            wanted = ", ".join("any" if size is None else str(size) for size in shape)
            raise unsupported(f"has {name} of shape {tensor.shape}, where oido needs ({wanted})")
        if not np.isfinite(tensor).all():
            raise damaged(f"{name} holds infinity or NaN")
        return tensor

    def linear(self, name: str, *shape: int | None, has_bias: bool = True) -> Linear:
        weight = self.take(f"{name}.weight", *shape)
        rows = len(weight)
        bias = self.take(f"{name}.bias", rows) if has_bias else np.zeros(rows, np.float32)
        return Linear(weight.reshape(rows, -1), bias)

    def norm(self, name: str, width: int) -> Norm:
        return Norm(self.take(f"{name}.weight", width), self.take(f"{name}.bias", width))

    def refuse_remaining(self) -> None:
        for name in self._tensors:
            if not str(name).endswith(_IGNORED_SUFFIXES):
                raise unsupported(f"has a tensor that oido cannot place, {quote(name)}")


def _assemble(tensors: _Tensors, config: Config, pieces: tuple[str, ...]) -> Conformer:
    features = _features(tensors, config)
    subsampling = _subsampling(tensors, config, mels=len(features.filters))
    width = len(subsampling.projection.bias)
    if width % config.heads or width % 2:
        raise unsupported(f"has a width of {width}, odd or not a multiple of encoder.n_heads")
    blocks = tuple(
        _block(tensors, config, f"encoder.layers.{index}", width) for index in range(config.layers)
    )
    if config.max_symbols is None:
        head = tensors.linear("decoder.decoder_layers.0", len(pieces) + 1, width, 1)
        transducer = None
    else:
        head = tensors.linear("joint.enc", None, width)
        transducer = _transducer(tensors, len(pieces), len(head.bias), config.max_symbols)
    tensors.refuse_remaining()
    return Conformer(features, subsampling, blocks, head, pieces, transducer=transducer)


def _transducer(tensors: _Tensors, pieces: int, joint: int, max_symbols: int) -> Transducer:
    embedding = tensors.take("decoder.prediction.embed.weight", None, None)
    rows, width = embedding.shape
    if rows - pieces not in (0, 1):  # `blank_as_pad` adds a row of zeros
        raise unsupported(f"has {rows} rows in decoder.prediction.embed, for {pieces} pieces")

    def lstm(part: str) -> Linear:
        prefix = "decoder.prediction.dec_rnn.lstm"
        weight = tensors.take(f"{prefix}.weight_{part}_l0", 4 * width, width)
        return Linear(weight, tensors.take(f"{prefix}.bias_{part}_l0", 4 * width))

    after_dropout = "joint.joint_net.2.weight" in tensors
    return Transducer(
        embedding=embedding[:pieces],
        input=lstm("ih"),
        recurrent=lstm("hh"),
        prediction=tensors.linear("joint.pred", joint, width),
        output=tensors.linear(f"joint.joint_net.{2 if after_dropout else 1}", pieces + 1, joint),
        max_symbols=max_symbols,
    )


def _features(tensors: _Tensors, config: Config) -> Features:
    window = tensors.take("preprocessor.featurizer.window", None)
    filters = tensors.take("preprocessor.featurizer.fb", 1, None, _TRANSFORM // 2 + 1)[0]
    if len(window) > _WINDOW:
        raise unsupported(f"has a preprocessor.window_size over {_WINDOW} samples ({len(window)})")
    if len(filters) % 4:
        raise unsupported(f"sets preprocessor.features to {len(filters)}, not a multiple of 4")
    before = (_WINDOW - len(window)) // 2  # torch.stft centres a shorter window
    window = np.pad(window, (before, _WINDOW - len(window) - before))
    return Features(window, filters, config.preemphasis, config.log_guard)


def _subsampling(tensors: _Tensors, config: Config, mels: int) -> Subsampling:
    first = tensors.linear("encoder.pre_encode.conv.0", None, 1, 3, 3)
    channels = len(first.bias)
    second = tensors.linear("encoder.pre_encode.conv.2", channels, channels, 3, 3)
    projection = tensors.linear("encoder.pre_encode.out", None, channels * mels // 4)
    return arrange_subsampling(first, second, projection, x_scaling=config.x_scaling)


def _block(tensors: _Tensors, config: Config, prefix: str, width: int) -> Block:
    def linear(name: str, *shape: int | None) -> Linear:
        return tensors.linear(f"{prefix}.{name}", *shape, has_bias=config.has_biases)

    def norm(name: str) -> Norm:
        return tensors.norm(f"{prefix}.norm_{name}", width)

    def feed_forward(name: str) -> FeedForward:
        up = linear(f"{name}.linear1", None, width)
        return FeedForward(norm(name), up, linear(f"{name}.linear2", width, len(up.bias)))

    by_head = (config.heads, width // config.heads)
    attention = Attention(
        norm=norm("self_att"),
        query=linear("self_attn.linear_q", width, width),
        key=linear("self_attn.linear_k", width, width),
        value=linear("self_attn.linear_v", width, width),
        output=linear("self_attn.linear_out", width, width),
        position=tensors.take(f"{prefix}.self_attn.linear_pos.weight", width, width),
        content_bias=tensors.take(f"{prefix}.self_attn.pos_bias_u", *by_head),
        position_bias=tensors.take(f"{prefix}.self_attn.pos_bias_v", *by_head),
    )
    depthwise = linear("conv.depthwise_conv", width, 1, None)
    if depthwise.weight.shape[1] % 2 == 0:
        raise unsupported("has an even encoder.conv_kernel_size")
    convolution = Convolution(
        norm=norm("conv"),
        expand=linear("conv.pointwise_conv1", 2 * width, width, 1),
        depthwise=_fold_batch_norm(tensors, f"{prefix}.conv.batch_norm", depthwise),
        project=linear("conv.pointwise_conv2", width, width, 1),
    )
    return Block(
        feed_forward("feed_forward1"),
        attention,
        convolution,
        feed_forward("feed_forward2"),
        norm("out"),
    )


def _fold_batch_norm(tensors: _Tensors, name: str, layer: Linear) -> Linear:
    width = len(layer.bias)
    norm = tensors.norm(name, width)
    mean = tensors.take(f"{name}.running_mean", width)
    variance = tensors.take(f"{name}.running_var", width)
    if (variance < 0).any():
        raise damaged(f"{name}.running_var is negative")
    scale = norm.gain / np.sqrt(variance + _BATCH_NORM_EPSILON)
    return Linear(layer.weight * scale[:, None], (layer.bias - mean) * scale + norm.offset)
