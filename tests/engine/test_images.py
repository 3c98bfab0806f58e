"""Whatever an image holds, the engine refuses it or runs it to the end within its memory."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support.random_model import random_conformer, random_transducer, with_enhancer
from support.small_image import integer_model_of, packed, speech, with_language_model

from oidocli.engine import Engine, aligned, inspect_image
from oidocli.errors import OidoError
from oidocli.image.writer import seal
from oidocli.model.conformer import Linear
from oidocli.native.engine import ffi, lib

HEADER_BYTES = ffi.sizeof("oido_header")
TENSOR_BYTES = ffi.sizeof("oido_tensor")
RAN = {lib.OIDO_OK, lib.OIDO_SELF_TEST_FAILED}
STREAM = {"streaming": True, "chunk_frames": 16, "look_ahead_frames": 1, "left_frames": 16}
KINDS = {
    "utterance": ({"front_end_rank": 16, "window_seconds": 2}, 3400),
    "4-bit stream": (STREAM | {"weight_bits": 4}, 11400),
    "transducer": ({"window_seconds": 2}, 3400),
    "enhancer": ({"window_seconds": 2}, 3400),
    "language model": ({"window_seconds": 2}, 3400),
}


@pytest.fixture(scope="module", params=KINDS)
def image(request):
    """Tiny, with a known answer that is just long enough: a stream's takes two steps."""
    settings, samples = KINDS[request.param]
    model = random_conformer(width=12, heads=1, hidden=20, taps=3, mels=4, channels=20, layers=1)
    if request.param == "transducer":
        model = replace(model, head=Linear(model.head.weight[:20], model.head.bias[:20]))
        model = replace(model, transducer=random_transducer(len(model.pieces), width=10, joint=20))
    if request.param == "enhancer":
        model = with_enhancer(model, width=16, layers=1, hidden=16, taps=5)
    known_answer = speech()[8000:][:samples]
    integers = integer_model_of(model, position_reach=16, **settings)
    if request.param == "language model":
        integers = with_language_model(integers)
    image = packed(integers, known_answer)
    assert Engine(image).scores(known_answer).size
    return image


def header_of(image):
    header = ffi.new("oido_header *")
    ffi.memmove(header, image, HEADER_BYTES)
    return header


def resealed(image):
    return seal(header_of(bytes(image)), bytes(image[HEADER_BYTES:]))


def with_word(image, offset, value):
    return resealed(image[:offset] + (value % 2**32).to_bytes(4, "little") + image[offset + 4 :])


def word_at(image, offset):
    return int.from_bytes(image[offset : offset + 4], "little", signed=True)


def tensors_of(image):
    count = header_of(image).tensor_count
    return ffi.from_buffer("oido_tensor[]", image[HEADER_BYTES:][: count * TENSOR_BYTES])


def status_of(image, misalignment=0):
    memory = aligned(len(image) + misalignment)[misalignment:]
    memory[:] = np.frombuffer(image, np.uint8)
    return lib.oido_inspect(ffi.from_buffer(memory), len(image), ffi.new("oido_info *"))


def test_each_fault_has_its_status(image):
    version, shape = (ffi.offsetof("oido_header", name) for name in ("version", "shape"))
    faults = {
        lib.OIDO_OK: [image, image + b"\xff" * 100],
        lib.OIDO_IMAGE_MISSING: [b"", b"OID", b"\xff" * len(image), bytes(len(image))],
        lib.OIDO_IMAGE_VERSION: [with_word(image, version, lib.OIDO_FORMAT_VERSION + 1)],
        lib.OIDO_IMAGE_TRUNCATED: [image[:4], image[: HEADER_BYTES - 1], image[:-1]],
        lib.OIDO_IMAGE_CORRUPT: [image[:-1] + b"\1", image[:4096].ljust(len(image), b"\xff")],
        lib.OIDO_IMAGE_INVALID: [with_word(image, shape, 0), with_word(image, HEADER_BYTES, 0)],
    }
    for status, images in faults.items():
        assert [status_of(one) for one in images] == [status] * len(images)
    assert status_of(image, misalignment=4) == lib.OIDO_IMAGE_INVALID


def test_each_status_has_a_text_of_its_own():
    statuses = [*ffi.typeof("oido_status").elements, 99]
    assert len({ffi.string(lib.oido_status_text(status)) for status in statuses}) == len(statuses)


def test_a_refusal_says_why_and_what_to_do(image):
    for opener in (Engine, inspect_image):
        with pytest.raises(OidoError, match=r"(?s)cut short.*oido build"):
            opener(image[:-1])


