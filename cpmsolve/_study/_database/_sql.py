"""Every statement on a study's rows, the same for both databases."""

from __future__ import annotations

import zlib
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Column, Connection, Select, bindparam, func, literal, select
from sqlalchemy.schema import CreateColumn

from ._base import FORMAT, Database, Row, Tables
from ._schema import COLUMNS, INDEXES, METADATA, SNAPSHOT, TABLES

_MOST_PARAMETERS = 900  # of one statement, in an old SQLite
_NAMES = {name: [column.name for column in table.columns] for name, table in TABLES.items()}
_FIRST_KEY = {"games": 1, "events": 1, "actions": 0, "feedback": 1}  # they are numbered with no gap


class SqlTables(Tables):
    def __init__(self, database: Database, connection: Connection, version: int) -> None:
        self._database, self._connection, self.format = database, connection, version

    @abstractmethod
    def _mark(self) -> None:
        """Record that the tables are a study of the newest format."""

    def create(self) -> None:
        METADATA.create_all(self._connection, checkfirst=False)
        for statement in INDEXES:
            self._connection.exec_driver_sql(statement)
        self._mark()
        self.format = FORMAT

    def migrate(self) -> None:
        """Format 2 only adds to format 1, so no row is rewritten."""
        if self.format == FORMAT:
            return
        for name, table in TABLES.items():
            if not (old := COLUMNS[name, self.format]):
                table.create(self._connection)
                continue
            for column in COLUMNS[name, FORMAT][len(old) :]:
                definition = CreateColumn(column).compile(self._connection)
                self._connection.exec_driver_sql(f"ALTER TABLE {name} ADD COLUMN {definition}")
        self._mark()
        self.format = FORMAT

    def rows(self, table: str, *, start: int | None = None, **equal: Any) -> list[Row]:
        if not COLUMNS[table, self.format]:
            return []
        query, columns = _in_order(table, self.format), TABLES[table].columns
        if start is not None:
            query = query.where(_key(table) >= start)
        for name, value in equal.items():
            # A partial index, as of the pending actions, serves only a value that stands in the statement.
            wanted = literal(value, literal_execute=True) if name == "state" else value
            query = query.where(columns[name] == wanted)
        rows = self._read(table, query)
        if table in _FIRST_KEY and not equal:
            first, key = max(start or 0, _FIRST_KEY[table]), _key(table).name
            if any(row[key] != number for number, row in enumerate(rows, first)):
                raise self.damaged(f"the table {table} has lost a row")
        return rows

    def count(self, table: str, **equal: Any) -> int:
        query = select(func.count()).select_from(TABLES[table]).filter_by(**equal)
        return self._connection.execute(query).scalar_one()

    def among(self, table: str, keys: Iterable[Any]) -> dict[Any, Row]:
        listed, key = list(dict.fromkeys(keys)), _key(table).name
        return {
            row[key]: row
            for at in range(0, len(listed), _MOST_PARAMETERS)
            for row in self._read(table, _among(table, self.format), keys=listed[at : at + _MOST_PARAMETERS])
        }

    def get(self, table: str, key: Any) -> Row:
        rows = self._read(table, _by_key(table, self.format), wanted=key)
        if len(rows) != 1 or rows[0][_key(table).name] != key:
            raise self.damaged(f"the table {table} has lost the row {key}")
        return rows[0]

    def last(self, table: str) -> Row | None:
        return next(iter(self._read(table, _last(table, self.format))), None)

    def insert(self, table: str, rows: Sequence[Row]) -> list[Row]:
        if written := self._written(table, rows):
            self._connection.execute(TABLES[table].insert(), written)
        return [dict.fromkeys(_NAMES[table]) | row for row in written]

    def change(self, table: str, rows: Sequence[Row], **changes: Any) -> None:
        key = _key(table)
        written = [
            {name: row[name] for name in (*changes, "crc") if name in row} | {"wanted": row[key.name]}
            for row in self._written(table, [row | changes for row in rows])
        ]
        self._connection.execute(TABLES[table].update().where(key == bindparam("wanted")), written)

    def contents(self) -> dict[str, list[Row]]:
        self.verify(whole=True)
        return {name: self.rows(name) for name in TABLES}

    def snapshot(self, after: int) -> Row | None:
        found = self._connection.execute(select(SNAPSHOT).where(SNAPSHOT.c.event > after)).mappings().first()
        return None if found is None else dict(found)

    def replace_snapshot(self, row: Row) -> None:
        execute, event = self._connection.execute, SNAPSHOT.c.event
        execute(SNAPSHOT.delete().where(event == row["event"]))
        execute(SNAPSHOT.insert(), row)
        # Only now: pages that are freed and used again in one transaction must be copied to SQLite's journal.
        execute(SNAPSHOT.delete().where(event != row["event"]))

    def damaged(self, cause: str) -> ValueError:
        return self._database.damaged(cause)

    def _read(self, table: str, query: Select[Any], **parameters: Any) -> list[Row]:
        columns, names = COLUMNS[table, self.format], _NAMES[table]
        found = [tuple(values) for values in self._connection.execute(query, parameters).all()]
        lacking = (None,) * (len(names) - len(columns))
        for values in found:
            crc = None if lacking else values[-1]
            if not (_fits(values, columns) if crc is None else crc == _checksum(values[:-1])):
                raise self.damaged(f"a row of the table {table} is not as it was written")
        return [dict(zip(names, values + lacking, strict=True)) for values in found]

    def _written(self, table: str, rows: Sequence[Row]) -> list[Row]:
        names = _NAMES[table][:-1]
        kept = len(COLUMNS[table, self.format])
        if any(row.get(name) is not None for name in names[kept:] for row in rows):
            self.migrate()
        if self.format < FORMAT:
            return [{name: row.get(name) for name in names[:kept]} for row in rows]
        whole = [{name: row.get(name) for name in names} for row in rows]
        return [row | {"crc": _checksum(row.values())} for row in whole]


def _checksum(values: Iterable[Any]) -> int:
    return zlib.crc32("\x1f".join(map(str, values)).encode())


def _fits(values: tuple[Any, ...], columns: list[Column[Any]]) -> bool:
    """All that can be checked of a row that format 1 wrote, with no checksum."""
    return all(
        column.nullable if value is None else type(value) is column.type.python_type
        for value, column in zip(values, columns, strict=True)
    )


# Making a statement takes longer than running it.
@cache
def _key(table: str) -> Column[Any]:
    return next(iter(TABLES[table].columns))


@cache
def _in_order(table: str, version: int) -> Select[Any]:
    return select(*COLUMNS[table, version]).order_by(_key(table))


@cache
def _by_key(table: str, version: int) -> Select[Any]:
    return select(*COLUMNS[table, version]).where(_key(table) == bindparam("wanted"))


@cache
def _among(table: str, version: int) -> Select[Any]:
    return select(*COLUMNS[table, version]).where(_key(table).in_(bindparam("keys", expanding=True)))


@cache
def _last(table: str, version: int) -> Select[Any]:
    return select(*COLUMNS[table, version]).order_by(_key(table).desc()).limit(1)
