"""Names, pairs and numbers by name, typed as an option's value or saved in a table.

A table is named as FILE, or as FILE:COLUMN,COLUMN for some of its columns. In a table of features,
COLUMN=TYPE states a column's type.
"""

from __future__ import annotations

import csv
import math
import re
from argparse import Namespace
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from .._problem import Features
from .._tables import Holds, Table, as_number, open_table, read_features, read_names, read_numbers, read_pairs
from ._names import Names
from ._options import reader_options

if TYPE_CHECKING:
    from pandas import DataFrame

_TABLE = re.compile(r"(?is)(.*\.(?:csv|tsv|txt|xls[xm]?|ods))(?::(.+))?")


def listed(texts: Iterable[str]) -> list[str]:
    """Values between commas, as in a CSV file, so one that holds a comma goes in double quotes."""
    rows = csv.reader(texts, skipinitialspace=True)
    return [value.strip() for row in rows for value in row if value.strip()]


def is_table(text: str) -> bool:
    """Whether the text names a table. A missing one counts, so that it is reported and not read as a name."""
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
    """Read names from lists, or from a column of a table. Only its ending marks a table, as a name may be a file's."""
    found = []
    for text in texts:
        found += _names_in(text, options) if _TABLE.fullmatch(text) else listed([text])
    return found


def _names_in(text: str, options: Namespace) -> list[str]:
    path, chosen = _path_and_columns(text)
    table = sheet_in(path, options, "names")
    columns = [table.column(name, text) for name in chosen] or table.headed("(name|worker|task)s?")
    if len(columns) != 1:
        raise table.error(None, f"head the names with 'name', or give their heading as in {path}:HEADING")
    return read_names(table, columns[0])


def pairs(texts: list[str], known: Names, options: Namespace) -> list[Hashable]:
    """Read pairs from lists of worker:task, or from tables of them."""
    found: list[Hashable] = []
    for text in texts:
        if is_table(text):
            found += [known.pair(*pair) for pair in read_pairs(sheet_in(text, options), known)]
        else:
            found += map(known, listed([text]))
    return found


def numbers(text: str, known: Names, options: Namespace) -> float | dict[Hashable, float]:
    """Read one number; or numbers by name or by pair, from name=number,... or from a table."""
    if is_table(text):
        by_name = read_numbers(sheet_in(text, options), known, _path_and_columns(text)[0])
        entries = [(known.pair(*name) if _is_pair(name) else name, value) for name, value in by_name]
    elif "=" in text:
        parts = (entry.rpartition("=") for entry in listed([text]))
        entries = [(known(name), number(value)) for name, _, value in parts]
    else:
        return number(text)
    found: dict[Hashable, float] = {}
    for name, value in entries:
        if found.setdefault(name, value) != value:
            raise ValueError(f"{text} gives {name!r} two different numbers")
    return found


def _is_pair(name: object) -> bool:
    return isinstance(name, tuple) and len(name) == 2


def features(text: str, known: Names, options: Namespace, like: Features | None = None) -> DataFrame:
    """A row for each name. `like` is the standing game's table. If each column listed has a type, all are read."""
    path, chosen = _path_and_columns(text)
    table = sheet_in(path, options, "names")
    entries = [entry.rpartition("=") if "=" in entry else (entry, "", "") for entry in chosen]
    types = {heading: kind for heading, _, kind in entries if kind}
    if len(types) < len(entries):
        table = table.take(table.column(heading, text) for heading, _, _ in entries)
    return read_features(table, known, types, like)


def sheet_in(text: str, options: Namespace, holds: Holds = "values") -> Table:
    path, chosen = _path_and_columns(text)
    table = open_table(path, holds, **reader_options(options))
    return table.take(table.column(name, text) for name in chosen) if chosen else table


def _path_and_columns(text: str) -> tuple[str, list[str]]:
    parts = _TABLE.fullmatch(text)
    return (parts[1], listed([parts[2]])) if parts and parts[2] else (text, [])
