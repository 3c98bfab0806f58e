"""Text as a recogniser writes it, so that case and punctuation are not counted as errors."""

import re
import unicodedata

_RESPELLINGS = str.maketrans(
    {
        "\N{LEFT SINGLE QUOTATION MARK}": "'",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
        "\N{MODIFIER LETTER APOSTROPHE}": "'",
        "\N{ACUTE ACCENT}": "'",
        "`": "'",
        "İ": "i",  # lower() would give it a second dot
        "Ŀ": "l·",
        "ŀ": "l·",
        "\N{SOFT HYPHEN}": "",
        "\N{ZERO WIDTH NON-JOINER}": "",
        "\N{ZERO WIDTH JOINER}": "",
    }
)
_OTHER_DOTS = re.compile(r"(?<!l)·|·(?!l)")
_QUOTATION = re.compile(r"(?<!\S)'((?:[^']|(?<=\S)'(?=\S)){1,1000})'(?!\S)")


def normalise(text: str) -> str:
    """Lower case and NFC, with a space in place of punctuation and symbols.

    Every language's letters, marks and digits stay, as do apostrophes and the dot of l·l.
    """
    text = unicodedata.normalize("NFC", text).translate(_RESPELLINGS).lower()
    text = "".join(c if c in "'·" or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    words = _QUOTATION.sub(r"\1", _OTHER_DOTS.sub(" ", text)).split()
    return unicodedata.normalize("NFC", " ".join(word for word in words if word.strip("'")))
