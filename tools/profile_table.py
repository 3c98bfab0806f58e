"""Writes the profiles' figures between two markers in docs/benchmarks.md. `make docs` runs it."""

from pathlib import Path

from oidocli.profile.figures import Cells, bundled_profiles

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
START = "<!-- profiles: `make docs` writes this table from profiles/*.yaml -->\n"
END = "<!-- end of profiles -->\n"

HEAD = """\
| Profile | Size | WER %, clean / other | Simulated RTF | Paper: size | WER % | RTF |
|---|--:|--:|--:|--:|--:|--:|
"""


def table() -> str:
    rows, notes = "", ""
    for profile in bundled_profiles():
        both = Cells.of(profile.measured), Cells.of(profile.paper, size_digits=1)
        cells = [cell for side in both for cell in (side.size, side.wer, side.rtf)]
        rows += f"| `{profile.name}` | {' | '.join(cells)} |\n"
        for whose, figures in (("", profile.measured), (", in the paper", profile.paper)):
            if figures and figures.note:
                notes += f"- `{profile.name}`{whose}: {figures.note}\n"
    return f"\n{HEAD}{rows}\n{notes}\n"


def updated(page: str) -> str:
    return page[: page.index(START)] + START + table() + page[page.index(END) :]


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8", newline="\n")
