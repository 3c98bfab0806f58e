"""Fixtures that every area shares. No test sees the user's own cache, state or models."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


@pytest.fixture(scope="session", autouse=True)
def _session_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OIDO_HOME", str(tmp_path_factory.mktemp("session-home")))
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub")))
        patch.setenv("HF_HUB_OFFLINE", "1")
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
