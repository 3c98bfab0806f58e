"""The whole model, in the order of the image's directory."""

from collections.abc import Sequence

from oidocli.engine import SAMPLE_RATE, Samples
from oidocli.errors import OidoError
from oidocli.image import tensors
from oidocli.image.tensors import IntegerModel, Tensor, padded_length
from oidocli.model.conformer import Conformer
from oidocli.native.engine import lib
from oidocli.profile.quantizing import Settings
from oidocli.quantize import elementwise, products
from oidocli.quantize.attention import quantize_attention
from oidocli.quantize.calibration import Statistics, calibrate, in_more_voices, under
from oidocli.quantize.enhancer import enhancer_shape, quantize_enhancer
from oidocli.quantize.modules import quantize_convolution, quantize_feed_forward
from oidocli.quantize.subsampling import quantize_subsampling
from oidocli.quantize.transducer import quantize_transducer

FRAMES_A_SECOND = SAMPLE_RATE // (lib.OIDO_HOP_SAMPLES * lib.OIDO_SUBSAMPLING)


STREAM_OF_ANY_MODEL = 32, 16, 128  # chunk, look-ahead and left context


def quantize(model: Conformer, calibration: Sequence[Samples], settings: Settings) -> IntegerModel:
    shape = _shape(model, settings)
    if settings.weight_bits == 4:  # coarse rounding leans harder on the covariances
        calibration = in_more_voices(calibration)
    return IntegerModel(shape, tuple(_tensors(model, shape, calibrate(model, calibration))))


def check_limits(model: Conformer) -> None:
    """Refuses dimensions that the engine cannot run."""
    _shape(model, Settings())


def _tensors(model: Conformer, shape: dict[str, int], seen: dict[str, Statistics]) -> list[Tensor]:
    result = [
        *(quantize_enhancer(model.enhancer, seen) if model.enhancer else []),
        tensors.spectrum(model.features),
        tensors.statistics(model.features),
        *quantize_subsampling(model.subsampling, seen, shape["rank"], shape["weight_bits"]),
    ]
    for index, block in enumerate(model.blocks):
        name = f"blocks.{index}"
        result += quantize_feed_forward(
            block.first_feed_forward,
            under(seen, f"{name}.first_feed_forward."),
            shape["weight_bits"],
        )
        result += quantize_attention(
            block.attention, under(seen, f"{name}.attention."), shape["reach"], shape["weight_bits"]
        )
        result += quantize_convolution(
            block.convolution, under(seen, f"{name}.convolution."), shape["weight_bits"]
        )
        result += quantize_feed_forward(
            block.second_feed_forward,
            under(seen, f"{name}.second_feed_forward."),
            shape["weight_bits"],
        )
        if index + 1 < len(model.blocks):
            result.append(elementwise.norm_of_block(block.norm))
    front, back = _ends(model, seen, seen[f"{name}.output"])
    return [*front, *result, *back, tensors.pieces(model.pieces)]


def _ends(
    model: Conformer, seen: dict[str, Statistics], outputs: Statistics
) -> tuple[list[Tensor], list[Tensor]]:
    """What comes before the encoder in the image; and its last norm and the head."""
    if model.transducer is None:
        head = products.centred(model.head)
        norm, normed = elementwise.norm_before(model.blocks[-1].norm, outputs, head.weight)
        return [], [norm, products.class_scores(head, normed)]
    front, units = quantize_transducer(model.transducer, seen)
    norm, normed = elementwise.norm_before(model.blocks[-1].norm, outputs, model.head.weight)
    return front, [norm, *products.linear(model.head, normed, units, [products.places(len(units))])]


def _window(model: Conformer, settings: Settings) -> dict[str, int]:
    if not settings.streaming:
        return {
            "window_frames": settings.window_seconds * FRAMES_A_SECOND,
            "chunk_frames": 0,
            "left_frames": 0,
        }
    chunk, look_ahead, left = STREAM_OF_ANY_MODEL
    if trained := model.streaming:
        chunk, look_ahead = padded_length(trained.chunk), 0
        left = min(
            -(-trained.left_context // chunk) * chunk,
            lib.OIDO_MAX_FRAMES - lib.OIDO_MAX_STREAM_FRAMES,
        )
    chunk = settings.chunk_frames or min(chunk, lib.OIDO_MAX_STREAM_FRAMES // 2)
    look_ahead = look_ahead if settings.look_ahead_frames is None else settings.look_ahead_frames
    left = left if settings.left_frames is None else settings.left_frames
    return {"window_frames": chunk + look_ahead, "chunk_frames": chunk, "left_frames": left}


def _shape(model: Conformer, settings: Settings) -> dict[str, int]:
    block = model.blocks[0]
    channels = len(model.subsampling.first.weight)
    rank = padded_length(settings.front_end_rank or channels)
    shape = {
        "mels": len(model.features.filters),
        "channels": padded_length(channels),
        "rank": rank if rank < channels else 0,
        "features": model.width,
        "width": padded_length(model.width),
        "heads": model.heads,
        "head_width": padded_length(model.width // model.heads),
        "hidden": padded_length(len(block.first_feed_forward.up.weight)),
        "taps": block.convolution.depthwise.weight.shape[1],
        "blocks": len(model.blocks),
        "classes": len(model.pieces) + 1,
        "reach": padded_length(settings.position_reach),
        "weight_bits": settings.weight_bits,
        **_window(model, settings),
        "beam": 1,
        **(enhancer_shape(model.enhancer) if model.enhancer else {}),
    }
    limits = [
        ("mel bands", shape["mels"], 4, lib.OIDO_MAX_MELS),
        ("subsampling channels", channels, 1, lib.OIDO_MAX_WIDTH),
        ("features a frame (d_model)", model.width, 1, lib.OIDO_MAX_WIDTH),
        ("attention heads", model.heads, 1, lib.OIDO_MAX_HEADS),
        ("features a head", shape["head_width"], 1, lib.OIDO_MAX_HEAD_WIDTH),
        ("feed-forward channels", shape["hidden"], 1, lib.OIDO_MAX_HIDDEN),
        ("convolution taps", shape["taps"], 3, lib.OIDO_MAX_TAPS),
        ("blocks", shape["blocks"], 1, lib.OIDO_MAX_BLOCKS),
        ("classes", shape["classes"], 2, lib.OIDO_MAX_CLASSES),
        (
            "bytes in its longest piece",
            max(len(p.encode()) for p in model.pieces),
            0,
            lib.OIDO_MAX_PIECE_BYTES,
        ),
    ]
    if transducer := model.transducer:
        joint, lstm = transducer.prediction.weight.shape
        shape["lstm_width"], shape["joint_width"] = padded_length(lstm), padded_length(joint)
        shape["max_symbols"] = transducer.max_symbols
        limits += [
            ("values in its LSTM", lstm, 1, lib.OIDO_MAX_TRANSDUCER_WIDTH),
            ("values in its joint", joint, 1, lib.OIDO_MAX_TRANSDUCER_WIDTH),
            ("as its max_symbols", transducer.max_symbols, 1, lib.OIDO_MAX_SYMBOLS),
        ]
    for what, count, least, most in limits:
        if not least <= count <= most:
            raise OidoError(
                f"This model has {count} {what}, and the engine takes {least} to {most}.",
                "Use a checkpoint within that, such as Conformer-CTC Small.",
            )
    return shape
