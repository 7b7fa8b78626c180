"""A study's games, events, actions and feedback, read and written inside a transaction."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np

from ..._problem import Action, Asked, Game, Observation, Outcomes, Rows
from ...oracles import Solution
from ...oracles._toolkit import Floats, Ints, Labels
from .._database import Damaged, Row, Tables
from ._codec import as_json, dumps, loads, rows_from, rows_text, solution_fields, solution_from
from ._games import Description, description_in, game_from
from ._parts import Parts

_STATES = "pending", "told", "cancelled", "expired"


class Entry(NamedTuple):
    """An ask, with its row in the table `actions`."""

    row: Row
    outcomes: Outcomes
    rows: Rows
    action: Action

    def asked(self, time: float) -> Asked:
        return Asked(self.action.id, self.rows, self.row["observer"], self.outcomes, time)


class Numbers(NamedTuple):
    """What one or more rows of the table `feedback` report."""

    outcomes: Outcomes
    rows: Rows
    y: Floats
    counts: Floats


def timestamp(moment: datetime) -> str:
    """Of fixed width, so that times compare as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def origin(row: Row) -> tuple[int, str | None]:
    """Equal for actions and feedback that count the same outcomes."""
    return row["game"], row["step_outcomes"]


def report_columns(observation: Observation, ran: Solution | None = None) -> Row:
    outcomes, coefficients = rows_text(observation.rows)
    return {
        "outcomes": outcomes,
        "coefficients": coefficients,
        "y": as_json(observation.y.tolist()),
        "counts": None if (observation.count == 1).all() else as_json(observation.count.astype(int).tolist()),
        "ran": None if ran is None else dumps(solution_fields(ran)),
    }


def _beyond(positions: Ints, outcomes: Outcomes) -> bool:
    return bool(positions.max(initial=-1) >= outcomes.n)


