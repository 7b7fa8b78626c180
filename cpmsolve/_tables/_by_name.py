"""Lists in files: of names, of pairs and of numbers by name. The names that a game has show their columns."""

from __future__ import annotations

import math
import re

import numpy as np

from ._cells import FLAG, GAP, NUMBER, Cell, folded, is_gap
from ._grids import read_grid
from ._layout import propose
from ._numbers import numbers
from ._pairs import as_allowed
from ._spellings import Spellings
from ._summaries import list_without_totals
from ._table import Table
from ._words import NO_WORKER, PLAIN_SUMMARY, SIDES, SUBTOTAL, SUMMARY, says

_NO_NAME = re.compile(r"[-\u2013\u2014]*|#?n/a")  # while NA and None may be names


def read_names(table: Table, column: int) -> list[str]:
    """The distinct names in a column, each as it is first spelled."""
    if len(table.header) > 1 and len(table.rows):
        table = _without_closing_rows(table, column)
    names: dict[str, str] = {}
    for text in table.texts(column):
        if not _NO_NAME.fullmatch(folded(text)):
            names.setdefault(folded(text), text)
    table.warn_of_left_out()
    return list(names.values())


def _without_closing_rows(table: Table, column: int) -> Table:
    """No known names help here, so only a plain "Total" is left out."""
    is_total = np.any(
        [table.where(j, lambda c: says(PLAIN_SUMMARY, c) or says(SUBTOTAL, c)) for j in (0, column)], 0
    )
    if not is_total[-1] and (says(SUMMARY, table.cell(-1, 0)) or says(NO_WORKER, table.cell(-1, 0))):
        advice = "If it is no name, remove it; if it is, move it up"
        raise table.error(-1, f"{table.cell(-1, 0)!r} may be a footer. {advice}")
    return table.without_rows(is_total)


def read_pairs(table: Table, known: Spellings) -> list[tuple[Cell, Cell]]:
    """Read a list of pairs, or a table of ticks. A list may stand among other columns, and leave a task empty."""
    columns = range(len(table.header))
    named = [0, 1] if len(columns) == 2 else [j for j in columns if any(map(known.knows, table.cells(j)))]
    is_ticked = any(_holds_ticks(table, j) for j in columns if j not in named)
    stated = "wide" if _is_wide(table, 0, known) else None
    if stated or is_ticked or len(named) != 2:
        allowed = as_allowed(read_grid(table, propose(table, stated, True), flags=True, stated=bool(stated)))
        pairs = [(allowed.index[row], allowed.columns[col]) for row, col in np.argwhere(allowed)]
    else:
        if table.take(named).headings == ["task", "worker"]:
            named.reverse()
        table = _named_rows(table, named, known)
        listed = zip(*map(table.texts, named), strict=True)
        pairs = [pair for pair in listed if not _is_idle(pair, known)]
    table.warn_of_left_out()
    return pairs


def read_numbers(table: Table, known: Spellings, path: str) -> list[tuple[Cell, float]]:
    """Read numbers by name from a list of names and numbers, or by pair from a table of scores."""
    columns, key = range(len(table.header)), name_column(table, known)
    named = [j for j in columns if j == key or _holds_names(table, j, known)]
    valued = [j for j in columns if j not in named and (table.kinds[:, j] == NUMBER).any()]
    if _is_wide(table, key, known) or (len(named), len(valued)) == (2, 1):
        cells = read_grid(table, propose(table, None, False), flags=False, stated=False).stack().items()
        entries = [((known(row), known(col)), value) for (row, col), value in cells]
    elif len(valued) == 1:
        table = _named_rows(table, [key], known)
        values = numbers(table.take(valued))[:, 0].tolist()
        entries = [*zip(map(known, table.texts(key)), values, strict=True)]
    else:
        example = f"{path}:{table.header[key]},{table.header[-1]}"
        raise table.error(None, f"it needs one column of numbers. Choose the columns as in {example}")
    table.warn_of_left_out()
    return [(name, value) for name, value in entries if not math.isnan(value)]


def name_column(table: Table, known: Spellings) -> int:
    """The one with the most of the game's names. Of equals, such as names and mentors, the one that is headed so."""
    counts = [len({*filter(known.knows, table.cells(j))}) for j in range(len(table.header))]
    return max(range(len(counts)), key=lambda j: (counts[j], table.headings[j] in ("name", *SIDES)))


def _named_rows(table: Table, columns: list[int], known: Spellings) -> Table:
    """A list without its totals. Its first line is data too, if that has one of the game's names."""
    if any(known.knows(table.header[j]) for j in columns):
        table = table.with_header_as_data(table.header)
    return list_without_totals(table, columns, known.knows)


def _is_wide(table: Table, key: int, known: Spellings) -> bool:
    """Whether the header has names, and they do not stand above more names as in a list with no header."""
    headed = [j for j, heading in enumerate(table.header) if j != key and known.knows(heading)]
    above_values = [j for j in headed if not _holds_names(table, j, known)]
    return not known.knows(table.header[key]) and bool(above_values)


def _is_idle(pair: tuple[str, ...], known: Spellings) -> bool:
    """Whether one of the two is a gap: a worker with no task, or a task with no worker."""
    return any(is_gap(name) and not known.knows(name) for name in pair)


def _holds_ticks(table: Table, column: int) -> bool:
    filled = np.flatnonzero(table.kinds[:, column] > GAP).tolist()
    ticks = (table.kinds[row, column] == FLAG or table.cell(row, column) in ("0", "1") for row in filled)
    return bool(filled) and all(ticks)


def _holds_names(table: Table, column: int, known: Spellings) -> bool:
    """Numbers do not count, as they may be values that equal a name."""
    return bool(table.where(column, known.knows)[table.kinds[:, column] > NUMBER].any())
