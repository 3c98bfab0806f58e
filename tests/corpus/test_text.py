import pytest

from oidocli.corpus.text import normalise


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  DON'T stop, now!", "don't stop now"),
        ("don\N{RIGHT SINGLE QUOTATION MARK}t", "don't"),
        ("¿An\N{COMBINING TILDE}o?", "año"),
        ("well-known 42", "well known 42"),
        ("COL·LEGI, coŀlegi · Força", "col·legi col·legi força"),
        ("He said: 'I don't.' The boys' den", "he said i don't the boys' den"),
        ("Stra\N{SOFT HYPHEN}ße İzmir हिन्दी", "straße izmir हिन्दी"),
    ],
)
def test_normalising_keeps_letters_and_apostrophes(text, expected):
    assert normalise(text) == normalise(expected) == expected
