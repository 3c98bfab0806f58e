"""`--json`: an object for each file, and with `--partial` one for each result before it."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass

from oidocli import console
from oidocli.output import Writer
from oidocli.transcript import Transcript


@dataclass(frozen=True)
class JsonWriter(Writer):
    profile: str
    device: str
    partial: bool

    def write(self, file: str, results: Iterable[Transcript]) -> None:
        whole = Transcript.join(self._announced(file, results) if self.partial else results)
        self._print(file, final_record(whole))

    def _announced(self, file: str, results: Iterable[Transcript]) -> Iterator[Transcript]:
        shown = ""
        for result in results:
            if result.text or result.partial != shown:
                shown = result.partial
                self._print(file, partial_record(result))
            yield result

    def _print(self, file: str, record: dict[str, object]) -> None:
        source = {"profile": self.profile, "device": self.device}
        console.result_json({"file": file} | record | source)


def final_record(whole: Transcript) -> dict[str, object]:
    record = {"text": whole.text, "words": _words(whole), "digest": whole.digest}
    if command := whole.command:
        record |= {"command": command.text, "command_score": command.score}
    return record


def partial_record(result: Transcript) -> dict[str, object]:
    return {"settled": result.text, "words": _words(result), "partial": result.partial}


def _words(transcript: Transcript) -> object:
    return [asdict(word) for word in transcript.words]
