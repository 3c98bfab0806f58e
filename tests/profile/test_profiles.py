import dataclasses
import re
from pathlib import Path
from typing import get_args

import pytest

from oidocli.errors import OidoError
from oidocli.profile.loading import MAX_NAME_BYTES, load_profile
from oidocli.profile.names import bundled_names
from oidocli.profile.schema import ProfileFile, Quantization

MINE = "description: año\nextends: int8\nquantize:\n  front_end_rank: 32\n"


def load(folder, content, name="mine.yaml"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_profile(str(path))


@pytest.mark.parametrize("name", bundled_names())
def test_bundled_profiles_name_a_licensed_model(name):
    profile = load_profile(name)
    assert profile.name == name
    assert profile.description
    assert profile.model.licence


def test_profiles_offer_the_quantizers_settings_with_its_defaults():
    from oidocli.quantize import Settings

    assert Quantization().model_dump() == dataclasses.asdict(Settings())


def test_the_manual_lists_every_key_and_no_other():
    keys = set()
    for name, field in ProfileFile.model_fields.items():
        inner = getattr(next(iter(get_args(field.annotation)), None), "model_fields", None)
        keys |= {f"{name}.{key}" for key in inner} if inner else {name}
    page = (Path(__file__).parents[2] / "docs" / "profiles.md").read_text("utf-8")
    first_cells = re.findall(r"^\|([^|]*)", page.partition("## Keys")[2], re.MULTILINE)
    assert set(re.findall(r"`(.*?)`", "".join(first_cells))) == keys


def test_turning_streaming_on_or_off_leaves_the_inherited_keys_of_the_other_mode(tmp_path):
    load(tmp_path, MINE + "  window_seconds: 9", "short.yaml")
    on = "extends: short.yaml\nquantize:\n  streaming: true\n  chunk_frames: 16"
    assert load(tmp_path, on, "on.yaml").quantize.chunk_frames == 16
    child = "extends: on.yaml\nquantize:\n  "
    assert load(tmp_path, child + "left_frames: 0").quantize.left_frames == 0
    assert load(tmp_path, child + "streaming: false").quantize == load(tmp_path, MINE).quantize
    with pytest.raises(OidoError, match="line 3: `window_seconds` has no effect with streaming"):
        load(tmp_path, child + "window_seconds: 9")


def test_names_fit_the_engines_field():
    from oidocli.native.engine import lib

    assert MAX_NAME_BYTES == lib.OIDO_NAME_BYTES - 1


@pytest.mark.parametrize(
    "content",
    [
        MINE,
        MINE.replace("\n", "\r\n"),
        MINE.encode("utf-8-sig"),
        MINE.encode("utf-16"),
        MINE.replace("32", '"32"'),
        f"---\n# mine\n\n{MINE}\n\n",
        MINE.replace("32", "32  # channels").rstrip(),
    ],
)
def test_a_profile_as_people_save_it(tmp_path, content):
    profile = load(tmp_path, content)
    assert (profile.name, profile.description) == ("mine", "año")
    assert profile.quantize.front_end_rank == 32
    assert profile.model == load_profile("int8").model


def test_settings_are_inherited_and_can_be_unset(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base" / "parent.yml").write_text(MINE, "utf-8")
    child = "extends: base/parent.yml\nquantize:\n"
    assert load(tmp_path, child).quantize.front_end_rank == 32
    assert load(tmp_path, child + "  front_end_rank: null\n").quantize.front_end_rank is None


def test_another_model_inherits_no_licence_and_is_found_beside_the_profile(tmp_path):
    model = load(tmp_path, "extends: int8\nmodel:\n  file: own.nemo\n").model
    assert Path(model.file) == tmp_path / "own.nemo"
    assert (model.repository, model.licence, model.credit) == (None, None, None)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("extends: int8\nquantise:\n", ["line 2", "Did you mean `quantize`", "extends, model"]),
        (MINE.replace("front_end_rank", "rank"), ["line 4", "choices are: front_end_rank"]),
        (MINE.replace("  front", "front"), ["line 4", "Indent it under `quantize:`"]),
        (MINE.replace("32", "many"), ["line 4", "'many'", "multiple of 16"]),
        (MINE.replace("32", "true"), ["line 4", "multiple of 16"]),
        (MINE.replace("32", "0"), ["line 4", "multiple of 16"]),
        (MINE.replace("int8", "int9"), ["line 2", "`int9`", "fast", "int8"]),
        (MINE.replace("  front", "\tfront"), ["line 4", "no tabs"]),
        (MINE + "extends: fast\n", ["line 5", "duplicate"]),
        (MINE + "---\n" + MINE, ["line 5"]),
        (MINE + "  look_ahead_frames: 0\n", ["line 5", "no effect", "`streaming: true`"]),
        (MINE + "  weight_bits: 6\n", ["line 5", "8 or 4"]),
        (MINE + "7: 1\n", ["line 5", "no key `7`"]),
        (MINE + "[a, b]: 1\n", ["no key"]),
        (MINE.encode("cp1252"), ["Save it as UTF-8"]),
        ("extends: int8\nquantize: 48\n", ["line 2", "a section"]),
        ("extends: int8\nmodel:\n  licence: MIT\n", ["line 2", "`file` is missing"]),
        ("extends: int8\nmodel:\n  fiel: a.nemo\n", ["line 3", "Did you mean `file`"]),
        ("extends: mine.yaml\n", ["line 1", "circle"]),
        ("extends: gone.yaml\n", ["gone.yaml", "Cannot read"]),
        ("description: 2026-13-45\n", ["quotes"]),
        ("description: alone\n", ["names no model", "extends: int8"]),
        ("", ["no `key: value`"]),
        ("- extends\n", ["no `key: value`"]),
        ("a: &a [1]\nb: [*a, *a]\n", ["line 2", "aliases"]),
        pytest.param("a: " + "[" * 20_000, ["nested over 8"], id="deep"),
        pytest.param("#" * 70_000, ["over 64 KiB"], id="large"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, expected):
    with pytest.raises(OidoError) as error:
        load(tmp_path, content)
    assert [part for part in expected if part not in str(error.value)] == [], str(error.value)


def test_the_fingerprint_follows_every_setting_but_not_the_folder(tmp_path):
    additions = ["", "commands: a.txt", "leading_phrase: oido", "language_model:\n  beam: 4"]
    additions += ["quantize:\n  window_seconds: 9", "model:\n  file: a.nemo"]
    (tmp_path / "moved").mkdir()
    here, moved = (
        [load(folder, f"extends: int8\n{more}").fingerprint for more in additions]
        for folder in (tmp_path, tmp_path / "moved")
    )
    assert here == moved
    assert len(set(here)) == len(additions)


def test_a_long_chain_is_refused(tmp_path):
    for index in range(9):
        (tmp_path / f"{index}.yaml").write_text(f"extends: {index + 1}.yaml")
    with pytest.raises(OidoError, match="over 8 files"):
        load_profile(str(tmp_path / "0.yaml"))


@pytest.mark.parametrize("name", ["x" * 32 + ".yaml", "...yaml", ".yaml"])
def test_a_name_that_cannot_be_a_builds_is_refused(tmp_path, name):
    with pytest.raises(OidoError, match="Rename the file"):
        load(tmp_path, MINE, name)
