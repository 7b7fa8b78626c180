"""Tables with an entry for each pair of a row and a column: scores, and allowed pairs."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..oracles._toolkit import is_frame
from ._cells import folded
from ._layouts import long_table, names_first, wide_table
from ._shape import SIDES, read_sheet
from ._sheet import Source

if TYPE_CHECKING:
    from pandas import DataFrame

LAYOUTS = ("wide", "long", "matrix")


def read_table(
    source: Source,
    *,
    layout: str | None = None,
    columns: Sequence[Any] | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    skip_rows: int = 0,
    sheet: str | None = None,
) -> DataFrame:
    """Scores from a CSV file, a workbook or a DataFrame, as workers by tasks, with NaN for a forbidden pair.

    A file's title, notes, units and totals are left out, with a warning. Its names stay text, `NA` and
    `007` too. What cannot be read for sure is a `ValueError` that names the line and the remedy.

    Args:
        layout: "wide" has a row per worker and a column per task, with forbidden pairs left empty. "long"
            has a row of worker, task and score per allowed pair. "matrix" is numbers with no names.
        columns: The worker, task and score columns of a long table that has others, or another order.
        sep: The separator. By default a comma, semicolon, tab or bar.
        decimal: "." or ",". It is needed only where numbers such as 1,234 leave a doubt.
        encoding: The file's text encoding.
        skip_rows: How many lines to pass over unread.
        sheet: The name of a workbook's sheet. By default the first that holds a table.
    """
    options = {"sep": sep, "encoding": encoding, "skip_rows": skip_rows, "sheet": sheet}
    return _read(source, False, layout, columns, decimal, **options)


def read_allowed(source: Source, **options: Any) -> DataFrame:
    """Allowed pairs as a boolean table of workers by tasks, for `Assignment(allowed=...)`.

    A cell says 1, yes, true or x if its pair is allowed, and 0, no, false or nothing if not. A long table
    may leave that column out and list the allowed pairs. The options are those of `read_table`.
    """
    table = _read(source, True, **options).fillna(0)
    for row, col in np.argwhere(~np.isin(table, (0, 1))).tolist():
        pair = table.index[row], table.columns[col]
        raise ValueError(f"the pair {pair} has {table.iat[row, col]:g}, which is neither yes (1) nor no (0)")
    return table == 1


def _read(
    source: Any, flags: bool, layout: Any = None, columns: Any = None, decimal: Any = None, **options: Any
) -> DataFrame:
    import pandas as pd

    if layout not in (None, *LAYOUTS):
        raise ValueError(f"layout must be one of {LAYOUTS}, not {layout!r}")
    if columns is not None and (isinstance(columns, str) or layout not in (None, "long")):
        raise ValueError(f"columns must list a long table's worker, task and value columns, not {columns!r}")
    with_index = is_frame(source) and layout != "matrix" and _index_holds_names(source, layout, columns)
    sheet = read_sheet(source, flags=flags, with_index=with_index, header=layout != "matrix", **options)
    if layout == "matrix":
        table = pd.DataFrame(sheet.numbers(decimal, flags=flags))
    elif columns is not None:
        sheet = sheet.take([sheet.column(name, "columns") for name in columns])
        table = long_table(sheet, decimal, flags, "long")
    else:
        sheet, long = names_first(sheet, layout, flags)
        table = (long_table if long else wide_table)(sheet, decimal, flags, layout)
    if sheet.left_out:
        warnings.warn("\n".join(sheet.left_out), stacklevel=3)
    return table


def _index_holds_names(frame: DataFrame, layout: str | None, columns: Any) -> bool:
    """Row numbers stand for the workers only where no column can name them."""
    is_long = layout == "long" or columns or set(SIDES) <= set(map(folded, frame.columns))
    is_numeric = not is_long and all(dtype.kind in "biuf" for dtype in frame.dtypes.iloc[:2])
    return is_numeric or frame.index.name is not None or frame.index.dtype.kind != "i"
