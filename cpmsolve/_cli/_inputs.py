"""Names, pairs and numbers by name, typed as an option's value or saved in a table."""

from __future__ import annotations

import csv
import math
import warnings
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._tables import as_number, as_text, folded, is_gap, read_allowed, read_table
from .._tables._cells import is_number
from .._tables._shape import read_sheet, without_totals
from .._tables._sheet import Sheet
from ..oracles._labels import Grid, Labels
from ._options import reader_options

if TYPE_CHECKING:
    from pandas import DataFrame


class Names:
    """Finds a game's own names from their text, in any letter case. A pair is written worker:task."""

    def __init__(self, labels: Labels, *others: Labels) -> None:
        self._sides = (labels.rows, labels.cols) if isinstance(labels, Grid) else None
        names = [name for each in (*(self._sides or [labels]), *others) for name in _names_in(each)]
        self._exact = {text_of(name): name for name in reversed(names)}
        self._folded: dict[str, set[Any]] = {}
        for name in names:
            self._folded.setdefault(folded(text_of(name)), set()).add(name)

    def __call__(self, given: Any) -> Any:
        """What is not known stays as it was written, for the library to refuse by name."""
        text = text_of(given).strip()
        if (name := self._single(text)) is not None:
            return name
        cuts = [(text[:place], text[place + 1 :]) for place, letter in enumerate(text) if letter == ":"]
        pairs = [(self._single(row), self._single(col)) for row, col in cuts]
        known = next((pair for pair in pairs if None not in pair), None)
        return known or (cuts[0] if cuts else text)

    def knows(self, text: Any) -> bool:
        return self._single(text_of(text)) is not None

    def _single(self, text: str) -> Any:
        alike = self._folded.get(folded(text), ())
        return self._exact.get(text, next(iter(alike)) if len(alike) == 1 else None)


def _names_in(labels: Labels) -> Iterable[Any]:
    """With the nodes of edges, and the rows and columns of pairs."""
    for name in labels:
        yield name
        yield from name if isinstance(name, tuple) else ()


def text_of(name: Any) -> str:
    return ":".join(map(text_of, name)) if isinstance(name, tuple) else as_text(name)


def listed(texts: Iterable[str]) -> list[str]:
    """Values between commas, as in a CSV file, so one that holds a comma goes in double quotes."""
    return [
        value.strip() for row in csv.reader(texts, skipinitialspace=True) for value in row if value.strip()
    ]


def is_file(text: str) -> bool:
    """A missing table must be reported as such, and not read as a name."""
    with suppress(OSError):  # a long list is too long for a path
        if Path(text).is_file() or text.startswith("/dev/"):
            return True
    return text.lower().endswith((".csv", ".tsv", ".txt", ".xlsx"))


def number(text: str) -> float:
    """A plain number, a percentage, or a fraction."""
    above, bar, below = text.partition("/")
    parts = as_number(above.strip(), "."), as_number(below.strip(), ".") if bar else 1.0
    if parts[0] is None or not parts[1] or "," in text:
        raise ValueError(f"{text!r} is not a number such as 3, 0.82, 82% or 41/50")
    return parts[0] / parts[1]


def bound(text: str) -> float | None:
    return None if text.lower() == "none" or math.isinf(float(text)) else float(text)


def pairs(texts: list[str], names: Names, options: Namespace) -> list[Any]:
    """From lists of worker:task, or from tables of them."""
    found: list[Any] = []
    for text in texts:
        if not is_file(text):
            found += map(names, listed([text]))
            continue
        table = read_allowed(text, **reader_options(options))
        if names.knows(table.index.name) and names.knows(table.columns.name):  # it has no header
            found.append((names(table.index.name), names(table.columns.name)))
        found += [(names(table.index[row]), names(table.columns[col])) for row, col in np.argwhere(table)]
    return found


def numbers(text: str, names: Names, options: Namespace) -> Any:
    """One number; or numbers by name or by pair, from name=number,... or from a table."""
    if not is_file(text):
        entries = [entry.rpartition("=") for entry in listed([text])]
        if not any(sign for _, sign, _ in entries):
            return number(text)
        return _distinct([(names(name), number(value)) for name, _, value in entries], text)
    sheet = sheet_in(text, options)
    if len(sheet.header) > 2 or names.knows(sheet.header[1]):
        cells = read_table(text, **reader_options(options)).stack().dropna().items()
        return _distinct([((names(row), names(col)), value) for (row, col), value in cells], text)
    if names.knows(sheet.header[0]):  # it has no header
        first = np.array([sheet.header], dtype=object)
        sheet = replace(sheet, cells=np.vstack([first, sheet.cells]), lines=[sheet.header_line, *sheet.lines])
    sheet = _named_rows(sheet, 0, names)
    values = zip(sheet.texts(0), sheet.take([1]).numbers(options.decimal)[:, 0].tolist(), strict=True)
    return _distinct([(names(name), value) for name, value in values if not math.isnan(value)], text)


def sheet_in(path: str, options: Namespace) -> Sheet:
    return read_sheet(
        path, **{name: value for name, value in reader_options(options).items() if name != "decimal"}
    )


def _named_rows(sheet: Sheet, column: int, names: Names) -> Sheet:
    sheet = without_totals(
        sheet, [column], {folded(text) for text in sheet.texts(column) if names.knows(text)}
    )
    if sheet.left_out:
        warnings.warn("\n".join(sheet.left_out), stacklevel=1)
    return sheet


def _distinct(entries: list[tuple[Any, float]], source: str) -> dict[Any, float]:
    found: dict[Any, float] = {}
    for name, value in entries:
        if found.setdefault(name, value) != value:
            raise ValueError(f"{source} gives {name!r} two different numbers")
    return found


def features(path: str, names: Names, options: Namespace) -> DataFrame:
    """A row for each name. A column of numbers and gaps is read as numbers, and any other as categories."""
    import pandas as pd

    sheet = sheet_in(path, options)
    columns = range(len(sheet.header))
    key = max(columns, key=lambda column: len({*filter(names.knows, sheet.texts(column))}))
    sheet = _named_rows(sheet, key, names)
    table: dict[str, Any] = {}
    for column in set(columns) - {key}:
        cells = sheet.take([column])
        numeric = cells.each(lambda cell: is_number(cell) or is_gap(cell)).all()
        texts = [None if is_gap(text) else folded(text) for text in sheet.texts(column)]
        table[sheet.headings[column]] = cells.numbers(options.decimal)[:, 0] if numeric else texts
    return pd.DataFrame(table, index=[*map(names, sheet.texts(key))])
