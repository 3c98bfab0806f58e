"""The model that training starts from: a checkpoint or random weights, with any new parts."""

import string
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from oidocli.errors import OidoError
from oidocli.model.checkpoint import load_checkpoint
from oidocli.model.conformer import Conformer, Streaming
from oidocli.model.trained_file import Trained
from oidocli.pipeline.cache import file_hash
from oidocli.quantize.encoder import STREAM_OF_ANY_MODEL, check_limits
from oidocli.speech import guess_language
from oidocli.train import untrained
from oidocli.train.vocabulary import Vocabulary

_DERIVED = "trained further from a model by "
_LONGEST_CREDIT = 100


@dataclass(frozen=True)
class Start:
    origin: Path | untrained.Size  # a checkpoint, or the size of a new model
    vocabulary: Path | int | None = None  # a file, or how many pieces to learn; else the origin's
    streaming: bool = False
    transducer: bool = False
    language: str | None = None
    source: Mapping[str, str] = field(default_factory=dict)  # the checkpoint's, as in `Trained`

    def key(self) -> object:
        """With the pieces, all that the first weights depend on."""
        origin = file_hash(self.origin) if isinstance(self.origin, Path) else repr(self.origin)
        return origin, self.streaming, self.transducer


def first_model(start: Start, lines: Iterable[str]) -> tuple[Trained, bool]:
    """Also says whether its head is new. A new vocabulary is learnt from `lines`."""
    old = load_checkpoint(start.origin) if isinstance(start.origin, Path) else None
    vocabulary = _vocabulary(start, lines)
    if isinstance(start.origin, untrained.Size):
        model = untrained.new_model(start.origin, vocabulary.pieces)
    else:
        assert old is not None
        keeps_pieces = old.pieces == vocabulary.pieces
        model = old if keeps_pieces else untrained.with_vocabulary(old, vocabulary.pieces)
    if (start.transducer or (old and old.transducer)) and not model.transducer:
        model = untrained.with_transducer(model)
    has_new_head = model is not old
    if start.streaming and not model.streaming:
        chunk, _, left_context = STREAM_OF_ANY_MODEL
        model = replace(model, streaming=Streaming(chunk, left_context))
    check_limits(model)
    return Trained(model, vocabulary.tokenizer, _source(start, model)), has_new_head


def _vocabulary(start: Start, lines: Iterable[str]) -> Vocabulary:
    if isinstance(start.vocabulary, int):
        return Vocabulary.learn(lines, start.vocabulary)
    path = start.vocabulary or start.origin
    assert isinstance(path, Path)
    if path.suffix.lower() == ".tnm":
        raise OidoError(
            f"{path} holds no tokenizer to split text with.",
            "Add --new-vocabulary: the pieces that the model knows keep their weights.",
        )
    return Vocabulary.read(path)


def _source(start: Start, model: Conformer) -> dict[str, str]:
    source = dict(start.source)
    credit = source.get("credit", _DERIVED)
    if not credit.startswith(_DERIVED) and len(_DERIVED + credit) <= _LONGEST_CREDIT:
        source["credit"] = _DERIVED + credit
    language = start.language
    if not language and start.vocabulary is not None:
        language = guess_language(model.pieces)
        letters = {letter for letter in "".join(model.pieces) if letter.isalpha()}
        if not language and (others := sorted(letters - set(string.ascii_letters))):
            raise OidoError(
                f"The text has letters that English lacks ({''.join(others[:20])}).",
                "Name its language, such as --language ca.",
            )
    return source | ({"language": language} if language else {})
