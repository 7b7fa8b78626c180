"""The cells of a CSV file. The csv module splits it, as pandas would lose line numbers and short rows."""

from __future__ import annotations

import csv
import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby, islice
from typing import TYPE_CHECKING

import numpy as np

from ._bulk import QUOTED, read_middle
from ._cells import as_number, cleaned, is_number
from ._frame import encoded
from ._page import Page, Pool, empty_codes

if TYPE_CHECKING:
    from pandas import DataFrame


def text_page(
    path: str | os.PathLike[str], sep: str | None, decimal: str | None, encoding: str, skip_rows: int
) -> Page:
    lines = _lines(path, encoding)
    lines[:skip_rows] = [""] * min(skip_rows, len(lines))
    sep = _separator(lines) if sep is None else sep
    if not isinstance(sep, str) or len(sep) != 1:
        raise ValueError(f"sep must be one character, not {sep!r}")
    usual = "," if sep == ";" else "."
    mark = decimal or usual
    page = _page(lines, str(path), sep, bulk := read_middle(lines, sep, mark))
    if bulk and any(is_number(cell) and as_number(cell, mark) is None for cell in page.pool.cells):
        page = _page(lines, str(path), sep, None)  # pandas was given the wrong decimal mark
    page.decimal, page.usual_decimal = decimal, usual
    return page


def _lines(path: str | os.PathLike[str], encoding: str) -> list[str]:
    try:
        with open(path, encoding=encoding, newline="") as file:
            return [file.readline().removeprefix("\ufeff"), *file]
    except UnicodeError:
        advice = (
            "save it as .xlsx or as CSV in UTF-8, or name its encoding, as in encoding='cp1252' or 'utf-16'"
        )
        raise ValueError(f"{path} is not {encoding} text: {advice}") from None
    except LookupError:
        raise ValueError(f"encoding {encoding!r} is unknown") from None


def _separator(lines: list[str]) -> str:
    """The separator that splits the longest run of lines. A decimal comma is in as many, so the comma loses ties."""
    top = QUOTED.sub('""', "".join(islice(filter(str.strip, lines), 50))).splitlines()

    def longest_run(mark: str) -> int:
        return max((sum(run) for _, run in groupby(mark in line for line in top)), default=0)

    return max("\t;,|", key=longest_run)


def _page(lines: list[str], path: str, sep: str, bulk: tuple[slice, DataFrame] | None) -> Page:
    """The page of the lines that hold anything. Some were read in `bulk` already."""
    middle, frame = bulk or (slice(0, 0), None)
    rows = dict(_split(lines[: middle.start], sep, path, 0))
    rows.update(_split(lines[middle.stop :], sep, path, middle.stop))
    pool, widths = Pool(), np.zeros(len(lines), int)
    code = cache(lambda text: pool.code(cleaned(str(text))))
    widths[[*rows]] = [*map(len, rows.values())]
    widths[middle] = 0 if frame is None else frame.shape[1]
    codes, parsed = empty_codes(len(lines), widths.max(initial=0), path), None
    for line, row in rows.items():
        codes[line, : len(row)] = [*map(code, row)]
    if frame is not None:
        parsed, block = np.full(codes.shape, np.nan, order="F"), (middle, slice(frame.shape[1]))
        codes[block], parsed[block] = encoded(frame, code)

    kept = np.flatnonzero(codes.any(axis=1))
    if len(kept) < len(codes):
        codes, parsed = codes[kept], None if parsed is None else parsed[kept]
    page = Page(pool, codes, f"{path}, line", kept + 1, widths[kept], parsed)
    page.written = lambda rows, column: (
        row[column].strip() for row in _reader(map(lines.__getitem__, kept[rows].tolist()), sep)
    )
    return page


def _reader(lines: Iterable[str], sep: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=sep, skipinitialspace=True)


def _split(lines: list[str], sep: str, path: str, before: int) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the place of its first line. So many lines of the file come `before` these."""
    # An open quote would swallow the rest of the file in silence, and this last empty line with it.
    reader, line = csv.reader([*lines, "\n"], delimiter=sep, skipinitialspace=True), 0
    try:
        for row in reader:
            if row and reader.line_num > len(lines):
                raise csv.Error("the row never ends")
            if row:
                yield before + line, row
            line = reader.line_num
    except csv.Error as error:
        raise ValueError(f"{path}, line {before + line + 1}: {error}; is a quote left open?") from None
