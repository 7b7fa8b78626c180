"""A file or a DataFrame as a rectangle of cells that know where they came from.

Messages write an option as `name=value`, which the command line turns into `--name=value`.
"""

from __future__ import annotations

import csv
import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..oracles._checks import as_count, listing

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "str | os.PathLike[str] | DataFrame"
Cells = NDArray[np.object_]

_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Sheet:
    """Cells are stripped text, or a DataFrame's own values. An empty one is ""."""

    header: list[Any]
    cells: Cells
    origin: str
    """The start of a row's place: "scores.csv, line"."""
    lines: Sequence[Any]
    """The end of each row's place."""
    sep: str = ","
    if_title: str = ""
    """Ends a complaint about the header or the row below it, which a title in a file would explain."""

    def place(self, row: int) -> str:
        return f"{self.origin} {self.lines[row]}"

    def error(self, row: int, problem: str) -> ValueError:
        return ValueError(f"{self.place(row)}: {problem}{self.if_title if row == 0 else ''}")

    def column(self, name: Any, argument: str) -> int:
        if self.header.count(name) != 1:
            raise ValueError(
                f"{argument} names {name!r}, which must be exactly one of the columns "
                f"{listing(self.header, len(self.header))}{self.if_title}"
            )
        return self.header.index(name)

    def take(self, columns: list[int]) -> Self:
        return replace(self, header=[self.header[i] for i in columns], cells=self.cells[:, columns])


def is_frame(source: Any) -> bool:
    return hasattr(source, "columns") and hasattr(source, "iloc")


def frame_sheet(frame: DataFrame, *, with_index: bool) -> Sheet:
    lines = frame.index
    if with_index:
        frame = frame.reset_index(allow_duplicates=True)
    if frame.empty:
        raise ValueError("the DataFrame is empty")
    cells = frame.to_numpy(dtype=object, copy=True)
    cells[frame.isna().to_numpy()] = ""
    strip = np.frompyfunc(_stripped, 1, 1)
    return Sheet([_stripped(name) for name in frame.columns], strip(cells), "row", lines)


def _stripped(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value


def normalised(text: str) -> str:
    """An accent saved apart from its letter, or a no-break space, must not make another name."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def file_sheet(path: Any, sep: str | None, encoding: str, skip_rows: int, *, header: bool = True) -> Sheet:
    """Read delimited text. The csv module does it, as pandas pads a short row and loses line numbers."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"source must be a path or a DataFrame, not a {type(path).__name__}")
    skip_rows = as_count(skip_rows, "skip_rows", least=0)
    text = _lines(path, encoding, skip_rows)
    sep = _separator(path, text, skip_rows) if sep is None else sep
    if not isinstance(sep, str) or len(sep) != 1:
        raise ValueError(f"sep must be one character, not {sep!r}")
    rows = _rows(path, text, sep, skip_rows)
    if len(rows) <= header:
        raise ValueError(f"{path} has no rows of data")
    cells, lines = _rectangle(path, rows, sep), list(rows)
    if not header:
        return Sheet(list(range(cells.shape[1])), cells, f"{path}, line", lines, sep)
    names = cells[0].tolist()
    if_title = f". If line {lines[0]} is a title and not the header, use skip_rows={lines[1] - 1}"
    if "" in names[1:]:
        raise ValueError(f"{path}, line {lines[0]}: column {names.index('', 1) + 1} has no name{if_title}")
    return Sheet(names, cells[1:], f"{path}, line", lines[1:], sep, if_title)


def _lines(path: Any, encoding: str, skip_rows: int) -> list[str]:
    try:
        with open(path, encoding=encoding, newline="") as file:
            return [normalised(line.removeprefix("\ufeff")) for line in islice(file, skip_rows, None)]
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding} text: save it as CSV in UTF-8, or name its encoding, "
            "such as encoding='cp1252' or encoding='utf-16'"
        ) from None
    except LookupError:
        raise ValueError(f"encoding {encoding!r} is unknown") from None


def _separator(path: Any, text: list[str], skip_rows: int) -> str:
    for number, line in enumerate(text, skip_rows + 1):
        if line.strip(_SEPARATORS + ' "\r\n'):
            try:
                return csv.Sniffer().sniff(line.rstrip("\r\n"), _SEPARATORS).delimiter
            except csv.Error:
                raise ValueError(
                    f"{path}, line {number}: no comma, semicolon or tab separates the columns. If this line "
                    f"is a title, use skip_rows={number}; otherwise name the separator, as in sep=' '"
                ) from None
    raise ValueError(f"{path} is empty")


def _rows(path: Any, text: list[str], sep: str, skip_rows: int) -> dict[int, list[str]]:
    """The rows that hold anything, by line number."""
    # An open quote would swallow the rest of the file in silence, and this last empty line with it.
    reader = csv.reader([*text, "\n"], delimiter=sep, skipinitialspace=True)
    rows, line = {}, skip_rows + 1
    try:
        for row in reader:
            if row and reader.line_num > len(text):
                raise csv.Error("the row never ends")
            if any(cells := [cell.strip() for cell in row]):
                rows[line] = cells
            line = skip_rows + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path}, line {line}: {error}; is a quote left open?") from None
    return rows


def _rectangle(path: Any, rows: dict[int, list[str]], sep: str) -> Cells:
    """The cells, less the columns that hold nothing."""
    first, top = next(iter(rows.items()))
    if stray := [other for other in ";\t" if other != sep and other in top[0]]:
        raise ValueError(
            f"{path}, line {first}: both {sep!r} and {stray[0]!r} could separate the columns. "
            f"Use sep={stray[0]!r}, or take it out of {top[0]!r}"
        )
    used = max(column for column, cell in enumerate(top, 1) if cell)
    for line, row in rows.items():
        if len(row) < used or any(row[len(top) :]):
            usual = Counter(map(len, rows.values())).most_common(1)[0][0]
            advice = (
                f"Each line needs a cell for every column, and quotes around any that holds {sep!r}"
                if usual == len(top)
                else f"If line {first} is a title, use skip_rows={line - 1}; "
                f"if the separator is not {sep!r}, name it, as in sep=';'"
            )
            raise ValueError(
                f"{path}, line {line}: {len(row)} cells, but line {first} has {len(top)}. {advice}"
            )
    cells = np.array([(row + [""] * len(top))[: len(top)] for row in rows.values()], dtype=object)
    filled: Cells = cells[:, (cells != "").any(axis=0)]
    return filled
