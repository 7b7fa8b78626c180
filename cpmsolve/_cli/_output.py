"""What a command prints: its result, its warnings and its error, as text or as JSON."""

from __future__ import annotations

import ast
import json
import re
import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Mapping
from typing import NamedTuple

from .._wording import name_of
from ..oracles import Infeasible

_ADVICE = {  # the library's words, where a flag of another name does the same
    "partial=.largest.": "--largest",
    "(?<=use )amend": "--amend",
    "call update or pass update=True": "add --update",
}


class Result(NamedTuple):
    """A command's output, for people and for programs."""

    text: str
    data: Mapping[str, object]


class Output:
    def __init__(self, command: ArgumentParser, *, as_json: bool) -> None:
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
        """The message, with flags where its advice names Python's arguments, as in skip_rows=2 or partial=True."""

        def as_flag(found: re.Match[str]) -> str:
            name, truth, names = found.groups()
            flag = ("--no-" if truth == "False" else "--") + name.replace("_", "-")
            if flag not in self._flags:
                return found[0]
            if truth:
                return flag
            if names:
                return f"{flag} {shlex.quote(','.join(ast.literal_eval(names)))}"
            return f"{flag} "

        for advice, words in _ADVICE.items():
            if words.split()[-1] in self._flags:
                message = re.sub(advice, words, message)
        return re.sub(r"(?<= )([a-z_]+)=(?:(True|False)|(\['[^'\\]*'(?:, '[^'\\]*')*\]))?", as_flag, message)

    def _print_json(self, data: Mapping[str, object]) -> None:
        print(json.dumps({**data, "warnings": self._warnings}, default=str, allow_nan=False), flush=True)

    def _say(self, message: str) -> None:
        print(f"cpmsolve: {name_of(message)}", file=sys.stderr, flush=True)


def message_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def kind_of(error: Exception) -> str:
    if isinstance(error, Infeasible):
        return "infeasible"
    if isinstance(error, TimeoutError | ConnectionError):
        return "busy"
    return "invalid" if isinstance(error, ValueError | TypeError) else "failed"
