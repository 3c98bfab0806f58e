"""Each system's worst utterances, then the table, which so stays in view."""

import textwrap

from oidocli import console
from oidocli.bench.report.content import Report, worst
from oidocli.bench.scoring import Run

_CONTEXT_WORDS = 4
_MOST_LINES = 6


def print_report(report: Report, worst_count: int) -> None:
    for system in report.systems:
        console.result(console.one_line(system.description))
        if mistakes := worst(report.of(system), worst_count):
            console.result("Its worst utterances, with [said -> heard]:")
        for one in mistakes:
            counts = f"{one.alignment.errors:,} wrong of {one.alignment.words:,} words"
            title = f"  {one.utterance.name} ({one.set_name}): {counts}"
            text = " ".join(map(_marked, one.alignment.runs))
            console.result(console.one_line(title))
            lines = textwrap.fill(text, 92, max_lines=_MOST_LINES, placeholder=" ...")
            console.result(textwrap.indent(lines, "    "))
        console.result("")
    rows = report.table()
    align = "".join("l" if title in (report.kind, "system") else "r" for title in rows[0])
    console.result_table(list(rows[0]), [list(row.values()) for row in rows], align=align)
    console.result("\n".join(["", *report.footnotes()]))


def _marked(run: Run) -> str:
    if run.is_error:
        return f"[{f'{run.said} -> {run.heard}'.strip()}]"
    words = run.said.split()
    if len(words) > 2 * _CONTEXT_WORDS + 1:
        words[_CONTEXT_WORDS:-_CONTEXT_WORDS] = ["..."]
    return " ".join(words)
