"""The pieces that a model is trained over, and how text is split into them."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Self

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from oidocli.corpus.text import normalise
from oidocli.errors import OidoError, unreadable
from oidocli.model import nemo_archive
from oidocli.model.nemo_config import read_config
from oidocli.model.nemo_pieces import find_tokenizer, read_pieces, sentence_pieces
from oidocli.model.refusal import Refusal
from oidocli.model.trained_file import is_trained_file, read_trained

_MOST_LINES = 500_000  # plenty to choose pieces from


@dataclass(frozen=True)
class Vocabulary:
    pieces: tuple[str, ...]
    tokenizer: bytes | None  # a SentencePiece model; without one, each piece is a character

    @classmethod
    def read(cls, path: Path) -> Self:
        """From a SentencePiece `.model` file, or else from a checkpoint."""
        try:
            if path.suffix == ".model":
                data = path.read_bytes()
                return cls(sentence_pieces(data), data)
            if is_trained_file(path):
                trained = read_trained(path)
                return cls(trained.model.pieces, trained.tokenizer)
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
                "Give --model a .nemo or .oido checkpoint, or a SentencePiece .model file.",
            ) from refusal
        except OSError as error:
            raise unreadable(path, error) from error

    @classmethod
    def learn(cls, lines: Iterable[str], pieces: int) -> Self:
        """At most that many pieces, by byte-pair encoding, but every letter of the text."""
        # Nobody says a digit: with no piece for it, a row that has one is reported.
        folded = map(normalise, lines)
        spoken = (text for text in folded if text and not any(map(str.isdigit, text)))
        texts = list(islice(spoken, _MOST_LINES))
        if not texts:
            raise OidoError("The text holds no words.", "Check the data set's transcripts.")
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model,
            model_type="bpe",
            vocab_size=max(pieces, len(set(chain(*texts))) + 2),
            hard_vocab_limit=False,
            character_coverage=1,
            normalization_rule_name="identity",  # the default would rewrite some letters
            bos_id=-1,
            eos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
        return cls(sentence_pieces(model.getvalue()), model.getvalue())

    def unknown_letters(self, text: str) -> str:
        return "".join(sorted(set(text) - self._letters))

    @cached_property
    def _letters(self) -> set[str]:
        return set("".join(self.pieces))

    @cached_property
    def _processor(self) -> SentencePieceProcessor:
        return SentencePieceProcessor(model_proto=self.tokenizer)

    def encode(self, lines: list[str]) -> list[list[int]]:
        if self.tokenizer is None:
            index = {piece: number for number, piece in enumerate(self.pieces)}
            return [[index[character] for character in f" {line}"] for line in lines]
        encoded: list[list[int]] = self._processor.encode(lines, num_threads=1)
        return encoded
