"""The cells of a CSV file. The csv module splits it, as pandas would lose line numbers and short rows."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Sequence
from functools import cache
from itertools import compress, groupby, islice

import numpy as np

from .._cells import NUMBER, Cell, cleaned
from .._page import Page, kinds_of
from ._wide_lines import WideRow, cut_numbers


def text_page(path: str | os.PathLike[str], sep: str | None, encoding: str, skip_rows: int) -> Page:
    lines = _lines(path, encoding)[skip_rows:]
    sep = _separator(lines) if sep is None else sep
    if not isinstance(sep, str) or len(sep) != 1:
        raise ValueError(f"sep must be one character, not {sep!r}")
    decimal = "," if sep == ";" else "."
    lines, runs = cut_numbers(lines, sep, decimal)
    split = _split(lines, sep, f"{path}, line", skip_rows)

    rows: list[Sequence[Cell]] = [
        WideRow(cells, runs[line]) if line in runs else cells for line, cells in split.items()
    ]
    kinds = kinds_of([*split.values()], max(map(len, rows), default=0), path)
    parsed = np.full(kinds.shape, np.nan)
    for place, row in enumerate(rows):
        if isinstance(row, WideRow):
            parsed[place, len(row.start) : len(row)] = row.run.numbers
    kinds += np.uint8(NUMBER) * np.isfinite(parsed)

    numbers = [skip_rows + line + 1 for line in split]
    if not all(filled := np.count_nonzero(kinds, axis=1).astype(bool).tolist()):
        rows, numbers = [*compress(rows, filled)], [*compress(numbers, filled)]
        kinds, parsed = kinds[filled], parsed[filled]
    return Page(rows, kinds, parsed, f"{path}, line", numbers, decimal=decimal)


def _lines(path: str | os.PathLike[str], encoding: str) -> list[str]:
    try:
        with open(path, encoding=encoding, newline="") as file:
            return [line.removeprefix("\ufeff") for line in file]
    except UnicodeError:
        advice = "save it as .xlsx or as CSV in UTF-8, or name its encoding, as in encoding='cp1252'"
        raise ValueError(f"{path} is not {encoding} text: {advice}") from None
    except LookupError:
        raise ValueError(f"encoding {encoding!r} is unknown") from None


def _separator(lines: list[str]) -> str:
    """The one that splits the longest run of lines. A decimal comma is in as many, so the comma loses ties."""
    top = re.sub(r'"[^"]*"', '""', "".join(islice(filter(str.strip, lines), 50))).splitlines()

    def longest_run(mark: str) -> int:
        return max((sum(run) for _, run in groupby(mark in line for line in top)), default=0)

    return max("\t;,|", key=longest_run)


def _split(lines: list[str], sep: str, origin: str, skipped: int) -> dict[int, list[Cell]]:
    """Each row, by the position of its first line."""
    # An open quote would swallow the rest of the file in silence, and this last empty line with it.
    reader = csv.reader([*lines, "\n"], delimiter=sep, skipinitialspace=True)
    rows, line, clean = {}, 0, cache(cleaned)
    try:
        for row in reader:
            if row and reader.line_num > len(lines):
                raise csv.Error("the row never ends")
            rows[line], line = [*map(clean, row)], reader.line_num
    except csv.Error as error:
        raise ValueError(f"{origin} {skipped + line + 1}: {error}; is a quote left open?") from None
    rows.popitem()
    return rows
