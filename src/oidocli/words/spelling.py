"""From a phrase as people write it to the ways in which the model may spell it when it is said."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import islice, product

from num2words import num2words

MOST_SPELLINGS = 16
GREATEST_NUMBER = 1000  # beyond it, 1984 may be a year and 2580 a code

# Punctuation that is said aloud, and so cannot be dropped.
_SPOKEN_MARKS = "%&@#*§"
_APOSTROPHES = str.maketrans("\u2018\u2019\u02bc`\u00b4", "'" * 5)
_HYPHEN = r"[-\u2010\u2011]"
# A decimal, a time, a fraction, a range, or a sign.
_COMPOUND_NUMBER = re.compile(r"\d*[.:/]\d+|\d+[,\u2013-]\d+|(?<!\S)[\u2212-]\d+")


class UnspellableError(Exception):
    """Its argument is the part of the phrase that is at fault."""


class Speller:
    def __init__(self, pieces: Sequence[str], language: str | None) -> None:
        self._alphabet = set("".join(pieces)) - {" "}
        self.language = language

    def spellings(self, phrase: str) -> list[str]:
        """Each has a space before every word. There are none for a phrase without words."""
        text = unicodedata.normalize("NFKC", phrase.translate(_APOSTROPHES))
        if compound := _COMPOUND_NUMBER.search(text):
            raise UnspellableError(compound[0])
        if text.isupper() and len(text.split()) > 1:  # all in capitals, so they mark no initials
            text = text.lower()
        choices = [self._word(word) for word in text.split()]
        ways = islice(product(*choices), MOST_SPELLINGS)
        spelt = ("".join(f" {word}" for word in " ".join(way).split()) for way in ways)
        return list(dict.fromkeys(filter(None, spelt)))

    def _word(self, word: str) -> list[str]:
        """The model may write "Wi-Fi" as two words or one, and "TV" as one word or as letters."""
        kept = "".join(" " if _is_silent(c) else c for c in word if unicodedata.category(c) != "Cf")
        parts = [part for part in (part.strip("'") for part in kept.split()) if part]
        ways = [" ".join(way) for way in islice(product(*map(self._part, parts)), MOST_SPELLINGS)]
        if re.search(rf"\w(?:{_HYPHEN}|\.)\w", word) and not re.search(r"\d", word):
            ways.append(self._letters("".join(parts)))
        marked = re.sub(r"^\W+|\W+$", "", word.lower())
        if len(parts) > 1 and set(marked) <= self._alphabet:  # as Catalan's "col·la"
            ways.append(marked)
        return ways

    def _part(self, part: str) -> list[str]:
        if re.search(r"\d", part):
            return [self._letters(way) for way in self._number(part)]
        letters = self._letters(part)
        is_initials = part.isalpha() and part.isupper() and len(part) <= 4
        return [letters, " ".join(letters)] if is_initials else [letters]

    def _number(self, part: str) -> list[str]:
        is_plain = re.fullmatch("0|[1-9][0-9]{0,3}", part) and int(part) <= GREATEST_NUMBER
        if not is_plain or self.language is None:
            raise UnspellableError(part)
        try:
            words = re.sub("[-,]", " ", num2words(int(part), lang=self.language))
        except NotImplementedError:
            raise UnspellableError(part) from None
        if self.language != "en":
            return [words]
        ways = [words, words.replace(" and ", " ")]
        return [*ways, "a" + words.removeprefix("one")] if words.startswith("one ") else ways

    def _letters(self, text: str) -> str:
        return "".join(" " if c == " " else self._letter(c) for c in text)

    def _letter(self, character: str) -> str:
        """As it is, or in the other case, or without its accent: whichever the model has."""
        bare = "".join(
            c for c in unicodedata.normalize("NFD", character) if not unicodedata.combining(c)
        )
        for form in (character, bare):
            for cased in (form, form.casefold(), form.upper()):
                if set(cased) <= self._alphabet:
                    return cased
        if character == "'":
            return ""
        raise UnspellableError(character)


def _is_silent(character: str) -> bool:
    is_punctuation = unicodedata.category(character).startswith("P")
    return is_punctuation and character != "'" and character not in _SPOKEN_MARKS
