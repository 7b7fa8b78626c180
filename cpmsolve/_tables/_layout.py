"""Which columns of a table of pairs hold its names, and which its values."""

from __future__ import annotations

from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ._cells import CLOCK, FLAG, GAP, NUMBER, as_text, is_gap
from ._table import Table
from ._words import HEADS_NAMES, HEADS_VALUES, IDS, NAME, PEOPLE, REMARKS, ROW_NUMBERS, SIDES, SPOILT, says

LAYOUTS = ("wide", "long", "matrix")


class Layout(NamedTuple):
    """A wide table has one column of names, and one of values for each task. A long one has two and one."""

    names: list[int]
    values: list[int]


class _Column(NamedTuple):
    place: int
    heading: str
    values: int
    """How many of its cells are values."""
    words: int
    """How many are neither values nor gaps."""


def propose(table: Table, stated: str | None, flags: bool) -> Layout:
    """The layout that the headings and the kinds of cell suggest. A DataFrame's columns are all data.

    Args:
        stated: "wide" or "long", if the user said so.
        flags: Whether yes and no are values. A long table then needs no column of values.
    """
    columns = _profile(table, flags)
    if table.page.is_file:
        columns = [column for column in columns if not _is_for_remarks(column)] or columns
        columns = _without_row_numbers(table, columns)
    long = None if stated == "wide" else _long(table, columns, stated == "long", flags)
    return long or _wide(table, columns, stated == "wide")


def _profile(table: Table, flags: bool) -> list[_Column]:
    """Count each column's values and words. Clock times are durations only where there are no other values."""
    is_value = table.kinds == NUMBER
    if flags:
        is_value |= table.kinds == FLAG
    elif not is_value[:, 1:].any():
        is_value |= table.kinds == CLOCK
    values = is_value.sum(axis=0, dtype=np.int32)
    words = (table.kinds > GAP).sum(axis=0, dtype=np.int32) - values
    return [*map(_Column, range(len(table.header)), table.headings, values.tolist(), words.tolist())]


def _is_for_remarks(column: _Column) -> bool:
    """Whether a column is headed as remarks, and is not all values. A status counts only while it is empty."""
    if column.heading == "status":
        return not column.values and not column.words
    return (column.words > 0 or not column.values) and says(REMARKS, column.heading)


def _without_row_numbers(table: Table, columns: list[_Column]) -> list[_Column]:
    """Drop the first columns, if they number the rows and the names come next."""
    rest = columns[len([*takewhile(lambda column: numbers_rows(table, column.place), columns[:-1])]) :]
    if says(PEOPLE, rest[0].heading) or set(SIDES) <= {column.heading for column in rest}:
        return rest
    # Before one column of words and one of values, the numbers may instead be a long table's workers.
    names_follow = _is_worded(rest[0]) and (len(rest) > 2 or any(map(_is_worded, rest[1:])))
    is_id = says(IDS, columns[0].heading) and not says(ROW_NUMBERS, columns[0].heading)
    return rest if names_follow and (not is_id or _is_distinct(table, rest[0])) else columns


def numbers_rows(table: Table, column: int) -> bool:
    """Whether it has distinct whole numbers that are headed as such, or count from 1. A few words may be among them."""
    if not (count := int((table.kinds[:, column] == NUMBER).sum())) or says(PEOPLE, table.header[column]):
        return False
    whole = [text for text in (text.removesuffix(".") for text in table.texts(column)) if text.isdecimal()]
    if says(ROW_NUMBERS, table.header[column]) or says(IDS, table.header[column]):
        return len(set(whole)) == count >= len(table.rows) / 2
    return (
        count > 2
        and whole == [*map(str, range(1, count + 1))]
        and not says(HEADS_NAMES, table.header[column])
    )


