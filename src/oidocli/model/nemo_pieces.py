"""The text of each output class, from the archive's SentencePiece model or list of characters."""

from pathlib import PureWindowsPath

from sentencepiece import SentencePieceProcessor

from oidocli.model.nemo_config import Config
from oidocli.model.refusal import check_pieces, damaged, unsupported

_WORD_MARK = "\u2581"


def read_pieces(config: Config, members: dict[str, bytes]) -> tuple[str, ...]:
    if config.tokenizer_path is None:
        return check_pieces(_characters(config.vocabulary))
    return check_pieces(sentence_pieces(find_tokenizer(config.tokenizer_path, members)))


def _characters(vocabulary: object) -> tuple[str, ...]:
    if not isinstance(vocabulary, list) or not all(isinstance(c, str) for c in vocabulary):
        raise damaged("it has neither a tokenizer nor a list of characters")
    return tuple(vocabulary)


def find_tokenizer(path: str, members: dict[str, bytes]) -> bytes:
    # Older files keep the path on the training machine. A Windows path splits at either slash.
    for name in (PureWindowsPath(path.removeprefix("nemo:")).name, "tokenizer.model"):
        if members.get(name):
            return members[name]
    raise damaged("its tokenizer is missing")


def sentence_pieces(data: bytes) -> tuple[str, ...]:
    try:
        tokenizer = SentencePieceProcessor(model_proto=data)
        texts = [tokenizer.id_to_piece(index) for index in range(len(tokenizer))]
    except (RuntimeError, UnicodeDecodeError) as error:
        raise damaged("its tokenizer is not a SentencePiece model") from error
    if any(tokenizer.is_byte(index) for index in range(len(texts))):
        raise unsupported("has a tokenizer with byte_fallback")
    return tuple(
        ""
        if tokenizer.is_unknown(index) or tokenizer.is_control(index)
        else text.replace(_WORD_MARK, " ")
        for index, text in enumerate(texts)
    )
