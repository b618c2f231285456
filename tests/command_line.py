"""Runs the command line, inside this process or as a new one."""

import contextlib
import io
import json
import shlex
import subprocess
import sys
from typing import NamedTuple

from condep._cli import main

PROGRAM = [sys.executable, "-m", "condep"]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def run(line, *more):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([*shlex.split(line), *map(str, more)])
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, out.getvalue(), err.getvalue())


def output(line, *more):
    outcome = run(line, *more)
    assert outcome.status == 0, outcome.err
    return outcome.out


def values(line, *more):
    return json.loads(output(line, *more, "--json"))


def refusal(line, *more):
    """Return the one plain message with which a command fails."""
    status, out, err = run(line, *more)
    assert (status, out, err.count("\n")) == (2, "", 1), err
    assert err.startswith("condep: error: ")
    return err


def spawn(line, **settings):
    return subprocess.run([*PROGRAM, *shlex.split(line)], capture_output=True, **settings)
