"""`oido bench librispeech`: scores each split and reports it beside the paper's."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from oidocli import console
from oidocli.bench import paper
from oidocli.bench.librispeech import ARCHIVES
from oidocli.bench.scoring import Utterance, evaluate
from oidocli.devices import Device, FloatDevice


def report_librispeech(
    device: Device | FloatDevice, splits: Mapping[str, Sequence[Utterance]], *, as_json: bool
) -> None:
    is_float = isinstance(device, FloatDevice)
    published = paper.FLOAT_WER if is_float else paper.INT8_WER
    rows = []
    for split, utterances in splits.items():
        score = evaluate(device, utterances, split)
        whole = ARCHIVES[split].utterances
        if as_json:
            console.result_json(
                {"split": split, "wer": round(score.wer, 4)}
                | asdict(score)
                | {"whole_split": score.utterances == whole, "paper_wer": published.get(split)}
                | {"profile": device.profile, "device": device.name}
            )
        counts = [f"{score.errors:,}", f"{score.words:,}", f"{score.utterances:,} of {whole:,}"]
        theirs = f"{published[split]:.2f}" if split in published else "-"
        rows.append([split, *counts, f"{score.wer:.2f}", theirs])

    if not as_json:
        console.result(f"Profile {device.profile}, on the {device.name}.\n")
        theirs = f"paper ({'float' if is_float else 'int8'}, whole split)"
        console.result_table(["split", "errors", "words", "utterances", "WER %", theirs], rows)
