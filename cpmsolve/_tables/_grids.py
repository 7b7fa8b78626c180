"""The strict core: a table and its layout become workers by tasks."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from ..oracles._toolkit import Ints
from ._cells import Cell, folded
from ._doubts import doubt_list, doubt_wide, first_line_is_a_pair
from ._layout import Layout
from ._numbers import numbers
from ._page import MOST_CELLS
from ._summaries import list_without_totals, lone_cells, wide_without_summaries
from ._table import Table
from ._words import SIDES

if TYPE_CHECKING:
    from pandas import DataFrame


def read_grid(table: Table, layout: Layout, *, flags: bool, stated: bool) -> DataFrame:
    """Read workers by tasks. Unless the user `stated` the layout, whatever may be no data is refused."""
    used = layout.names + layout.values
    if table.page.is_file:
        table.report_columns(sorted({*range(len(table.header))} - {*used}))
    return (_long if len(layout.names) == 2 else _wide)(table.take(used), flags, stated)


def _wide(table: Table, flags: bool, stated: bool) -> DataFrame:
    import pandas as pd

    if table.page.is_file:
        table, values = wide_without_summaries(table, flags)
    else:
        values = numbers(table.take(range(1, len(table.header))), flags=flags)
    corner, *tasks = table.header
    if "" in tasks:
        raise table.error(None, f"column {table.columns[tasks.index('') + 1] + 1} has no name")
    workers, in_any_case = table.names(0), table.page.is_file and not stated
    if (column := _first_repeat(table.headings[1:] if in_any_case else tasks)) is not None:
        raise table.error(None, f"the header has {tasks[column]!r} twice")
    if (row := _first_repeat(map(folded, workers) if in_any_case else workers)) is not None:
        advice = "If each row is one pair, use layout='long', or pick its columns with columns=..."
        if workers.count(workers[row]) == 1:
            advice = "If the two spellings are two workers, use layout='wide'"
        raise table.error(row, f"{workers[row]!r} has a second row. {advice}")
    if not stated:
        doubt_wide(table, values, flags)
    return pd.DataFrame(values, pd.Index(workers, name=corner or None), tasks, copy=False)


def _long(table: Table, flags: bool, stated: bool) -> DataFrame:
    import pandas as pd

    if table.page.is_file:
        table = _only_pairs(table, stated)
    (rows, workers), (cols, tasks) = _numbered(table, 0), _numbered(table, 1)
    if len(workers) * len(tasks) > MOST_CELLS:
        size = f"{len(workers):,} workers by {len(tasks):,} tasks are past the limit of {MOST_CELLS:,} cells"
        raise ValueError(f"{size} in a table: give Assignment a sparse matrix")
    is_listed = np.zeros((len(workers), len(tasks)), dtype=bool)
    is_listed[rows, cols] = True
    if np.count_nonzero(is_listed) < len(rows):
        row = int(pd.Index(rows * len(tasks) + cols).duplicated().argmax())
        raise table.error(row, f"the pair {table.cell(row, 0), table.cell(row, 1)} is listed a second time")
    values = np.full((len(workers), len(tasks)), np.nan)
    values[rows, cols] = numbers(table.take([2]), flags=flags)[:, 0] if table.header[2:] else 1
    return pd.DataFrame(values, workers, tasks).rename_axis(
        index=table.header[0] or None, columns=table.header[1]
    )


def _only_pairs(table: Table, stated: bool) -> Table:
    """A list without its totals and the headings of its sections, and with its first line if that is no header."""
    if table.header_row is not None and first_line_is_a_pair(table, stated):
        table.page.left_out.append(
            f"{table.page.place(table.header_row)}: read as a pair, and not as a header"
        )
        table = table.with_header_as_data([*SIDES, "value"][: len(table.header)])
    table = list_without_totals(table, [0, 1])
    if (lone := lone_cells(table))[0] and not lone[-1]:  # else it may be a worker with no task
        table = table.without_rows(lone)
    if not stated:
        doubt_list(table)
    return table


def _numbered(table: Table, column: int) -> tuple[Ints, list[Cell]]:
    """Each row's number among the names, and the names. In a file, a name's commonest spelling stands."""
    import pandas as pd

    table.require_names(column)
    rows, codes = pd.factorize(table.codes(column))
    names, counts = [table.page.pool.cells[code] for code in codes], np.bincount(rows).tolist()
    usual: dict[str, Cell] = {}
    ranks = [
        (-count, len(str(name).encode()), str(name).isupper())
        for count, name in zip(counts, names, strict=True)
    ]
    for j in sorted(range(len(names)), key=ranks.__getitem__):
        if (other := usual.setdefault(folded(names[j]), names[j])) != names[j]:
            verdict = "is read as" if table.page.is_file else "is kept apart from"
            table.page.left_out.append(f"the name {names[j]!r} {verdict} {other!r}")
            names[j] = other if table.page.is_file else names[j]
    numbered = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return np.array([numbered[name] for name in names])[rows], list(numbered)


def _first_repeat(names: Iterable[Hashable]) -> int | None:
    first: dict[Hashable, int] = {}
    return next((place for place, name in enumerate(names) if first.setdefault(name, place) != place), None)
