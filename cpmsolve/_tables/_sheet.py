"""A table as a rectangle of cells that know where they came from."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import compress
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..oracles._toolkit import Floats, listing
from ._cells import FLAGS, as_number, as_text, folded, is_gap, is_number

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "str | os.PathLike[str] | DataFrame"


@dataclass(frozen=True)
class Sheet:
    """Cells are stripped text, or a DataFrame's own values. An empty one is ""."""

    header: list[Any]
    cells: NDArray[np.object_]
    origin: str
    """The start of a row's place: "scores.csv, line"."""
    lines: Sequence[Any]
    """The end of each row's place."""
    header_line: int = 0
    """0 for a DataFrame, which is never trimmed."""
    sep: str = ","
    """It hints at the decimal mark. A workbook has none."""
    left_out: list[str] = field(default_factory=list)
    """What the user must be told. All the parts of a sheet share one list."""

    @property
    def headings(self) -> list[str]:
        return [folded(name) for name in self.header]

    def headed(self, pattern: str) -> list[int]:
        return [column for column, heading in enumerate(self.headings) if re.fullmatch(pattern, heading)]

    def texts(self, column: int | None) -> list[str]:
        return [""] * len(self.cells) if column is None else [*self.take([column]).each(as_text, object).flat]

    def place(self, row: int) -> str:
        return f"{self.origin} {self.lines[row]}"

    def error(self, row: int | None, problem: str) -> ValueError:
        """About a row, or with None about the header."""
        top = f"{self.origin} {self.header_line}" if self.header_line else "the DataFrame"
        return ValueError(f"{top if row is None else self.place(row)}: {problem}")

    def column(self, name: Any, argument: str) -> int:
        names, sought = (self.header, name) if name in self.header else (self.headings, folded(name))
        if names.count(sought) != 1:
            raise self.error(None, f"{argument} names {name!r}, which must be just one of {self.header}")
        return names.index(sought)

    def take(self, columns: Sequence[int]) -> Self:
        return replace(self, header=[self.header[i] for i in columns], cells=self.cells[:, list(columns)])

    def without(self, rows: NDArray[np.bool_]) -> Self:
        """Less the marked rows, which are reported."""
        if rows.all():
            raise self.error(None, "there are no rows of data")
        self.left_out.extend(f"{self.place(i)}: left out {shown(self.cells[i])}" for i in np.where(rows)[0])
        return replace(self, cells=self.cells[~rows], lines=list(compress(self.lines, ~rows)))

    def each(self, read: Callable[[Any], Any], dtype: type = bool) -> NDArray[Any]:
        """`read` of every cell. As a float, None becomes NaN."""
        once, cells = lru_cache(None, typed=True)(read), self.cells.ravel().tolist()
        found = [*map(once if all(kind.__hash__ for kind in set(map(type, cells))) else read, cells)]
        return np.array(found, dtype=dtype).reshape(self.cells.shape)

    def numbers(self, decimal: str | None, *, flags: bool = False) -> Floats:
        """Every cell as a number, NaN for a gap. With `flags`, yes is 1 and no is 0."""
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
        mark = decimal or self._decimal_mark()
        values = self.each(partial(as_number, decimal=mark), float)
        if flags and np.isnan(values).any():
            answers = self.each(lambda cell: FLAGS.get(folded(cell)), float)
            values = np.where(np.isnan(values), answers, values)
        for row, column in np.argwhere(np.isnan(values) & (self.cells != "")).tolist():
            if is_number(cell := self.cells[row, column]):
                raise self._refusal(row, column, f"lacks the decimal mark {mark!r}. Use one mark throughout")
            if not is_gap(cell):
                kind = "yes, no or a number" if flags else "a number"
                raise self._refusal(row, column, f"is not {kind}. Correct it, or leave the cell empty")
        return values

    def _decimal_mark(self) -> str:
        """The mark of the first number that can be read in only one way. All others must then agree."""
        usual, doubtful = "," if self.sep == ";" else ".", None
        for place, cell in enumerate(self.cells.ravel().tolist()):
            if isinstance(cell, str) and ("." in cell or "," in cell) and is_number(cell):
                if not re.fullmatch(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*", cell):
                    return "," if as_number(cell, ".") is None else "."
                if not doubtful and not (self.sep and usual in cell):
                    doubtful = divmod(place, len(self.header))
        if doubtful:
            raise self._refusal(*doubtful, "could hold decimals or thousands. Use decimal=',' or decimal='.'")
        return usual

    def _refusal(self, row: int, column: int, problem: str) -> ValueError:
        return self.error(row, f"{self.cells[row, column]!r} under {self.header[column]!r} {problem}")


def shown(row: Any) -> str:
    return listing(filled := [cell for cell in row if cell != ""], len(filled), most=4)


def frame_sheet(frame: DataFrame, *, with_index: bool) -> Sheet:
    lines = frame.index
    frame = frame.reset_index(allow_duplicates=True) if with_index else frame
    if frame.empty:
        raise ValueError("the DataFrame is empty")
    cells = frame.to_numpy(dtype=object, copy=True)
    cells[frame.isna().to_numpy()] = ""
    strip = np.frompyfunc(lambda cell: cell.strip() if isinstance(cell, str) else cell, 1, 1)
    return Sheet(strip(frame.columns.to_numpy(dtype=object)).tolist(), strip(cells), "row", lines)
