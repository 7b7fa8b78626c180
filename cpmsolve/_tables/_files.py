"""The rows of a text file or a workbook."""

from __future__ import annotations

import csv
import os
import re
from functools import cache
from itertools import groupby, islice
from typing import Any
from zipfile import BadZipFile

from ..oracles._toolkit import as_count, listing
from ._cells import as_text

Rows = dict[int, list[Any]]
"""Those that hold anything, by line number."""


def file_rows(
    path: Any, sep: str | None = None, encoding: str = "utf-8", skip_rows: int = 0, sheet: str | None = None
) -> tuple[Rows, str, str, list[str]]:
    """The rows, the start of their places, their separator, and what the user must be told."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"source must be a path or a DataFrame, not a {type(path).__name__}")
    skip_rows = as_count(skip_rows, "skip_rows", least=0)
    if os.fspath(path).lower().endswith((".xlsx", ".xlsm")):
        rows, sheet, left_out = _workbook_rows(path, sheet, skip_rows)
        origin, sep = f"{path}, sheet {sheet!r}, row", ""
    else:
        (rows, sep), origin, left_out = _text_rows(path, sep, encoding, skip_rows), f"{path}, line", []
    if not rows:
        raise ValueError(f"{path} is empty")
    return rows, origin, sep, left_out


def _workbook_rows(path: Any, sheet: str | None, skip_rows: int) -> tuple[Rows, str, list[str]]:
    from openpyxl import load_workbook

    try:
        book, formulas = (load_workbook(path, data_only=computed) for computed in (True, False))
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise ValueError(f"{path} is not an .xlsx workbook ({error}): save it again as one") from None
    pages = {page.title: [[*map(_cleaned, row)] for row in page.values] for page in book.worksheets}
    if sheet is None:  # the first with two rows of two cells
        sheet = max(pages, key=lambda name: min(2, sum(sum(map(bool, row)) > 1 for row in pages[name])))
    if sheet not in pages:
        raise ValueError(f"{path} has no sheet {sheet!r}, but {list(pages)}")
    others = [name for name in pages if name != sheet and any(map(any, pages[name]))]
    left_out = [f"left out the sheet {name!r}. To read it, use sheet={name!r}" for name in others]
    results = (book[sheet][c.coordinate] for row in formulas[sheet] for c in row if c.data_type == "f")
    if blank := [cell.coordinate for cell in results if cell.value is None and cell.data_type == "n"]:
        problem = f"the formulas in {listing(blank, len(blank))} were never computed, so they are gaps"
        left_out.append(f"{path}: {problem}. Open the workbook in a spreadsheet, and save it")
    return {i: row for i, row in enumerate(pages[sheet], 1) if i > skip_rows and any(row)}, sheet, left_out


def _text_rows(path: Any, sep: str | None, encoding: str, skip_rows: int) -> tuple[Rows, str]:
    """The rows and their separator. The csv module reads them, as pandas loses line numbers."""
    try:
        with open(path, encoding=encoding, newline="") as file:
            text = [line.removeprefix("\ufeff") for line in islice(file, skip_rows, None)]
    except UnicodeError:
        advice = "save it as .xlsx or as CSV in UTF-8, or name its encoding, as in encoding='cp1252'"
        raise ValueError(f"{path} is not {encoding} text: {advice}") from None
    except LookupError:
        raise ValueError(f"encoding {encoding!r} is unknown") from None
    if sep is None:  # the one that splits the longest run of lines
        top = re.sub(r'"[^"]*"', '""', "".join(islice(filter(str.strip, text), 100))).splitlines()
        runs = {mark: groupby([mark in line for line in top]) for mark in "\t;,|"}
        sep = max(runs, key=lambda mark: max((sum(run) for _, run in runs[mark]), default=0))
    if not isinstance(sep, str) or len(sep) != 1:
        raise ValueError(f"sep must be one character, not {sep!r}")
    # An open quote would swallow the rest of the file in silence, and this last empty line with it.
    reader = csv.reader([*text, "\n"], delimiter=sep, skipinitialspace=True)
    rows, line, cleaned = {}, skip_rows + 1, cache(_cleaned)
    try:
        for row in reader:
            if row and reader.line_num > len(text):
                raise csv.Error("the row never ends")
            if any(cells := [*map(cleaned, row)]):
                rows[line] = cells
            line = skip_rows + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path}, line {line}: {error}; is a quote left open?") from None
    return rows, sep


def _cleaned(cell: Any) -> Any:
    """Text, less the apostrophe that guards a formula. A workbook's fractions have no decimal mark to read."""
    if isinstance(cell, float) and not cell.is_integer():
        return cell
    text = "" if cell is None else as_text(cell).strip()
    return re.sub(r"^'(?='*\s*[-=+@])", "", text) if text[:1] == "'" else text
