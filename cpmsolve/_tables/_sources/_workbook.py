"""The cells of a workbook's sheet. Only those that the file holds are visited, however far apart they lie."""

from __future__ import annotations

import os
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from .._cells import WORD, Cell, Percent, Uncomputed, as_text, cleaned, kind_of
from .._page import MOST_CELLS, Page, kinds_of


class _Sheet(NamedTuple):
    cells: dict[int, dict[int, Cell]]
    """The filled ones, by row and column."""
    merges: list[tuple[int, int, int, int]]
    """The left, top, right and bottom of each merged range."""


def workbook_page(path: str | os.PathLike[str], name: str | None, skip_rows: int) -> Page:
    """The named sheet, or else the first visible one that holds a table."""
    with open(path, "rb") as file, _blaming(path):
        book = load_workbook(file, read_only=True, data_only=True)
        if not book.worksheets:
            raise ValueError("no sheet was found in it")
        visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
        wanted = [sheet for sheet in book.worksheets if sheet.title in (visible if name is None else [name])]
        sheets = {sheet.title: _SheetParser(sheet).read() for sheet in wanted}
    if not sheets:
        sought = "visible sheet" if name is None else f"sheet {name!r}"
        raise ValueError(f"{path} has no {sought}, but {book.sheetnames}")
    name = max(sheets, key=lambda title: _likeness_to_a_table(sheets[title]))
    page = _page(sheets.pop(name), f"{path}, sheet {name!r}", skip_rows)
    others = [title for title, sheet in sheets.items() if sheet.cells]
    page.left_out.extend(f"left out the sheet {title!r}. To read it, use sheet={title!r}" for title in others)
    return page


@contextmanager
def _blaming(path: object) -> Iterator[None]:
    """A damaged file can end in any error of zipfile, zlib, the XML parser or openpyxl."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which are not used
            yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(
            f"{path} is not an .xlsx workbook that can be read ({error}). It may be damaged, locked or in "
            "Strict Open XML: open it in a spreadsheet, and save it as an ordinary workbook or as CSV"
        ) from None


class _SheetParser(WorkSheetParser):  # type: ignore[misc]
    """openpyxl's streaming parser. Its public wrapper pads the rows, and drops merges and formulas."""

    def __init__(self, sheet: Any) -> None:
        book, self._sheet = sheet.parent, sheet
        formats = book._date_formats, book._timedelta_formats
        super().__init__(sheet._get_source(), sheet._shared_strings, True, book.epoch, *formats)
        # A program that cannot compute formulas saves 0 for each, and asks the spreadsheet to compute them.
        parts = [part for part in book._archive.namelist() if part.endswith("workbook.xml")]
        asks = any(b'fullCalcOnLoad="1"' in book._archive.read(part) for part in parts)
        self._no_result = (None, 0) if asks else (None,)

    def read(self) -> _Sheet:
        cells = {}
        for line, row in self.parse():
            if filled := {cell["column"]: cell["value"] for cell in row if cell["value"] != ""}:
                cells[line] = filled
        merges = self.merged_cells.mergeCell if self.merged_cells else []
        return _Sheet(cells, [merge.bounds for merge in merges])

    def parse_cell(self, element: Element) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        value, formula = cell["value"], element.find(FORMULA_TAG)
        if formula is not None and cell["data_type"] in "nd" and value in self._no_result:
            value = Uncomputed(f"={formula.text or ''}")
        elif value is None:
            value = ""
        elif (
            cell["data_type"] == "n"
            and cell["style_id"]
            and "%" in ReadOnlyCell(self._sheet, **cell).number_format
        ):
            value = Percent(value)
        elif not isinstance(value, float) or value.is_integer():  # a fraction has no decimal mark to doubt
            value = cleaned(unescape(as_text(value)))
        cell["value"] = value
        return cell


def _likeness_to_a_table(sheet: _Sheet) -> tuple[int, bool]:
    """Two rows of two cells make a table."""
    return min(2, sum(len(row) > 1 for row in sheet.cells.values())), bool(sheet.cells)


def _page(sheet: _Sheet, source: str, skip_rows: int) -> Page:
    lines = sorted(line for line in sheet.cells if line > skip_rows)
    columns = sorted({column for line in lines for column in sheet.cells[line]})
    if len(lines) * len(columns) > MOST_CELLS // 4:
        raise ValueError(
            f"{source} spreads over {len(lines):,} rows and {len(columns):,} columns: save it as CSV"
        )
    rows = [[sheet.cells[line].get(column, "") for column in columns] for line in lines]

    merged = set()
    for left, top, right, bottom in sheet.merges:
        cell = sheet.cells.get(top, {}).get(left, "")
        right = (
            left if kind_of(cell) == WORD else right
        )  # a title or a group's heading is not one for each column
        for row in range(bisect_left(lines, top), bisect_right(lines, bottom)):
            for column in range(bisect_left(columns, left), bisect_right(columns, right)):
                rows[row][column] = cell
                if lines[row] > top:
                    merged.add((row, column))
    kinds = kinds_of(rows, len(columns), source)
    return Page(rows, kinds, np.full(kinds.shape, np.nan), f"{source}, row", lines, merged=frozenset(merged))
