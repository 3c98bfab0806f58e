"""The package as users get it: a wheel, built from the sdist, run away from the checkout."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from board import fake_esp_idf
from support.command import records, succeeds

ROOT = Path(__file__).parents[2]


def install_wheel(folder, prebuilt):
    """Into a new environment that borrows this one's dependencies, so that it needs no network."""
    make_sdist = f"import scikit_build_core.build as b; b.build_sdist({str(folder)!r})"
    tools = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", make_sdist], cwd=ROOT, check=True)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-index", "--no-cache-dir"]
    build = ["wheel", *offline, "--no-build-isolation", "-w", folder, *folder.glob("*.tar.gz")]
    build.append(f"--config-settings=cmake.define.OIDO_PREBUILT={prebuilt}")
    subprocess.run([*pip, *build], env=tools, check=True)

    home = {"base": str(folder / "venv"), "platbase": str(folder / "venv")}
    venv.create(home["base"])
    scripts, packages = (Path(sysconfig.get_path(n, "venv", home)) for n in ("scripts", "purelib"))
    install = ["--python", home["base"], "install", *offline, *folder.glob("*.whl")]
    subprocess.run([*pip, *install], check=True)
    (packages / "dependencies.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return scripts, packages


def test_a_wheel_builds_flashes_and_transcribes(
    checkpoint, default_build, xtensa_tools, tmp_path, monkeypatch
):
    with monkeypatch.context() as release:
        fake_esp_idf.install(tmp_path / "esp-idf", release)
        release.setenv("OIDO_HOME", str(tmp_path / "release"))
        succeeds(ROOT / "tools" / "prebuild.py", tmp_path / "prebuilt", program=[sys.executable])
    scripts, packages = install_wheel(tmp_path, tmp_path / "prebuilt")
    monkeypatch.setenv("PATH", str(scripts))  # no compiler of any kind
    monkeypatch.chdir(tmp_path)
    where = "from oidocli.paths import bundled; print(bundled('firmware'))"
    firmware = Path(succeeds("-c", where, program=[scripts / "python"]).stdout.strip())
    assert firmware.is_relative_to(packages.resolve())
    assert (firmware / "components" / "oido" / "include" / "oido.h").is_file()

    oido = {"program": [scripts / "oido"]}
    succeeds("build", "--model", checkpoint, **oido)
    assert Path("build", "int8-lm", "model.bin").read_bytes() == default_build.image
    assert Path("build/int8-lm/firmware/oido.bin").read_bytes() == fake_esp_idf.application("oido")
    succeeds("flash", "virtual", **oido)
    clip = packages / "oidocli" / "speech" / "known_answer.flac"
    [heard] = records("transcribe", clip, "--port", "virtual", **oido)
    assert heard["text"] == "good morning"
    assert records("bench", "speed", clip, **oido)[0]["digests"] == [heard["digest"]]
