import pytest

from oidocli.errors import OidoError
from oidocli.pipeline.folder import Manifest, Origin, replacing

MANIFEST = Manifest("0", "int8", "22", {}, Origin("a.nemo", "00"), "bundled", 0.5, 3, "11", 7)


def write(folder, model):
    MANIFEST.write(folder)
    (folder / "model.bin").write_text(model)


@pytest.fixture
def built(tmp_path):
    with replacing(tmp_path / "int8") as folder:
        write(folder, "old")
        (folder / "firmware").mkdir()
    return tmp_path / "int8"


def test_the_manifest_reads_back(built):
    assert Manifest.read(built) == MANIFEST


def test_a_new_build_drops_the_old_ones_files_and_keeps_the_users(built):
    (built / "notes.txt").write_text("mine")
    with replacing(built) as folder:
        write(folder, "new")
    assert {path.name for path in built.iterdir()} == {"manifest.json", "model.bin", "notes.txt"}
    assert (built / "model.bin").read_text() == "new"
    assert list(built.parent.iterdir()) == [built]


def test_an_interrupted_build_leaves_the_old_one(built):
    with pytest.raises(KeyboardInterrupt), replacing(built) as folder:
        write(folder, "new")
        raise KeyboardInterrupt
    assert (built / "model.bin").read_text() == "old"
    assert list(built.parent.iterdir()) == [built]


@pytest.mark.parametrize("name", ["model.bin", "manifest.json"])
def test_another_programs_folder_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text('{"profile": "theirs"}')
    with pytest.raises(OidoError, match="not a build of oido's"), replacing(tmp_path):
        pass
    assert [path.name for path in tmp_path.iterdir()] == [name]
