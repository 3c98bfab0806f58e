"""`oido bench librispeech`: scores each split and reports it beside the paper's."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from oidocli import console
from oidocli.bench import paper
from oidocli.bench.librispeech import ARCHIVES
from oidocli.bench.scoring import evaluate
from oidocli.corpus import Utterance
from oidocli.devices import Device, FloatDevice
from oidocli.profile.figures import paper_figures, two_decimals


def report_librispeech(
    device: Device | FloatDevice, splits: Mapping[str, Sequence[Utterance]], *, as_json: bool
) -> None:
    is_float = isinstance(device, FloatDevice)
    published = paper.word_error_rates(device.profile, is_float=is_float)
    profile = f"{device.profile} in float" if is_float else device.profile
    rows = []
    for split, utterances in splits.items():
        score = evaluate(device, utterances, split)
        whole = ARCHIVES[split].utterances
        if as_json:
            console.result_json(
                {"split": split, "wer": round(score.wer, 4)}
                | asdict(score)
                | {"whole_split": score.utterances == whole, "paper_wer": published.get(split)}
                | {"profile": profile, "device": device.name}
            )
        counts = [f"{score.errors:,}", f"{score.words:,}", f"{score.utterances:,} of {whole:,}"]
        rows.append([split, *counts, f"{score.wer:.2f}", two_decimals(published.get(split))])

    if not as_json:
        console.result(f"Profile {profile}, on the {device.name}.\n")
        theirs = "paper (whole split)"
        console.result_table(["split", "errors", "words", "utterances", "WER %", theirs], rows)
        if not is_float and (note := paper_figures(device.profile).note):
            console.result(f"\nPaper: {note}")
