"""Chosen rows and columns of a page, with their header. Its errors name the line and the cell."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..oracles._toolkit import Bools
from ._cells import EMPTY, Cell, Uncomputed, as_text, folded
from ._page import Kinds, Page

Scalar = TypeVar("Scalar", bound=np.generic)

UNCOMPUTED = "is a formula that was never computed. Open the workbook in a spreadsheet, and save it"


@dataclass(frozen=True)
class Table:
    """Its methods count rows and columns from 0, whatever their places on the page."""

    page: Page
    header: list[Cell]
    rows: list[int]
    columns: list[int]
    header_row: int | None = None
    """Where the header is on the page of a file."""

    @cached_property
    def kinds(self) -> Kinds:
        return self.of(self.page.kinds)

    def of(self, array: NDArray[Scalar]) -> NDArray[Scalar]:
        """Its part of an array that has an entry for each cell of the page. It may be a view."""
        return array[_as_index(self.rows)][:, _as_index(self.columns)]

    @cached_property
    def headings(self) -> list[str]:
        """The header, folded."""
        return [*map(folded, self.header)]

    def headed(self, pattern: str | re.Pattern[str]) -> list[int]:
        match = re.compile(pattern).fullmatch
        return [column for column, heading in enumerate(self.headings) if match(heading)]

    def column(self, name: Cell, argument: str) -> int:
        """The one with this heading, in any letter case."""
        names, sought = (self.header, name) if name in self.header else (self.headings, folded(name))
        if names.count(sought) != 1:
            raise self.error(None, f"{argument} names {name!r}, which must be just one of {self.header}")
        return names.index(sought)

    def cell(self, row: int, column: int) -> Cell:
        return self.page.cell(self.rows[row], self.columns[column])

    def cells(self, column: int) -> list[Cell]:
        rows, place = self.page.rows, self.columns[column]
        filled = self.page.kinds[self.rows, place].tolist()
        return [
            rows[row][place] if kind != EMPTY else "" for row, kind in zip(self.rows, filled, strict=True)
        ]

    def texts(self, column: int) -> list[str]:
        return [*map(as_text, self.cells(column))]

    def names(self, column: int) -> list[Cell]:
        """The cells of a column in which each must be filled."""
        cells = self.cells(column)
        for row, cell in enumerate(cells):
            if isinstance(cell, Uncomputed):
                raise self.cell_error(row, column, UNCOMPUTED)
            if isinstance(cell, str) and not cell:
                raise self.error(row, f"column {self.columns[column] + 1} needs a name, but is empty")
        return cells

    def take(self, columns: Iterable[int]) -> Self:
        columns = list(columns)
        return replace(
            self, header=[self.header[j] for j in columns], columns=[self.columns[j] for j in columns]
        )

    def without_columns(self, columns: Sequence[int]) -> Self:
        """Less these, which are reported."""
        if not columns:
            return self
        self.report_columns(columns)
        return self.take(sorted({*range(len(self.header))} - {*columns}))

    def report_columns(self, columns: Sequence[int]) -> None:
        if columns:
            self.page.left_out.append(f"left out the columns {self.take(sorted(columns)).header}")

    def without_rows(self, marked: Bools) -> Self:
        """Less these, which are reported."""
        if not marked.any():
            return self
        if marked.all():
            raise self.error(None, "there are no rows of data")
        self.report_rows(marked)
        return replace(self, rows=np.compress(~marked, self.rows).tolist())

    def report_rows(self, marked: Bools) -> None:
        for row in np.compress(marked, self.rows).tolist():
            self.page.leave_out(row)

    def with_header_as_data(self, header: list[Cell]) -> Self:
        """For a file whose first line turns out to be no header."""
        assert self.header_row is not None
        return replace(self, header=header, rows=[self.header_row, *self.rows])

    def place(self, row: int) -> str:
        return self.page.place(self.rows[row])

    def error(self, row: int | None, problem: str) -> ValueError:
        """About a row, or with None about the header."""
        if row is not None:
            return ValueError(f"{self.place(row)}: {problem}")
        top = "the DataFrame" if self.header_row is None else self.page.place(self.header_row)
        return ValueError(f"{top}: {problem}")

    def cell_error(self, row: int, column: int, problem: str) -> ValueError:
        return self.error(row, f"{self.cell(row, column)!r} under {self.header[column]!r} {problem}")

    def warn_of_left_out(self, stacklevel: int = 1) -> None:
        if self.page.left_out:
            warnings.warn("\n".join(self.page.left_out), stacklevel=stacklevel + 1)


def _as_index(places: list[int]) -> slice | list[int]:
    """A slice where they are in a row, which spares a copy."""
    if places and places == [*range(places[0], places[0] + len(places))]:
        return slice(places[0], places[0] + len(places))
    return places
