"""Rows and columns that sum up the others."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...oracles._toolkit import Bools, Floats
from .._cells import EMPTY, NUMBER, Cell, folded, is_gap
from .._table import Table
from ._words import PLAIN_SUMMARY, STATISTIC, SUMMARY

_STATISTICS: dict[str, Callable[[Floats], Floats]] = {
    "min": lambda rows: np.nanmin(rows, axis=0),
    "max": lambda rows: np.nanmax(rows, axis=0),
    "count": lambda rows: np.isfinite(rows).sum(axis=0),
    "std": lambda rows: np.nanstd(rows, axis=0, ddof=1),
}
_FEWEST_TERMS = 6  # fewer may add up by chance
_SAMPLE = 20  # so many sums are proof enough


class Summaries(NamedTuple):
    """Marks on the rows, or on the columns."""

    named: Bools
    """They have the name of a summary, or none."""
    sure: Bools
    """They also hold that figure."""
    doubtful: Bools
    """They have the name or the figure, and may as well be data."""


def summaries(workers: list[Cell], tasks: list[Cell], values: Floats) -> tuple[Summaries, Summaries]:
    """Among the rows and among the columns. A grand total takes no part in either check."""
    down, across = _named_as_summaries(workers), _named_as_summaries(tasks)
    rows = values[:, ~across] if 0 < across.sum() < len(tasks) else values
    columns = values[~down].T if 0 < down.sum() < len(workers) else values.T
    return _summary_rows(workers, down, rows), _summary_rows(tasks, across, columns)


def _named_as_summaries(names: list[Cell]) -> Bools:
    """The last may have no name."""
    named = np.array(
        [bool(SUMMARY.fullmatch(text) or STATISTIC.fullmatch(text)) for text in map(folded, names)]
    )
    named[-1] |= names[-1] == ""
    return named


def _summary_rows(names: list[Cell], named: Bools, values: Floats) -> Summaries:
    sure, doubtful = np.zeros((2, len(names)), dtype=bool)
    data, last = ~named, len(names) - 1
    for row in np.flatnonzero(named).tolist():
        name = folded(names[row])
        statistic = STATISTIC.fullmatch(name)
        adds_up = data.any() and _holds(values[row], values[data], statistic[1] if statistic else None, name)
        # A worker called Max may well have the top scores, but hardly beside a row of means.
        by_chance = bool(statistic) and named.sum() == 1
        sure[row] = adds_up and not by_chance
        if statistic:
            doubtful[row] = adds_up and by_chance and data.sum() > 1 and row == last
        elif name:
            doubtful[row] = not adds_up and (row == last or bool(PLAIN_SUMMARY.fullmatch(name)))
        data[row] = not sure[row]
    if not named[last]:
        doubtful[last] = _adds_up(values[last, :_SAMPLE], values[:last, :_SAMPLE])
    return Summaries(named, sure, doubtful)


def _adds_up(row: Floats, others: Floats) -> bool:
    """Whether it holds their sums or means. Such a row may have its name in another language."""
    terms = np.count_nonzero(np.nan_to_num(others), axis=0)
    if np.isnan(others).all(axis=0).any() or terms[terms > 1].sum() < _FEWEST_TERMS:
        return False
    is_mean = (np.abs(row - np.nanmean(others, axis=0)) < np.nanstd(others, axis=0) / 50).all() and len(
        row
    ) > 2
    return bool(is_mean) or np.allclose(row, np.nansum(others, axis=0), rtol=1e-3, atol=0)


def _holds(row: Floats, others: Floats, statistic: str | None, name: str) -> bool:
    """Whether the row has that statistic of the others, or else their sum, mean or median, but for rounding."""
    with warnings.catch_warnings(action="ignore"):  # of columns that are all gaps
        if statistic:
            figures = [_STATISTICS[statistic](others)]
        else:
            figures = [np.nansum(others, axis=0), np.nanmean(others, axis=0), np.nanmedian(others, axis=0)]
        rounding = np.nanmean(np.abs(row)) * (
            0.05 if PLAIN_SUMMARY.fullmatch(name) or name == "mean" else 0.005
        )
    if np.isnan(row).all():
        return bool(PLAIN_SUMMARY.fullmatch(name))
    return any(((np.abs(figure - row) <= rounding) | np.isnan(row)).all() for figure in figures)


def without_totals(
    table: Table, names: list[int], is_known: Callable[[Cell], bool] = lambda _: False
) -> Table:
    """A file's list, less the rows that have "Total" or the like in place of the `names`."""
    if not table.page.is_file or not names or not table.rows:
        return table

    def marked(column: int, test: Callable[[Cell], object]) -> Bools:
        cells = table.cells(column)
        verdicts = {cell: bool(test(cell)) and not is_known(cell) for cell in set(cells)}
        return np.array([*map(verdicts.get, cells)])

    says_total = {j: marked(j, lambda cell: SUMMARY.fullmatch(folded(cell))) for j in {0, *names}}
    names_nothing = np.all([says_total[j] | marked(j, is_gap) for j in names], axis=0)
    is_total = names_nothing & np.any([*says_total.values()], axis=0)
    is_total[-1] |= (table.kinds[-1, names] == EMPTY).all() and (table.kinds[-1] <= NUMBER).all()
    return table.without_rows(is_total)


def lone_cells(table: Table) -> Bools:
    """The rows that have a word in their first cell and nothing else, as a section's heading has."""
    kinds = table.kinds
    lone: Bools = (kinds[:, 1:] == EMPTY).all(axis=1) & (kinds[:, 0] > NUMBER)
    return lone
