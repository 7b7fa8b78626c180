"""Formats 1 and 2, of releases 1.0 and 1.1, and their way to the newest. No other module knows them.

Format 2 added columns and checksums to format 1 and left its rows as they were, so one study can hold both.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import lru_cache
from itertools import groupby

import numpy as np
from sqlalchemy import Table, inspect
from sqlalchemy.schema import CreateColumn

from ..._learners import day_of, moment_of
from ..._problem import kind_of_labels, positions_in
from ..._tables import Record, as_text
from ...oracles._toolkit import restrictions_of
from .._database import Contents, Damaged, Row
from .._database._schema import FIRST_KEY, METADATA, SNAPSHOT, TABLES
from .._database._sqlite import tables_in_memory
from .._database._tables import Tables, checksum
from ._codec import as_json, dumps, loads
from ._facts import Ask, Tell, Unasked, facts_in
from ._games import description_in, game_from, self_contained
from ._identity import Identity, cell_digest, content_digest
from ._log import Archive, timestamp
from ._reader import Entry, value_in
from ._setup import Setup, is_own, learner_class

# Those of format 1, and then those that format 2 added before its checksum.
_COLUMNS = {
    "study": ("uid seed", ""),
    "games": ("version learner options labels bounds oracle feedback probes observers departed", "details"),
    "parts": ("", "digest content"),
    "events": ("number time kind action detail", ""),
    "actions": (
        "id key game state asked closed unavailable solution outcomes coefficients exploring observer predicted",
        "pin previous paid step_game step_outcomes",
    ),
    "feedback": (
        "record event game action outcomes coefficients y predicted source identity retracted",
        "counts ran dated step_outcomes",
    ),
}
_DATE_FORMATS = "{0:%Y-%m-%d} {0:%Y/%m/%d} {0:%m/%d/%Y} {0:%d/%m/%Y} {0:%d.%m.%Y} {0.month}/{0.day}/{0.year}"


def migrate(tables: Tables) -> None:
    """Convert the tables in place, within the transaction that is under way."""
    contents, connection = _converted(tables), tables.connection
    SNAPSHOT.drop(connection)
    if connection.dialect.name == "sqlite":  # whose older versions cannot alter a column
        METADATA.drop_all(connection)
    else:
        for table in reversed(TABLES.values()):
            _alter(tables, table)
    METADATA.create_all(connection)
    tables.fill(contents)
    tables.mark()


def migrated_copy(tables: Tables) -> Tables:
    copy = tables_in_memory(tables.location)
    copy.fill(_converted(tables))
    return copy


def last_event(tables: Tables) -> object:
    """A value that changes with every write of an earlier release."""
    query = "SELECT number, time FROM events ORDER BY number DESC LIMIT 1"
    return tables.connection.exec_driver_sql(query).first()


def _alter(tables: Tables, table: Table) -> None:
    """Empty it, and give it the new columns. Unlike a new table, it keeps its grants and the views on it."""
    connection, run = tables.connection, tables.connection.exec_driver_sql
    old = {column["name"] for column in inspect(connection).get_columns(table.name)}
    run(f"DELETE FROM {table.name}")
    for name in old - set(table.columns.keys()):
        run(f"ALTER TABLE {table.name} DROP COLUMN {name}")
    for column in table.columns:
        if column.name not in old:
            run(f"ALTER TABLE {table.name} ADD COLUMN {CreateColumn(column).compile(connection)}")
    for index in table.indexes:
        index.create(connection, checkfirst=True)


def _converted(tables: Tables) -> Contents:
    tables.verify(whole=True)
    contents = {name: _old_rows(tables, name) for name in TABLES}
    with _as_damage(tables):
        for row in contents["games"]:
            row["details"] = row["details"] or dumps({"outcomes": {"kind": _kind_of_outcomes(row)}})
        archive = Archive(contents, tables.location)
        for row in contents["feedback"]:
            row["identity"] = row["identity"] and _identity(archive, row).dumps()
        _add_moments(archive)
        _add_absences(archive)
        _add_solutions_in_force(archive)
        if any(row["crc"] is None for rows in contents.values() for row in rows):
            _read_all(contents, archive)
        # These asks do not say what they changed in the learner, so it has to start anew from here.
        last = contents["events"][-1]
        contents["events"].append({"number": last["number"] + 1, "time": last["time"], "kind": "migrate"})
    return contents


def _old_rows(tables: Tables, name: str) -> list[Row]:
    """A table's rows, checked as far as they can be, and with None in the columns that they lack."""
    names, added = map(str.split, _COLUMNS[name])
    if tables.format == 2:
        names += [*added, "crc"]
    if not names:
        return []
    run = tables.connection.exec_driver_sql
    if (
        not inspect(tables.connection).has_table(name)
        or [*run(f"SELECT * FROM {name} LIMIT 0").keys()] != names
    ):
        raise tables.damaged(f"the table {name} has other columns than it should")
    found = run(f"SELECT * FROM {name} ORDER BY 1").all()
    blank = dict.fromkeys(TABLES[name].columns.keys())
    rows = [blank | dict(zip(names, values, strict=True)) for values in found]
    types = {column.name: column.type.python_type for column in TABLES[name].columns}
    for place, (row, values) in enumerate(zip(rows, found, strict=True)):
        if row["crc"] is not None:
            sound = row["crc"] == checksum(values[:-1])
        else:
            sound = all(row[column] is None or type(row[column]) is kind for column, kind in types.items())
            required = (column for column in TABLES[name].columns if not column.nullable)
            sound &= all(row[it.name] is not None for it in required if it.name in _COLUMNS[name][0].split())
        if not sound or (name in FIRST_KEY and values[0] != FIRST_KEY[name] + place):
            raise tables.damaged(f"a row of the table {name} is lost, or not as it was written")
    return rows


