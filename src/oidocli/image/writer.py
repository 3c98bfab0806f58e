"""Integer tensors -> the bytes of the model partition."""

import math
import zlib
from collections.abc import Sequence
from typing import Any

from oidocli.engine import Engine, Samples
from oidocli.image import tensors
from oidocli.image.tensors import IntegerModel, Tensor
from oidocli.native.engine import ffi, lib


def pack(model: IntegerModel, *, profile: str, licence: str, known_answer: Samples) -> bytes:
    """The image carries `known_answer` and the digest that this computer's engine gives it."""
    contents = [*model.tensors, tensors.samples(known_answer), tensors.text(licence)]
    header = ffi.new("oido_header *")
    header.magic = lib.OIDO_IMAGE_MAGIC
    header.version = lib.OIDO_FORMAT_VERSION
    header.profile = profile.encode()[: lib.OIDO_NAME_BYTES - 1].decode(errors="ignore").encode()
    header.shape = model.shape
    header.tensor_count = len(contents)
    body = _directory_and_data(contents)
    header.image_bytes = ffi.sizeof("oido_header") + len(body)

    header.known_digest = int(Engine(seal(header, body)).transcribe(known_answer).digest, 16)
    return seal(header, body)


def seal(header: Any, body: bytes) -> bytes:
    """Joins a header and what follows it, with the right checksum."""
    covered = ffi.offsetof("oido_header", "checksum") + ffi.sizeof("uint32_t")
    header.checksum = zlib.crc32(body, zlib.crc32(ffi.buffer(header)[covered:]))
    return bytes(ffi.buffer(header)) + body


def _directory_and_data(contents: Sequence[Tensor]) -> bytes:
    directory = ffi.new("oido_tensor[]", len(contents))
    start = ffi.sizeof("oido_header") + ffi.sizeof(directory)
    data = bytearray()
    for index, tensor in enumerate(contents):
        data += bytes(-(start + len(data)) % lib.OIDO_TENSOR_ALIGNMENT)
        directory[index] = {
            "offset": start + len(data),
            "bytes": len(tensor.data),
            "kind": tensor.kind,
            "rows": tensor.rows,
            "columns": tensor.columns,
            "scale": _factor(tensor.scale),
            "detail": tensor.detail,
        }
        data += tensor.data
    return bytes(ffi.buffer(directory)) + data + bytes(lib.OIDO_OVERREAD)


def _factor(scale: float) -> tuple[int, int]:
    fraction, exponent = math.frexp(scale)
    return min(round(fraction * 32768), 32767), 15 - exponent
