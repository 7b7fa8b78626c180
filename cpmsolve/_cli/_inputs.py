"""Names, pairs and numbers by name, typed as an option's value or saved in a table.

A table is named as FILE, or as FILE:COLUMN,COLUMN for some of its columns.
"""

from __future__ import annotations

import csv
import math
import re
import warnings
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._tables import as_number, folded, is_gap, read_allowed, read_table
from .._tables._cells import is_flag, is_number
from .._tables._files import file_rows
from .._tables._shape import REMARKS, read_sheet, without_totals
from .._tables._sheet import Sheet
from ._names import Names
from ._options import reader_options

if TYPE_CHECKING:
    from pandas import DataFrame

_TABLE = re.compile(r"(?is)(.*\.(?:csv|tsv|txt|xlsx|xlsm))(?::(.+))?")


def listed(texts: Iterable[str]) -> list[str]:
    """Values between commas, as in a CSV file, so one that holds a comma goes in double quotes."""
    rows = csv.reader(texts, skipinitialspace=True)
    return [value.strip() for row in rows for value in row if value.strip()]


def is_table(text: str) -> bool:
    """A missing table must be reported as such, and not read as a name."""
    with suppress(OSError):  # a long list is too long for a path
        if Path(text).is_file() or text.startswith("/dev/"):
            return True
    return bool(_TABLE.fullmatch(text))


def number(text: str) -> float:
    """A plain number, a percentage, or a fraction."""
    above, bar, below = text.partition("/")
    parts = as_number(above.strip(), "."), as_number(below.strip(), ".") if bar else 1.0
    if parts[0] is None or not parts[1] or "," in text:
        raise ValueError(f"{text!r} is not a number such as 3, 0.82, 82% or 41/50")
    return parts[0] / parts[1]


def bound(text: str) -> float | None:
    return None if text.lower() == "none" or math.isinf(float(text)) else float(text)


def names(texts: list[str], options: Namespace) -> list[str]:
    """From lists, or from a column of a table. A table is known by its ending: a name may be a file's too."""
    return [
        name
        for text in texts
        for name in (_column_of_names(text, options) if _TABLE.fullmatch(text) else listed([text]))
    ]


def _column_of_names(text: str, options: Namespace) -> list[str]:
    path, chosen = _path_and_columns(text)
    rows, origin, _, _ = file_rows(path, **_file_options(options))
    if len(rows) == 1 or all(len(row) == 1 for row in rows.values()):  # a plain list, which may be empty
        (line, header), *body = rows.items()
        cells = np.array([row for _, row in body], object).reshape(-1, len(header))
        sheet = Sheet(header, cells, origin, [line for line, _ in body], line)
    else:
        sheet = sheet_in(path, options)
    columns = [sheet.column(name, text) for name in chosen] or sheet.headed("(name|worker|task)s?")
    if len(columns) != 1:
        raise sheet.error(None, f"head the names with 'name', or give their heading as in {path}:HEADING")
    if len(sheet.header) > 1 and len(sheet.cells):
        sheet = _named_rows(sheet, [0, *columns], Names())
    return [*dict.fromkeys(filter(None, sheet.texts(columns[0])))]


def pairs(texts: list[str], known: Names, options: Namespace) -> list[Any]:
    """From lists of worker:task, or from tables of them."""
    return [
        pair
        for text in texts
        for pair in (_pairs_in(text, known, options) if is_table(text) else map(known, listed([text])))
    ]


def _pairs_in(text: str, known: Names, options: Namespace) -> list[Any]:
    """A list of pairs may stand among other columns, and someone in it may have no task."""
    sheet = sheet_in(text, options, flags=True)
    named = [at for at in range(len(sheet.header)) if any(map(known.knows, sheet.texts(at)))]
    others = [sheet.texts(at) for at in range(len(sheet.header)) if at not in named]
    is_ticked = any(any(cells) and all(map(is_flag, filter(None, cells))) for cells in others)
    is_wide = not known.knows(sheet.header[0]) and any(map(known.knows, sheet.header[1:]))
    if len(sheet.header) == 2:
        named, is_ticked = [0, 1], False
    if is_wide or is_ticked or len(named) != 2:
        table = read_allowed(_whole(text), **reader_options(options))
        return [(known(table.index[row]), known(table.columns[col])) for row, col in np.argwhere(table)]
    if sheet.take(named).headings == ["task", "worker"]:
        named.reverse()
    sheet = _named_rows(_with_first_line(sheet, named[0], known), named, known)
    return [
        known.pair(worker, task)
        for worker, task in zip(*map(sheet.texts, named), strict=True)
        if known.knows(task) or not is_gap(task)
    ]


