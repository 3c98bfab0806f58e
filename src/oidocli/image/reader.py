"""What Python needs back out of an image that the engine has checked."""

from itertools import pairwise

from oidocli.native.engine import ffi, lib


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
