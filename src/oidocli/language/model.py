"""The float language model, and the file that `oido train lm` writes."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from oidocli.errors import OidoError, unreadable
from oidocli.language.lexicon import Lexicon
from oidocli.model.conformer import Floats, Linear

_FORMAT = 1


def hash_vocabulary(pieces: Sequence[str]) -> str:
    """Depends on the pieces and their order alone, not on the tokenizer file that held them."""
    return hashlib.sha256(json.dumps(list(pieces)).encode()).hexdigest()


@dataclass(frozen=True)
class LanguageModel:
    """One GRU layer with PyTorch's equations; gates are ordered reset, update, new.

    Class i is piece i. An utterance opens with the last class, fed to a state of zeros.
    """

    vocabulary: str  # hash_vocabulary of the pieces
    embedding: Floats  # (classes, embedding)
    input: Linear  # (3 * hidden, embedding)
    recurrent: Linear  # (3 * hidden, hidden)
    output: Linear  # (classes, hidden)
    lexicon: Lexicon | None = None

    @property
    def classes(self) -> int:
        return len(self.embedding)

    @property
    def hidden(self) -> int:
        return int(self.output.weight.shape[1])

    def step(self, state: Floats, pieces: NDArray[np.integer[Any]]) -> tuple[Floats, Floats]:
        """From states (rows, hidden) and a piece a row: the new states, and the next logits."""
        given = self.embedding[pieces] @ self.input.weight.T + self.input.bias
        held = state @ self.recurrent.weight.T + self.recurrent.bias
        new = np.s_[:, 2 * self.hidden :]
        reset, update, _ = np.split(0.5 + 0.5 * np.tanh((given + held) / 2), 3, axis=1)
        state = update * state + (1 - update) * np.tanh(given[new] + reset * held[new])
        return state, state @ self.output.weight.T + self.output.bias

    def save(self, path: Path) -> None:
        """Writes a NumPy archive. Matrices keep 8 bits and a scale a row, as on the chip."""
        arrays = _round_rows("embedding", self.embedding)
        for name in ("input", "recurrent", "output"):
            layer = getattr(self, name)
            arrays |= _round_rows(name, layer.weight) | {f"{name}.bias": layer.bias}
        if self.lexicon:
            arrays |= {"lexicon": self.lexicon.filter, "unlisted": np.array(self.lexicon.unlisted)}
        with path.open("wb") as file:
            np.savez_compressed(
                file, allow_pickle=False, format=_FORMAT, vocabulary=self.vocabulary, **arrays
            )

    @classmethod
    def load(cls, path: Path) -> "LanguageModel":
        try:
            with path.open("rb") as file:
                arrays = dict(np.lib.npyio.NpzFile(file))
            if arrays["format"] != _FORMAT:
                raise ValueError("another version")

            def matrix(name: str) -> Floats:
                return np.asarray(arrays[name] * arrays[f"{name}.scale"], np.float32)

            def layer(name: str) -> Linear:
                return Linear(matrix(name), arrays[f"{name}.bias"].astype(np.float32))

            layers = layer("input"), layer("recurrent"), layer("output")
            lexicon = None
            if "lexicon" in arrays:
                lexicon = Lexicon(arrays["lexicon"].astype(np.uint8), float(arrays["unlisted"]))
            return cls(str(arrays["vocabulary"]), matrix("embedding"), *layers, lexicon)._checked()
        except (BadZipFile, KeyError, ValueError, EOFError, zlib.error) as error:
            raise OidoError(
                f"{path} is not a language model of this version of oido, or is damaged.",
                "Make one with `oido train lm`.",
            ) from error
        except OSError as error:
            raise unreadable(path, error) from error

    def _checked(self) -> "LanguageModel":
        (classes, embedding), (_, hidden) = self.embedding.shape, self.output.weight.shape
        arrays = [self.embedding]
        for layer, shape in (
            (self.input, (3 * hidden, embedding)),
            (self.recurrent, (3 * hidden, hidden)),
            (self.output, (classes, hidden)),
        ):
            if layer.weight.shape != shape or layer.bias.shape != shape[:1]:
                raise ValueError("shapes disagree")
            arrays += [layer.weight, layer.bias]
        if not all(np.isfinite(array).all() for array in arrays):
            raise ValueError("a value is not finite")
        if self.lexicon and not (self.lexicon.filter.ndim == 1 and 0 < self.lexicon.unlisted <= 1):
            raise ValueError("not a lexicon")
        return self


def _round_rows(name: str, matrix: Floats) -> dict[str, np.ndarray]:
    scale = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12) / 127
    return {name: np.rint(matrix / scale).astype(np.int8), f"{name}.scale": scale}
