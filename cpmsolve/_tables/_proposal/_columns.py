"""Which columns of a table of pairs hold its names, and which its values."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import compress

import numpy as np

from .._cells import CLOCK, EMPTY, FLAG, GAP, NUMBER, folded, is_gap
from .._table import Table
from ._words import IDS, NAME, PEOPLE, REMARKS, ROW_NUMBERS, SIDES

LAYOUTS = ("wide", "long", "matrix")

_SPOILT_NUMBER = re.compile(r"\W*\w?\d[\d.,e]*\s*\S{0,3}|#\S+|\W?inf(inity)?")  # 12 kg, #DIV/0!


@dataclass(frozen=True)
class Layout:
    """A wide table has one column of names, and one of values for each task. A long one has two and one."""

    names: list[int]
    values: list[int]

    @property
    def is_long(self) -> bool:
        return len(self.names) == 2


@dataclass(frozen=True)
class _Column:
    place: int
    heading: str
    values: int
    """How many of its cells are values."""
    words: int
    """How many are neither values nor gaps."""

    @property
    def is_worded(self) -> bool:
        return self.words > self.values


def propose(table: Table, stated: str | None, flags: bool) -> Layout:
    """The layout that the headings and the kinds of cell suggest. A DataFrame's columns are all data.

    Args:
        stated: "wide" or "long", if the user said so.
        flags: Whether yes and no are values. A long table then needs no column of values.
    """
    columns = _profile(table, flags)
    if table.page.is_file:
        columns = [column for column in columns if not _is_for_remarks(column)] or columns
        if _starts_with_row_numbers(table, columns):
            columns = columns[1:]
    if stated == "wide":
        return _wide(table, columns)

    is_headed = set(SIDES) <= set(table.headings)
    names = columns[:2]
    if is_headed:
        names = [next(column for column in columns if column.heading == side) for side in SIDES]
    values = _beside_pairs(table, [column for column in columns if column not in names], is_headed)
    fits = len(names) == 2 and (len(values) == 1 or (flags and not values))
    if not (stated or is_headed or (fits and _holds_tasks(table, *names))):
        return _wide(table, columns)
    if not fits or (values and values[0].is_worded and not names[0].words):
        raise table.error(None, f"pick the worker, task and value among {table.header} with columns=...")
    return Layout([column.place for column in names], [column.place for column in values])


def _profile(table: Table, flags: bool) -> list[_Column]:
    """Clock times are durations where there are no other values, and else they are names or remarks."""
    is_value = table.kinds == NUMBER
    if flags:
        is_value |= table.kinds == FLAG
    elif not is_value[:, 1:].any():
        is_value |= table.kinds == CLOCK
    values = is_value.sum(axis=0, dtype=np.int32)
    words = (table.kinds > GAP).sum(axis=0, dtype=np.int32) - values
    return [*map(_Column, range(len(table.header)), table.headings, values.tolist(), words.tolist())]


def _is_for_remarks(column: _Column) -> bool:
    """By its heading, unless it holds only values. A status may matter, so it counts only while it is empty."""
    if column.heading == "status":
        return not column.values and not column.words
    return bool(REMARKS.fullmatch(column.heading)) and (column.words > 0 or not column.values)


def _starts_with_row_numbers(table: Table, columns: list[_Column]) -> bool:
    """Whether the first column only numbers the rows, as the names come next."""
    first, *others = columns
    if not others:
        return False
    if PEOPLE.fullmatch(others[0].heading) or set(SIDES) <= {column.heading for column in others}:
        is_headed = ROW_NUMBERS.fullmatch(first.heading) or IDS.fullmatch(first.heading)
        return bool(is_headed) and is_numbering(table, first.place)
    # Before a column of words and one of values, the numbers may instead be a long table's workers.
    names_follow = len(others) > 1 and others[0].is_worded and (len(others) > 2 or others[1].is_worded)
    return names_follow and bool(ROW_NUMBERS.fullmatch(first.heading)) and is_numbering(table, first.place)


def is_numbering(table: Table, column: int) -> bool:
    """Whether it holds distinct whole numbers, but for the headings of sections and a last row of totals."""
    is_exempt = (table.kinds != EMPTY).sum(axis=1) == 1
    is_exempt[-1:] = len(table.rows) > 1
    is_exempt &= table.kinds[:, column] != NUMBER
    cells = [*compress(table.texts(column), ~is_exempt)]
    return all(cell.removesuffix(".").isdecimal() for cell in cells) and len(set(cells)) == len(cells)


def _beside_pairs(table: Table, others: list[_Column], is_headed: bool) -> list[_Column]:
    """Those that could hold a long table's values. If only words are there, they must be refused as such."""
    if is_headed and (scores := [column for column in others if column.heading == "score"]):
        return scores
    if not table.page.is_file:
        return others
    return [column for column in others if column.values] or [column for column in others if column.words][:1]


def _holds_tasks(table: Table, first: _Column, second: _Column) -> bool:
    """Of the second column. One odd cell there must not make a wide table long."""
    if second.heading == "task":
        return True
    if not second.words:
        return False
    is_all_words = not second.values and (table.kinds[:-1, second.place] != EMPTY).all()
    return bool(is_all_words) or not _is_distinct(table, first)


def _wide(table: Table, columns: list[_Column]) -> Layout:
    workers = _workers(table, columns) if table.page.is_file else columns[0]
    tasks = [column for column in columns if column is not workers]
    if table.page.is_file:  # if nothing else is left, the cells must be refused instead
        tasks = [column for column in tasks if not _describes_workers(table, column, workers)] or tasks
    if not tasks:
        raise table.error(None, f"there is no column of values beside {table.header[workers.place]!r}")
    return Layout([workers.place], [column.place for column in tasks])


def _workers(table: Table, columns: list[_Column]) -> _Column:
    """The words that are headed as names; or the first column, if it is headed so; or the first of words."""
    first, worded = columns[0], [column for column in columns if column.is_worded]
    if headed := [column for column in worded if NAME.fullmatch(column.heading)]:
        return headed[0]
    if not worded or first.heading == "" or PEOPLE.fullmatch(first.heading):
        return first
    if IDS.fullmatch(first.heading) and not _is_distinct(table, worded[0]):  # such as each one's team
        return first
    return worded[0]


def _describes_workers(table: Table, column: _Column, workers: _Column) -> bool:
    """Whether it holds ids before their names, or words that are not numbers with a unit or errors."""
    if column.values:
        is_before = column.place < workers.place
        return is_before and bool(IDS.fullmatch(column.heading)) and is_numbering(table, column.place)
    if IDS.fullmatch(column.heading):
        return True
    return not all(
        is_gap(cell) or _SPOILT_NUMBER.fullmatch(folded(cell)) for cell in table.cells(column.place)
    )


def _is_distinct(table: Table, column: _Column) -> bool:
    return len(set(table.texts(column.place))) == len(table.rows)
