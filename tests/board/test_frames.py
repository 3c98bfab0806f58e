import random
import zlib

import pytest

from oidocli.native.application import ffi, lib


def encode(message):
    frame = ffi.new("uint8_t[]", lib.FRAME_BYTES)
    length = lib.frame_encode(message, len(message), frame)
    assert length <= len(message) + lib.FRAME_OVERHEAD
    return ffi.buffer(frame, length)[:]


def decode(data):
    decoder, messages = ffi.new("frame_decoder *"), []
    while data:
        data = data[lib.frame_decode(decoder, data, len(data)) :]
        if decoder.message_bytes:
            messages.append(ffi.buffer(decoder.message, decoder.message_bytes)[:])
    return messages


def test_a_frame_is_cobs_of_the_message_and_zlibs_crc():
    message = bytes.fromhex("11 22 00 33")
    crc = zlib.crc32(message).to_bytes(4, "little")
    assert encode(message) == bytes.fromhex("00 03 11 22 06 33") + crc + b"\0"


@pytest.mark.parametrize("alphabet", [b"\0", b"\xff", b"\0\1", bytes(range(256))], ids=len)
def test_every_length_comes_back(alphabet):
    rng = random.Random(1)
    for length in range(1, lib.PROTOCOL_MESSAGE_BYTES + 1):
        message = bytes(rng.choices(alphabet, k=length))
        frame = encode(message)
        assert 0 not in frame[1:-1]
        assert decode(frame) == [message]


def test_any_flipped_bit_or_lost_byte_costs_at_most_its_own_frame():
    message = random.Random(2).randbytes(300)
    frame, following = encode(message), encode(b"next")
    for at in range(1, len(frame) - 1):
        for middle in [b"", *(bytes([frame[at] ^ 1 << bit]) for bit in range(8))]:
            assert decode(frame[:at] + middle + frame[at + 1 :] + following) == [b"next"]


def test_text_of_any_length_before_a_frame_is_skipped():
    assert decode(b"boot:0x8\r\n" * 1000 + encode(b"hello")) == [b"hello"]
