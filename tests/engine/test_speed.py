"""Simulated instructions and cycles stay within 2 % of speed.json. To record that again:

OIDO_RECORD_SPEED=1 .venv/bin/pytest tests/engine/test_speed.py
"""

import json
import os
from pathlib import Path

import pytest
from filelock import FileLock
from support.small_image import image_of, speech

from oidocli.model.checkpoint import load_checkpoint
from oidocli.profile.loading import load_profile
from oidocli.quantize.drift import GREATEST_DRIFT, check_drift
from oidocli.simulator.chip import SimulatedChip

BASELINE = Path(__file__).with_name("speed.json")


@pytest.fixture(scope="module")
def fast_image(checkpoint):
    """Calibrated on less speech than a build is, which the counts hardly depend on."""
    model = load_checkpoint(checkpoint)
    image = image_of(model, **load_profile("fast").quantize.model_dump())
    assert check_drift(model, image, speech()) < GREATEST_DRIFT / 2
    return image


@pytest.fixture(scope="module")
def int8_image(int8_build):
    return int8_build.image


@pytest.mark.parametrize("profile", ["int8", "fast"])
def test_the_counts_are_the_recorded_ones(profile, program, request, tmp_path_factory):
    run = SimulatedChip(request.getfixturevalue(f"{profile}_image"), elf=program).run(speech())
    counts = {"instructions": run.total.instructions, "cycles": round(run.total.cycles)}
    if os.environ.get("OIDO_RECORD_SPEED"):
        with FileLock(tmp_path_factory.getbasetemp().parent / "speed.lock"):
            recorded = json.loads(BASELINE.read_text()) | {profile: counts}
            BASELINE.write_text(json.dumps(recorded, indent=2) + "\n")
    assert counts == pytest.approx(json.loads(BASELINE.read_text())[profile], rel=0.02), __doc__
    assert run.instructions_per_audio_second <= 110e6
