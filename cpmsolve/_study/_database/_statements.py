"""The statements on a study's rows. Each is compiled once, as SQLAlchemy takes longer over one than the database."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from sqlalchemy import ClauseElement, Dialect, Select, bindparam, func, literal_column, select

from ._schema import ACTIONS, EVENTS, FEEDBACK, GAMES, SNAPSHOT, STUDY, TABLES

Maker = Callable[..., ClauseElement]


class Compiled(NamedTuple):
    text: str
    constants: dict[str, Any]


_compiled: dict[Hashable, Compiled] = {}


def compiled(dialect: Dialect, make: Maker, arguments: tuple[Hashable, ...]) -> Compiled:
    key = dialect.name, make, arguments
    if key not in _compiled:
        statement: Any = make(*arguments).compile(dialect=dialect)
        constants = {name: value for name, value in statement.params.items() if value is not None}
        _compiled[key] = Compiled(statement.string, constants)
    return _compiled[key]


def tip() -> ClauseElement:
    ends = (
        select(func.max(GAMES.c.version)),
        select(GAMES.c.crc).order_by(GAMES.c.version.desc()).limit(1),
        select(STUDY.c.uid).limit(1),
        select(func.coalesce(func.max(ACTIONS.c.id) + 1, 0)),
        select(func.coalesce(func.max(FEEDBACK.c.record), 0)),
    )
    last_event = select(EVENTS.c.number, EVENTS.c.time).order_by(EVENTS.c.number.desc()).limit(1)
    return last_event.add_columns(*(end.scalar_subquery() for end in ends))


def matching(table: str, *columns: str) -> Select[Any]:
    equal: dict[str, Any] = {name: bindparam(name) for name in columns}
    return select(TABLES[table]).filter_by(**equal).order_by(TABLES[table].columns[0])


def count(table: str, *columns: str) -> ClauseElement:
    return (
        select(func.count())
        .select_from(TABLES[table])
        .filter_by(**{name: bindparam(name) for name in columns})
    )


def after(table: str, column: str) -> ClauseElement:
    columns = TABLES[table].columns
    return select(*columns).where(columns[column] > bindparam("value")).order_by(columns[column], columns[0])


def among(table: str, size: int) -> ClauseElement:
    return matching(table).where(TABLES[table].columns[0].in_([bindparam(f"key{n}") for n in range(size)]))


def pending() -> ClauseElement:
    """A partial index serves only a value that stands in the statement."""
    is_pending = ACTIONS.c.state == literal_column("'pending'")
    return matching("actions").where(is_pending, ACTIONS.c.id >= bindparam("first"))


def insert(table: str) -> ClauseElement:
    return TABLES[table].insert().inline()


def update(table: str, *columns: str) -> ClauseElement:
    is_wanted = TABLES[table].columns[0] == bindparam("wanted")
    return TABLES[table].update().where(is_wanted).values({name: bindparam(name) for name in columns})


def snapshot() -> ClauseElement:
    return select(SNAPSHOT).where(SNAPSHOT.c.event > bindparam("after"))


def snapshot_size() -> ClauseElement:
    return select(SNAPSHOT.c.event, func.length(SNAPSHOT.c.content)).filter_by(version=bindparam("version"))
