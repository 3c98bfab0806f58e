"""The three benches of word error rate. They differ in their clips, and share the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from oidocli import console
from oidocli.bench import paper
from oidocli.bench.clips import Clip, ClipSet, evenly_spaced
from oidocli.bench.comparison import Result, compare
from oidocli.bench.conditions import choose_conditions, clip_sets, save_clips
from oidocli.bench.librispeech import ARCHIVES, choose_splits, load_split
from oidocli.bench.report import Outputs, Report, publish
from oidocli.bench.scoring import normaliser
from oidocli.bench.systems import Entrants, System, open_systems
from oidocli.corpus import read_corpus
from oidocli.profile.figures import paper_figures

_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Bench:
    entrants: Entrants
    outputs: Outputs
    normalisation: str
    limit: int | None

    def librispeech(self, data: Path | None, splits: list[str] | None) -> None:
        names = choose_splits(splits, data)
        with open_systems(self.entrants) as systems:
            sets = []
            for name in names:
                clips = [Clip.of(one) for one in load_split(name, data, self.limit)]
                whole = len(clips) == ARCHIVES[name].utterances
                sets.append(ClipSet(name, clips, {"split": name, "whole_split": whole}))
            report = self._report("LibriSpeech", "split", systems, sets)
        notes = [
            f"{one.name}: {len(one.clips):,} of its {ARCHIVES[one.name].utterances:,} utterances."
            for one in sets
            if not one.fields["whole_split"]
        ]
        for one in systems:
            if one.profile and not one.is_float and (note := paper_figures(one.profile).note):
                notes.append(f"Paper, beside {one.name}: {note}")
        publish(replace(report, notes=notes, paper=_paper_wer), self.outputs)

    def manifests(self, paths: Sequence[Path]) -> None:
        sets = []
        for path in dict.fromkeys(paths):
            clips = [Clip.of(one) for one in evenly_spaced(read_corpus(path), self.limit)]
            unique = [other.name for other in paths].count(path.name) == 1
            name = (unique and path.name) or str(path)
            sets.append(ClipSet(name, clips, {"manifest": str(path)}))
        with open_systems(self.entrants) as systems:
            report = self._report(", ".join(one.name for one in sets), "manifest", systems, sets)
        publish(report, self.outputs)

    def noise(
        self,
        path: Path,
        *,
        noises: Sequence[Path],
        snrs: Sequence[float],
        babble: bool,
        rooms: str | None,
        seed: int,
        save: Path | None,
    ) -> None:
        is_split = str(path) in ARCHIVES and not path.exists()
        corpus = load_split(str(path)) if is_split else read_corpus(path)
        with console.progress("Reading noises and recordings"):
            conditions = choose_conditions(corpus, noises, snrs, babble, rooms)
            sets = clip_sets(conditions, evenly_spaced(corpus, self.limit), seed)
        if save:
            save_clips(sets, save)
            if not (self.entrants.names_own or self.entrants.transcripts or self.outputs.asked):
                return
        with open_systems(self.entrants) as systems:
            report = self._report(f"{path.absolute().name} in noise", "condition", systems, sets)
        results = list(report.results)
        if len(noisy := sets[1:]) > 1:
            fields = {"condition": "mean", "snr_db": None, "seed": seed}
            every = ClipSet("mean", [clip for one in noisy for clip in one.clips], fields)
            count = len(systems)
            results += [
                Result.mean(every, report.results[count + n :: count]) for n in range(count)
            ]
        notes = [f"The mean is of the {len(noisy)} changed conditions."] if len(noisy) > 1 else []
        publish(replace(report, results=results, notes=[*notes, f"Seed {seed}."]), self.outputs)

    def _report(
        self, title: str, kind: str, systems: Sequence[System], sets: Sequence[ClipSet]
    ) -> Report:
        results = compare(systems, sets, normaliser(self.normalisation))
        texts = (run.said + run.heard for r in results for a in r.alignments for run in a.runs)
        if self.normalisation == "plain" and any(map(_DIGIT.search, texts)):
            console.note(
                "Some texts hold digits, which never match a number in words. "
                "Write them out or, for English, add --normalise english."
            )
        return Report(title, kind, self.normalisation, systems, results)


def _paper_wer(result: Result) -> float | None:
    system = result.system
    if system.profile is None:
        return None
    published = paper.word_error_rates(system.profile, is_float=system.is_float)
    return published.get(result.clip_set.name)
