"""Chosen rows and columns of a page, with their header. Its errors name the line and the cell."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..oracles._toolkit import Bools, Ints
from ._cells import ERROR, UNCOMPUTED, Cell, Uncomputed, as_text, folded
from ._page import Page

Scalar = TypeVar("Scalar", bound=np.generic)

_NO_NAME = re.compile(rf"""[-\u2013\u2014"'”〃.…?]*|#N/A|{ERROR.pattern}""")  # such as a ditto mark


@dataclass(frozen=True)
class Table:
    """Some rows and columns of a page. Its methods count them from 0, whatever their places on the page."""

    page: Page
    header: list[Cell]
    rows: Ints
    columns: list[int]
    header_row: int | None = None
    """Where the header is on the page of a file."""

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        return self.of(self.page.kinds)

    @cached_property
    def headings(self) -> list[str]:
        """The header, folded."""
        return [*map(folded, self.header)]

    def of(self, array: NDArray[Scalar]) -> NDArray[Scalar]:
        """Its part of an array that has an entry for each cell of the page. It may be a view."""
        return array[_as_index(self.rows)][:, _as_index(np.array(self.columns, dtype=int))]

    def headed(self, pattern: str | re.Pattern[str]) -> list[int]:
        match = re.compile(pattern).fullmatch
        return [column for column, heading in enumerate(self.headings) if match(heading)]

    def column(self, name: Cell, argument: str) -> int:
        """The column with this heading, in any letter case."""
        names, sought = (self.header, name) if name in self.header else (self.headings, folded(name))
        if names.count(sought) != 1:
            raise self.error(None, f"{argument} names {name!r}, which must be just one of {self.header}")
        return names.index(sought)

    def cell(self, row: int, column: int) -> Cell:
        return self.page.cell(self.rows[row], self.columns[column])

    def codes(self, column: int) -> Ints:
        """A number for each cell of a column, which equal cells share."""
        return self.page.spelled_out(self.columns[column])[_as_index(self.rows)]

    def cells(self, column: int) -> list[Cell]:
        return [*map(self.page.pool.cells.__getitem__, self.codes(column).tolist())]

    def texts(self, column: int) -> list[str]:
        return [*map(as_text, self.cells(column))]

    def where(self, column: int, test: Callable[[Cell], object]) -> Bools:
        """The rows whose cell passes. Each distinct cell is tested once."""
        codes, cells = self.codes(column), self.page.pool.cells
        passes = np.zeros(len(cells), dtype=bool)
        used = np.flatnonzero(np.bincount(codes)).tolist()
        passes[used] = [bool(test(cells[code])) for code in used]
        return passes[codes]

    def require_names(self, column: int) -> None:
        def is_no_name(cell: Cell) -> bool:
            if not isinstance(cell, str):
                return False
            return (
                not cell
                or isinstance(cell, Uncomputed)
                or bool(self.page.is_file and _NO_NAME.fullmatch(cell))
            )

        for row in np.flatnonzero(self.where(column, is_no_name))[:1].tolist():
            if isinstance(cell := self.cell(row, column), Uncomputed):
                raise self.cell_error(row, column, UNCOMPUTED)
            raise self.error(row, f"column {self.columns[column] + 1} needs a name, but has {cell or 'none'}")

    def names(self, column: int) -> list[Cell]:
        self.require_names(column)
        return self.cells(column)

    def take(self, columns: Iterable[int]) -> Self:
        columns = list(columns)
        return replace(
            self, header=[self.header[j] for j in columns], columns=[self.columns[j] for j in columns]
        )

    def without_columns(self, columns: Sequence[int]) -> Self:
        """The table without these columns, which are reported as left out."""
        self.report_columns(columns)
        return self.take(sorted({*range(len(self.header))} - {*columns})) if columns else self

    def report_columns(self, columns: Sequence[int]) -> None:
        if columns:
            self.page.left_out.append(f"left out the columns {self.take(sorted(columns)).header}")

    def without_rows(self, marked: Bools) -> Self:
        """The table without the marked rows, which are reported as left out."""
        if not marked.any():
            return self
        if marked.all():
            raise self.error(None, "there are no rows of data")
        self.page.leave_out(self.rows[marked])
        return replace(self, rows=self.rows[~marked])

    def with_header_as_data(self, header: list[Cell]) -> Self:
        """The table under another header, for a file whose first line turns out to be data."""
        assert self.header_row is not None
        return replace(self, header=header, rows=np.insert(self.rows, 0, self.header_row))

    def place(self, row: int) -> str:
        return self.page.place(self.rows[row])

    def error(self, row: int | None, problem: str) -> ValueError:
        """An error about a row, or with None about the header."""
        if row is not None:
            return ValueError(f"{self.place(row)}: {problem}")
        top = "the DataFrame" if self.header_row is None else self.page.place(self.header_row)
        return ValueError(f"{top}: {problem}")

    def cell_error(self, row: int, column: int, problem: str) -> ValueError:
        return self.error(row, f"{self.cell(row, column)!r} under {self.header[column]!r} {problem}")

    def warn_of_left_out(self, stacklevel: int = 1) -> None:
        if self.page.left_out:
            warnings.warn("\n".join(self.page.left_out), stacklevel=stacklevel + 1)


def _as_index(places: Ints) -> slice | Ints:
    """A slice where they are in a row, which spares a copy."""
    if len(places) and places[-1] - places[0] == len(places) - 1 and (places[1:] > places[:-1]).all():
        return slice(places[0], places[-1] + 1)
    return places
