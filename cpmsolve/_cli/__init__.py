"""The command line. Whatever goes wrong ends in one line on standard error and a non-zero status."""

from __future__ import annotations

import argparse
import gc
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from ..oracles import SolverError
from . import _ask, _compile, _copy, _import, _init, _report, _simulate, _solve, _status, _tell
from ._output import Output, kind_of, message_of

_COMMANDS = _init, _ask, _tell, _import, _status, _report, _copy, _simulate, _solve, _compile
_FAILED, _MISUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141


def program() -> int:
    """Run `main` as a whole process. Collecting garbage among its imports would take a fifth of its short life."""
    gc.set_threshold(500_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal has no letters for
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words[:1] == ["--json"]:  # it may come before the command too
        words.append(words.pop(0))
    parser, commands = _parsers()
    command = commands.get(words[0], parser) if words else parser
    output = Output(command, as_json=bool({"--json", "--jso", "--js"} & {*words}))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: output.warn(str(message))
            # Only a command's own parser lets options stand between its other arguments.
            options = (
                parser.parse_args(words) if command is parser else command.parse_intermixed_args(words[1:])
            )
            output.show(options.run(options))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        output.fail("interrupted", "interrupted", prefix="")
        return _INTERRUPTED
    except _Misuse as error:
        output.fail("usage", str(error))
        return _MISUSED
    except MemoryError:
        output.fail("failed", "out of memory")
        return _FAILED
    except (OSError, ValueError, TypeError, ImportError, SolverError) as error:
        output.fail(kind_of(error), message_of(error))
        return _FAILED
    return 0


class _Misuse(Exception):
    """A wrong or missing option."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # argparse would take -1e3, -5% and -inf for options.
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf)", re.IGNORECASE)

    def error(self, message: str) -> NoReturn:
        # The words that it quotes may hold a database's address.
        raise _Misuse(re.sub(r"\w+://\S+", "ADDRESS", message) + f" (see {self.prog} --help)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib import metadata

        try:
            print("cpmsolve", metadata.version("cpmsolve"))
        except metadata.PackageNotFoundError:
            print("cpmsolve (not installed)")
        parser.exit()


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, _Parser]]:
    parser = _Parser(
        prog="cpmsolve",
        description="Learn the best matching, route or MILP solution from a little linear feedback.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    parser.set_defaults(run=lambda _: parser.error(f"give a command: {', '.join(commands.choices)}"))
    for module in _COMMANDS:
        name, summary = module.__name__.rpartition("_")[2], module.__doc__ or ""
        command = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser, commands.choices
