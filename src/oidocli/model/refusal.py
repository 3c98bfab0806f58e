"""How the parts of an importer say no; `load_checkpoint` puts the file's name in front."""

import reprlib

from oidocli.errors import OidoError

_SHORT = reprlib.Repr()
_SHORT.maxstring = 100
_SHORT.maxlevel = 2


class Refusal(OidoError):
    """Its problem completes a sentence that starts with the checkpoint's name."""


def damaged(detail: str) -> Refusal:
    return Refusal(f"is damaged: {detail}", "Download or save it again.")


def unsupported(what: str) -> Refusal:
    return Refusal(
        what, "Use a Conformer-CTC model of the family of nvidia/stt_en_conformer_ctc_small."
    )


def quote(value: object) -> str:
    """Something from the file, kept short and without control characters."""
    return _SHORT.repr(value)
