"""The rows of a text file or a workbook."""

from __future__ import annotations

import csv
import os
import re
from functools import cache
from itertools import groupby, islice
from typing import Any
from zipfile import BadZipFile

from ._cells import as_text

Rows = dict[int, list[Any]]
"""Those that hold anything, by line number."""


def is_workbook(path: Any) -> bool:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"source must be a path or a DataFrame, not a {type(path).__name__}")
    return os.fspath(path).lower().endswith((".xlsx", ".xlsm"))


def workbook_rows(path: Any, sheet: str | None, skip_rows: int) -> tuple[Rows, str, list[str]]:
    """The rows and the name of the sheet that is read, and the names of the other sheets in use."""
    from openpyxl import load_workbook

    sheets = {}
    with open(path, "rb") as file:
        try:
            for page in load_workbook(file, read_only=True, data_only=True).worksheets:
                page.reset_dimensions()  # some programs state them wrongly
                cells = ([*map(_cleaned, row)] for row in islice(page.values, skip_rows, None))
                sheets[page.title] = {line: row for line, row in enumerate(cells, skip_rows + 1) if any(row)}
        except (BadZipFile, KeyError, SyntaxError) as error:
            raise ValueError(f"{path} is not an .xlsx workbook ({error}): save it again as one") from None
    if sheet is None:  # the first that holds a table
        pairs = {name: sum(sum(map(bool, row)) > 1 for row in rows.values()) for name, rows in sheets.items()}
        sheet = max(sheets, key=lambda name: min(pairs[name], 2))
    if sheet not in sheets:
        raise ValueError(f"{path} has no sheet {sheet!r}, but {list(sheets)}")
    return sheets[sheet], sheet, [name for name in sheets if name != sheet and sheets[name]]


def text_rows(path: Any, sep: str | None, encoding: str, skip_rows: int) -> tuple[Rows, str]:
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
