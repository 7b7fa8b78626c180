"""The cells of a workbook's sheet. It is streamed, and only its filled cells are kept."""

from __future__ import annotations

import os
import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import partial
from operator import is_not
from typing import BinaryIO, TypeAlias

import numpy as np
from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL, ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.worksheet import Worksheet

from ._cells import WORD, Cell, Percent, Uncomputed, as_text, cleaned, kind_of
from ._page import Page, Pool, empty_codes

Cells: TypeAlias = dict[tuple[int, int], Cell]
"""By row and column."""

_MERGE = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')


def workbook_page(path: str | os.PathLike[str], name: str | None, skip_rows: int) -> Page:
    """The named sheet, or else the first visible one that holds a table."""
    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):  # of styles, which are not used
        try:
            sheets, titles = _sheets(file, name)
        except MemoryError:
            raise
        except Exception as error:  # damage can end in any error of zipfile, zlib, the XML parser or openpyxl
            raise ValueError(
                f"{path} is not an .xlsx workbook that can be read ({error}). It may be damaged, locked or in "
                "Strict Open XML: open it in a spreadsheet, and save it as an ordinary workbook or as CSV"
            ) from None
    if not sheets:
        raise ValueError(
            f"{path} has no {'visible sheet' if name is None else f'sheet {name!r}'}, but {titles}"
        )
    name = max(sheets, key=lambda title: _likeness_to_a_table(sheets[title][0]))
    page = _page(*sheets.pop(name), f"{path}, sheet {name!r}", skip_rows)
    others = [title for title, (cells, _) in sheets.items() if cells]
    page.left_out += [f"left out the sheet {title!r}. To read it, use sheet={title!r}" for title in others]
    return page


def _sheets(file: BinaryIO, name: str | None) -> tuple[dict[str, tuple[Cells, list[bytes]]], list[str]]:
    """The cells and the merged ranges of the named sheet or of the visible ones; and the titles of all."""
    reader = ExcelReader(file, read_only=True)
    reader.read()
    if not reader.wb.worksheets:
        raise ValueError("no sheet was found in it")
    # The read-only mode tells neither of merges nor of a request to compute, so the XML is searched for both.
    parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
    # A program that cannot compute formulas saves 0 for each, and asks the spreadsheet to compute them.
    asks = b'fullCalcOnLoad="1"' in reader.archive.read(reader.parser.workbook_part_name)
    sheets = {}
    for sheet in reader.wb.worksheets:
        if sheet.title == name or (name is None and sheet.sheet_state == "visible"):
            cells = {place: _content(cell) for place, cell in _stored(sheet)}
            if any(isinstance(cell, Uncomputed) for cell in cells.values()):
                for place, cell in _stored(load_workbook(file, read_only=True, data_only=True)[sheet.title]):
                    if cell.data_type not in ("n", "d") or not (
                        cell.value is None or (asks and cell.value == 0)
                    ):
                        cells[place] = _content(cell)
            filled = {place: cell for place, cell in cells.items() if cell != ""}
            sheets[sheet.title] = filled, _MERGE.findall(reader.archive.read(parts[sheet.title]))
    return sheets, reader.wb.sheetnames


def _stored(sheet: Worksheet) -> Iterator[tuple[tuple[int, int], ReadOnlyCell]]:
    sheet.reset_dimensions()  # the stated size may be wrong, and rows would be padded to it
    for row in filter(None, sheet.iter_rows()):
        yield from (((cell.row, cell.column), cell) for cell in filter(partial(is_not, EMPTY_CELL), row))


def _content(cell: ReadOnlyCell) -> Cell:
    if (value := cell.value) is None:
        return ""
    if cell.data_type == "f":
        return Uncomputed(getattr(value, "text", value))
    if cell.data_type == "n" and cell.has_style and "%" in cell.number_format:
        return Percent(value)
    if isinstance(value, float) and not value.is_integer():  # as a number, it has no decimal mark to doubt
        return value
    return cleaned(unescape(as_text(value)))


def _likeness_to_a_table(cells: Cells) -> tuple[int, bool]:
    """Two rows of two cells make a table."""
    return min(2, int((np.bincount([0, *(line for line, _ in cells)]) > 1).sum())), bool(cells)


def _page(cells: Cells, merges: list[bytes], origin: str, skip_rows: int) -> Page:
    cells = {place: cell for place, cell in cells.items() if place[0] > skip_rows}
    lines, columns = (sorted({place[axis] for place in cells}) for axis in (0, 1))
    pool, codes, merged = Pool(), empty_codes(len(lines), len(columns), origin), set[tuple[int, int]]()
    for (line, column), cell in cells.items():
        codes[bisect_left(lines, line), bisect_left(columns, column)] = pool.code(cell)
    for left, top, right, bottom in (range_boundaries(merge.decode()) for merge in merges):
        if (cell := cells.get((top, left))) is not None:
            down = range(bisect_left(lines, top), bisect_right(lines, bottom))
            # A title or a group's heading is not one for each column.
            across = range(
                bisect_left(columns, left), bisect_right(columns, left if kind_of(cell) == WORD else right)
            )
            codes[np.ix_(down, across)] = pool.code(cell)
            merged.update((row, across[0]) for row in down[1:])
    return Page(pool, codes, f"{origin}, row", np.array(lines), merged=frozenset(merged))
