"""Writes the profiles' and their peers' figures into docs/benchmarks.md. `make docs` runs it."""

from pathlib import Path

from oidocli.profile.figures import Cells, bundled_profiles
from oidocli.profile.schema import Figures

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
START = "<!-- profiles: `make docs` writes this table from profiles/*.yaml -->\n"
END = "<!-- end of profiles -->\n"

MEASURED_PEERS = {
    "Whisper tiny": Figures(
        size_bytes=37_760_640,
        wer_test_clean=7.51,
        wer_test_other=16.79,
        note="Its size is at one byte a weight, more than these boards' flash. Its WER is after "
        "the [English normalisation](#beside-whisper-tiny).",
    ),
}
QUOTED_PEERS = {
    "Later model": Figures(
        wer_test_clean=7.14,
        wer_test_other=16.37,
        rtf=0.72,
        note="From the paper's authors, and also smaller and trained anew.",
    ),
    "MultiNet7": Figures(
        wer_test_clean=8.5,
        wer_test_other=21.3,
        rtf=round(11 / 32, 2),
        note="Espressif's, for fixed commands only. From the benchmark page of ESP-SR's manual, "
        "which gives 11 ms for each 32 ms frame.",
    ),
}

HEAD = """\
| System | Measured: size | WER %, clean / other | Simulated RTF | Quoted: size | WER % | RTF |
|---|--:|--:|--:|--:|--:|--:|
"""


def table() -> str:
    systems = [(f"`{one.name}`", one.measured, one.paper) for one in bundled_profiles()]
    systems += [(name, figures, None) for name, figures in MEASURED_PEERS.items()]
    systems += [(name, None, figures) for name, figures in QUOTED_PEERS.items()]
    rows, notes = "", ""
    for name, measured, quoted in systems:
        both = Cells.of(measured), Cells.of(quoted, size_digits=1)
        cells = [cell for side in both for cell in (side.size, side.wer, side.rtf)]
        rows += f"| {name} | {' | '.join(cells)} |\n"
        for whose, figures in (("", measured), (", quoted", quoted)):
            if figures and figures.note:
                notes += f"- {name}{whose}: {figures.note}\n"
    return f"\n{HEAD}{rows}\n{notes}\n"


def updated(page: str) -> str:
    return page[: page.index(START)] + START + table() + page[page.index(END) :]


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8", newline="\n")
