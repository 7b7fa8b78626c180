"""CSV files that are safe to open in a spreadsheet."""

from __future__ import annotations

import os
import re
from numbers import Number
from typing import TYPE_CHECKING, Any, BinaryIO

from ..oracles._toolkit import is_frame, is_series

if TYPE_CHECKING:
    from pandas import DataFrame, Series


def write_table(table: DataFrame | Series, path: str | os.PathLike[str] | BinaryIO) -> None:
    """Save a DataFrame or Series as CSV, with an apostrophe before any text that would run as a formula.

    The index is written unless it is a plain RangeIndex beside named columns.
    """
    if not (is_frame(table) or is_series(table)):
        raise TypeError(f"table must be a DataFrame or a Series, not a {type(table).__name__}")
    if is_series(table) or not _is_plain(table.index) or _is_plain(table.columns):
        table = table.to_frame("value") if is_series(table) and table.name is None else table
        table = table.rename_axis(index=["" if name is None else name for name in table.index.names])
        table = table.reset_index(allow_duplicates=True)
    # A cell with a carriage return is quoted only if lines end in one.
    table.map(_inert).rename(columns=_inert).to_csv(
        path, index=False, encoding="utf-8-sig", lineterminator="\r\n"
    )


def _is_plain(index: Any) -> bool:
    return getattr(index, "step", None) == 1 and index.start == 0 and index.name is None


def _inert(cell: Any) -> Any:
    return f"'{cell}" if not isinstance(cell, Number) and re.match(r"'*\s*[-=+@]", str(cell)) else cell
