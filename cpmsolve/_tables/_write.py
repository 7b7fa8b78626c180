"""CSV files and workbooks that are safe to open in a spreadsheet."""

from __future__ import annotations

import io
import math
import os
import re
from datetime import date, time, timedelta
from decimal import Decimal
from functools import partial
from numbers import Integral, Number, Real
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from ..oracles._toolkit import as_pandas, is_frame, is_series
from ._cells import CELL_START, FORMULA, Cell
from ._open import OTHER_FORMATS

if TYPE_CHECKING:
    from pandas import DataFrame, Index, Series

_ANY_CELL = re.compile(CELL_START + FORMULA)
# A line's first cell is quoted rightly under any separator, so a line break in it starts no row.
_FIRST_CELL = re.compile(CELL_START.replace(r"\r\n", "") + FORMULA)
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)")  # which a workbook spells as _x000D_
_MOST_DIGITS = 15  # that a spreadsheet keeps of a number
_SHEET = 1_048_576, 16_384
_LONGEST_TEXT = 32_767


def write_table(table: DataFrame | Series, path: str | os.PathLike[str] | BinaryIO) -> None:
    """Save a table so that a spreadsheet runs none of its text as a formula.

    Args:
        table: A DataFrame or a Series. Its index is written too, unless it is a plain RangeIndex beside
            named columns.
        path: A name that ends in .xlsx gives a workbook, and one in .tsv has tabs between the cells. Any
            other, or an open binary file, gives CSV, with an apostrophe before text such as `=1+1`.

    Raises:
        TypeError: If `table` is no table.
        ValueError: If the name stands for another format, such as .xls, or a workbook cannot hold the table.
    """
    table = as_pandas(table)
    if not (is_frame(table) or is_series(table)):
        raise TypeError(f"table must be a DataFrame or a Series, not a {type(table).__name__}")
    name = path if isinstance(path, str | os.PathLike) else getattr(path, "name", "")
    suffix = Path(name).suffix.lower() if isinstance(name, str | os.PathLike) else ""
    require_writable(name, suffix)
    frame = _with_index(table)
    if suffix == ".xlsx":
        content = _workbook(frame)  # in full first, so that an error spoils no file
        if hasattr(path, "write"):
            path.write(content)
        else:
            Path(path).write_bytes(content)
    else:
        # A cell with a carriage return is quoted only if lines end in one.
        sep = "\t" if suffix == ".tsv" else ","
        _guarded(frame).to_csv(path, sep=sep, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def require_writable(name: object, suffix: str) -> None:
    if suffix in (*OTHER_FORMATS, ".xlsm"):
        raise ValueError(f"{name} names a format that cannot be written: end it in .csv or .xlsx")


def _with_index(table: DataFrame | Series) -> DataFrame:
    if is_frame(table) and _is_plain(table.index) and not _is_plain(table.columns):
        return table
    if is_series(table) and table.name is None:
        table = table.to_frame("value")
    table = table.rename_axis(index=["" if name is None else name for name in table.index.names])
    return table.reset_index(allow_duplicates=True)


def _is_plain(index: Index) -> bool:
    return getattr(index, "step", None) == 1 and index.start == 0 and index.name is None


def _guarded(frame: DataFrame) -> DataFrame:
    """Each column keeps its type, or whole numbers beside a gap would turn into floats."""
    import pandas as pd

    def guard(cell: Cell, pattern: re.Pattern[str]) -> Cell:
        is_text = not isinstance(cell, Number) and pattern.search(str(cell))
        return pattern.sub("'", str(cell)) if is_text else cell

    guarded = frame.rename(columns=partial(guard, pattern=_ANY_CELL))
    for place, (_, column) in enumerate(frame.items()):
        if column.dtype.kind not in "biufM":
            cells = [guard(cell, _ANY_CELL if place else _FIRST_CELL) for cell in column.astype(object)]
            guarded.isetitem(place, pd.Series(cells, index=frame.index, dtype=object))
    return guarded


def _workbook(frame: DataFrame) -> bytes:
    from openpyxl import Workbook

    if len(frame) >= _SHEET[0] or frame.shape[1] > _SHEET[1]:
        raise ValueError(f"a sheet has {_SHEET[0]:,} rows and {_SHEET[1]:,} columns: write this table as CSV")
    header = [frame.columns.get_level_values(level).tolist() for level in range(frame.columns.nlevels)]
    body = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    book = Workbook()
    for line, row in enumerate(header + body, 1):
        for column, value in enumerate(map(_for_workbook, row), 1):
            cell = book.active.cell(line, column, value)
            if isinstance(value, str):  # even if it starts with =
                cell.data_type = "s"
                cell.quotePrefix = bool(_FIRST_CELL.match(value))
    book.save(content := io.BytesIO())
    return content.getvalue()


def _for_workbook(value: Cell) -> Cell:
    """What a spreadsheet would round or cannot hold becomes text."""
    if isinstance(value, np.bool_ | np.number):
        value = value.item()
    if value is None or (isinstance(value, str) and not value):
        return None
    if _is_held_exactly(value):
        return value
    # The reader takes a guarding apostrophe off, so one that belongs to the text needs another.
    text = re.sub(f"{CELL_START}(?='){FORMULA}", "'", str(value))
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(text) > _LONGEST_TEXT:
        raise ValueError(
            f"a workbook's cell holds {_LONGEST_TEXT:,} characters, not {len(text):,}: write CSV"
        )
    return text


def _is_held_exactly(value: Cell) -> bool:
    if isinstance(value, Integral):
        return len(str(abs(value))) <= _MOST_DIGITS
    if isinstance(value, Real | Decimal):
        return math.isfinite(value)
    return isinstance(value, date | time | timedelta) and getattr(value, "tzinfo", None) is None
