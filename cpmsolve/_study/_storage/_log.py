"""A study's events, actions and feedback: as they stand in a transaction, or as a copy of one moment."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ..._problem import Observation
from ...oracles import Solution
from .._database import Contents, Damaged, Row
from ._codec import as_json, dumps, rows_text, solution_fields
from ._reader import Reader

if TYPE_CHECKING:
    from .._database._tables import Tables, Tip


class Log(Reader):
    """The rows as they stand in the transaction that is under way."""

    tables: Tables
    tip: Tip

    def __init__(self) -> None:
        super().__init__("", lambda table, key: self.tables.get(table, key))
        self.seed = 0
        self.game: Row = {}  # the row of the standing game

    def begin(self, tables: Tables) -> None:
        """Read where the log ends, and the standing game if that has changed."""
        self.tables, self.tip = tables, tables.tip()
        if (self.tip.uid, self.tip.game_crc) != (self.uid, self.game.get("crc")):
            study, game = tables.rows("study")[0], tables.get("games", self.tip.game)
            self.descriptions.clear()  # a backup may have been restored
            self.uid, self.seed, self.game = study["uid"], int(study["seed"]), game

    def add_event(self, kind: str, action: int | None = None, detail: object = None) -> int:
        """Append an event, and return its number."""
        row = event_row(self.tip.event + 1, kind, action, detail)
        self.tables.insert("events", [row])
        self.tip = self.tip._replace(event=row["number"], time=row["time"])
        return self.tip.event

    def add_feedback(self, rows: Sequence[Row]) -> None:
        """Append feedback that belongs to the last event."""
        numbered = enumerate(rows, self.tip.records + 1)
        self.tables.insert(
            "feedback", [row | {"record": at, "event": self.tip.event} for at, row in numbered]
        )
        self.tip = self.tip._replace(records=self.tip.records + len(rows))

    def answer(self, number: int) -> Row:
        """The feedback of an action that was told."""
        if not (found := self.tables.rows("feedback", action=number)):
            raise self.tables.damaged(f"the feedback of action {number} is lost")
        return found[0]

    def archive(self) -> Archive:
        archive = Archive(self.tables.contents(), self.tables.location)
        archive.descriptions |= self.descriptions
        return archive


class Archive(Reader):
    """All the rows, so that a long reading holds up no writer."""

    def __init__(self, contents: Contents, location: Path | str) -> None:
        self.events, self.actions, self._location = contents["events"], contents["actions"], location
        self.with_retracted = contents["feedback"]
        self.feedback = [row for row in self.with_retracted if row["retracted"] is None]
        self._rows = {("games", row["version"]): row for row in contents["games"]}
        self._rows |= {("parts", row["digest"]): row for row in contents["parts"]}
        super().__init__(contents["study"][0]["uid"], self._row_of)
        # Rows are numbered with no gap, so only the last ones can be lost unseen.
        kinds = [event["kind"] for event in self.events]
        answers = sum(row["action"] is not None for row in self.feedback)
        lost_events = any(row["event"] > len(kinds) for row in contents["feedback"][-1:])
        if lost_events or (kinds.count("ask"), kinds.count("tell")) != (len(self.actions), answers):
            raise Damaged(location, "its events, actions and feedback do not agree")

    def _row_of(self, table: str, key: int | str) -> Row:
        if (table, key) not in self._rows:
            raise Damaged(self._location, f"the table {table} has lost the row {key}")
        return self._rows[table, key]


def event_row(number: int, kind: str, action: int | None = None, detail: object = None) -> Row:
    row = {"number": number, "time": timestamp(datetime.now(UTC)), "kind": kind, "action": action}
    return row | {"detail": None if detail is None else dumps(detail)}


def timestamp(moment: datetime) -> str:
    """A moment as text of fixed width, so that times compare as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def report_columns(observation: Observation) -> Row:
    outcomes, coefficients = rows_text(observation.rows)
    return {
        "outcomes": outcomes,
        "coefficients": coefficients,
        "y": as_json(observation.y.tolist()),
        "counts": None if (observation.count == 1).all() else as_json(observation.count.astype(int).tolist()),
        "ran": solution_text(observation.ran),
    }


def solution_text(solution: Solution | None) -> str | None:
    return None if solution is None else dumps(solution_fields(solution))
