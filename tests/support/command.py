"""Runs `oido` as a user does: in a process of its own, in the current folder."""

import json
import subprocess
import sys


def run(*arguments, program=(sys.executable, "-m", "oidocli"), stdin=subprocess.DEVNULL):
    command = [*program, *map(str, arguments)]
    done = subprocess.run(command, stdin=stdin, capture_output=True, encoding="utf-8")
    assert "Traceback" not in done.stderr, done.stderr
    return done


def succeeds(*arguments, **options):
    done = run(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def records(*arguments, **options):
    lines = succeeds(*arguments, "--json", **options).stdout.splitlines()
    return [json.loads(line) for line in lines]


def fails(*arguments):
    """Returns the one message: a problem, then the next step."""
    done = run(*arguments)
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    assert done.stderr.count("Error: ") == 1, done.stderr
    problem, next_step = done.stderr.partition("Error: ")[2].splitlines()
    return f"{problem} {next_step}"
