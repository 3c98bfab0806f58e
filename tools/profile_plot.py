"""Draws docs/benchmarks.svg from the same figures as the table beside it. `make docs` runs it."""

from itertools import product

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Bbox
from profile_table import MEASURED_PEERS, PAGE, QUOTED_PEERS

from oidocli.bench.report.plots import plot_style, to_svg
from oidocli.profile.figures import bundled_profiles

PANELS = {
    "Real-time factor on an ESP32-S3": (lambda one: one.rtf, [0.1, 0.2, 0.5, 1, 2]),
    "Size, MB": (lambda one: one.size_bytes and one.size_bytes / 1e6, [2, 5, 10, 20, 40]),
}
WER_TICKS = [3, 4, 5, 7, 10, 15, 20, 30]
DIRECTIONS = [(1, 0), (-1, 0), (0, -1), (0, 1), (1, 1), (-1, 1), (1, -1), (-1, -1)]


def series():
    """Each one's legend, marker and colour, and its figures by name."""
    profiles = bundled_profiles()
    paper = {profile.name: profile.paper for profile in profiles}
    later = {"Later, fastest model": paper.pop("fast")}
    ours = {profile.name: profile.measured for profile in profiles}
    return [
        ("This project: measured, with simulated speed", "o", "C0", ours),
        ("Another system: measured here", "D", "C2", MEASURED_PEERS),
        ("The paper's counterparts: quoted", "s", "C1", paper),
        ("Its authors' later models, and Espressif's: quoted", "^", "0.35", later | QUOTED_PEERS),
    ]


def label(axes, points):
    """Puts each name at the nearest place that no dot or other name has taken."""
    pixels = axes.transData.transform([point for _, point, _ in points])
    taken = [Bbox.from_bounds(x - 4, y - 4, 8, 8) for x, y in pixels]
    for name, point, colour in points:
        text = axes.annotate(name, point, (0, 0), textcoords="offset points", color=colour, size=8)
        for reach, (x, y) in product((5, 12, 20, 30), DIRECTIONS):
            text.set(position=(reach * x, reach * y), va=("center", "bottom", "top")[y])
            text.set(ha=("center", "left", "right")[x])
            box = text.get_window_extent()
            if not box.count_overlaps(taken) and axes.bbox.count_contains(box.corners()) == 4:
                break
        taken.append(box)
        if reach > 5:
            line = {"arrowstyle": "-", "color": colour, "linewidth": 0.5, "shrinkA": 0}
            axes.annotate("", point, text.xyann, textcoords="offset points", arrowprops=line)


@plot_style()
def plot():
    figure = Figure((10, 7), layout="constrained")
    panels = {}
    both = figure.subplots(1, 2, sharey=True)
    both[0].set_ylabel("WER %, test-clean")
    for axes, (title, (x_of, ticks)) in zip(both, PANELS.items(), strict=True):
        axes.set(xscale="log", yscale="log", xlabel=title)
        axes.margins(0.15, 0.06)
        panels[axes] = []
        for legend, marker, colour, members in series():
            axes.plot([], [], marker, color=colour, label=legend)
            for name, one in members.items():
                if one and one.wer_test_clean and x_of(one):
                    point = x_of(one), one.wer_test_clean
                    axes.plot(*point, marker, color=colour, markersize=5)
                    panels[axes].append((name, point, colour))
        for axis, values in ((axes.xaxis, ticks), (axes.yaxis, WER_TICKS)):
            low, high = axis.get_view_interval()
            shown = [value for value in values if low <= value <= high]
            axis.set_ticks(shown, map(str, shown))
            axis.set_minor_locator(NullLocator())
        axes.grid()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for axes, points in panels.items():
        label(axes, points)
    return to_svg(figure)


if __name__ == "__main__":
    PAGE.with_suffix(".svg").write_bytes(plot())
