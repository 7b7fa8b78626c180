"""The cells of a DataFrame."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..oracles._toolkit import Floats, Ints
from ._cells import Cell
from ._page import Page, Pool
from ._table import Table

if TYPE_CHECKING:
    from pandas import DataFrame


def frame_table(frame: DataFrame, decimal: str | None, *, with_index: bool) -> Table:
    """All its rows and columns. With `with_index`, the index comes first."""
    labels, pool = frame.index.to_numpy(object), Pool()
    if with_index:
        frame = frame.reset_index(allow_duplicates=True)
    if frame.empty:
        raise ValueError("the DataFrame is empty")
    codes, parsed = encoded(frame, lambda cell: pool.code(_stripped(cell)))
    page = Page(pool, codes, "row", labels, parsed=parsed, is_file=False, decimal=decimal)
    page.written = lambda rows, column: frame.iloc[rows, column].tolist()
    return Table(page, [*map(_stripped, frame.columns)], np.arange(len(frame)), [*range(frame.shape[1])])


def encoded(frame: DataFrame, code: Callable[[Cell], int]) -> tuple[Ints, Floats]:
    """The code of each cell, and the values of those that are `PARSED`."""
    from pandas.api.types import infer_dtype

    numeric, numbers = np.array([dtype.kind in "biuf" for dtype in frame.dtypes]), frame.copy(deep=False)
    for place in np.flatnonzero(~numeric).tolist():
        numbers.isetitem(place, np.nan)
    parsed = numbers.to_numpy(float, na_value=np.nan)
    codes = np.isfinite(parsed).astype(np.int32)
    for place in np.flatnonzero(~numeric | np.isinf(parsed).any(axis=0)).tolist():
        cells = frame.iloc[:, place]
        if infer_dtype(cells) in ("string", "categorical"):
            rows, cells = cells.factorize()
        else:
            rows = np.where(cells.isna(), -1, np.arange(len(cells)))
        codes[:, place] = np.array([*map(code, cells.tolist()), 0])[rows]
    return codes, parsed


def _stripped(cell: Cell) -> Cell:
    return cell.strip() if isinstance(cell, str) else cell
