"""The recognisers that a bench sets side by side."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from oidocli.bench.journal import Journal
from oidocli.bench.transcripts import Transcripts
from oidocli.devices import Device, open_board, open_device, open_float
from oidocli.errors import OidoError
from oidocli.paths import PACKAGE
from oidocli.pipeline.cache import key, tree_hash
from oidocli.pipeline.folder import Build


@dataclass(frozen=True)
class System:
    name: str
    source: Journal | Transcripts
    profile: str | None = None  # None, like `device`, for another system's transcripts
    device: str | None = None
    is_float: bool = False
    parallel_clips: int = 1

    @property
    def description(self) -> str:
        if isinstance(self.source, Transcripts):
            return f"{self.name}: the transcripts in {self.source.path.name}."
        return f"Profile {self.name}, on the {self.device}."


@dataclass(frozen=True)
class Entrants:
    """As the options name them. With none named, it is the last build."""

    profiles: Sequence[str] = ()
    board: bool = False
    port: str | None = None
    only_float: bool = False
    with_float: bool = False
    transcripts: Sequence[Path] = ()
    fresh: bool = False

    @property
    def names_own(self) -> bool:
        return any((self.profiles, self.board, self.port, self.only_float, self.with_float))


@contextmanager
def open_systems(entrants: Entrants) -> Iterator[list[System]]:
    """Builds, then float models, then transcripts. The first is what the others are compared to."""
    profiles: list[str | None] = [*dict.fromkeys(entrants.profiles)]
    if not profiles and (entrants.names_own or not entrants.transcripts):
        profiles = [None]
    with ExitStack() as stack:
        systems = []
        if entrants.board or entrants.port:
            if len(profiles) > 1:
                raise OidoError("A board holds one profile at a time.", "Give --profile once.")
            systems.append(stack.enter_context(_board(profiles[0], entrants.port, entrants.fresh)))
        elif not entrants.only_float:
            systems += [stack.enter_context(_host(one, entrants.fresh)) for one in profiles]
        if entrants.only_float or entrants.with_float:
            if profiles == [None] and systems:  # a board may not hold the last build
                profiles = [systems[0].profile]
            for checkpoint, one in _by_checkpoint(profiles).items():
                systems.append(stack.enter_context(_float(one, checkpoint, entrants.fresh)))
        systems += [System(path.stem, Transcripts(path)) for path in entrants.transcripts]
        [(name, count)] = Counter(system.name for system in systems).most_common(1)
        if count > 1:
            raise OidoError(f"Two systems are called {name}.", "Give one's file another name.")
        yield systems


@contextmanager
def _host(profile: str | None, fresh: bool) -> Iterator[System]:
    build = Build.find(profile)
    words = hashlib.sha256(build.read_words()).hexdigest()
    engine = tree_hash(PACKAGE, ["native/engine.*", "engine.py", "transcript.py"])
    with open_device(profile, False, None) as host:
        journal = Journal(key(build.manifest.model_sha256, words, engine), host.text, fresh=fresh)
        yield System(host.profile, journal, host.profile, host.name, False, host.parallel_clips)


@contextmanager
def _board(profile: str | None, port: str | None, fresh: bool) -> Iterator[System]:
    """Its firmware and words are not known here, so only an unfinished run is taken up again."""
    with open_board(profile, port) as board:
        device = Device(board.image.profile, board.device, 1, board.results)
        journal = Journal(key(board.image.image_id, board.port), device.text, fresh=fresh)
        yield System(device.profile, journal, device.profile, device.name)
        journal.discard()


@contextmanager
def _float(profile: str | None, checkpoint: str, fresh: bool) -> Iterator[System]:
    code = tree_hash(PACKAGE, ["model/*.py"]), version("onnxruntime")
    with open_float(profile) as model:
        journal = Journal(key(checkpoint, code), model.text, fresh=fresh)
        name = f"{model.profile} in float"
        yield System(name, journal, model.profile, model.name, True, model.parallel_clips)


def _by_checkpoint(profiles: Sequence[str | None]) -> dict[str, str | None]:
    """The first profile of each checkpoint, by the checkpoint's hash."""
    from oidocli.pipeline.recipe import Recipe

    firsts: dict[str, str | None] = {}
    for profile in profiles:
        firsts.setdefault(Recipe.latest(profile).origin.sha256, profile)
    return firsts
