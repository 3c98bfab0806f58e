"""How far the integer engine is from the float model."""

import numpy as np

from oidocli.engine import Engine, Samples
from oidocli.errors import OidoError
from oidocli.image.reader import read_stream
from oidocli.image.writer import seal
from oidocli.model.conformer import Conformer, Floats
from oidocli.model.reference import Reference
from oidocli.native.engine import ffi, lib
from oidocli.quantize.calibration import Reals

# Conformer-CTC Small drifts under 0.01 on the check clip with every bundled profile. The limit
# leaves room for a model that is less sure of itself there: it catches damage, not fine losses.
GREATEST_DRIFT = 0.3


def divergence(expected: Floats, actual: Floats) -> Reals:
    """Kullback-Leibler divergence of each frame, in nats, from (frames, classes) logits."""
    reference, other = _log_softmax(expected), _log_softmax(actual)
    by_frame: Reals = (np.exp(reference) * (reference - other)).sum(1)
    return by_frame


def _divergence_from_neighbours(expected: Floats, actual: Floats) -> Reals:
    """CTC may emit a piece a frame earlier or later for the slightest reason. That is no drift, so
    each frame of either side is compared with the nearest of three on the other."""
    frames = np.arange(len(expected))
    neighbours = [np.clip(frames + step, 0, frames[-1]) for step in (-1, 0, 1)]
    missed = np.min([divergence(expected, actual[near]) for near in neighbours], axis=0)
    added = np.min([divergence(expected[near], actual) for near in neighbours], axis=0)
    by_frame: Reals = np.maximum(missed, added)
    return by_frame


def check_drift(model: Conformer, image: bytes, clip: Samples) -> float:
    """Returns the mean divergence a frame on this clip, if it is acceptable."""
    engine = Engine(_in_one_window(image, clip) if read_stream(image) else image)
    clip = clip[: engine.describe().window_samples]  # the float model would not split a longer one
    actual = engine.scores(clip)
    # A transducer's scores depend on what it has emitted, so the float one follows the engine.
    expected = Reference(model).scores(clip, [row.argmax() for row in actual] or None)
    if actual.shape != expected.shape or not actual.size:
        raise OidoError(
            f"The quantized model gave {len(actual)} frames of {actual.shape[1]} scores on the "
            f"check clip, and the float one {len(expected)} of {expected.shape[1]}.",
            "Check the checkpoint's preprocessor settings: with them, speech looks like silence.",
        )
    drift = float(_divergence_from_neighbours(expected, actual).mean())
    if not drift <= GREATEST_DRIFT:
        raise OidoError(
            f"The quantized model has drifted from the float one: {drift:.3f} nats a frame,"
            f" where {GREATEST_DRIFT} is the limit.",
            "Calibrate on a few minutes of speech that this model knows: `--calibrate DIR`.",
        )
    return drift


def _in_one_window(image: bytes, clip: Samples) -> bytes:
    """A stream's weights with the float model's context. What streaming costs is no drift, and one
    of its own windows is too short to judge."""
    size = ffi.sizeof("oido_header")
    header = ffi.from_buffer("oido_header *", bytearray(image[:size]))
    frames = len(clip) // (lib.OIDO_HOP_SAMPLES * lib.OIDO_SUBSAMPLING) + 1
    header.shape.window_frames = min(max(frames, lib.OIDO_MIN_FRAMES), lib.OIDO_MAX_FRAMES)
    header.shape.chunk_frames = header.shape.left_frames = 0
    return seal(header, image[size:])


def _log_softmax(logits: Floats) -> Reals:
    shifted = (logits - logits.max(1, keepdims=True)).astype(np.float64)
    normalised: Reals = shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
    return normalised
