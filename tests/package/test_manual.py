"""The manual's links lead somewhere, and its examples use commands and options that exist."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from oidocli.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OIDO = get_command(app)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands(page):
    text = page.read_text("utf-8").replace("\\\n", " ")
    for line in re.findall(r"(?:`|^\$ |^|\| )oido ([^`#|;&\n]+)(?=[`#|;&\n])", code_of(text), re.M):
        command, words = OIDO, line.split()
        while words and hasattr(command, "commands") and words[0].islower() and words[0].isalpha():
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        known = {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
        assert set(re.findall(r"(?<!\S)--[a-z0-9-]+", line)) <= known | {"--help"}, line


def code_of(text):
    return "\n".join(re.findall(r"```.*?```|`[^`\n]+`", text, re.DOTALL))