@contextmanager
def _as_damage(tables: Tables) -> Iterator[None]:
    """Format 1 has no checksums, so its damage shows only as a value that cannot be read."""
    try:
        yield
    except Damaged:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, SyntaxError) as error:
        raise tables.damaged(f"a value cannot be read ({error})") from error


def _kind_of_outcomes(game: Row) -> str:
    oracle = value_in(game, "oracle")
    if oracle is not None and "graph" in oracle["arguments"]:
        return "arcs" if oracle["arguments"]["graph"]["directed"] else "edges"
    return kind_of_labels(loads(game["labels"]))


def _add_moments(archive: Archive) -> None:
    for row in archive.actions:
        asked = datetime.fromisoformat(archive.events[row["asked"] - 1]["time"])
        row["moment"] = timestamp(moment_of(day_of(value_in(row, "key")) or asked))


def _add_absences(archive: Archive) -> None:
    """The items that `unavailable` ruled out, which takes the step's oracle."""
    with_absences = (row for row in archive.actions if row["unavailable"])
    for _, run in groupby(with_absences, key=lambda row: (row["game"], row["step_game"])):
        rows = list(run)
        oracle = game_from(archive.description_of(rows[0])).oracle
        for row in rows:
            with suppress(ValueError):  # names that only a user's function knew
                row["absent"] = as_json(restrictions_of(oracle, loads(row["unavailable"])).absent.tolist())


def _add_solutions_in_force(archive: Archive) -> None:
    """Where changes had a price: what the user said was in force, or else what the ask before had left so."""
    ran = {row["action"]: row for row in archive.feedback if row["ran"]}
    for row in archive.actions:
        if not archive.description_of(row).get("change_cost"):
            continue
        names = value_in(row, "previous")
        if names is None and row["id"]:
            before, told = archive.actions[row["id"] - 1], ran.get(row["id"] - 1)
            was_told = told is not None and told["event"] < row["asked"]
            solution = (
                archive.solution(told, "ran") if told and was_told else archive.solution(before, "solution")
            )
            names = solution and solution.items
        if names is not None:
            positions = np.unique(
                positions_in(archive.outcomes(row["game"], row["step_outcomes"]).labels, names)
            )
            row["in_force"], row["paid"] = as_json(positions[positions >= 0].tolist()), row["paid"] or "0.0"


def _read_all(contents: Contents, archive: Archive) -> None:
    """Rows are about to get checksums, and will be trusted from then on."""
    int(contents["study"][0]["seed"])
    for row in contents["games"]:
        game = game_from(description := description_in(row))
        if row is contents["games"][-1] and self_contained(description) and not is_own(row["learner"]):
            Setup.read(row, game, learner_class(row["learner"]), {}).new_learner(0)
    for event in archive.events:
        datetime.fromisoformat(event["time"])
    for row in (*archive.actions, *archive.feedback):
        np.array(value_in(row, "predicted") or [], float).reshape(
            len(loads(row["outcomes"])) if row["predicted"] else 0
        )
    for fact in facts_in(archive, archive.events, archive.actions, archive.feedback):
        if isinstance(fact, Ask):
            _check_ask(fact.entry)
        elif isinstance(fact, Tell | Unasked):
            for outcomes, rows, y, _ in [fact.numbers] if isinstance(fact, Tell) else fact.runs:
                if y.shape != (rows @ outcomes.middle).shape:
                    raise ValueError("feedback does not fit its game")


def _check_ask(entry: Entry) -> None:
    action = entry.action
    last = np.append(action.solution.indices, action.rows.indices).max(initial=-1)
    if entry.row["state"] not in ("pending", "told", "cancelled", "expired") or last >= entry.outcomes.n:
        raise ValueError(f"action {action.id} makes no sense")


def _identity(archive: Archive, row: Row) -> Identity:
    """Format 1 has "CONTENT id ID" or "CONTENT CELLS #COPY", with one digest of the other cells' very text."""
    outcomes, sums, (y,), (count,) = archive.numbers([row])
    bare = Identity(content_digest(outcomes, sums.indices, y), float(count), "", frozenset())
    if row["identity"].startswith("2|"):
        _, _, when, cells, _, mark = row["identity"].split("|", 5)
        name = mark.removeprefix("id ") if mark.startswith("id ") else ""
        return bare._replace(when=when, cells=frozenset(cells.split()), id=name)
    _, cells, name = row["identity"].split(" ", 2)
    if cells == "id":
        return bare._replace(cells=frozenset([name := cell_digest(name) or name]), id=name)
    return bare if cells == "-" else bare._replace(cells=frozenset([cells]), verbatim=True)


def verbatim_identities(record: Record, identity: Identity) -> list[Identity]:
    """Those that format 1 may have given a record with no id."""
    marks = [] if identity.id else _spellings(record.notes, record.date, record.time)
    return [identity._replace(when="", cells=frozenset([mark]), verbatim=True) for mark in marks]


@lru_cache(2**12)
def _spellings(notes: tuple[str, ...], date: str, time: datetime | None) -> list[str]:
    """A digest cannot be parsed, so try the usual spellings of the date, beside the other cells as they are."""
    dates = [] if time is None else [as_text(time), *_DATE_FORMATS.format(time).split()]
    rest = [note for note in notes if note != date]
    return [_digest(*notes), *(_digest(*sorted([*rest, text])) for text in dates)]


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16] if parts else "-"
