from pathlib import Path

import pytest
from support.command import fails, records, succeeds

from oidocli.board.flash import flash
from oidocli.speech import FOLDER

GREETING = FOLDER / "known_answer.flac"


@pytest.fixture(autouse=True)
def _lists(_empty_folder):
    Path("greetings.txt").write_text("Good morning!\r\nGood night\r\n", "utf-8-sig")
    Path("others.txt").write_text("Lights on\nLights off\n")
    Path("names.txt").write_text("Thwaite\n")


def heard(*options):
    [record] = records("transcribe", GREETING, *options)
    return record["text"], record.get("command", "absent"), record.get("command_score")


def test_lists_given_to_transcribe_act_alike_on_the_host_and_a_board(built):
    succeeds("flash", "virtual")
    found = heard("--commands", "greetings.txt")
    assert found[:2] == ("good morning", "Good morning!")
    assert heard("--commands", "greetings.txt", "--board") == found
    assert heard("--commands", "others.txt", "--board")[:2] == ("good morning", None)
    assert heard("--board") == ("good morning", "absent", None)
    printed = succeeds("transcribe", GREETING, "--commands", "greetings.txt").stdout
    assert printed == f"good morning => Good morning! [{found[2]:.2f}]\n"


def test_built_lists_are_flashed_alone_and_can_be_replaced_or_removed(built, librispeech):
    succeeds("flash", "virtual")
    Path("mine").mkdir()
    Path("mine/int8.yaml").write_text(
        "extends: int8\ncommands: ../greetings.txt\nhotwords: ../names.txt\n"
    )
    succeeds("build", "--profile", "mine/int8.yaml", "--no-firmware")
    assert 0 < flash(built, "virtual").written_bytes < 1000
    assert heard()[:2] == ("good morning", "Good morning!")
    assert heard("--board") == heard()
    assert heard("--board", "--commands", "others.txt")[:2] == ("good morning", None)
    name = librispeech / "dev-other/1255/74899/1255-74899-0014.flac"
    for options in ([], ["--board"], ["--board", "--commands", "others.txt"]):
        assert "mister thwaite some" in succeeds("transcribe", name, *options).stdout

    succeeds("build", "--profile", "int8", "--no-firmware")
    succeeds("flash", "virtual")
    assert heard("--board") == heard() == ("good morning", "absent", None)
    assert "thwaite" not in succeeds("transcribe", name, "--board").stdout


def test_mistakes_are_named(built):
    assert "missing.txt" in fails("transcribe", GREETING, "--hotwords", "missing.txt")
    assert "--commands" in fails("transcribe", GREETING, "--leading-phrase", "computer")
    Path("others.txt").write_text("Lights on\nDim to 50%\n")
    assert "line 2" in fails("build", "--profile", "int8", "--commands", "others.txt")


def test_another_vocabulary_is_told_how_to_get_a_language_model():
    tiny = Path(__file__).parents[1] / "model/data/tiny.nemo"
    message = fails("build", "--model", tiny)
    assert "--profile int8" in message and "oido train lm" in message
