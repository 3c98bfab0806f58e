"""Bars show on a terminal, leave nothing behind, and stay out of pipes."""

import io
import sys

import pyte

from oidocli import console


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def lines(self):
        screen = pyte.Screen(100, 10)
        pyte.Stream(screen).feed(self.getvalue().replace("\n", "\r\n"))
        return [line.split()[0] for line in screen.display if line.strip()]


def test_a_bar_inside_another_is_drawn_under_it(monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    console.note("before")
    for _ in range(2):
        with console.progress("outer", 2), console.progress("[b]inner"):
            assert terminal.lines() == ["before", "outer", "[b]inner"]
            console.result("text")
    console.note("after")
    assert terminal.lines() == ["before", "after"]
    assert capsys.readouterr().out == "text\ntext\n"


def test_a_pipe_gets_no_bar(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    with console.progress("outer", 2) as advance:
        advance(1)
    assert capsys.readouterr() == ("", "")
