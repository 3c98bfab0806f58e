"""`import oidocli`, and completion in the shell."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from support.command import succeeds

import oidocli
from oidocli.speech import FOLDER, check_clip

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_manuals_example_prints_what_it_says(starter_cache, heard):
    [example] = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    shutil.copy(FOLDER / "check.flac", "clip.wav")
    lines = succeeds("-c", example, program=[sys.executable]).stdout.splitlines()
    assert lines[0] == heard.text
    assert [line.split()[-1] for line in lines[1:]] == heard.text.split()
    assert Path("build", "starter", "model.bin").is_file()


def test_the_manual_names_the_whole_interface():
    assert all(f"`{name}" in PAGE.read_text("utf-8") for name in oidocli.__all__)


def test_files_samples_and_blocks_give_one_result_on_both_devices(starter_cache, heard):
    Path("commands.txt").write_text(f"good night\n{heard.text}\n")
    oidocli.build("starter", commands="commands.txt", firmware=False)
    succeeds("flash", "virtual")
    samples, results = check_clip(), set()
    for port in (None, "virtual"):
        with oidocli.Recognizer(port=port) as recognizer:
            with pytest.raises(oidocli.OidoError, match="Cannot read"):
                recognizer.transcribe("gone.wav")
            with pytest.raises(TypeError, match="int16"):
                recognizer.transcribe(samples / 32768)
            forms = (FOLDER / "check.flac", samples, np.array_split(samples, 7))
            results |= set(map(recognizer.transcribe, forms))
    [result] = results
    assert (result.text, result.digest) == (heard.text, heard.digest)
    assert result.command.text == heard.text


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("transc", "transcribe"),
        ("bench sp", "speed"),
        ("transcribe --form", "--format"),
        ("build --profile int4", "int4 int4-lm"),
        ("flash --profile fa", "far-field fast"),
        ("build --target x", "xiao-esp32s3-sense"),
    ],
)
def test_bash_completes(typed, offered):
    if not shutil.which("bash"):
        pytest.skip("there is no bash")
    script = f"""PATH=$0:$PATH; eval "$(oido --show-completion)"
        COMP_WORDS=(oido {typed}); COMP_CWORD={len(typed.split())}
        _oido_completion oido; echo "${{COMPREPLY[@]}}" """
    done = subprocess.run(
        ["bash", "-c", script, sysconfig.get_path("scripts")], capture_output=True
    )
    assert done.stdout.decode().strip() == offered
