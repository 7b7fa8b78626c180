"""Reading and writing a study's rows, the same in both databases."""

from __future__ import annotations

import zlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from . import _statements
from ._base import FORMAT, Contents, Damaged, Row
from ._schema import FIRST_KEY, METADATA, SNAPSHOT, TABLES

Cell = str | int | None
_Key = TypeVar("_Key", bound=int | str)

_MOST_KEYS = 32  # in one statement
# Any other type, even a subclass, might not come back as it prints, and would pass for damage.
_TYPES = {str, int, type(None)}
_COLUMNS = {name: table.columns.keys() for name, table in TABLES.items()}


class Tip(NamedTuple):
    """Where the tables end."""

    event: int = 0
    time: str = ""
    """Of that event. A backup that was restored may have other events under the same numbers."""
    game: int = 0
    game_crc: int = 0
    """The version of the standing game, and its row's checksum."""
    uid: str = ""
    actions: int = 0
    records: int = 0
    """How many there are."""


class Tables(ABC):
    """A study's tables, during one transaction. A row that is read has been checked for damage."""

    def __init__(self, connection: Connection, location: Path | str, version: int) -> None:
        self.connection, self.location = connection, location
        self.format = version  # 0 where there is no study yet
        self._driver: Any = connection.connection.driver_connection

    @abstractmethod
    def mark(self) -> None:
        """Record that the tables are a study of the newest format."""

    @abstractmethod
    def verify(self, *, whole: bool) -> None:
        """Look for damage between the rows, as in an index. Unless `whole`, only if that is quick."""

    def create(self) -> None:
        METADATA.create_all(self.connection, checkfirst=False)
        self.mark()
        self.format = FORMAT

    def damaged(self, cause: str) -> Damaged:
        return Damaged(self.location, cause)

    def tip(self) -> Tip:
        found = self._fetch(_statements.tip)
        if not found or None in found[0]:
            raise self.damaged("its events or its games are lost")
        return Tip(*found[0])

    def rows(self, table: str, **equal: Cell) -> list[Row]:
        """The rows that have these values, in the order of their keys."""
        rows = self._checked(table, self._fetch(_statements.matching, table, *equal, **equal))
        if table in FIRST_KEY and not equal:
            self._require_no_gap(table, rows, FIRST_KEY[table])
        return rows

    def after(self, table: str, column: str, value: int) -> list[Row]:
        """The rows with a larger value in this column, in the order of their keys."""
        rows = self._checked(table, self._fetch(_statements.after, table, column, value=value))
        if column == _COLUMNS[table][0]:
            self._require_no_gap(table, rows, value + 1)
        return rows

    def pending(self, first: int = 0) -> list[Row]:
        """The open actions, from this id on."""
        return self._checked("actions", self._fetch(_statements.pending, first=first))

    def count(self, table: str, **equal: Cell) -> int:
        return int(self._fetch(_statements.count, table, *equal, **equal)[0][0])

    def among(self, table: str, keys: Iterable[_Key]) -> dict[_Key, Row]:
        """The rows of those of these keys that the table has."""
        listed, found = list(dict.fromkeys(keys)), []
        for start in range(0, len(listed), _MOST_KEYS):
            some = {f"key{n}": key for n, key in enumerate(listed[start : start + _MOST_KEYS])}
            found += self._fetch(_statements.among, table, len(some), **some)
        return {row[_COLUMNS[table][0]]: row for row in self._checked(table, found)}

    def get(self, table: str, key: int | str) -> Row:
        """A row that another refers to."""
        if (row := self.among(table, [key]).get(key)) is None:
            raise self.damaged(f"the table {table} has lost the row {key}")
        return row

    def insert(self, table: str, rows: Sequence[Row]) -> list[Row]:
        """Add rows, with NULL where a column is left out, and return them as they will be read back."""
        whole = [_with_checksum(table, row) for row in rows]
        self._write(whole, _statements.insert, table)
        return whole

    def change(self, table: str, rows: Sequence[Row], **changes: Cell) -> None:
        key = _COLUMNS[table][0]
        updates = [
            changes | {"crc": _with_checksum(table, row | changes)["crc"], "wanted": row[key]} for row in rows
        ]
        self._write(updates, _statements.update, table, *changes, "crc")

    def contents(self) -> Contents:
        self.verify(whole=True)
        return {name: self.rows(name) for name in TABLES}

    def fill(self, contents: Contents) -> None:
        for name, rows in contents.items():
            self.insert(name, rows)

    def snapshot(self, after: int) -> Row | None:
        """The snapshot, if it stands at a later event. It is only a cache, and its reader checks it."""
        found = self._fetch(_statements.snapshot, after=after)
        return dict(zip(SNAPSHOT.columns.keys(), found[0], strict=True)) if found else None

    def snapshot_size(self, version: int) -> tuple[int, int]:
        """The event that a snapshot of this version stands at, and its bytes. Both are 0 if there is none."""
        event, size = next(iter(self._fetch(_statements.snapshot_size, version=version)), (0, 0))
        return event, size

    def replace_snapshot(self, row: Row) -> None:
        execute, event = self.connection.execute, SNAPSHOT.c.event
        execute(SNAPSHOT.delete().where(event == row["event"]))
        execute(SNAPSHOT.insert(), row)
        # Only now: pages that are freed and used again in one transaction must be copied to SQLite's journal.
        execute(SNAPSHOT.delete().where(event != row["event"]))

    def _fetch(self, make: _statements.Maker, /, *arguments: Hashable, **values: Cell) -> list[Sequence[Any]]:
        text, constants = _statements.compiled(self.connection.dialect, make, arguments)
        return list(self._driver.execute(text, constants | values).fetchall())

    def _write(self, rows: Sequence[Row], make: _statements.Maker, *arguments: Hashable) -> None:
        text, _ = _statements.compiled(self.connection.dialect, make, arguments)
        if len(rows) == 1:
            self._driver.execute(text, rows[0])
        elif rows:
            self._driver.cursor().executemany(text, rows)

    def _checked(self, table: str, found: list[Sequence[Any]]) -> list[Row]:
        if any(values[-1] != checksum(values[:-1]) for values in found):
            raise self.damaged(f"a row of the table {table} is not as it was written")
        return [dict(zip(_COLUMNS[table], values, strict=True)) for values in found]

    def _require_no_gap(self, table: str, rows: list[Row], first: int) -> None:
        key = _COLUMNS[table][0]
        if any(row[key] != number for number, row in enumerate(rows, first)):
            raise self.damaged(f"the table {table} has lost a row")


def checksum(values: Iterable[object]) -> int:
    return zlib.crc32("\x1f".join(map(str, values)).encode())


def _with_checksum(table: str, row: Row) -> Row:
    whole = {name: row.get(name) for name in _COLUMNS[table][:-1]}
    if odd := set(map(type, whole.values())) - _TYPES:
        raise TypeError(f"the table {table} cannot hold a {odd.pop().__name__}")
    return whole | {"crc": checksum(whole.values())}
