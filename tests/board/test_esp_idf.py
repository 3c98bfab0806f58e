"""Finding and installing ESP-IDF, with stand-ins for its installers, for git and for Docker."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from board import fake_esp_idf
from support.command import fails, succeeds

from oidocli.board import esp_idf, install
from oidocli.board.esp_idf import DOCKER_IMAGE, PINNED, EspIdfMissingError
from oidocli.board.firmware import build_firmware
from oidocli.errors import OidoError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are POSIX scripts")

IDF_TOOLS_PY = """
import json, os, pathlib, sys, venv
home, here = pathlib.Path(os.environ["IDF_TOOLS_PATH"]), pathlib.Path(__file__).parent
assert sys.argv[1] == "export" or sys.prefix == sys.base_prefix
if sys.argv[1] == "install":
    listed = {"idfInstalled": {"any": {"path": os.environ["IDF_PATH"]}}}
    (home / "idf-env.json").write_text(json.dumps(listed))
elif sys.argv[1] == "install-python-env":
    if (home / "offline").exists():
        sys.exit("pip has no network")
    venv.create(home / "python_env" / "idf5.5_py3.11_env", symlinks=True)
elif (home / "no-compiler").exists():
    sys.exit("tool xtensa-esp-elf has no installed versions")
else:
    print("PATH=/compiler/bin:$PATH")
"""

DOCKER = """
import os, pathlib, re, sys
here, arguments = pathlib.Path(__file__).parent, sys.argv[1:]
if arguments[0] == "pull":
    (here / "image").write_text(arguments[1])
elif not (here / "image").exists() or (here / "image").read_text() not in arguments:
    sys.exit("No such image")
elif arguments[0] == "run":
    os.chdir(re.search('"source=(.*)",target=/oido', " ".join(arguments))[1])
    rest = arguments[arguments.index("idf.py") + 1 :]
    assert not any(map(os.path.isabs, rest))
    os.execv(sys.executable, [sys.executable, here.parent / "esp-idf/tools/idf.py", *rest])
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path / "espressif"
    (folder / "tools").mkdir(parents=True)
    monkeypatch.setenv("IDF_TOOLS_PATH", str(folder))
    return folder


def unpack(folder, version=(5, 5, 1)):
    """An ESP-IDF that no terminal has been set up for."""
    with pytest.MonkeyPatch.context() as patch:
        tools = fake_esp_idf.install(folder, patch, version)
    (tools / "idf_tools.py").write_text(IDF_TOOLS_PY)
    return folder


def path_of(found):
    return found.invocation(found.folder)[1]["PATH"].split(os.pathsep)


def list_in(file, entries):
    file.write_text(json.dumps({"idfInstalled": entries}), "utf-8-sig")


def test_the_installation_managers_is_found(home, tmp_path):
    script = home / "tools" / "activate_idf_v5.5.1.sh"
    script.write_text('test "$1" = -e && echo PATH=/managed/bin')
    entry = {"path": str(unpack(tmp_path / "esp idf")), "python": sys.executable}
    entry |= {"idfToolsPath": str(home / "tools"), "activationScript": str(script)}
    list_in(home / "tools" / "eim_idf.json", [entry])
    assert path_of(esp_idf.find())[:2] == [sysconfig.get_path("scripts"), "/managed/bin"]
    assert build_firmware(tmp_path / "out").esp_idf == "5.5.1"


def test_the_pinned_series_wins_and_what_is_broken_is_passed_over(home, tmp_path, monkeypatch):
    versions = [(5, 3, 9), (5, 5, 2), (5, 5, 10), (6, 0, 0)]
    folders = [*(unpack(tmp_path / str(v), v) for v in versions), tmp_path / "gone"]
    entries = {str(f): {"path": str(f), "python": sys.executable} for f in folders}
    no_python = {"path": str(unpack(tmp_path / "newest", (5, 5, 11)))}
    list_in(home / "esp_idf.json", entries | {"a": no_python, "b": {}, "c": None})
    (home / "idf-env.json").write_text("{")
    assert esp_idf.find().version == "5.5.10"
    assert path_of(esp_idf.find())[1:] == ["/compiler/bin", *os.environ["PATH"].split(os.pathsep)]

    (home / "no-compiler").touch()
    with pytest.raises(EspIdfMissingError, match=r"(?s)lacks some of its tools.*oido setup"):
        build_firmware(tmp_path / "out")
    fake_esp_idf.install(tmp_path / "chosen", monkeypatch, (5, 4, 0))
    assert esp_idf.find().version == "5.4.0"


def test_docker_is_used_once_its_image_is_there(tmp_path, monkeypatch):
    docker = tmp_path / "bin" / "docker"
    docker.parent.mkdir()
    monkeypatch.setenv("PATH", str(docker.parent))
    assert "needs docker" in fails("setup", "--docker")
    docker.write_text(f"#!{sys.executable}{DOCKER}")
    docker.chmod(0o755)
    unpack(tmp_path / "esp-idf")
    with pytest.raises(EspIdfMissingError):
        build_firmware(tmp_path / "out")
    assert "in Docker is ready" in succeeds("setup", "--docker").stdout
    assert (docker.parent / "image").read_text() == DOCKER_IMAGE
    assert build_firmware(tmp_path / "out").esp_idf == PINNED


def test_setup_goes_on_after_a_failure_and_then_does_nothing(home, tmp_path, monkeypatch):
    origin = unpack(tmp_path / "origin", tuple(map(int, PINNED.split("."))))
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm."], ["tag", f"v{PINNED}"]):
        subprocess.run([*git, *command], check=True)
    monkeypatch.setattr(install, "REPOSITORY", origin.as_uri())

    (home / "offline").touch()
    with pytest.raises(OidoError, match="Python packages failed"):
        install.install()
    (home / "offline").unlink()
    shutil.rmtree(origin)
    installed = install.install()
    (home / "offline").touch()
    assert install.install() == installed == esp_idf.find()
    assert build_firmware(tmp_path / "out").esp_idf == PINNED
