"""The command line. Whatever goes wrong ends in one line on standard error and a non-zero status."""

from __future__ import annotations

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import metadata
from typing import Any, NoReturn

from .._wording import name_of
from ..oracles import Infeasible, SolverError
from . import _compile, _report, _simulate, _solve

_FAILED, _MISUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal has no letters for
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _say(f"warning: {message}")
            options = _parser().parse_args(arguments)
            print(options.run(options), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        _say("interrupted")
        return _INTERRUPTED
    except MemoryError:
        _say("error: out of memory")
        return _FAILED
    except Infeasible as error:
        _say(f"error: {error}".replace("partial=True", "--partial").replace('partial="largest"', "--largest"))
        return _FAILED
    except (OSError, ValueError, TypeError, SolverError) as error:
        name = getattr(error, "filename", None)
        _say(f"error: {name}: {error.strerror}" if name and isinstance(error, OSError) else f"error: {error}")
        return _FAILED
    return 0


def _say(message: str) -> None:
    print(f"cpmsolve: {name_of(message)}", file=sys.stderr, flush=True)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _say(f"error: {message} (see {self.prog} --help)")
        sys.exit(_MISUSED)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        try:
            print("cpmsolve", metadata.version("cpmsolve"))
        except metadata.PackageNotFoundError:
            print("cpmsolve (not installed)")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="cpmsolve",
        description="Learn the best matching, route or MILP solution from a little linear feedback.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.set_defaults(run=lambda _: parser.error("give a command: simulate, solve or report"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, module in (
        ("simulate", _simulate),
        ("solve", _solve),
        ("report", _report),
        ("compile", _compile),
    ):
        summary = module.__doc__ or ""
        command = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
