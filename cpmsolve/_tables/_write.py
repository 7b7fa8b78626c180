"""CSV files that are safe to open in a spreadsheet."""

from __future__ import annotations

import os
from numbers import Number
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    from pandas import DataFrame


def write_table(table: DataFrame, path: str | os.PathLike[str] | BinaryIO) -> None:
    """Save a DataFrame as CSV, with an apostrophe before any text that a spreadsheet would run as a formula.

    The index is written unless it only numbers the rows.
    """
    if any(table.index.names) or table.index.dtype.kind != "i":
        table = table.rename_axis(index=[name or "" for name in table.index.names])
        table = table.reset_index(allow_duplicates=True)
    table.map(_inert).rename(columns=_inert).to_csv(path, index=False, encoding="utf-8-sig")


def _inert(cell: Any) -> Any:
    risky = not isinstance(cell, Number) and str(cell).lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
