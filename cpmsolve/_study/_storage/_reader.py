"""From a study's rows to actions, outcomes and numbers."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..._problem import Action, Asked, Outcomes, Rows
from ...oracles import Solution
from ...oracles._toolkit import Floats
from .._database import Row
from ._codec import Json, Plain, loads, rows_from, solution_from
from ._games import Description, description_in
from ._parts import Parts


class Entry(NamedTuple):
    """An ask, with its row in the table `actions`."""

    row: Row
    outcomes: Outcomes
    action: Action

    def asked(self, time: float) -> Asked:
        return Asked(self.action.id, self.action.rows, self.row["observer"], self.outcomes, time)


class Numbers(NamedTuple):
    """What one or more rows of the table `feedback` report."""

    outcomes: Outcomes
    rows: Rows
    y: Floats
    counts: Floats


class Reader:
    """Turns rows into values. It fetches the games and parts that they refer to with `row_of(table, key)`."""

    def __init__(self, uid: str, row_of: Callable[[str, int | str], Row]) -> None:
        self.uid, self.row_of = uid, row_of
        self.parts = Parts()
        self.descriptions: dict[int, Description] = {}  # of the standing game, by version

    def outcomes(self, version: int, step: str | None = None) -> Outcomes:
        """The outcomes of a version of the standing game, or of a step's own game."""
        if step is None:
            outcomes: Outcomes = self._standing(version)["outcomes"]
        else:
            outcomes = self.parts.get(self.row_of, step)
        return outcomes

    def description_of(self, action: Row) -> Description:
        """The game that an action was asked in."""
        if action["step_game"] is None:
            return self._standing(action["game"])
        return dict(self.parts.get(self.row_of, action["step_game"]))

    def entry(self, row: Row) -> Entry:
        outcomes = self.outcomes(*origin(row))
        action = Action(
            row["id"],
            solution_from(loads(row["solution"]), outcomes.labels),
            bool(row["exploring"]),
            rows_from(json.loads(row["outcomes"]), value_in(row, "coefficients")),
            self.uid,
            value_in(row, "key"),
            bool(row["holdout"]),
        )
        return Entry(row, outcomes, action)

    def solution(self, row: Row, column: str) -> Solution | None:
        """The solution in a column, or None for NULL."""
        if row[column] is None:
            return None
        return solution_from(loads(row[column]), self.outcomes(*origin(row)).labels)

    def numbers(self, rows: Sequence[Row]) -> Numbers:
        """What these rows of feedback report. They must have one origin."""
        positions: list[list[int]] = []
        amounts: list[list[float]] = []
        y: list[float] = []
        counts: list[float] = []
        columns = (column_of(rows, name) for name in ("outcomes", "coefficients", "y", "counts"))
        for sums, coefficients, told, count in zip(*columns, strict=True):
            positions += sums
            amounts += coefficients or [[1] * len(each) for each in sums]
            y += told
            counts += count or [1] * len(told)
        outcomes = self.outcomes(*origin(rows[0]))
        return Numbers(outcomes, rows_from(positions, amounts), np.array(y, float), np.array(counts, float))

    def runs(self, rows: Sequence[Row]) -> Iterator[Numbers]:
        """What any rows of feedback report, for each run of them that has one origin."""
        return (self.numbers(list(run)) for _, run in groupby(rows, key=origin))

    def _standing(self, version: int) -> Description:
        if version not in self.descriptions:
            self.descriptions[version] = description_in(self.row_of("games", version))
        return self.descriptions[version]


def origin(row: Row) -> tuple[int, str | None]:
    """The game whose outcomes a row counts: a version of the standing one, and the digest of a step's own."""
    return row["game"], row["step_outcomes"]


def value_in(row: Row, column: str) -> Plain:
    """The value in a column, or None for NULL."""
    return None if row[column] is None else loads(row[column])


def column_of(rows: Sequence[Row], name: str) -> list[Json]:
    """A column of plain JSON, parsed in one call."""
    values: list[Json] = json.loads(f"[{','.join([row[name] or 'null' for row in rows])}]")
    return values
