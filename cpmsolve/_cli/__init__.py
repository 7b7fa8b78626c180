"""The command line. Whatever goes wrong ends in one line on standard error and a non-zero status."""

from __future__ import annotations

import argparse
import gc
import io
import json
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from .._wording import name_of
from ..oracles import Infeasible, SolverError
from . import _ask, _compile, _copy, _import, _init, _report, _simulate, _solve, _status, _tell
from ._studies import Result

_COMMANDS = _init, _ask, _tell, _import, _status, _report, _copy, _simulate, _solve, _compile
_FAILED, _MISUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141
_ADVICE = {  # the library's words, where a flag of another name does the same
    "partial=.largest.": "--largest",
    "(?<=use )amend": "--amend",
}


def program() -> int:
    """`main` in a process of its own, which would spend a fifth of a short life collecting among its imports."""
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
    output = _Output(command, as_json=bool({"--json", "--jso", "--js"} & {*words}))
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
    except (OSError, ValueError, TypeError, SolverError) as error:
        output.fail(_kind(error), _message(error))
        return _FAILED
    return 0


def _message(error: Exception) -> str:
    return (
        f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
    )


def _kind(error: Exception) -> str:
    kinds = (
        (Infeasible, "infeasible"),
        (TimeoutError | ConnectionError, "busy"),
        (ValueError | TypeError, "invalid"),
    )
    return next((name for kind, name in kinds if isinstance(error, kind)), "failed")


class _Output:
    def __init__(self, command: argparse.ArgumentParser, *, as_json: bool) -> None:
        self._flags, self._as_json = set(re.findall(r"--[\w-]+", command.format_help())), as_json
        self._warnings: list[str] = []

    def show(self, result: Result | str) -> None:
        if isinstance(result, Result) and self._as_json:
            self._print_json(result.data)
        else:
            print(result.text if isinstance(result, Result) else result, flush=True)

    def warn(self, message: str) -> None:
        for line in self._with_flags(message).splitlines():
            self._warnings.append(line)
            self._say(f"warning: {line}")

    def fail(self, kind: str, message: str, prefix: str = "error: ") -> None:
        self._say(prefix + (message := self._with_flags(message)))
        if self._as_json:
            self._print_json({"error": message, "kind": kind})

    def _with_flags(self, message: str) -> str:
        """The library's advice names Python's arguments, as in skip_rows=2 or partial=True."""

        def as_flag(found: re.Match[str]) -> str:
            flag = f"--{'no-' if found[2] == 'False' else ''}{found[1].replace('_', '-')}"
            return found[0] if flag not in self._flags else flag if found[2] else f"{flag} "

        for advice, flag in _ADVICE.items():
            if flag in self._flags:
                message = re.sub(advice, flag, message)
        return re.sub(r"(?<= )([a-z_]+)=(True|False)?", as_flag, message)

    def _print_json(self, data: dict[str, Any]) -> None:
        print(json.dumps(data | {"warnings": self._warnings}, default=str, allow_nan=False), flush=True)

    def _say(self, message: str) -> None:
        print(f"cpmsolve: {name_of(message)}", file=sys.stderr, flush=True)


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
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib import metadata

        try:
            print("cpmsolve", metadata.version("cpmsolve"))
        except metadata.PackageNotFoundError:
            print("cpmsolve (not installed)")
        parser.exit()


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, Any]]:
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
