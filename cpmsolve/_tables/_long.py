"""A long table: a row for each pair, with its worker, its task and perhaps its value."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from ..oracles._toolkit import Ints
from ._cells import Cell, folded
from ._numbers import numbers
from ._page import MOST_CELLS
from ._proposal._doubts import doubt_last_pair, doubtful_row, first_line_is_a_pair
from ._proposal._summaries import lone_cells, summaries, without_totals
from ._proposal._words import SIDES
from ._table import Table
from ._wide import first_repeat

if TYPE_CHECKING:
    from pandas import DataFrame


def long_frame(table: Table, decimal: str | None, *, flags: bool, stated: bool) -> DataFrame:
    """Workers by tasks. Unless the layout was `stated`, whatever may be no data is refused."""
    import pandas as pd

    if table.page.is_file:
        table = _only_pairs(table, stated)
    (rows, workers), (cols, tasks) = _numbered(table, 0), _numbered(table, 1)
    if len(workers) * len(tasks) > MOST_CELLS:
        size = f"{len(workers):,} workers by {len(tasks):,} tasks are past the limit of {MOST_CELLS:,} cells"
        raise ValueError(f"{size} in a table: give Assignment a sparse matrix")
    if (row := first_repeat((rows * len(tasks) + cols).tolist())) is not None:
        raise table.error(row, f"the pair {table.cell(row, 0), table.cell(row, 1)} is listed a second time")

    values = np.full((len(workers), len(tasks)), np.nan)
    values[rows, cols] = numbers(table.take([2]), decimal, flags=flags)[:, 0] if table.header[2:] else 1
    frame = pd.DataFrame(values, workers, tasks).rename_axis(
        index=table.header[0] or None, columns=table.header[1]
    )
    if table.page.is_file and table.header[2:]:
        frame = _without_margins(frame, table, (rows, cols), stated)
    return frame


def _only_pairs(table: Table, stated: bool) -> Table:
    """Less the totals and the headings of sections, and with the first line if that is no header."""
    if table.header_row is not None and first_line_is_a_pair(table, stated):
        table.page.left_out.append(
            f"{table.page.place(table.header_row)}: read as a pair, and not as a header"
        )
        table = table.with_header_as_data([*SIDES, "value"][: len(table.header)])
    table = without_totals(table, [0, 1])
    if (lone := lone_cells(table))[0] and not lone[-1]:  # else it may be a worker with no task
        table = table.without_rows(lone)
    if not stated:
        doubt_last_pair(table)
    return table


def _numbered(table: Table, column: int) -> tuple[Ints, list[Cell]]:
    """Each row's number among the names, and the names. In a file, a name's commonest spelling stands."""
    cells = table.names(column)
    counts, usual, spelling = Counter(cells), dict[str, Cell](), dict[Cell, Cell]()
    for name in sorted(
        counts, key=lambda name: (-counts[name], len(str(name).encode()), str(name).isupper())
    ):
        other = usual.setdefault(folded(name), name)
        spelling[name] = other if table.page.is_file else name
        if other != name:
            verdict = "is read as" if table.page.is_file else "is kept apart from"
            table.page.left_out.append(f"the name {name!r} {verdict} {other!r}")
    numbered = {name: number for number, name in enumerate(dict.fromkeys(map(spelling.get, counts)))}
    return np.array([numbered[spelling[cell]] for cell in cells]), list(numbered)


def _without_margins(frame: DataFrame, table: Table, places: tuple[Ints, Ints], stated: bool) -> DataFrame:
    """A list may have a worker or a task called "Total", as a pivot table that was unstacked has."""
    found = summaries(frame.index.tolist(), frame.columns.tolist(), frame.to_numpy())
    for side, place in zip(found, places, strict=True):
        if not stated and (side.doubtful & side.named).any():
            raise doubtful_row(
                table, int((side.doubtful & side.named)[place].argmax()), "may be a summary", "long"
            )
        table.report_rows(side.sure[place])
    return frame.loc[~found[0].sure, ~found[1].sure]
