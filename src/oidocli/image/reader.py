"""What Python needs back out of an image that the engine has checked."""

from dataclasses import dataclass
from itertools import pairwise

from oidocli.native.engine import ffi, lib


@dataclass(frozen=True)
class Stream:
    chunk_seconds: float
    look_ahead_seconds: float
    left_seconds: float


def read_stream(image: bytes) -> Stream | None:
    """None for an image that runs whole utterances."""
    shape = ffi.from_buffer("oido_header *", image).shape
    if not shape.chunk_frames:
        return None
    frames = shape.chunk_frames, shape.window_frames - shape.chunk_frames, shape.left_frames
    frame_samples = lib.OIDO_HOP_SAMPLES * lib.OIDO_SUBSAMPLING
    return Stream(*(count * frame_samples / lib.OIDO_SAMPLE_RATE for count in frames))


def is_transducer(image: bytes) -> bool:
    return bool(ffi.from_buffer("oido_header *", image).shape.joint_width)


def read_pieces(image: bytes) -> tuple[str, ...]:
    header_bytes = ffi.sizeof("oido_header")
    count = ffi.from_buffer("oido_header *", image).tensor_count
    directory = image[header_bytes : header_bytes + count * ffi.sizeof("oido_tensor")]
    tensors = ffi.from_buffer("oido_tensor[]", directory)
    pieces = next(tensor for tensor in tensors if tensor.kind == lib.OIDO_PIECES)
    data = image[pieces.offset : pieces.offset + pieces.bytes]
    ends, text = ffi.from_buffer("uint32_t[]", data[: 4 * pieces.rows]), data[4 * pieces.rows :]
    return tuple(text[start:end].decode(errors="replace") for start, end in pairwise([0, *ends]))