def numbers(text: str, known: Names, options: Namespace) -> Any:
    """One number; or numbers by name or by pair, from name=number,... or from a table."""
    if is_table(text):
        entries = _numbers_in(text, known, options)
    elif "=" in text:
        parts = (entry.rpartition("=") for entry in listed([text]))
        entries = [(known(name), number(value)) for name, _, value in parts]
    else:
        return number(text)
    found: dict[Any, float] = {}
    for name, value in entries:
        if found.setdefault(name, value) != value:
            raise ValueError(f"{text} gives {name!r} two different numbers")
    return found


def _numbers_in(text: str, known: Names, options: Namespace) -> list[tuple[Any, float]]:
    sheet = sheet_in(text, options)
    columns = range(len(sheet.header))
    key = _column_of(sheet, known)
    named = [at for at in columns if at == key or any(map(known.knows, filter(_is_word, sheet.texts(at))))]
    valued = [at for at in columns if at not in named and any(map(is_number, sheet.texts(at)))]
    is_wide = not known.knows(sheet.header[key]) and any(known.knows(sheet.header[at]) for at in valued)
    if is_wide or (len(named), len(valued)) == (2, 1):
        cells = read_table(_whole(text), **reader_options(options)).stack().dropna().items()
        return [((known(row), known(col)), value) for (row, col), value in cells]
    if len(valued) != 1:
        example = f"{_path_and_columns(text)[0]}:{sheet.header[key]},{sheet.header[-1]}"
        raise sheet.error(None, f"it needs one column of numbers. Choose the columns as in {example}")
    sheet = _named_rows(_with_first_line(sheet, key, known), [key], known)
    values = zip(sheet.texts(key), sheet.take(valued).numbers(options.decimal)[:, 0].tolist(), strict=True)
    return [(known(name), value) for name, value in values if not math.isnan(value)]


def features(text: str, known: Names, options: Namespace) -> DataFrame:
    """A row for each name. A column of numbers and gaps is read as numbers, and any other as categories."""
    import pandas as pd

    sheet = sheet_in(text, options)
    key = _column_of(sheet, known)
    sheet = _named_rows(sheet, [key], known)
    table: dict[str, Any] = {}
    for column in sorted({*range(len(sheet.header))} - {key, *sheet.headed(REMARKS)}):
        cells = sheet.take([column])
        numeric = cells.each(lambda cell: is_number(cell) or is_gap(cell)).all()
        categories = [None if is_gap(cell) else folded(cell) for cell in sheet.texts(column)]
        table[sheet.headings[column]] = cells.numbers(options.decimal)[:, 0] if numeric else categories
    return pd.DataFrame(table, index=[*map(known, sheet.texts(key))])


def sheet_in(text: str, options: Namespace, *, flags: bool = False) -> Sheet:
    path, chosen = _path_and_columns(text)
    sheet = read_sheet(path, flags=flags, **_file_options(options))
    return sheet.take([sheet.column(name, text) for name in chosen]) if chosen else sheet


def _path_and_columns(text: str) -> tuple[str, list[str]]:
    parts = _TABLE.fullmatch(text)
    return (parts[1], listed([parts[2]])) if parts and parts[2] else (text, [])


def _whole(text: str) -> str:
    path, chosen = _path_and_columns(text)
    if chosen:
        raise ValueError(f"{text}: choose just two columns, or none")
    return path


def _file_options(options: Namespace) -> dict[str, Any]:
    return {name: value for name, value in reader_options(options).items() if name != "decimal"}


def _is_word(text: str) -> bool:
    return not is_number(text)


def _column_of(sheet: Sheet, known: Names) -> int:
    """The first one with the most of the game's names."""
    return max(range(len(sheet.header)), key=lambda at: len({*filter(known.knows, sheet.texts(at))}))


def _with_first_line(sheet: Sheet, column: int, known: Names) -> Sheet:
    """A table has no header if one of the game's names stands in its place."""
    if not known.knows(sheet.header[column]):
        return sheet
    cells = np.vstack([np.array(sheet.header, object), sheet.cells])
    return replace(sheet, cells=cells, lines=[sheet.header_line, *sheet.lines])


def _named_rows(sheet: Sheet, columns: list[int], known: Names) -> Sheet:
    """Less its totals, with a warning of all that was left out."""
    texts = (text for column in columns for text in sheet.texts(column))
    sheet = without_totals(sheet, columns, {folded(text) for text in texts if known.knows(text)})
    if sheet.left_out:
        warnings.warn("\n".join(sheet.left_out), stacklevel=1)
    return sheet
