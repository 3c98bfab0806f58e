"""How the parts of an importer say no; `naming` puts the file's name in front."""

import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oidocli.errors import OidoError, unreadable

_SHORT = reprlib.Repr()
_SHORT.maxstring = 100
_SHORT.maxlevel = 2

_OTHER_FORMATS = {
    b"version https://git-lfs": (
        "is a Git LFS pointer, not the model",
        "Run `git lfs pull`, or download the file itself.",
    ),
    b"<": ("is a web page, not the model", "Download the file itself, not its page."),
    b"PK": (
        "is a zip or a bare PyTorch checkpoint, not a .nemo file",
        "Unzip it, or save the model with NeMo's save_to().",
    ),
}


class Refusal(OidoError):
    """Its problem completes a sentence that starts with the checkpoint's name."""


@contextmanager
def naming(path: Path, if_unreadable: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise OidoError(f"{path} {refusal.problem}.", refusal.next_step) from refusal
    except OSError as error:
        raise unreadable(path, error, if_unreadable) from error


def damaged(detail: str) -> Refusal:
    return Refusal(f"is damaged: {detail}", "Download or save it again.")


def unsupported(what: str) -> Refusal:
    return Refusal(
        what, "Use a Conformer model of the family of nvidia/stt_en_conformer_ctc_small."
    )


def explain_other_format(data: bytes) -> Refusal | None:
    """For the things that a download most often turns out to be."""
    if not data:
        return Refusal("is empty", "Download or copy it again.")
    for magic, words in _OTHER_FORMATS.items():
        if data[:512].lstrip().startswith(magic):
            return Refusal(*words)
    return None


def check_pieces(pieces: tuple[str, ...]) -> tuple[str, ...]:
    for piece in pieces:
        if any(character < " " or "\x7f" <= character <= "\x9f" for character in piece):
            raise unsupported(f"has a control character in its vocabulary ({quote(piece)})")
    return pieces


def quote(value: object) -> str:
    """Something from the file, kept short and without control characters."""
    return _SHORT.repr(value)