def _long(table: Table, columns: list[_Column], stated: bool, flags: bool) -> Layout | None:
    """A long layout, if the table has one: the columns headed worker and task, or the first two, and the values."""
    is_headed = set(SIDES) <= set(table.headings)
    names = [next(c for c in columns if c.heading == side) for side in SIDES] if is_headed else columns[:2]
    values = others = [column for column in columns if column not in names]
    if is_headed and "score" in table.headings:
        values = [column for column in others if column.heading == "score"]
    elif table.page.is_file:  # if only words are there, they must be refused as values
        values = [column for column in others if column.values] or [c for c in others if c.words][:1]
    fits = len(names) == 2 and (len(values) == 1 or (flags and not others))
    if not (stated or is_headed or (fits and _holds_tasks(table, names, values))):
        return None
    # Without headings, words before the values could be the names as well as the first two columns.
    more_names = values and any(_is_worded(column) and column.place <= values[0].place for column in others)
    if not fits or (more_names and not is_headed and (not names[0].words or values[0] is not others[0])):
        raise table.error(None, f"pick the worker, task and value among {table.header} with columns=...")
    return Layout([column.place for column in names], [column.place for column in values])


def _holds_tasks(table: Table, names: list[_Column], values: list[_Column]) -> bool:
    """Whether the second column names tasks. Numbers may be tasks or values, and one odd cell settles nothing."""
    first, second = names
    if second.heading == "task" or (second.words and not _is_distinct(table, first)):
        return True
    if not first.words and says(NAME, second.heading):
        return False
    if second.values and not (values and says(HEADS_VALUES, values[0].heading)):
        return False
    has_digits = table.where(second.place, lambda cell: any(map(str.isdigit, as_text(cell)))).all()
    if values and has_digits and (second.values or not says(HEADS_NAMES, second.heading)):
        heading = table.header[second.place]
        raise table.error(
            None, f"if the column {heading!r} names the tasks, use layout='long'; if not, layout='wide'"
        )
    return bool(second.words and table.kinds[:-1, second.place].all())


def _wide(table: Table, columns: list[_Column], stated: bool) -> Layout:
    workers = _workers(table, columns) if table.page.is_file else columns[0]
    tasks = [column for column in columns if column is not workers]
    if table.page.is_file:  # if nothing else is left, the cells must be refused instead
        tasks = [column for column in tasks if column.values or not _holds_remarks(table, column)] or tasks
    if not tasks:
        raise table.error(None, f"there is no column of values beside {table.header[workers.place]!r}")
    for column in filter(_is_worded, columns):
        if not stated and column not in tasks and tasks[0].place < column.place < tasks[-1].place:
            raise table.error(
                None,
                f"the words in column {table.columns[column.place] + 1} stand between values. Give each table its own "
                "file, leave out what is no task with skip_columns=..., or if all are tasks use layout='wide'",
            )
    return Layout([workers.place], [column.place for column in tasks])


def _workers(table: Table, columns: list[_Column]) -> _Column:
    """The column of workers: the words headed as names; or a leading one headed as people; or the first of words."""
    first, worded = columns[0], [*filter(_is_worded, columns)]
    if headed := [column for column in worded if says(NAME, column.heading)]:
        return headed[0]
    if not worded or first.heading == "" or says(PEOPLE, first.heading):
        return first
    if says(IDS, first.heading) and not _is_distinct(table, worded[0]):  # such as each one's team
        return first
    people = [column for column in takewhile(_is_worded, columns) if says(PEOPLE, column.heading)]
    return next((column for column in people if _is_distinct(table, column)), worded[0])


def _holds_remarks(table: Table, column: _Column) -> bool:
    return (
        says(IDS, column.heading)
        or not table.where(column.place, lambda c: is_gap(c) or says(SPOILT, c)).all()
    )


def _is_worded(column: _Column) -> bool:
    return column.words > column.values


def _is_distinct(table: Table, column: _Column) -> bool:
    return bool(np.bincount(table.codes(column.place)).max() == 1)
