"""The tables of a study, read and written inside a transaction."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np

from ..._learners import action_id
from ..._model import (
    Action,
    Asked,
    Game,
    Observation,
    Outcomes,
    outcomes_of,
)
from ...oracles._arrays import Floats
from ._codec import as_json, dumps, loads, rows_from, rows_text, solution_fields, solution_from


class Entry(NamedTuple):
    """An ask, the version of the game that it was made in, and what has become of it."""

    asked: Asked
    action: Action
    game: int
    state: str


def column(records: Sequence[sqlite3.Row], name: str) -> list[Any]:
    """A column of plain JSON, parsed in one call."""
    return list(json.loads("[" + ",".join([record[name] or "null" for record in records]) + "]"))


def timestamp(moment: datetime) -> str:
    """Of fixed width, so that times compare as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


class Log:
    db: sqlite3.Connection  # of the transaction that is under way
    uid: str
    seed: int

    def __init__(self) -> None:
        self._outlines: dict[int, Outcomes] = {}

    def reread(self) -> None:
        """Forget what was read from the file before."""
        uid, seed = self.one("SELECT uid, seed FROM study")
        self.uid, self.seed, self._outlines = uid, int(seed), {}

    def one(self, query: str, *values: Any) -> Any:
        return self.db.execute(query, values).fetchone()

    def all(self, query: str, *values: Any) -> list[sqlite3.Row]:
        return self.db.execute(query, values).fetchall()

    def insert(self, table: str, **columns: Any) -> int:
        query = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        return self.db.execute(query, tuple(columns.values())).lastrowid or 0

    def add_event(self, kind: str, action: int | None = None, detail: Any = None) -> int:
        text = None if detail is None else dumps(detail)
        return self.insert("events", time=timestamp(datetime.now(UTC)), kind=kind, action=action, detail=text)

    def head(self) -> tuple[int, str]:
        """The last event's number and time."""
        number, time = self.one("SELECT number, time FROM events ORDER BY number DESC LIMIT 1")
        return number, time

    def last_game(self) -> dict[str, Any]:
        return dict(self.one("SELECT * FROM games ORDER BY version DESC LIMIT 1"))

    def outline(self, version: int) -> Outcomes:
        """That game's labels and bounds, which are all that old feedback needs."""
        if version not in self._outlines:
            labels, bounds = map(
                loads, self.one("SELECT labels, bounds FROM games WHERE version = ?", version)
            )
            low, high = (np.full(len(labels), end, float) for end in bounds)
            self._outlines[version] = Outcomes(labels, low, high)
        return self._outlines[version]

    def adopt(self, version: int, game: Game) -> None:
        """Read this version's actions and feedback in terms of the game itself."""
        self._outlines[version] = outcomes_of(game)

    def add_action(
        self, asked: Asked, action: Action, game: int, key: str | None, unavailable: Any, means: Floats
    ) -> None:
        outcomes, coefficients = rows_text(asked.rows)
        self.insert(
            "actions",
            id=action.id,
            key=key,
            game=game,
            state="pending",
            asked=self.add_event("ask", action.id),
            unavailable=dumps(unavailable) if unavailable else None,
            solution=dumps(solution_fields(action.solution)),
            outcomes=outcomes,
            coefficients=coefficients,
            exploring=bool(action.exploring),
            observer=None if asked.observer is None else int(asked.observer),
            predicted=as_json((asked.rows @ means).tolist()),
        )

    def entries(self, condition: str, *values: Any) -> list[Entry]:
        return [self._entry(row) for row in self.all(f"SELECT * FROM actions WHERE {condition}", *values)]

    def find(self, action: Action | int) -> Entry:
        number = action_id(action, self.uid, "study")
        if number >= 2**63 or not (found := self.entries("id = ?", number)):
            raise ValueError(f"unknown action {number}: it was never asked")
        return found[0]

    def close_action(self, number: int, kind: str, state: str) -> int:
        event = self.add_event(kind, number)
        self.db.execute("UPDATE actions SET state = ?, closed = ? WHERE id = ?", (state, event, number))
        return event

    def add_answer(self, number: int, y: Floats) -> None:
        self.db.execute(
            "INSERT INTO feedback (event, game, action, outcomes, coefficients, y, predicted) "
            "SELECT ?, game, id, outcomes, coefficients, ?, predicted FROM actions WHERE id = ?",
            (self.close_action(number, "tell", "told"), as_json(y.tolist()), number),
        )

    def next_record(self) -> int:
        return int(self.one("SELECT coalesce(max(record), 0) + 1 FROM feedback")[0])

    def answer(self, number: int) -> Floats:
        return np.array(loads(self.one("SELECT y FROM feedback WHERE action = ?", number)[0]), dtype=float)

    def observations(self, condition: str = "TRUE", *values: Any) -> list[Observation]:
        """The feedback that counts, in the order in which it came."""
        records = self.all(
            "SELECT f.game, f.outcomes, f.coefficients, y, action, observer FROM feedback f "
            f"LEFT JOIN actions ON action = id WHERE retracted IS NULL AND {condition} ORDER BY record",
            *values,
        )
        found = []
        columns = (column(records, name) for name in ("outcomes", "coefficients", "y"))
        for record, positions, coefficients, y in zip(records, *columns, strict=True):
            outcomes, rows = self.outline(record["game"]), rows_from(positions, coefficients)
            asked = (
                None
                if record["action"] is None
                else Asked(record["action"], rows, record["observer"], outcomes, record["action"])
            )
            time = np.full(len(y), float(record["action"] or 0))
            found.append(Observation(outcomes, rows, np.array(y, float), np.ones(len(y)), time, asked))
        return found

    def locate(self, items: Iterable[Any], game: Game, version: int) -> tuple[int, list[int]]:
        """The last version that had all these items, and their positions there. `game` is the current one."""
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise TypeError(f"items must be a list of names, not {items!r}")
        names = [tuple(name) if isinstance(name, list | np.ndarray) else name for name in items]
        if not names:
            raise ValueError("items is empty")
        for number in range(version, 0, -1):
            labels = self.outline(number).labels
            found = [position for name in names if (position := labels.find(name)) is not None]
            if len(found) == len(names):
                if len(set(found)) < len(found):
                    raise ValueError(f"items lists {labels[max(found, key=found.count)]!r} more than once")
                return number, sorted(found)
        unknown = [name for name in names if name not in game.oracle.labels]
        raise UnknownItems(f"items has names that the game does not: {', '.join(map(repr, unknown))}")

    def _entry(self, row: sqlite3.Row) -> Entry:
        solution = solution_from(loads(row["solution"]), self.outline(row["game"]).labels)
        rows = rows_from(json.loads(row["outcomes"]), json.loads(row["coefficients"] or "null"))
        action = Action(row["id"], solution, bool(row["exploring"]), rows, self.uid)
        return Entry(
            Asked(row["id"], rows, row["observer"], self.outline(row["game"]), row["id"]),
            action,
            row["game"],
            row["state"],
        )


class UnknownItems(ValueError):
    """No version of the game had all these items."""
