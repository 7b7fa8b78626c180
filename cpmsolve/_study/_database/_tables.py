"""Every statement on a study's rows, the same for both databases."""

from __future__ import annotations

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Insert, Select, Update, bindparam, func, literal_column, select

from ._base import FORMAT, Contents, Damaged, Row
from ._schema import ACTIONS, EVENTS, FEEDBACK, FIRST_KEY, GAMES, METADATA, SNAPSHOT, STUDY, TABLES

_MOST_PARAMETERS = 900  # of one statement, in an old SQLite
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
        found = self.connection.execute(_TIP).first()
        if found is None or None in found:
            raise self.damaged("its events or its games are lost")
        return Tip(*found)

    def rows(self, table: str, **equal: Any) -> list[Row]:
        """All that have these values, in the order of their keys."""
        rows = self._read(table, _matching(table, tuple(equal)), equal)
        if table in FIRST_KEY and not equal:
            self._require_no_gap(table, rows, FIRST_KEY[table])
        return rows

    def after(self, table: str, column: str, value: int) -> list[Row]:
        """Those with a larger value in this column, in the order of their keys."""
        rows = self._read(table, _after(table, column), {"value": value})
        if column == _COLUMNS[table][0]:
            self._require_no_gap(table, rows, value + 1)
        return rows

    def pending(self, first: int = 0) -> list[Row]:
        """The open actions, from this id on."""
        return self._read("actions", _PENDING, {"first": first})

    def count(self, table: str, **equal: Any) -> int:
        query = select(func.count()).select_from(TABLES[table]).filter_by(**equal)
        return self.connection.execute(query).scalar_one()

    def among(self, table: str, keys: Iterable[Any]) -> dict[Any, Row]:
        """Those of these keys that the table has."""
        listed, key = list(dict.fromkeys(keys)), _COLUMNS[table][0]
        if len(listed) == 1:  # a statement with a list in it is put together anew each time
            return {row[key]: row for row in self.rows(table, **{key: listed[0]})}
        found: dict[Any, Row] = {}
        for start in range(0, len(listed), _MOST_PARAMETERS):
            rows = self._read(table, _among(table), {"keys": listed[start : start + _MOST_PARAMETERS]})
            found |= {row[key]: row for row in rows}
        return found

    def get(self, table: str, key: Any) -> Row:
        """A row that another refers to."""
        if (row := self.among(table, [key]).get(key)) is None:
            raise self.damaged(f"the table {table} has lost the row {key}")
        return row

    def insert(self, table: str, rows: Sequence[Row]) -> list[Row]:
        """Columns that are left out are NULL. Gives the rows as they will be read back."""
        if whole := [_with_checksum(table, row) for row in rows]:
            self.connection.execute(_insert(table), whole)
        return whole

    def change(self, table: str, rows: Sequence[Row], **changes: Any) -> None:
        key = _COLUMNS[table][0]
        checksums = {row[key]: _with_checksum(table, row | changes)["crc"] for row in rows}
        updates = [changes | {"crc": crc, "wanted": wanted} for wanted, crc in checksums.items()]
        self.connection.execute(_update(table), updates)

    def contents(self) -> Contents:
        self.verify(whole=True)
        return {name: self.rows(name) for name in TABLES}

    def fill(self, contents: Contents) -> None:
        for name, rows in contents.items():
            self.insert(name, rows)

    def snapshot(self, after: int) -> Row | None:
        """If it stands at a later event. It is only a cache, and its reader checks it."""
        found = self.connection.execute(select(SNAPSHOT).where(SNAPSHOT.c.event > after)).mappings().first()
        return None if found is None else dict(found)

    def snapshot_size(self, version: int) -> tuple[int, int]:
        """The event that a snapshot of this version stands at, and its bytes. Both are 0 if there is none."""
        query = select(SNAPSHOT.c.event, func.length(SNAPSHOT.c.content)).filter_by(version=version)
        event, size = self.connection.execute(query).first() or (0, 0)
        return event, size

    def replace_snapshot(self, row: Row) -> None:
        execute, event = self.connection.execute, SNAPSHOT.c.event
        execute(SNAPSHOT.delete().where(event == row["event"]))
        execute(SNAPSHOT.insert(), row)
        # Only now: pages that are freed and used again in one transaction must be copied to SQLite's journal.
        execute(SNAPSHOT.delete().where(event != row["event"]))

    def _read(self, table: str, query: Select[Any], parameters: Row) -> list[Row]:
        found = self.connection.execute(query, parameters).all()
        if any(values[-1] != checksum(values[:-1]) for values in found):
            raise self.damaged(f"a row of the table {table} is not as it was written")
        return [dict(zip(_COLUMNS[table], values, strict=True)) for values in found]

    def _require_no_gap(self, table: str, rows: list[Row], first: int) -> None:
        key = _COLUMNS[table][0]
        if any(row[key] != number for number, row in enumerate(rows, first)):
            raise self.damaged(f"the table {table} has lost a row")


def checksum(values: Iterable[Any]) -> int:
    return zlib.crc32("\x1f".join(map(str, values)).encode())


def _with_checksum(table: str, row: Row) -> Row:
    whole = {name: row.get(name) for name in _COLUMNS[table][:-1]}
    # Anything else, such as a subclass, might not come back as it prints, and would then pass for damage.
    if odd := set(map(type, whole.values())) - {str, int, bool, type(None)}:
        raise TypeError(f"the table {table} cannot hold a {odd.pop().__name__}")
    return whole | {"crc": checksum(whole.values())}


# Making a statement takes longer than running it.
def _in_order(table: str) -> Select[Any]:
    return select(TABLES[table]).order_by(TABLES[table].columns[0])


@cache
def _matching(table: str, columns: tuple[str, ...]) -> Select[Any]:
    return _in_order(table).filter_by(**{name: bindparam(name) for name in columns})


@cache
def _after(table: str, column: str) -> Select[Any]:
    columns = TABLES[table].columns
    return (
        select(TABLES[table])
        .where(columns[column] > bindparam("value"))
        .order_by(columns[column], columns[0])
    )


@cache
def _among(table: str) -> Select[Any]:
    return _in_order(table).where(TABLES[table].columns[0].in_(bindparam("keys", expanding=True)))


@cache
def _insert(table: str) -> Insert:
    return TABLES[table].insert()


@cache
def _update(table: str) -> Update:
    return TABLES[table].update().where(TABLES[table].columns[0] == bindparam("wanted"))


# A partial index serves only a value that stands in the statement.
_PENDING = _in_order("actions").where(
    ACTIONS.c.state == literal_column("'pending'"), ACTIONS.c.id >= bindparam("first")
)
_TIP = (
    select(
        EVENTS.c.number,
        EVENTS.c.time,
        select(func.max(GAMES.c.version)).scalar_subquery(),
        select(GAMES.c.crc).order_by(GAMES.c.version.desc()).limit(1).scalar_subquery(),
        select(STUDY.c.uid).limit(1).scalar_subquery(),
        select(func.coalesce(func.max(ACTIONS.c.id) + 1, 0)).scalar_subquery(),
        select(func.coalesce(func.max(FEEDBACK.c.record), 0)).scalar_subquery(),
    )
    .order_by(EVENTS.c.number.desc())
    .limit(1)
)
