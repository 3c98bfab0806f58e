"""Prints docs/commands.md from the commands' own help. `make docs` runs it."""

from typer.main import get_command
from typer.testing import CliRunner

from oidocli.cli import app

INTRODUCTION = """\
# Commands

Each section is the command's own `--help`; `make docs` writes this page.
[Using the commands](usage.md) covers files, settings and JSON.
"""


def command_paths(command, path=()):
    yield path
    for name, child in getattr(command, "commands", {}).items():
        yield from command_paths(child, (*path, name))


def main() -> None:
    print(INTRODUCTION, end="")
    for path in command_paths(get_command(app)):
        shown = CliRunner().invoke(app, [*path, "--help"], prog_name="oido", terminal_width=96)
        print(f"\n## {' '.join(['oido', *path])}\n\n```\n{shown.stdout}```")


if __name__ == "__main__":
    main()