def test_no_flipped_bit_goes_unnoticed(image):
    rng = np.random.default_rng(0)
    for bit in [*range(8 * HEADER_BYTES), *rng.integers(8 * len(image), size=500)]:
        damaged = bytearray(image)
        damaged[bit // 8] ^= 1 << bit % 8
        assert status_of(damaged) != lib.OIDO_OK, bit


def test_the_self_test_notices_what_a_new_checksum_hides(image):
    *_, head = (tensor for tensor in tensors_of(image) if tensor.kind == lib.OIDO_MATRIX)
    with pytest.raises(OidoError, match="known-answer clip"):
        Engine(with_word(image, head.offset, 0)).self_test()


def test_any_length_of_image(image, sanitized):
    size = ffi.offsetof("oido_header", "image_bytes")
    lengths = [*range(HEADER_BYTES + 2 * TENSOR_BYTES), *range(len(image) - 70, len(image))]
    cut = {("cut", length): image[:length] for length in lengths}
    # The same, with a header that owns up to the length.
    cut |= {("short", n): with_word(image[:n], size, n) for n in lengths if n >= HEADER_BYTES}
    assert not RAN & {outcome.status for outcome in sanitized.run(cut).values()}


def test_any_value_of_any_field(image, sanitized):
    limits = {getattr(lib, name) for name in dir(lib) if name.startswith("OIDO_MAX_")}
    scale, detail = (ffi.offsetof("oido_tensor", name) for name in ("scale", "detail"))
    # What the checks let through matters most: these are the ends of the ranges that they allow.
    allowed = {scale: {16384, 32767}, scale + 4: {-100, 100}, detail: {-40, 724}}
    images = {}
    for offset in range(0, HEADER_BYTES + len(tensors_of(image)) * TENSOR_BYTES, 4):
        was = word_at(image, offset)
        values = {0, -1, was + 64, 2**31 - 1, 2**31}
        if offset < HEADER_BYTES:
            values |= {
                1,
                was - 1,
                was + 1,
                was - 16,
                was + 16,
                *limits,
                *(limit + 16 for limit in limits),
            }
        else:
            values |= allowed.get((offset - HEADER_BYTES) % TENSOR_BYTES, set())
        images |= {(offset, value): with_word(image, offset, value) for value in values}

    statuses = Counter(outcome.status for outcome in sanitized.run(images).values())
    assert statuses[lib.OIDO_IMAGE_INVALID] > 1000
    assert statuses[lib.OIDO_SELF_TEST_FAILED] > 100


def test_any_contents_of_any_tensor(image, sanitized):
    rng, images = np.random.default_rng(0), {}
    tensors = tensors_of(image)
    for index, tensor in enumerate(tensors):
        start, end = tensor.offset, tensor.offset + tensor.bytes
        for pattern in (b"\0", b"\x80", b"\x7f", b"\xff", b"\0\x80", b"\xff\x7f", rng.bytes(997)):
            filling = (pattern * tensor.bytes)[: tensor.bytes]
            images[index, pattern[:2]] = resealed(image[:start] + filling + image[end:])
    for attempt in range(300):
        damaged = np.frombuffer(image, np.uint8).copy()
        for index in rng.integers(len(tensors), size=rng.integers(1, 40)):
            damaged[tensors[int(index)].offset + rng.integers(tensors[int(index)].bytes)] ^= (
                rng.integers(1, 256, dtype=np.uint8)
            )
        images[attempt] = resealed(damaged.tobytes())

    statuses = Counter(outcome.status for outcome in sanitized.run(images).values())
    assert set(statuses) == RAN | {lib.OIDO_IMAGE_INVALID}
    assert statuses[lib.OIDO_SELF_TEST_FAILED] > len(images) / 2


def test_any_scales_at_once(image, sanitized):
    rng, images = np.random.default_rng(0), {}
    for attempt in range(200):
        damaged = bytearray(image)
        directory = memoryview(damaged)[HEADER_BYTES:][: len(tensors_of(image)) * TENSOR_BYTES]
        for tensor in ffi.from_buffer("oido_tensor[]", directory):
            if rng.random() < attempt / 200:
                tensor.scale = rng.choice([16384, 32767]), rng.choice([-100, -15, 0, 14, 31, 100])
        images[attempt] = resealed(damaged)
    assert {outcome.status for outcome in sanitized.run(images).values()} == RAN
