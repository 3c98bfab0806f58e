import subprocess
import sys
from pathlib import Path

import pytest
from support.command import run, succeeds

ROOT = Path(__file__).parents[2]


def test_the_command_reference_is_current():
    script = ROOT / "tools" / "command_reference.py"
    current = subprocess.check_output([sys.executable, script], encoding="utf-8")
    assert (ROOT / "docs" / "commands.md").read_text("utf-8") == current, "run `make docs`"


def imported_by(*arguments):
    done = succeeds(*arguments, program=[sys.executable, "-X", "importtime", "-m", "oidocli"])
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_nothing_slow():
    imported = imported_by("--help")
    assert "typer" in imported
    assert not imported & {"numpy", "pydantic", "rich", "av", "onnxruntime"}


def test_a_cached_build_and_a_transcription_import_only_what_they_need(warm_cache, clip):
    assert not imported_by("build") & {"numpy", "av", "onnxruntime", "huggingface_hub"}
    assert not imported_by("transcribe", clip) & {"ruamel", "rich", "onnxruntime", "serial"}


def test_profiles_are_listed_with_their_licence():
    table = succeeds("profiles").stdout.partition("\n\n")[0]
    rows = {line.split()[0]: line for line in table.splitlines()}
    assert "CC-BY-4.0" in rows["int8"]
    assert "fast" in rows


@pytest.mark.parametrize(
    "arguments", ["bench speed --host --board", "bench librispeech --float --port virtual"]
)
def test_options_that_contradict_each_other_are_refused(arguments):
    done = run(*arguments.split())
    assert done.returncode == 2
    assert "do not go together" in done.stderr
