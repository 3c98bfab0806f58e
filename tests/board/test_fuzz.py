import shutil
import subprocess
from pathlib import Path

import pytest

from oidocli.paths import bundled

FIRMWARE = bundled("firmware")
ENGINE = FIRMWARE / "components" / "oido"
ROUNDS = 150


def test_no_byte_stream_breaks_the_application(tmp_path):
    compiler = shutil.which("gcc")
    if not compiler:
        pytest.skip("the sanitizers need gcc")
    app, program = FIRMWARE / "main" / "app", tmp_path / "fuzz"
    sources = [*app.glob("*.c"), *Path(__file__).parent.glob("fuzz/*.c")]
    sources += [ENGINE / "src" / name for name in ("crc32.c", "listener.c", "voice.c")]
    flags = [
        "-std=c11",
        "-O1",
        "-g",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-pthread",
        "-fno-sanitize-recover=all",
    ]
    includes = [f"-I{folder}" for folder in (app, ENGINE / "include", ENGINE / "src")]
    subprocess.run(
        [compiler, *flags, "-fsanitize=address,undefined", *includes, *sources, "-o", program],
        check=True,
    )
    run = subprocess.run([program, "1", str(ROUNDS)], capture_output=True, text=True, timeout=300)
    assert (run.stdout, run.stderr) == (f"{ROUNDS} jobs right\n", "")
