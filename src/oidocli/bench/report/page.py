"""One HTML file that needs no other, and runs no script."""

from base64 import b64encode
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from oidocli.bench.report import plots
from oidocli.bench.report.content import Report, worst


def write_page(report: Report, worst_count: int, path: Path) -> None:
    loader = PackageLoader("oidocli.bench.report", ".")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template("page.html").render(
        report=report,
        version=version("oido"),
        error_rates=b64encode(plots.error_rates(report)).decode(),
        kinds_of_error=b64encode(plots.kinds_of_error(report)).decode(),
        worst={system.name: worst(report.of(system), worst_count) for system in report.systems},
    )
    path.write_text(page, "utf-8", errors="backslashreplace")
