"""What goes with a trained model: its language model, and the command that builds it."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from oidocli import console
from oidocli.corpus.text import normalise
from oidocli.errors import OidoError
from oidocli.language import BUNDLED
from oidocli.language.model import LanguageModel, hash_vocabulary
from oidocli.model.conformer import Conformer, FourBit
from oidocli.model.trained_file import Trained
from oidocli.profile.names import DEFAULT
from oidocli.train.language import Plan
from oidocli.train.language_job import LEAST_TOKENS, train_language_model
from oidocli.train.text import spelt_lines
from oidocli.train.vocabulary import Vocabulary

_ENGLISH = BUNDLED["english"]
# By four bits, streaming, and a language model.
_PROFILES = {
    (False, False, False): "int8",
    (False, False, True): DEFAULT,
    (True, False, False): "int4",
    (True, False, True): "int4-lm",
    (False, True, True): "streaming",
}


class LanguageSource:
    """The user's text; else a model over the same pieces; else the transcripts, if enough."""

    def __init__(
        self,
        first: Trained,
        origin: object,
        text: Path | None,
        transcripts: Sequence[str],
        work: Path,
    ) -> None:
        self._text, self._ready = text, None
        vocabulary = Vocabulary(first.model.pieces, first.tokenizer)
        if first.model.transducer:  # which takes no language model
            self._text = None
            if text:
                console.note(f"A transducer takes no language model, so none is made of {text}.")
        elif text and not _is_enough(text, vocabulary):
            raise OidoError(
                f"{text} has under {LEAST_TOKENS:,} pieces of text that the model can spell.",
                "Give more text in its language, one sentence a line, or leave --text out.",
            )
        elif not text:
            beside = [origin.with_suffix(".npz")] if isinstance(origin, Path) else []
            known = (path for path in (*beside, *BUNDLED.values()) if _suits(path, vocabulary))
            self._ready = next(known, None)
            if not self._ready:
                path = work / "transcripts.txt"
                path.write_text("\n".join(map(normalise, dict.fromkeys(transcripts))), "utf-8")
                self._text = path if _is_enough(path, vocabulary) else None
                if not self._text:
                    console.note("Too little text for a language model: --text FILE gives more.")

    @property
    def exists(self) -> bool:
        return bool(self._text or self._ready)

    @property
    def needs_file(self) -> bool:
        """The profiles already name the English one."""
        return self.exists and self._ready != _ENGLISH

    def write(self, model: Path, output: Path, threads: int | None) -> None:
        if self._ready:
            shutil.copyfile(self._ready, output)
        elif self._text:
            perplexity = train_language_model(self._text, model, output, Plan(), threads)
            console.note(f"The language model's validation perplexity is {perplexity:.2f} a piece.")


def _suits(path: Path, vocabulary: Vocabulary) -> bool:
    wanted = hash_vocabulary(vocabulary.pieces)
    return path.is_file() and LanguageModel.load(path).vocabulary == wanted


def _is_enough(text: Path, vocabulary: Vocabulary) -> bool:
    tokens = 0
    for line in spelt_lines(text, vocabulary.pieces):
        if (tokens := tokens + len(vocabulary.encode([line])[0])) >= LEAST_TOKENS:
            return True
    return False


def build_command(trained: Trained, path: Path, *, has_language_model: bool) -> str:
    """Where no bundled profile suits the model, it writes one beside it."""
    words = ["oido", "build", "--model", str(path)]
    if (profile := _profile(trained.model, path, has_language_model)) != DEFAULT:
        words += ["--profile", profile]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _profile(model: Conformer, path: Path, has_language_model: bool) -> str:
    is_four_bit = isinstance(model.subsampling.projection, FourBit)
    if name := _PROFILES.get((is_four_bit, bool(model.streaming), has_language_model)):
        return name
    file = path.with_name(
        f"streaming-int{4 if is_four_bit else 8}{'-lm' * has_language_model}.yaml"
    )
    if not file.exists():
        base = _PROFILES[is_four_bit, False, has_language_model]
        file.write_text(f"extends: {base}\nquantize:\n  streaming: true\n", "utf-8")
    return str(file)
