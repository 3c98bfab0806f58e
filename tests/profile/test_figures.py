import json
import runpy
import shutil
from pathlib import Path

import pytest

from oidocli.bench import paper
from oidocli.bench.speed import ChipSpeed, ClipSpeed, Cost
from oidocli.bench.speed_report import report_chip
from oidocli.profile import loading
from oidocli.profile.figures import print_profiles
from oidocli.profile.loading import load_profile

ROOT = Path(__file__).parents[2]
TOOL = runpy.run_path(str(ROOT / "tools" / "profile_table.py"))
MEASURED = """extends: int8
description: Quick
measured:
  size_bytes: 1234567
  wer_test_clean: 1.5
  wer_test_other: 2.5
  rtf: 0.125
  note: Made up.
"""


@pytest.fixture
def made_up(tmp_path, monkeypatch):
    """The bundled `fast` has the figures above, and `int4` extends it."""
    shutil.copytree(ROOT / "profiles", tmp_path / "profiles")
    (tmp_path / "profiles" / "fast.yaml").write_text(MEASURED)
    (tmp_path / "profiles" / "int4.yaml").write_text("extends: fast")
    monkeypatch.setattr(loading, "bundled", lambda name: tmp_path / name)


def test_the_benchmarks_page_is_current():
    page = TOOL["PAGE"].read_text("utf-8")
    assert page == TOOL["updated"](page), "run `make docs`"


def test_figures_reach_the_list_and_the_page(made_up, capsys):
    print_profiles(as_json=False)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "fast 1.23 MB 1.50 / 2.50 0.125 CC-BY-4.0" in lines
    assert "int4 - - - CC-BY-4.0" in lines
    assert "fast: Quick. Made up." in lines
    print_profiles(as_json=True)
    listed = {one["profile"]: one for one in map(json.loads, capsys.readouterr().out.splitlines())}
    assert (listed["fast"]["size_bytes"], listed["int4"]["rtf"]) == (1234567, None)
    assert listed["int8"]["paper"]["rtf"] == 1.97
    assert "| `fast` | 1.23 MB | 1.50 / 2.50 | 0.125 | - | - | - |" in TOOL["table"]()


def test_figures_change_no_build(made_up):
    assert load_profile("fast").fingerprint == load_profile("int8").fingerprint


@pytest.mark.parametrize(
    ("profile", "is_float", "clean"),
    [
        ("int8", False, 3.70),
        ("int4", False, 4.61),
        ("int4", True, 3.68),
        ("transducer", True, None),
        ("mine", False, None),
    ],
)
def test_the_papers_error_rate_is_that_of_the_profile(profile, is_float, clean):
    assert paper.word_error_rates(profile, is_float=is_float).get("test-clean") == clean


def test_the_papers_speed_is_that_of_the_profile(capsys):
    clip = ClipSpeed("a.wav", 1, "00", {"head": Cost(1e6)}, Cost(1e6), 1, None, 1, 1)
    report_chip(ChipSpeed("transducer", "board", True, 240_000_000, [clip]), as_json=False)
    table = capsys.readouterr().out
    assert "1.89" in table
    assert not any(int8 in table for int8 in ("1.97", "461", "6.9 s"))
