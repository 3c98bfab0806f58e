"""Fixtures that every area shares. No test sees the user's own cache, state or models."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


@pytest.fixture(scope="session", autouse=True)
def _session_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OIDO_HOME", str(tmp_path_factory.mktemp("session-home")))
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("IDF_TOOLS_PATH", str(tmp_path_factory.mktemp("no-esp-idf")))
        patch.setenv("DOCKER_CONTEXT", "no-such-context")  # so a real client reaches no engine
        for name in ("OIDO_MODELS", "IDF_PATH", "FORCE_COLOR"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def oido_home(tmp_path_factory, monkeypatch):
    """An empty OIDO_HOME for each test."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("OIDO_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def shared():
    """The folder of test material beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the test material is not at ../shared")
    return SHARED


@pytest.fixture(scope="session")
def checkpoint(shared):
    return shared / "data" / "models" / "stt_en_conformer_ctc_small.nemo"


@pytest.fixture(scope="session")
def librispeech(shared):
    """A sample of each dev and test split, in LibriSpeech's own layout."""
    return shared / "data" / "LibriSpeech"


@pytest.fixture(scope="session")
def xtensa_tools():
    from oidocli.errors import OidoError
    from oidocli.simulator.toolchain import find_tools

    try:
        return find_tools()
    except OidoError as error:
        pytest.skip(str(error))


def _real_build(profile, checkpoint, tmp_path_factory):
    from oidocli.pipeline.folder import Build

    base = tmp_path_factory.getbasetemp()
    root = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / (
        "int8-build" if checkpoint else "starter-build"
    )
    root.mkdir(exist_ok=True)
    environment = {"OIDO_HOME": str(root / "home")}
    if checkpoint:
        environment["OIDO_MODELS"] = str(checkpoint.parent)
    with FileLock(root / "lock"):
        if not (root / "build" / profile).exists():
            command = [
                sys.executable,
                "-m",
                "oidocli",
                "build",
                "--no-firmware",
                "--profile",
                profile,
            ]
            subprocess.run(command, cwd=root, env=os.environ | environment, check=True)
    build = Build.at(root / "build" / profile)
    return SimpleNamespace(
        folder=build.folder, image=build.read_image(), manifest=build.manifest, home=root / "home"
    )


@pytest.fixture(scope="session")
def int8_build(checkpoint, default_build, tmp_path_factory):
    """One real build of the test checkpoint for the whole run. Do not change its files."""
    return _real_build("int8", checkpoint, tmp_path_factory)


@pytest.fixture(scope="session")
def default_build(checkpoint, tmp_path_factory):
    """The same with the language model. It comes first, so their one cache is still when read."""
    return _real_build("int8-lm", checkpoint, tmp_path_factory)


@pytest.fixture(scope="session")
def far_field_build(checkpoint, default_build, tmp_path_factory):
    """The same with the enhancer."""
    return _real_build("far-field", checkpoint, tmp_path_factory)


@pytest.fixture(scope="session")
def starter_build(tmp_path_factory):
    """The bundled model, which needs no test material."""
    return _real_build("starter", None, tmp_path_factory)


def _fail_if_skipped_in_ci(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may skip in CI. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))
