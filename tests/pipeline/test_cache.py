import pytest

from oidocli.pipeline import cache


class Step:
    runs = 0

    def __call__(self, folder):
        self.runs += 1
        (folder / "out").write_text("made")

    def get(self, name):
        with cache.cached("step", cache.key(name), self) as folder:
            return folder / "out"


def test_a_step_runs_once_for_each_key():
    step = Step()
    assert [step.get(name).read_text() for name in "abab"] == ["made"] * 4
    assert step.runs == 2


@pytest.mark.parametrize("damage", [lambda path: path.write_text("ma"), lambda path: path.unlink()])
def test_a_damaged_entry_is_made_again(damage):
    step = Step()
    damage(step.get("a"))
    assert step.get("a").read_text() == "made"


def test_an_interrupted_step_leaves_nothing(oido_home):
    def interrupted(folder):
        (folder / "out").write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), cache.cached("step", cache.key("a"), interrupted):
        pass
    assert list(oido_home.rglob("out")) == []


def test_the_cache_is_bounded(oido_home):
    step = Step()
    for index in range(cache.KEPT_ENTRIES + 3):
        assert step.get(index).is_file()
    assert len(list(oido_home.rglob("out"))) == cache.KEPT_ENTRIES


def test_a_trees_hash_follows_names_and_contents_but_not_its_place(tmp_path):
    def hashed(folder, name, text):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).write_text(text)
        return cache.tree_hash(tmp_path / folder, ["*.py"])

    first = hashed("1", "a.py", "x")
    assert hashed("2", "a.py", "x") == first
    assert hashed("3", "a.py", "y") != first
    assert hashed("4", "b.py", "x") != first
