import string

import pytest

from oidocli.errors import OidoError
from oidocli.words.decoys import decoys
from oidocli.words.lists import LIST_BYTES, command_lines, compile_words
from oidocli.words.settings import WordSettings
from oidocli.words.spelling import Speller, UnspellableError

ENGLISH = Speller([" ", "'", *string.ascii_lowercase], "en")
SPANISH = Speller([" ", *string.ascii_lowercase, *"áéíóúñ"], "es")


@pytest.mark.parametrize(
    ("speller", "phrase", "spellings"),
    [
        (ENGLISH, "  Turn\u00a0on,  the \u201cLight\u201d!", [" turn on the light"]),
        (ENGLISH, "TURN ON THE FAN", [" turn on the fan"]),
        (ENGLISH, "What\u2019s 'up'?", [" what's up"]),
        (ENGLISH, "Jose\u0301 Straße\u200b", [" jose strasse"]),
        (ENGLISH, "Wi-Fi", [" wi fi", " wifi"]),
        (ENGLISH, "TV on", [" tv on", " t v on"]),
        (ENGLISH, "Volume 25.", [" volume twenty five"]),
        (ENGLISH, "101", [" one hundred and one", " one hundred one", " a hundred and one"]),
        (ENGLISH, "---", []),
        (SPANISH, "¿An\u0303o 16?", [" año dieciséis"]),
        (Speller([" ", *"acol·"], "ca"), "Col·la!", [" col la", " col·la"]),
    ],
)
def test_phrases_as_people_write_them(speller, phrase, spellings):
    assert speller.spellings(phrase) == spellings


@pytest.mark.parametrize(
    "part", ["1984", "2.5", "7:30", "1,000", "-5", "007", "2nd", "ESP32", "%", "&", "°", "光", "+"]
)
def test_what_can_be_said_in_several_ways_is_refused(part):
    with pytest.raises(UnspellableError) as refusal:
        ENGLISH.spellings(f"set {part} now")
    assert refusal.value.args == (part,)


def test_digits_need_a_known_language():
    for language in (None, "xx"):
        with pytest.raises(UnspellableError):
            Speller(string.ascii_lowercase, language).spellings("volume 5")


@pytest.fixture
def compiled(tmp_path):
    def compile_bytes(data, kind="commands", **settings):
        (tmp_path / "list.txt").write_bytes(data)
        return compile_words(WordSettings(**{kind: tmp_path / "list.txt"}, **settings), ENGLISH)

    return compile_bytes


def test_files_as_people_save_them(compiled):
    clean = compiled(b"lights on\nlights off\n")
    assert compiled(b"\xef\xbb\xbf# mine\r\n lights on \r\n\r\nlights off") == clean
    assert compiled(b"lights on\rlights off\r") == clean
    assert compiled(b"lights on;;\n;;\nlights off,\t\nlights on\n") == clean
    names = compiled(b"ada\nbo\ncy", "hotwords")
    assert compiled(b"Ada, Bo;\tCy", "hotwords") == names
    assert compiled(b"1. Ada\n2) Bo\n* Cy", "hotwords") == names


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("lights on".encode("utf-16"), "not UTF-8"),
        ("lights on".encode("utf-16-le"), "not UTF-8"),
        (b"caf\xe9", "not UTF-8"),
        (b"lights on\n\nwake me at 7:30", "line 3: the model cannot spell `7:30`"),
        (b"on and " * 40, "line 1: this phrase is over 200 bytes"),
        (b"lights on;lights off", "line 1: a semicolon or a tab"),
        (b"1.\tlights on\nlights off\t7", "line 2: a semicolon or a tab"),
        (b"a\n" * 600_000, "too long"),
        (
            b"\n".join(b"set the dial to %d and %d" % divmod(n, 100) for n in range(3000)),
            "too long",
        ),
    ],
    ids=range(9),
)
def test_bad_files_name_the_cause(compiled, data, cause):
    with pytest.raises(OidoError, match=cause):
        compiled(data)


def test_a_thousand_commands_fit(compiled):
    lines = (b"Set dial %d to %d" % divmod(n, 40) for n in range(1000))
    assert len(compiled(b"\n".join(lines))) > 50_000


@pytest.mark.parametrize(
    ("speller", "command", "some", "none_of"),
    [
        (ENGLISH, " turn on the oven", [" turn off the oven", " don't turn on the oven"], "offen"),
        (ENGLISH, " only once", [" do not only once"], "off"),
        (ENGLISH, " fan twenty one", [" fan twenty", " fan ninety nine"], "one one"),
        (ENGLISH, " sixteen up", [" sixty up", " sixteen down"], "tyteen"),
        (SPANISH, " sube dos", [" baja dos", " sube dieciséis", " no sube dos"], "don"),
    ],
)
def test_decoys_change_whole_words(speller, command, some, none_of):
    found = list(decoys([" hey"], [command], speller))
    assert {command, *(f" hey{decoy}" for decoy in some)} <= set(found)
    assert not any(none_of in decoy for decoy in found)


def test_a_model_of_unknown_language_gets_no_altered_decoys():
    assert list(decoys([""], [" on"], Speller(string.ascii_lowercase, None))) == [" on"]


@pytest.mark.parametrize("padding", range(4))
def test_decoys_fill_the_spare_room_and_are_no_commands(compiled, padding):
    lines = [f"{'a' * padding} Dial {a}{b} to 5".strip() for a in "abcdefgh" for b in "abcdefgh"]
    lists = compiled("\n".join(lines).encode())
    assert LIST_BYTES - 40 < len(lists) <= LIST_BYTES
    assert sorted(command_lines(lists)) == lines
