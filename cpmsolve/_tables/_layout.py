"""Which columns of a table of pairs hold its names, and which its values."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..oracles._toolkit import Bools
from ._cells import CLOCK, EMPTY, FLAG, GAP, NUMBER, WORD, folded, is_gap
from ._headings import IDS, NAME, PEOPLE, REMARKS, ROW_NUMBERS, SIDES
from ._table import Table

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


def propose(table: Table, stated: str | None, flags: bool) -> Layout:
    """The layout that the headings and the kinds of cell suggest.

    Args:
        stated: "wide" or "long", if the user said so.
        flags: Whether yes and no are values. A long table then needs no column of values.
    """
    values, words = _values_and_words(table, flags)
    columns = [*range(len(table.header))]
    mostly_words = words.sum(axis=0) > values.sum(axis=0)
    if set(SIDES) <= set(table.headings) and stated != "wide":
        names = [table.headings.index(side) for side in SIDES]
        scores = table.headed("score")[:1]
        return _long(table, names, scores or _beside_pairs(table, names, values, words), flags)
    if table.page.is_file:
        remarks = _remarks(table, values, words)
        columns = [j for j in columns if j not in remarks] or columns
        columns = columns[_counts_rows(table, columns, mostly_words) :]

    rest = sorted({*_beside_pairs(table, columns[:2], values, words)} & {*columns})
    has_one_value = len(rest) == 1 or (flags and not rest)
    if stated == "long" or (not stated and has_one_value and _lists_pairs(table, columns, values, words)):
        return _long(table, columns[:2], rest, flags)

    name = _name_column(table, columns, mostly_words)
    tasks = [j for j in columns if j != name]
    if table.page.is_file:
        ids = [j for j in tasks if j < name and IDS.fullmatch(table.headings[j]) and is_numbering(table, j)]
        remarks = [j for j in tasks if not values[:, j].any() and _holds_remarks(table, j)]
        tasks = sorted({*tasks} - {*ids, *remarks}) or tasks  # the only values must be refused instead
    if not tasks:
        raise table.error(None, f"there is no column of values beside {table.header[name]!r}")
    return Layout([name], tasks)


def _values_and_words(table: Table, flags: bool) -> tuple[Bools, Bools]:
    """Clock times are durations where there are no other values, and else they are names or remarks."""
    values = table.kinds == NUMBER
    if flags:
        values |= table.kinds == FLAG
    elif not values[:, 1:].any():
        values |= table.kinds == CLOCK
    return values, (table.kinds > GAP) & ~values


def _remarks(table: Table, values: Bools, words: Bools) -> list[int]:
    """The columns that are headed as remarks, unless they hold only values. A status counts only if empty."""
    remarks = [j for j in table.headed(REMARKS) if words[:, j].any() or not values[:, j].any()]
    return remarks + [j for j in table.headed("status") if not table.kinds[:, j].any()]


def is_numbering(table: Table, column: int) -> bool:
    """Whether it holds distinct whole numbers. The last row may be one of totals."""
    cells = table.texts(column)
    if len(cells) > 1 and table.kinds[-1, column] != NUMBER:
        cells.pop()
    return all(cell.removesuffix(".").isdecimal() for cell in cells) and len(set(cells)) == len(cells)


def _counts_rows(table: Table, columns: list[int], mostly_words: Bools) -> bool:
    """Whether the first column only numbers the rows, as the names come next."""
    first, *others = columns
    heading = table.headings[first]
    if not others or not (ROW_NUMBERS.fullmatch(heading) or IDS.fullmatch(heading)):
        return False
    if PEOPLE.fullmatch(table.headings[others[0]]):
        return is_numbering(table, first)
    # In a table of three columns, the numbers may instead be a long table's workers.
    names_follow = mostly_words[others[0]] and (len(others) > 2 or mostly_words[others].all())
    return bool(
        ROW_NUMBERS.fullmatch(heading) and names_follow and len(others) > 1 and is_numbering(table, first)
    )


def _beside_pairs(table: Table, names: list[int], values: Bools, words: Bools) -> list[int]:
    """The columns that could hold a long table's values."""
    others = [j for j in range(len(table.header)) if j not in names]
    if not table.page.is_file:
        return others
    has_values, has_words = values.sum(axis=0) > 0, words.sum(axis=0) > 0
    numbering = [j for j in table.headed(ROW_NUMBERS) if j < min(names) and is_numbering(table, j)]
    others = sorted({*others} - {*numbering, *_remarks(table, values, words)})
    return [j for j in others if has_values[j]] or [j for j in others if has_words[j]][:1]


def _lists_pairs(table: Table, columns: list[int], values: Bools, words: Bools) -> bool:
    """Whether the second column holds tasks. One odd cell there must not make a wide table long."""
    if len(columns) < 2:
        return False
    first, second = columns[:2]
    if table.headings[second] == "task":
        return True
    if not words[:, second].any():
        return False
    workers = table.texts(first)
    if len(set(workers)) < len(workers):
        return True
    # Staff numbers may stand beside names: then each line is one worker's.
    return not values[:, second].any() and (table.kinds[:-1, second] != EMPTY).all()


def _long(table: Table, names: list[int], values: list[int], flags: bool) -> Layout:
    if len(names) < 2 or len(values) > 1 or not (values or flags) or _has_values_first(table, names, values):
        raise table.error(None, f"pick the worker, task and value among {table.header} with columns=...")
    return Layout(names, values)


def _has_values_first(table: Table, names: list[int], values: list[int]) -> bool:
    return (
        bool(values) and (table.kinds[:, names[0]] == NUMBER).all() and (table.kinds[:, values] == WORD).all()
    )


def _name_column(table: Table, columns: list[int], mostly_words: Bools) -> int:
    """A wide table's workers: by their heading, or else the first column of words that tells rows apart."""
    if not table.page.is_file:
        return columns[0]
    worded = [j for j in columns if mostly_words[j]]
    headed = [j for j in worded if NAME.fullmatch(table.headings[j])]
    distinct = [j for j in headed + worded if len(set(table.texts(j))) == len(table.rows)]
    first = table.headings[columns[0]]
    if not headed and (first == "" or PEOPLE.fullmatch(first) or (IDS.fullmatch(first) and not distinct)):
        return columns[0]
    return (headed or worded or columns)[0]


def _holds_remarks(table: Table, column: int) -> bool:
    """Of a column with no values. It is not one of numbers with units, or of errors."""
    if IDS.fullmatch(table.headings[column]):
        return True
    return not all(is_gap(cell) or _SPOILT_NUMBER.fullmatch(folded(cell)) for cell in table.cells(column))
