"""Imports a `.tlm` file: the GRU language model that is published beside a `.tnm`."""

from collections.abc import Sequence
from pathlib import Path

from oidocli.language.model import LanguageModel, hash_vocabulary
from oidocli.model.packed_file import PackedFile
from oidocli.model.refusal import Refusal, damaged, naming

MAGIC = b"TLM1"
# Its authors tuned a file's own settings with no prior, and it has no lexicon.
TLM_SETTINGS = {"weight": 0.45, "prior": 0, "bonus": 0, "word_weight": 0, "pair_penalty": 0}
_MOST_WEIGHT, _MOST_BONUS = 200, 1000  # hundredths; what a profile may set


def read_tlm(path: Path, pieces: Sequence[str]) -> tuple[LanguageModel, dict[str, float]]:
    """The model, and whichever of `weight` and `bonus` the file sets.

    The file holds no vocabulary, so only its size can be checked against `pieces`.
    """
    with naming(path, "Check the path."):
        file = PackedFile(path, MAGIC)
        classes, width, hidden, weight, bonus, _, _ = file.header(7)
        if 0 in (classes, width, hidden):
            raise damaged("its header gives a size of 0")
        if weight > _MOST_WEIGHT or bonus > _MOST_BONUS:
            raise damaged(
                f"it asks for a weight of {weight / 100:g} and a bonus of {bonus / 100:g}"
            )
        embedding = file.matrix(classes, width, "the embedding").weight
        layers = (
            file.matrix(3 * hidden, width, "the GRU"),
            file.matrix(3 * hidden, hidden, "the GRU"),
            file.matrix(classes, hidden, "the output layer"),
        )
        file.finish()
        if classes - len(pieces) not in (0, 1):  # the class that opens a sentence may be extra
            raise Refusal(
                f"is for a vocabulary of {classes:,} pieces, and the model has {len(pieces):,}",
                "Use the .tlm file that was published with the model.",
            )
    hundredths = {"weight": weight, "bonus": bonus}
    settings = {name: value / 100 for name, value in hundredths.items() if value}
    return LanguageModel(hash_vocabulary(pieces), embedding, *layers), settings
