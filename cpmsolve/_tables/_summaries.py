"""Rows and columns of a file that sum up the others, and are left out."""

from __future__ import annotations

import warnings
from collections.abc import Callable

import numpy as np

from ..oracles._toolkit import Bools, Floats
from ._cells import EMPTY, NUMBER, Cell, Uncomputed, folded, is_gap
from ._numbers import numbers
from ._table import Table
from ._words import PLAIN_SUMMARY, STATISTIC, SUBTOTAL, SUMMARY, says

_FIGURES: dict[str | None, list[Callable[[Floats, int], Floats]]] = {
    None: [np.nansum, np.nanmean, np.nanmedian],
    "min": [np.nanmin],
    "max": [np.nanmax],
    "count": [lambda rows, axis: np.isfinite(rows).sum(axis)],
    "std": [lambda rows, axis: np.nanstd(rows, axis, ddof=1)],
}


def wide_without_summaries(table: Table, flags: bool) -> tuple[Table, Floats]:
    """A wide table and its values, less the lines that have a summary's name and hold that figure."""
    table = _without_unchecked_totals(table)
    workers, tasks = table.cells(0), table.header[1:]
    values = numbers(table.take(range(1, len(table.header))), flags=flags)
    down, across = _are_named(workers), _are_named(tasks)
    if not (down.any() or across.any()):
        return table, values
    # A grand total takes no part in either check.
    rows = _summaries(workers, down, values if across.all() else values[:, ~across])
    columns = _summaries(tasks, across, (values if down.all() else values[~down]).T)
    table = table.without_rows(rows).without_columns((np.flatnonzero(columns) + 1).tolist())
    return table, values[~rows][:, ~columns]


def _without_unchecked_totals(table: Table) -> Table:
    """Drop the subtotals, and the totals whose formulas were never computed."""
    uncomputed = [code for code, cell in enumerate(table.page.pool.cells) if isinstance(cell, Uncomputed)]
    table = table.without_rows(table.where(0, lambda name: says(SUBTOTAL, name)))
    if not uncomputed:
        return table
    is_unknown = np.isin(table.of(table.page.codes), uncomputed)
    table = table.without_rows(
        table.where(0, lambda name: says(PLAIN_SUMMARY, name)) & is_unknown.any(axis=1)
    )
    return table.without_columns(
        [j for j in table.headed(PLAIN_SUMMARY) if np.isin(table.codes(j), uncomputed).any()]
    )


def _are_named(names: list[Cell]) -> Bools:
    """Which names are those of summaries. A last one that is empty counts too."""
    named = np.array(
        [bool(SUMMARY.fullmatch(text) or STATISTIC.fullmatch(text)) for text in map(folded, names)]
    )
    named[-1] |= names[-1] == ""
    return named


def _summaries(names: list[Cell], named: Bools, values: Floats) -> Bools:
    found, is_data = np.zeros_like(named), ~named
    for row in np.flatnonzero(named).tolist():
        # A worker called Max may well have the top scores, but hardly beside a row of means.
        is_alone = named.sum() == 1 and says(STATISTIC, names[row])
        found[row] = not is_alone and holds_its_figure(names[row], values[row], values[is_data])
        is_data[row] = not found[row]
    return found


def holds_its_figure(name: Cell, row: Floats, others: Floats) -> bool:
    """Whether the row has the statistic that it names, or else a sum, mean or median, but for rounding."""
    is_plain = says(PLAIN_SUMMARY, name) or folded(name) == "mean"
    if not len(others) or np.isnan(row).all():
        return is_plain and len(others) > 0
    statistic = STATISTIC.fullmatch(folded(name))
    rounding = np.nanmean(np.abs(row)) * (0.05 if is_plain else 0.005)
    with warnings.catch_warnings(action="ignore"):  # of columns that are all gaps
        figures = [figure(others, 0) for figure in _FIGURES[statistic[1] if statistic else None]]
    return any(((np.abs(figure - row) <= rounding) | np.isnan(row)).all() for figure in figures)


def list_without_totals(
    table: Table, names: list[int], is_known: Callable[[Cell], bool] = lambda _: False
) -> Table:
    """A list, less the rows that have a plain "Total" among their `names`, or only such words and gaps."""
    if not table.page.is_file or not names or not len(table.rows):
        return table

    def marked(columns: list[int], test: Callable[[Cell], bool]) -> Bools:
        return np.array([table.where(j, lambda cell: test(cell) and not is_known(cell)) for j in columns])

    is_total = np.logical_or.reduce(marked([*{0, *names}], lambda cell: says(SUMMARY, cell)))
    if is_total.any():
        is_total &= marked(names, lambda cell: says(SUMMARY, cell) or is_gap(cell)).all(axis=0)
        is_total |= marked(names, lambda cell: says(PLAIN_SUMMARY, cell)).any(axis=0)
    is_total[-1] |= (table.kinds[-1, names] == EMPTY).all() and (table.kinds[-1] <= NUMBER).all()
    return table.without_rows(is_total)


def lone_cells(table: Table) -> Bools:
    """The rows that have a word in their first cell and nothing else, as a section's heading has."""
    lone: Bools = ~table.kinds[:, 1:].any(axis=1) & (table.kinds[:, 0] > NUMBER)
    return lone
