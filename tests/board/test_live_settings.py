import zlib

import pytest

from oidocli.board import virtual
from oidocli.board.flash import flash
from oidocli.board.link import unpack
from oidocli.errors import OidoError
from oidocli.image import partitions
from oidocli.live.choices import LiveChoices
from oidocli.live.settings import BoardSettings
from oidocli.native.application import ffi, lib
from oidocli.profile.loading import load_profile

XIAO = "xiao-esp32s3-sense"
NONE = lib.NO_PIN


def encoded(**choices):
    return BoardSettings(LiveChoices(**choices)).encode(["Light on!", "ring"])


@pytest.mark.parametrize(
    ("choices", "pins"),
    [
        ({}, (5, 4, 6, NONE, NONE)),
        ({"target": XIAO}, (42, NONE, 41, NONE, NONE)),
        ({"target": "bare"}, (NONE,) * 5),
        ({"pins": "SD = GPIO7 sda:8, scl=io9"}, (5, 4, 7, 8, 9)),
        ({"pins": "clk=5,data=4"}, (5, NONE, 4, NONE, NONE)),
        ({"target": XIAO, "pins": "sck=1,ws=2,sd=4"}, (1, 2, 4, NONE, NONE)),
    ],
)
def test_pins_come_from_the_board_file_and_the_user(choices, pins):
    made = unpack("board_settings", encoded(**choices))
    assert lib.settings_are_sound(made)
    assert (made.clock, made.word_select, made.data, made.sda, made.scl) == pins


def test_a_profile_maps_commands_to_pins(tmp_path):
    path = tmp_path / "lamp.yaml"
    path.write_text(
        "extends: int8\nwait_ms: 500\nactive_low: [7]\nactions:\n"
        "  light on: on 7, Off GPIO8\n  ring: pulse 9 1.5s\n"
    )
    made = unpack("board_settings", encoded(**load_profile(str(path)).live.given()))
    actions = [(a.command, a.kind, a.pin) for a in made.actions[0 : made.action_count]]
    light, ring = zlib.crc32(b"Light on!"), zlib.crc32(b"ring")
    assert actions == [
        (light, lib.ACTION_ON, 7),
        (light, lib.ACTION_OFF, 8),
        (ring, lib.ACTION_PULSE, 9),
    ]
    assert (made.actions[2].pulse_ms, made.wait_ms, made.active_low) == (1500, 500, 1 << 7)

    for line in ("actions: {ring: 7}", "actions: [ring]", "active_low: [a]", "wait_ms: 3001"):
        path.write_text(f"extends: int8\n{line}\n")
        with pytest.raises(OidoError, match=f"line 2: `{line.split(':')[0]}` cannot be"):
            load_profile(str(path))


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"target": "uno"}, f"one of bare, devkitc-n16r8, {XIAO}"),
        ({"pins": "5,4,6"}, "Cannot read `5,4,6`"),
        ({"pins": "sd=7,sd=8"}, "two pins"),
        ({"pins": "clk=7"}, "lacks data"),
        ({"pins": "clk=7,data=8,ws=9"}, "both"),
        ({"pins": "sda=5,scl=9"}, "taken by the microphone's `sck`"),
        ({"actions": {"ring": "on 6"}}, "taken by the microphone's `sd`"),
        ({"actions": {"ring": "on 12"}, "target": XIAO}, "taken by the camera"),
        ({"actions": {"ring": "on 7"}, "target": "bare"}, "need a microphone"),
        ({"actions": {"ring": "on 7 2s"}}, "Cannot read"),
        ({"actions": {"ring": "pulse 7 500"}}, "Cannot read"),
        ({"actions": {"ring": "pulse 7 61s"}}, "cannot last"),
        ({"actions": {"ring": ",".join(["on 7"] * 65)}}, "64 at most"),
        ({"actions": {"light off": "on 7"}}, "no such command"),
        ({"actions": {"ring": "on 7"}, "active_low": [8]}, "no action uses"),
    ],
)
def test_a_mistake_is_named(choices, message):
    with pytest.raises(OidoError, match=message):
        encoded(**choices)


@pytest.mark.parametrize("pin", [0, 3, 19, 20, *range(22, 38), 43, 44, 45, 46, 49, 254])
def test_both_the_build_and_the_firmware_refuse_a_reserved_pin(pin):
    with pytest.raises(OidoError, match="reserved"):
        encoded(actions={"ring": f"on {pin}"})
    made = unpack("board_settings", encoded(actions={"ring": "on 7"}))
    for value, is_sound in ((8, True), (pin, False)):
        made.actions[0].pin = value
        made.checksum = zlib.crc32(ffi.buffer(made)[8:])
        assert lib.settings_are_sound(made) == is_sound


def test_damaged_settings_are_not_used():
    data = encoded()
    for at in range(len(data)):
        damaged = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
        assert not lib.settings_are_sound(unpack("board_settings", damaged))


def test_a_build_must_fit_its_target():
    settings = BoardSettings(LiveChoices(XIAO))
    settings.check_fit(8 << 20)
    with pytest.raises(OidoError, match=r"needs 16 MB of flash.*int4"):
        settings.check_fit(16 << 20)


@pytest.mark.parametrize("model_only", [False, True])
def test_new_pins_write_only_the_settings(build, model_only):
    (build / "settings.bin").write_bytes(encoded())
    flash(build, "virtual")
    (build / "settings.bin").write_bytes(new := encoded(pins="sd=7"))
    assert flash(build, "virtual", model_only=model_only).written_bytes == len(new)
    assert virtual.flash_file().read_bytes()[partitions.SETTINGS_OFFSET :].startswith(new)
