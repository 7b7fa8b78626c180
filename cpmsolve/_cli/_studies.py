"""What the commands that run a study share."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection, Hashable
from contextlib import suppress
from datetime import date
from pathlib import Path

from .._learners import Options
from .._problem import Action
from .._report._source import Status
from .._study import _actions
from .._study._database import database_at
from .._study._study import Study
from .._study._views._status import status
from ._names import cells_of
from ._text import table


class ShellStudy(Study):
    """A study, with the few more readings that the commands need."""

    def numbered(self, number: int) -> Action:
        with self._handle.reading() as log:
            return _actions.find(log, number).action

    def keyed(self, text: str) -> Action | None:
        """The action with this key, which Python may have given as a date or a number."""
        for read in str, date.fromisoformat, int:
            with suppress(ValueError, LookupError):
                if str(read(text)) == text:
                    return self.action(read(text))
        return None

    def options(self) -> Options:
        with self._handle.reading():
            return dict(self._handle.setup.options)

    def status(self) -> Status:
        return status(self._handle)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("study", metavar="STUDY", help="the study's file, or a postgresql:// address")
    add("--json", action="store_true", help="print one JSON object, for errors too")
    add("--timeout", type=float, default=60, metavar="SECONDS", help="the wait for others (default: 60)")


def opened(
    options: Namespace, *, read_only: bool = False, call: str = "", seed: int | None = None
) -> ShellStudy:
    """Open the study. Where it needs code, which only Python can give, the error suggests `call` there."""
    try:
        return ShellStudy(options.study, seed=seed, read_only=read_only, timeout=options.timeout)
    except FileNotFoundError:
        where = database_at(options.study, options.timeout).location
        place = f"{options.study}: No such file" if isinstance(where, Path) else f"{where} has no such study"
        raise ValueError(f"{place}. Start one with cpmsolve init") from None
    except ValueError as error:
        advice = rf"call Study(path, \1=...){call} in Python"
        raise ValueError(re.sub("pass the (game|learner) again", advice, str(error))) from None


def key(text: str) -> str:
    """An empty key comes from a variable that was not set, and would give the same roster every day."""
    if not text.strip():
        raise ArgumentTypeError("must not be empty")
    return text


def described(action: Action) -> dict[str, object]:
    return {"id": action.id, "key": action.key, "items": action.solution.items, "observed": action.observed}


def title(action: Action) -> str:
    return f"action {action.id}" + ("" if action.key is None else f" ({action.key})")


def item_lines(items: list[Hashable], marked: Collection[Hashable] = ()) -> list[str]:
    rows = [(*cells_of(item), "audit" if item in marked else "") for item in items]
    if len({*map(len, rows)}) != 1:
        rows = [(item, row[-1]) for item, row in zip(items, rows, strict=True)]
    return table(rows, "<" * len(rows[0])) if rows else ["  nothing"]
