"""The pieces that a language model is trained over, and how text is split into them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sentencepiece import SentencePieceProcessor

from oidocli.errors import OidoError, unreadable
from oidocli.model import nemo_archive
from oidocli.model.nemo_config import read_config
from oidocli.model.nemo_pieces import find_tokenizer, read_pieces, sentence_pieces
from oidocli.model.refusal import Refusal


@dataclass(frozen=True)
class Vocabulary:
    pieces: tuple[str, ...]
    tokenizer: bytes | None  # a SentencePiece model; without one, each piece is a character

    @classmethod
    def read(cls, path: Path) -> Self:
        """From a SentencePiece `.model` file, or else from a NeMo checkpoint."""
        try:
            if path.suffix == ".model":
                data = path.read_bytes()
                return cls(sentence_pieces(data), data)
            if path.suffix == ".tnm":
                raise Refusal("holds no tokenizer to split text with", "")
            members = nemo_archive.read_members(path)
            config = read_config(members[nemo_archive.CONFIG])
            named = config.tokenizer_path
            tokenizer = None if named is None else find_tokenizer(named, members)
            return cls(read_pieces(config, members), tokenizer)
        except Refusal as refusal:
            raise OidoError(
                f"{path} {refusal.problem}.",
                "Give --model a .nemo checkpoint or a SentencePiece .model file.",
            ) from refusal
        except OSError as error:
            raise unreadable(path, error) from error

    def encode(self, lines: list[str]) -> list[list[int]]:
        if self.tokenizer is None:
            index = {piece: number for number, piece in enumerate(self.pieces)}
            return [[index[character] for character in f" {line}"] for line in lines]
        encoded: list[list[int]] = SentencePieceProcessor(model_proto=self.tokenizer).encode(
            lines, num_threads=1
        )
        return encoded
