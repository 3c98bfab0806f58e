"""The records in a board's output."""

from collections.abc import Iterator

from oidocli.board.link import unpack
from oidocli.native.application import ffi, lib
from oidocli.transcript import Command, Transcript


def whole_records(output: bytearray) -> Iterator[tuple[int, bytes]]:
    """Takes each one's kind and bytes off the front."""
    while len(output) >= ffi.sizeof("record_header"):
        header = unpack("record_header", output)
        if len(output) < header.bytes:
            return
        yield header.kind, bytes(output[: header.bytes])
        del output[: max(header.bytes, ffi.sizeof("record_header"))]


def read_result(record: bytes) -> Transcript:
    result = unpack("record_result", record)
    first_word = ffi.sizeof("record_result")
    text_start = first_word + result.word_count * ffi.sizeof("record_word")
    text_end = text_start + result.text_bytes
    command_end = text_end + result.command_bytes
    words = ffi.from_buffer("record_word[]", record[first_word:text_start])
    command = None
    if result.command_score != lib.NO_COMMANDS:
        command = Command.from_c(record[text_end:command_end], result.command_score)
    text, partial = record[text_start:text_end], record[command_end:]
    return Transcript.from_c(text, words, result.digest, command, partial)
