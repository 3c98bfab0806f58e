import dataclasses
import hashlib
import shutil
from pathlib import Path

import pytest
from support.command import fails, records, succeeds

from oidocli.errors import OidoError
from oidocli.pipeline import steps
from oidocli.pipeline.folder import Build
from oidocli.pipeline.recipe import Recipe

TINY = Path(__file__).parents[1] / "model" / "data" / "tiny.nemo"


def contents(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir()}


def test_a_build_without_esp_idf_has_the_model_and_says_what_is_missing(warm_cache, default_build):
    done = succeeds("build")
    folder = Path("build", "int8-lm")
    files = {"model.bin", "partitions.csv", "settings.bin", "manifest.json", "NOTICE"}
    assert set(contents(folder)) == files
    assert contents(folder) == contents(default_build.folder)
    assert "ESP-IDF" in done.stderr
    assert len(done.stderr.splitlines()) == 1
    notice = (folder / "NOTICE").read_text()
    assert "NVIDIA" in notice
    assert "CC-BY-4.0" in notice
    assert "LibriTTS" in notice

    assert "ESP-IDF" in fails("firmware")
    assert contents(folder) == contents(default_build.folder)


def test_the_steps_one_at_a_time_give_a_fresh_builds_bytes(tmp_path, monkeypatch):
    succeeds("build", "--profile", "int8", "--model", TINY)
    whole = contents(Path("build", "int8"))
    assert "NVIDIA" not in Path("build", "int8", "NOTICE").read_text()

    shutil.rmtree("build")
    monkeypatch.setenv("OIDO_HOME", str(tmp_path / "another"))
    succeeds("quantize", "--profile", "int8", "--model", TINY)
    succeeds("pack")
    assert contents(Path("build", "int8")) == whole


def test_other_inputs_give_another_image(librispeech):
    Path("own.yaml").write_text(f"model:\n  file: '{TINY}'\n  licence: MIT\n")
    speech = Path("speech")
    speech.mkdir()
    for path in sorted(librispeech.glob("dev-clean/*/*/*.flac"))[:8]:
        shutil.copy(path, speech)
    ids = set()
    for options in ([], ["--calibrate", speech]):
        succeeds("build", "--profile", "own.yaml", *options)
        [found] = records("inspect")
        assert (found["profile"], found["checkpoint"]["licence"]) == ("own", "MIT")
        ids.add(found["image_id"])
    assert len(ids) == 2


def test_a_build_that_has_drifted_is_not_written(monkeypatch):
    import oidocli.speech
    from oidocli.model.checkpoint import load_checkpoint

    model = load_checkpoint(TINY)
    head = dataclasses.replace(model.head, weight=-model.head.weight)
    models = iter([dataclasses.replace(model, head=head), model])
    monkeypatch.setattr("oidocli.model.checkpoint.load_checkpoint", lambda _path: next(models))
    monkeypatch.setattr(
        oidocli.speech, "calibration_clips", lambda _: [oidocli.speech.check_clip()]
    )
    steps.quantize(Recipe("int8", model=TINY))
    with pytest.raises(OidoError, match="float"):
        steps.build(Recipe("int8", model=TINY), firmware=False)
    assert not Path("build").exists()


def test_a_model_too_large_is_refused_before_it_is_quantized(checkpoint, monkeypatch):
    from oidocli.model.checkpoint import load_checkpoint

    model = load_checkpoint(checkpoint)
    large = dataclasses.replace(model, blocks=2 * model.blocks)
    monkeypatch.setattr("oidocli.model.checkpoint.load_checkpoint", lambda _path: large)
    with pytest.raises(OidoError, match=r"need 22.8 MB of flash.*has 16.3 MB.*at most about 14 M"):
        steps.build(Recipe("int8", model=checkpoint), firmware=False)


def test_a_bad_checkpoint_leaves_the_last_build_as_it_was(built, checkpoint, clip):
    before = contents(built)
    Path("cut.nemo").write_bytes(checkpoint.read_bytes()[:1_000_000])
    Path("empty.nemo").touch()
    for wrong in ("gone.nemo", "cut.nemo", "empty.nemo", clip):
        assert str(wrong) in fails("build", "--model", wrong)
    assert contents(built) == before
    assert list(built.parent.iterdir()) == [built]


def test_with_no_checkpoint_and_no_hub_the_other_ways_are_named():
    message = fails("build")
    assert "--model" in message
    assert "OIDO_MODELS" in message
    assert not Path("build").exists()


def test_a_wrong_profile_or_calibration_folder(warm_cache):
    assert "fast" in fails("build", "--profile", "int9")
    assert "gone.yaml" in fails("build", "--profile", "gone.yaml")
    assert "gone is not a folder" in fails("build", "--calibrate", "gone")


def test_what_is_in_the_builds_place_is_left_alone(warm_cache):
    Path("build").write_text("a script")
    assert "build" in fails("build")
    assert Path("build").read_text() == "a script"


def test_firmware_joins_a_build_only_if_it_compiles(built, monkeypatch):
    def compiles(output):
        output.mkdir()
        (output / "oido.bin").write_text("application")

    def breaks(output):
        output.mkdir()
        raise OidoError("ESP-IDF failed.", "Read its log.")

    monkeypatch.setattr(steps, "build_firmware", compiles)
    assert steps.add_firmware(Build.at(built)).has_firmware
    assert "ESP-IDF" in (built / "NOTICE").read_text()

    monkeypatch.setattr(steps, "build_firmware", breaks)
    with pytest.raises(OidoError, match="ESP-IDF failed"):
        steps.build(Recipe("int8"), firmware=True)
    assert (built / "firmware" / "oido.bin").read_text() == "application"