class Log:
    tables: Tables  # of the transaction that is under way
    head: Row  # the last event
    uid: str
    seed: int

    def __init__(self) -> None:
        self.parts = Parts()
        self._outcomes: dict[int, Outcomes] = {}

    def begin(self, tables: Tables) -> None:
        self.tables = tables
        self.head = {"number": 0} if tables.blank else self._last("events")

    def reread(self) -> None:
        """Forget what was read before, as the study may be another by now."""
        row = self._last("study")
        with self.decoding(row):
            self.uid, self.seed, self._outcomes = row["uid"], int(row["seed"]), {}

    @contextmanager
    def decoding(self, *rows: Row) -> Iterator[None]:
        """Format 1 has no checksums, so its damage shows only here."""
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, SyntaxError) as error:
            if all(row["crc"] is not None for row in rows) or isinstance(error, Damaged):
                raise
            raise self.tables.damaged(f"a value cannot be read ({error})") from error

    def value(self, row: Row, column: str) -> Any:
        """None for NULL."""
        if row[column] is None:
            return None
        with self.decoding(row):
            return loads(row[column])

    def add_event(self, kind: str, action: int | None = None, detail: Any = None) -> Row:
        row = {
            "number": self.head["number"] + 1,
            "time": timestamp(datetime.now(UTC)),
            "kind": kind,
            "action": action,
            "detail": None if detail is None else dumps(detail),
        }
        (self.head,) = self.tables.insert("events", [row])
        return self.head

    def moment(self, event: Row) -> datetime:
        with self.decoding(event):
            return datetime.fromisoformat(event["time"])

    def last_game(self) -> Row:
        return self._last("games")

    def adopt(self, version: int, game: Game) -> None:
        """Read this version's actions and feedback in terms of the game itself."""
        self._outcomes[version] = game.outcomes

    def outcomes(self, version: int, step: str | None = None) -> Outcomes:
        """Of a version of the standing game, or of a step's own game."""
        if step is not None:
            outcomes: Outcomes = self.parts.get(self.tables, step)
            return outcomes
        if version not in self._outcomes:
            self._outcomes[version] = self.description(self.tables.get("games", version))["outcomes"]
        return self._outcomes[version]

    def description(self, row: Row) -> Description:
        with self.decoding(row):
            return description_in(row)

    def description_of(self, action: Row) -> Description:
        """Of the game that an action was asked in."""
        if action["step_game"] is None:
            return self.description(self.tables.get("games", action["game"]))
        return dict(self.parts.get(self.tables, action["step_game"]))

    def game(self, row: Row) -> Game:
        """That of a row of the table `games`, without any function that it held."""
        with self.decoding(row):
            return game_from(description_in(row))

    def entry(self, row: Row) -> Entry:
        outcomes = self.outcomes(*origin(row))
        with self.decoding(row):
            rows = self.asked_rows(row)
            solution = self.solution(row, "solution", outcomes.labels)
            if row["state"] not in _STATES or _beyond(np.append(solution.indices, rows.indices), outcomes):
                raise ValueError(f"action {row['id']} makes no sense")
        action = Action(row["id"], solution, bool(row["exploring"]), rows, self.uid, self.value(row, "key"))
        return Entry(row, outcomes, rows, action)

    def asked_rows(self, row: Row) -> Rows:
        with self.decoding(row):
            return rows_from(json.loads(row["outcomes"]), json.loads(row["coefficients"] or "null"))

    def solution(self, row: Row, column: str, labels: Labels) -> Solution:
        return solution_from(self.value(row, column), labels)

    def entries(self, **conditions: Any) -> list[Entry]:
        return [self.entry(row) for row in self.tables.rows("actions", **conditions)]

    def close(self, rows: Sequence[Row], kind: str, state: str) -> None:
        for row in rows:
            event = self.add_event(kind, row["id"])
            self.tables.change("actions", [row], state=state, closed=event["number"])

    def add_feedback(self, rows: Sequence[Row]) -> list[Row]:
        """They belong to the last event. Gives them as they will be read back."""
        numbered = enumerate(rows, self.next_record())
        placed = [row | {"record": record, "event": self.head["number"]} for record, row in numbered]
        return self.tables.insert("feedback", placed)

    def next_record(self) -> int:
        return 1 + int((self.tables.last("feedback") or {"record": 0})["record"])

    def answer(self, number: int) -> Row:
        """The feedback of an action that was told."""
        if not (found := self.tables.rows("feedback", action=number)):
            raise self.tables.damaged(f"the feedback of action {number} is lost")
        return found[0]

    def feedback(self) -> list[Row]:
        """All that counts, in the order in which it came."""
        return [row for row in self.tables.rows("feedback") if row["retracted"] is None]

    def column(self, rows: Sequence[Row], name: str) -> list[Any]:
        """A column of plain JSON, parsed in one call."""
        with self.decoding(*rows):
            values: list[Any] = json.loads(f"[{','.join([row[name] or 'null' for row in rows])}]")
            if len(values) != len(rows):
                raise ValueError(f"a cell of the column {name} holds several values")
            return values

    def numbers(self, rows: Sequence[Row]) -> Numbers:
        """Of feedback that has one origin."""
        outcomes = self.outcomes(*origin(rows[0]))
        positions: list[Any] = []
        amounts: list[Any] = []
        y: list[float] = []
        counts: list[float] = []
        columns = (self.column(rows, name) for name in ("outcomes", "coefficients", "y", "counts"))
        with self.decoding(*rows):
            for sums, coefficients, told, count in zip(*columns, strict=True):
                positions += sums
                amounts += coefficients or [[1] * len(each) for each in sums]
                y += told
                counts += count or [1] * len(told)
            matrix, values = rows_from(positions, amounts), np.array(y, np.float64)
            whole = values.shape == (len(matrix),) and matrix.data.shape == matrix.indices.shape
            if not whole or _beyond(matrix.indices, outcomes):
                raise ValueError("feedback does not fit its game")
            return Numbers(outcomes, matrix, values, np.array(counts, np.float64))

    def _last(self, table: str) -> Row:
        if (row := self.tables.last(table)) is None:
            raise self.tables.damaged(f"the table {table} is empty")
        return row
