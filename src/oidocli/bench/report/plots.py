"""A report's plots, as SVG."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oidocli import console
from oidocli.bench.report.content import Report
from oidocli.bench.report.records import ERROR_KINDS, error_kinds

_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
_MARKERS = "osD^vP"
_LONGEST_LABEL = 40


@contextmanager
def plot_style() -> Iterator[None]:
    """Labels stay text, for the browser's fonts to draw; and equal plots give equal bytes."""
    with mpl.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        mpl.rcdefaults()
        mpl.rc("svg", fonttype="none", hashsalt="oido")
        mpl.rc("text", parse_math=False)
        mpl.rc("axes", prop_cycle=f"cycler(color={_COLOURS})", axisbelow=True)
        mpl.rc("axes.spines", top=False, right=False)
        mpl.rc("grid", color="#e4e4e4")
        mpl.rc("legend", frameon=False)
        yield


def to_svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


@plot_style()
def error_rates(report: Report) -> bytes:
    """A dot for each score, on a line that spans its interval."""
    count = len(report.systems)
    names = [one.clip_set.name for one in report.results[::count]]
    figure, axes = _rows(names, 0.2 + 0.13 * count)
    marks = []
    for index in range(count):
        results, colour = report.results[index::count], f"C{index}"
        heights = np.arange(len(names)) + 0.7 * ((index + 0.5) / count - 0.5)
        spans = np.array([one.interval or (one.score.wer,) * 2 for one in results])
        axes.hlines(heights, spans[:, 0], spans[:, 1], colour)
        marker = _MARKERS[index % len(_MARKERS)]
        marks += axes.plot([one.score.wer for one in results], heights, marker, color=colour)
    axes.set(xlabel="WER %, with its 95 % interval", xlim=(0, None))
    labels = [_label(system.name) for system in report.systems]
    figure.legend(marks, labels, loc="outside upper center", ncols=2 if count > 3 else 3)
    return to_svg(figure)


@plot_style()
def kinds_of_error(report: Report) -> bytes:
    """A bar for each system, over all its clips."""
    figure, axes = _rows([system.name for system in report.systems], 0.35)
    ends = np.zeros(len(report.systems))
    for kind, grey in zip(ERROR_KINDS, ("#444444", "#8c8c8c", "#c8c8c8"), strict=True):
        rates = [
            100 * sum(error_kinds(one)[kind] for one in own) / sum(one.score.words for one in own)
            for own in map(report.of, report.systems)
        ]
        axes.barh(range(len(rates)), rates, 0.6, left=ends, color=grey, label=kind)
        ends += rates
    axes.set(xlabel="% of the words said, in all clips", xlim=(0, 1.05 * ends.max() or 1))
    figure.legend(loc="outside upper center", ncols=3)
    return to_svg(figure)


def _rows(names: list[str], inches: float) -> tuple[Figure, Axes]:
    figure = Figure((8, 1.2 + inches * len(names)), layout="constrained")
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), [_label(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="x")
    return figure, axes


def _label(name: str) -> str:
    text = console.one_line(name).encode(errors="replace").decode()
    return text if len(text) <= _LONGEST_LABEL else "…" + text[1 - _LONGEST_LABEL :]
