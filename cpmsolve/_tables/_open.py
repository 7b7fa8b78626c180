"""From a path or a DataFrame to its table."""

from __future__ import annotations

import os
from inspect import signature
from typing import TYPE_CHECKING, Any, TypeAlias

from ..oracles._toolkit import as_count, as_pandas, is_frame
from ._page import Page
from ._proposal._rows import Holds, locate
from ._sources._frame import frame_table
from ._sources._text_file import text_page
from ._table import Table

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "str | os.PathLike[str] | DataFrame"

WORKBOOKS = ".xlsx", ".xlsm"
OTHER_FORMATS = ".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".feather", ".json", ".pdf", ".html"


def open_table(source: Source, holds: Holds = "values", **options: Any) -> Table:
    """The table in a text file, a workbook or a DataFrame. The options are those of `open_page`."""
    if is_frame(frame := as_pandas(source)):
        signature(open_page).bind(source, **options)  # refuses a mistyped option
        return frame_table(frame, with_index=any(frame.index.names))
    return locate(open_page(source, **options), holds)


def open_page(
    path: str | os.PathLike[str],
    sep: str | None = None,
    encoding: str = "utf-8",
    skip_rows: int = 0,
    sheet: str | None = None,
) -> Page:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"source must be a path or a DataFrame, not a {type(path).__name__}")
    skip_rows, name = as_count(skip_rows, "skip_rows", least=0), os.fspath(path).lower()
    if name.endswith(OTHER_FORMATS):
        raise ValueError(f"{path} is in a format that cannot be read: save it as .xlsx or as CSV")
    if name.endswith(WORKBOOKS):
        from ._sources._workbook import workbook_page  # openpyxl is slow to import

        page = workbook_page(path, sheet, skip_rows)
    else:
        page = text_page(path, sep, encoding, skip_rows)
    if not page.rows:
        raise ValueError(f"{path} is empty")
    return page
