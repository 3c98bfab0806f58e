"""The package as users get it, run away from the checkout with the bundled model."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from board import fake_esp_idf
from support.command import records, succeeds

ROOT = Path(__file__).parents[2]
OFFLINE = ["--no-deps", "--no-index", "--no-cache-dir", "--no-build-isolation"]


def pip(*arguments):
    tools = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], env=tools, check=True)


def install(source, monkeypatch):
    """Into a new environment that borrows this one's dependencies, so that it needs no network.
    Returns the package's folder. Nothing but the environment is left on the path: no compiler."""
    home = dict.fromkeys(("base", "platbase"), str(Path("venv").absolute()))
    venv.create(home["base"])
    scripts, packages = (Path(sysconfig.get_path(n, "venv", home)) for n in ("scripts", "purelib"))
    (packages / "dependencies.pth").write_text(str(Path(pytest.__file__).parents[1]))
    pip("--python", home["base"], "install", *OFFLINE, "--ignore-installed", source)
    monkeypatch.setenv("PATH", str(scripts))
    return packages / "oidocli"


def check_commands(package, starter_build, heard):
    """Builds, flashes, transcribes and scores. Returns the clip."""
    where = "from oidocli.paths import bundled; print(bundled('firmware'))"
    firmware = Path(succeeds("-c", where, program=["python"]).stdout.strip())
    assert firmware.is_relative_to(package.resolve())
    assert (firmware / "components" / "oido" / "include" / "oido.h").is_file()
    assert (package / "py.typed").is_file()

    succeeds("build", "--profile", "starter", program=["oido"])
    assert Path("build", "starter", "model.bin").read_bytes() == starter_build.image
    succeeds("flash", "virtual", program=["oido"])
    clip = package / "speech" / "check.flac"
    [result] = records("transcribe", clip, "--port", "virtual", program=["oido"])
    assert (result["text"], result["digest"]) == (heard.text, heard.digest)

    row = {"audio_filepath": str(clip), "text": f"{heard.text} again"}
    Path("clips.jsonl").write_text(json.dumps(row))
    [score] = records("bench", "manifest", "clips.jsonl", program=["oido"])
    assert (score["errors"], score["words"]) == (1, len(heard.words) + 1)
    return clip


def test_from_an_sdist(starter_build, starter_cache, heard, tmp_path, monkeypatch):
    make_sdist = f"import scikit_build_core.build as b; b.build_sdist({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", make_sdist], cwd=ROOT, check=True)
    check_commands(install(*tmp_path.glob("*.tar.gz"), monkeypatch), starter_build, heard)


def test_from_a_git_url(starter_build, starter_cache, heard, tmp_path, monkeypatch):
    """Of a repository that holds the checkout as it is now, committed or not."""
    if not shutil.which("git"):
        pytest.skip("there is no git")
    subprocess.run(["git", "init", "--quiet", "--bare", "oido.git"], check=True)
    git = ["git", "--git-dir", tmp_path / "oido.git", "--work-tree", ROOT]
    git += ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=no"]
    subprocess.run([*git, "add", "."], cwd=ROOT, check=True)
    subprocess.run([*git, "commit", "--quiet", "--message", "all"], check=True)
    check_commands(
        install(f"git+{(tmp_path / 'oido.git').as_uri()}", monkeypatch), starter_build, heard
    )


def test_from_a_release_wheel(starter_build, heard, xtensa_tools, tmp_path, monkeypatch):
    """It carries the firmware and the simulator's program. This one quantizes afresh, too."""
    prebuilt = tmp_path / "prebuilt"
    with monkeypatch.context() as release:
        fake_esp_idf.install(tmp_path / "esp-idf", release)
        release.setenv("OIDO_HOME", str(tmp_path / "release"))
        succeeds(ROOT / "tools" / "prebuild.py", prebuilt, program=[sys.executable])
    pip("wheel", *OFFLINE, f"--config-settings=cmake.define.OIDO_PREBUILT={prebuilt}", ROOT)

    clip = check_commands(install(*tmp_path.glob("*.whl"), monkeypatch), starter_build, heard)
    assert Path("build/starter/firmware/oido.bin").read_bytes() == fake_esp_idf.application("oido")
    assert records("bench", "speed", clip, program=["oido"])[0]["digests"] == [heard.digest]
