"""From a path or a DataFrame to its table."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, TypeAlias

from ..oracles._toolkit import as_count, as_pandas, is_frame
from ._frame import frame_table
from ._locate import Holds, locate
from ._table import Table
from ._text_file import text_page

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "str | os.PathLike[str] | DataFrame"

OTHER_FORMATS = ".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".feather", ".json", ".pdf", ".html"


def open_table(
    source: Source,
    holds: Holds = "values",
    with_index: bool = False,
    /,
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    skip_rows: int = 0,
    sheet: str | None = None,
) -> Table:
    """The table in a text file, a workbook or a DataFrame, whose index is a column if it has a name or `with_index`."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    if is_frame(frame := as_pandas(source)):
        return frame_table(
            frame, decimal, with_index=holds != "matrix" and (with_index or any(frame.index.names))
        )
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"source must be a path or a DataFrame, not a {type(source).__name__}")
    skip_rows, name = as_count(skip_rows, "skip_rows", least=0), os.fspath(source).lower()
    if name.endswith(OTHER_FORMATS):
        raise ValueError(f"{source} is in a format that cannot be read: save it as .xlsx or as CSV")
    if name.endswith((".xlsx", ".xlsm")):
        from ._workbook import workbook_page  # openpyxl is slow to import

        page = workbook_page(source, sheet, skip_rows)
        page.decimal = decimal
    else:
        page = text_page(source, sep, decimal, encoding, skip_rows)
    if not page.codes.size:
        raise ValueError(f"{source} is empty")
    return locate(page, holds)
