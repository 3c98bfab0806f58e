import json
import shutil
import wave
from pathlib import Path

import pytest
from support.command import fails, records, run, succeeds

from oidocli.board import ports
from oidocli.speech import CHECK_TEXT, KNOWN_ANSWER_TEXT


def test_text_alone_goes_to_standard_output(built, clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)  # the last build is found from anywhere
    done = succeeds("transcribe", clip)
    assert (done.stdout, done.stderr) == (CHECK_TEXT + "\n", "Profile int8, on the host.\n")
    with clip.open("rb") as audio:
        assert succeeds("transcribe", "-", stdin=audio).stdout == done.stdout


def test_the_virtual_board_gives_the_hosts_result(built, clip):
    if ports.attached():
        pytest.skip("--board would choose the real board that is attached")
    assert KNOWN_ANSWER_TEXT in succeeds("flash", "virtual").stdout
    assert "no change" in succeeds("flash", "virtual").stdout
    [host] = records("transcribe", clip)
    [board] = records("transcribe", clip, "--board", "--profile", "int8")
    assert (host.pop("device"), board.pop("device")) == ("host", "virtual board")
    assert host == board
    assert (host["file"], host["text"], host["profile"]) == (str(clip), CHECK_TEXT, "int8")
    assert [word["text"] for word in host["words"]] == CHECK_TEXT.split()


@pytest.mark.parametrize("device", [[], ["--port", "virtual"]])
def test_bad_files_do_not_stop_the_others(built, clip, device):
    succeeds("flash", "virtual")
    Path("empty.wav").touch()
    Path("text.wav").write_text("not audio")
    Path("cut.flac").write_bytes(clip.read_bytes()[:40_000])
    with wave.open("none.wav", "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
    bad = ["build", "gone.wav", "empty.wav", "text.wav", "cut.flac"]

    done = run("transcribe", *bad, "none.wav", clip, "--json", *device)
    assert done.returncode == 1
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == ["", CHECK_TEXT]
    problems = done.stderr.splitlines()[::2]
    assert all(name in problem for name, problem in zip(bad, problems, strict=True))


def test_a_files_name_cannot_steer_the_terminal(built, clip):
    assert "\x1b" not in fails("transcribe", "\x1b[2J.wav")


def test_without_a_build(clip):
    for command in (["flash", "virtual"], ["inspect"], ["bench", "speed"]):
        assert "Run `oido build`" in fails(*command)
    assert "oido build --profile fast" in fails("transcribe", clip, "--profile", "fast")


@pytest.mark.parametrize("damage", ["missing", "truncated", "flipped", "other file"])
def test_a_damaged_image_is_neither_run_nor_flashed(built, clip, damage):
    model = built / "model.bin"
    image = bytearray(model.read_bytes())
    if damage == "missing":
        model.unlink()
    elif damage == "other file":
        shutil.copy(clip, model)
    else:
        image[5_000_000] ^= 1
        model.write_bytes(image[:100_000] if damage == "truncated" else image)
    for command in (["transcribe", clip], ["flash", "virtual"], ["inspect", model]):
        message = fails(*command)
        assert "model.bin" in message
        assert "oido build" in message
    succeeds("build", "--profile", "int8")
    succeeds("inspect")


def test_a_wrong_port(built, clip, tmp_path):
    assert "oido flash virtual" in fails("transcribe", clip, "--port", "virtual")
    gone = tmp_path / "ttyGONE"
    assert "There is no port" in fails("transcribe", clip, "--port", gone)
    assert "There is no port" in fails("flash", gone)
    Path("plain").touch()
    assert "serial port" in fails("transcribe", clip, "--port", tmp_path / "plain")


def test_a_board_that_holds_another_profile_is_an_error(built, clip):
    succeeds("flash", "virtual")
    Path("mine.yaml").write_text("extends: int8")
    succeeds("build", "--profile", "mine.yaml")
    message = fails("transcribe", clip, "--port", "virtual", "--profile", "mine")
    assert "holds the profile int8, not mine" in message


def test_a_profile_edited_since_its_build_is_not_passed_off_as_built(built, clip):
    Path("int8.yaml").write_text("extends: int8")
    succeeds("transcribe", clip, "--profile", "int8.yaml")
    Path("int8.yaml").write_text("extends: fast")
    assert "oido build --profile int8.yaml" in fails("transcribe", clip, "--profile", "int8.yaml")
