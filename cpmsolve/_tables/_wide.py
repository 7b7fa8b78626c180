"""A wide table: the workers in its first column, and a column of values for each task."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from ..oracles._toolkit import Floats
from ._cells import Uncomputed, folded
from ._numbers import numbers
from ._proposal._doubts import (
    doubt_closing_rows,
    doubt_columns,
    doubt_empty_lines,
    doubt_labelled_rows,
    doubt_numbers_as_names,
    doubtful_column,
    doubtful_row,
)
from ._proposal._summaries import summaries
from ._proposal._words import PLAIN_SUMMARY, SUBTOTAL
from ._table import Table

if TYPE_CHECKING:
    from pandas import DataFrame


def wide_frame(table: Table, decimal: str | None, *, flags: bool, stated: bool) -> DataFrame:
    """Workers by tasks. Unless the layout was `stated`, whatever may be no data is refused."""
    import pandas as pd

    is_file = table.page.is_file
    if is_file:
        table = _without_labelled_totals(table)
    _require_distinct_names(table, in_any_case=is_file and not stated)
    values = numbers(_values_of(table), decimal, flags=flags)
    if is_file:
        table, values = _without_summaries(table, values, stated)
    if is_file and not stated:
        doubt_numbers_as_names(table, values)
        doubt_empty_lines(table, flags)
        doubt_labelled_rows(table)
        if not flags:  # there, a footer's number is refused as neither yes nor no
            doubt_closing_rows(table, values)
    if not stated:
        doubt_columns(_values_of(table), values)

    corner, *tasks = table.header
    if "" in tasks:
        raise table.error(None, f"column {table.columns[tasks.index('') + 1] + 1} has no name")
    return pd.DataFrame(values, pd.Index(table.names(0), name=corner or None), tasks, copy=False)


def _values_of(table: Table) -> Table:
    return table.take(range(1, len(table.header)))


def _without_labelled_totals(table: Table) -> Table:
    """Less the subtotals, and the totals whose formulas were never computed. Neither can be checked."""

    def is_uncomputed(name: str, cells: Iterable[object]) -> bool:
        return bool(PLAIN_SUMMARY.fullmatch(name)) and any(isinstance(cell, Uncomputed) for cell in cells)

    columns = range(len(table.header))
    rows = [
        bool(SUBTOTAL.fullmatch(name)) or is_uncomputed(name, (table.cell(row, j) for j in columns))
        for row, name in enumerate(map(folded, table.cells(0)))
    ]
    table = table.without_rows(np.array(rows))
    totals = [j for j in table.headed(PLAIN_SUMMARY) if is_uncomputed(table.headings[j], table.cells(j))]
    return table.without_columns(totals)


def _require_distinct_names(table: Table, in_any_case: bool) -> None:
    workers, tasks = table.cells(0), table.header[1:]
    if (column := first_repeat(table.headings[1:] if in_any_case else tasks)) is not None and tasks[
        column
    ] != "":
        raise table.error(None, f"the header has {tasks[column]!r} twice")
    if (row := first_repeat(map(folded, workers) if in_any_case else workers)) is not None and workers[
        row
    ] != "":
        advice = "If each row is one pair, use layout='long', or pick its columns with columns=..."
        if workers.count(workers[row]) == 1:
            advice = "If the two spellings are two workers, use layout='wide'"
        raise table.error(row, f"{workers[row]!r} has a second row. {advice}")


def _without_summaries(table: Table, values: Floats, stated: bool) -> tuple[Table, Floats]:
    rows, columns = summaries(table.cells(0), table.header[1:], values)
    if not stated and rows.doubtful.any():
        raise doubtful_row(table, int(rows.doubtful.argmax()), "may be a summary")
    if not stated and columns.doubtful.any():
        raise doubtful_column(table, int(columns.doubtful.argmax()) + 1, "may be a summary")
    if rows.sure.any() or columns.sure.any():
        table = table.without_rows(rows.sure).without_columns((np.flatnonzero(columns.sure) + 1).tolist())
        values = values[~rows.sure][:, ~columns.sure]
    return table, values


def first_repeat(names: Iterable[Hashable]) -> int | None:
    first: dict[Hashable, int] = {}
    return next((place for place, name in enumerate(names) if first.setdefault(name, place) != place), None)
