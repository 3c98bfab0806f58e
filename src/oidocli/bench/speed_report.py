"""`oido bench speed`: one JSON object for all the clips, or the same figures as tables."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

from oidocli import console
from oidocli.bench.speed import ChipSpeed, ClipSpeed, Cost, HostSpeed
from oidocli.devices import HOST
from oidocli.profile.figures import paper_figures, two_decimals
from oidocli.profile.schema import PaperFigures

Record = dict[str, Any]


def summarise(speed: ChipSpeed) -> Record:
    """Counts are for each second of audio. Delays are the clips' mean, and memory their most."""
    clips = speed.clips
    seconds = sum(clip.audio_seconds for clip in clips)
    stages = dict.fromkeys(stage for clip in clips for stage in clip.stages)
    idle = Cost(0, 0, 0, 0, 0)
    return {
        "profile": speed.profile,
        "device": speed.device,
        "measured": speed.measured,
        **_figures(clips, speed.cpu_hz),
        "paper_rtf": paper_figures(speed.profile).rtf,
        "stages": {
            stage: asdict(
                Cost.per_second([clip.stages.get(stage, idle) for clip in clips], seconds)
            )
            for stage in stages
        },
        "fallen_kernels": list(speed.fallen_kernels),
        "digests": [clip.digest for clip in clips],
        "clips": [{"file": clip.file} | _figures([clip], speed.cpu_hz) for clip in clips],
    }


def report_chip(speed: ChipSpeed, *, as_json: bool) -> None:
    summary = summarise(speed)
    if summary["rtf"] is None:
        console.note(f"The {speed.device} counts no cycles. Leave --board out for an estimate.")
    if as_json:
        console.result_json(summary)
        return

    kind = "measured" if speed.measured else "simulated estimate" if speed.cpu_hz else "not timed"
    clock = f", one core at {speed.cpu_hz / 1e6:.0f} MHz" if speed.cpu_hz else ""
    console.result(
        f"Profile {speed.profile}, on the {speed.device}{clock}: {kind}.\n"
        f"{summary['audio_seconds']:.1f} s of audio in {len(speed.clips)} clip(s).\n"
    )
    paper = paper_figures(speed.profile)
    if summary["stages"]:
        _print_stages(summary, speed, paper)
        console.result("")
    _print_headlines(summary, kind, paper)
    if speed.fallen_kernels:
        console.result(f"\nIn plain C, having failed: {', '.join(speed.fallen_kernels)}.")
    if paper.note:
        console.result(f"\nPaper: {paper.note}")
    if summary["pessimistic_rtf"] is not None:
        console.result(
            "\nPessimistic: preloading hides nothing, and vector products take 2 cycles."
        )


def report_host(speed: HostSpeed, *, as_json: bool) -> None:
    rtf, float_rtf = (s / speed.audio_seconds for s in (speed.engine_seconds, speed.float_seconds))
    if as_json:
        console.result_json(
            {"profile": speed.profile, "device": HOST, "measured": False}
            | {"audio_seconds": speed.audio_seconds, "rtf": rtf, "float_rtf": float_rtf}
            | {"digests": speed.digests}
        )
        return
    console.result(
        f"Profile {speed.profile}, one {HOST} thread, {speed.audio_seconds:.1f} s of audio.\n"
    )
    console.result_table(
        ["", "seconds", "real-time factor"],
        [
            ["engine", f"{speed.engine_seconds:.3f}", f"{rtf:.4f}"],
            ["float model on ONNX Runtime", f"{speed.float_seconds:.3f}", f"{float_rtf:.4f}"],
        ],
    )


def _figures(clips: Sequence[ClipSpeed], cpu_hz: int) -> Record:
    def over_clips(combine: Callable[[list[float]], float], name: str) -> float | None:
        values = [getattr(clip, name) for clip in clips]
        return None if None in values else combine(values)

    seconds = sum(clip.audio_seconds for clip in clips)
    total = Cost.per_second([clip.total for clip in clips], seconds)
    return {
        "audio_seconds": seconds,
        "instructions_per_audio_second": total.instructions,
        "cycles_per_audio_second": total.cycles,
        "rtf": total.cycles and total.cycles / cpu_hz,
        "pessimistic_rtf": total.pessimistic_cycles and total.pessimistic_cycles / cpu_hz,
        "final_text_seconds": over_clips(fmean, "final_text_seconds"),
        "pessimistic_final_text_seconds": over_clips(fmean, "pessimistic_final_text_seconds"),
        "worst_final_text_seconds": over_clips(max, "final_text_seconds"),
        "pessimistic_worst_final_text_seconds": over_clips(max, "pessimistic_final_text_seconds"),
        "sram_bytes": max(clip.sram_bytes for clip in clips),
        "psram_bytes": max(clip.psram_bytes for clip in clips),
    }


def _print_stages(summary: Record, speed: ChipSpeed, paper: PaperFigures) -> None:
    def row(name: str, cost: Cost) -> list[str]:
        share = f"{(cost.cycles or 0) / summary['cycles_per_audio_second']:.0%}"
        counts = [cost.instructions, cost.cycles]
        rest = [cost.pipeline_stalls, cost.memory_stalls, cost.pessimistic_cycles]
        return [name.replace("_", " "), *map(_millions, counts), share, *map(_millions, rest)]

    total = Cost.per_second([clip.total for clip in speed.clips], summary["audio_seconds"])
    theirs = [paper.instructions_per_audio_second, paper.cycles_per_audio_second]
    header = ["millions an\naudio second", "instructions", "cycles", "share"]
    header += ["pipeline\nstalls", "memory\nstalls", "pessimistic\ncycles"]
    rows = [row(stage, Cost(**cost)) for stage, cost in summary["stages"].items()]
    rows.append(row("total", total))
    if any(theirs):
        rows.append(["paper", *(f"{count / 1e6:.0f}" if count else "-" for count in theirs)])
    console.result_table(header, rows)


def _print_headlines(summary: Record, kind: str, paper: PaperFigures) -> None:
    def pair(name: str, form: str) -> list[str]:
        values = summary[name], summary[f"pessimistic_{name}"]
        return ["-" if value is None else form.format(value) for value in values]

    late = [["text after the last sample", *pair("final_text_seconds", "{:.2f} s")]]
    late[0].append(paper.final_text or "-")
    if len(summary["clips"]) > 1:
        late.append(["  in the worst clip", *pair("worst_final_text_seconds", "{:.2f} s")])
    console.result_table(
        ["", kind, "pessimistic", "paper"],
        [
            ["real-time factor", *pair("rtf", "{:.3f}"), two_decimals(paper.rtf)],
            *late,
            ["internal RAM", console.kibibytes(summary["sram_bytes"])],
            ["PSRAM", console.kibibytes(summary["psram_bytes"])],
        ],
    )


def _millions(count: float | None) -> str:
    return "-" if count is None else f"{count / 1e6:.2f}"
