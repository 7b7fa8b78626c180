"""Tables with an entry for each pair of a row and a column: scores, and allowed pairs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..oracles._toolkit import as_pandas, is_frame
from ._cells import Cell, folded
from ._grids import read_grid
from ._layout import LAYOUTS, Layout, propose
from ._numbers import numbers
from ._open import Source, open_table
from ._words import IDS, PEOPLE, SIDES, says

if TYPE_CHECKING:
    from pandas import DataFrame


def read_table(
    source: Source,
    *,
    layout: str | None = None,
    columns: Sequence[Cell] | None = None,
    skip_columns: str | Sequence[Cell] = (),
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    skip_rows: int = 0,
    sheet: str | None = None,
) -> DataFrame:
    """Read scores from a CSV file, a workbook or a DataFrame.

    A file's title, notes, units and totals are left out, with a warning. Its names stay text, `NA` and
    `007` too.

    Args:
        source: A path, or a DataFrame of pandas, polars or Arrow.
        layout: "wide" has a row per worker and a column per task, with forbidden pairs left empty. "long"
            has a row of worker, task and score per allowed pair. "matrix" is numbers with no names.
            Stating it also says that a row or column which may be no data, such as a footer, is data.
        columns: The worker, task and score columns of a long table that has others, or another order.
        skip_columns: The headings of columns to leave out.
        sep: The separator. By default a comma, semicolon, tab or bar.
        decimal: "." or ",". It is needed only where numbers such as 1,234 leave a doubt.
        encoding: The file's text encoding.
        skip_rows: How many lines to pass over unread.
        sheet: The name of a workbook's sheet. By default the first visible one that holds a table.

    Returns:
        Workers by tasks, with NaN for a forbidden pair.

    Raises:
        ValueError: If the table cannot be read for sure. It names the line, the cell and the remedy.
    """
    options = {"sep": sep, "decimal": decimal, "encoding": encoding, "skip_rows": skip_rows, "sheet": sheet}
    return _read(source, False, layout, columns, skip_columns, **options)


def read_allowed(source: Source, **options: Any) -> DataFrame:
    """Read which pairs are allowed, for `Assignment(allowed=...)`.

    A cell says 1, yes, true or x if its pair is allowed, and 0, no, false or nothing if not. A long table
    may leave that column out and list the allowed pairs.

    Args:
        source: A path, or a DataFrame of pandas, polars or Arrow.
        **options: Those of `read_table`.

    Returns:
        A boolean table of workers by tasks.

    Raises:
        ValueError: If the table cannot be read for sure, or a cell is neither yes nor no.
    """
    return as_allowed(_read(source, True, **options))


def as_allowed(answers: DataFrame) -> DataFrame:
    answers = answers.fillna(0)
    if len(others := np.argwhere(~np.isin(answers, (0, 1)))):
        row, col = others[0]
        pair = answers.index[row], answers.columns[col]
        raise ValueError(
            f"the pair {pair} has {answers.iat[row, col]:g}, which is neither yes (1) nor no (0)"
        )
    return answers == 1


def _read(
    source: Source,
    flags: bool,
    layout: str | None = None,
    columns: Sequence[Cell] | None = None,
    skip_columns: str | Sequence[Cell] = (),
    **options: Any,
) -> DataFrame:
    import pandas as pd

    if layout not in (None, *LAYOUTS):
        raise ValueError(f"layout must be one of {LAYOUTS}, not {layout!r}")
    if columns is not None:
        if (
            isinstance(columns, str)
            or layout not in (None, "long")
            or len(columns) not in (3, 2 if flags else 3)
        ):
            raise ValueError(
                f"columns must list a long table's worker, task and value columns, not {columns!r}"
            )
        layout = "long"
    with_index = is_frame(source := as_pandas(source)) and _index_holds_names(source, layout)
    table = open_table(source, "matrix" if layout == "matrix" else "values", with_index, **options)
    headings = [skip_columns] if isinstance(skip_columns, str) else skip_columns
    skipped = {table.column(heading, "skip_columns") for heading in headings}
    table = table.take(column for column in range(len(table.header)) if column not in skipped)

    if layout == "matrix":
        frame = pd.DataFrame(numbers(table, flags=flags))
    elif columns is None:
        frame = read_grid(table, propose(table, layout, flags), flags=flags, stated=layout is not None)
    else:
        table = table.take(table.column(heading, "columns") for heading in columns)
        frame = read_grid(table, Layout([0, 1], [2][: len(columns) - 2]), flags=flags, stated=True)
    table.warn_of_left_out(stacklevel=3)
    return frame


def _index_holds_names(frame: DataFrame, layout: str | None) -> bool:
    """Row numbers stand for the workers only where no column can name them."""
    if frame.index.dtype.kind != "i":
        return True
    is_long = layout == "long" or set(SIDES) <= set(map(folded, frame.columns))
    headed = [says(PEOPLE, name) or says(IDS, name) for name in frame.columns[:2]]
    starts_with_names = headed == [True, False] and frame.dtypes.iloc[0].kind != "f"
    return not (is_long or starts_with_names) and all(dtype.kind in "biuf" for dtype in frame.dtypes.iloc[:2])
