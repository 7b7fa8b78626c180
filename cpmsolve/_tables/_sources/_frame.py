"""The cells of a DataFrame."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from .._cells import EMPTY, NUMBER, WORD, Cell, kind_of
from .._page import Page
from .._table import Table

if TYPE_CHECKING:
    from pandas import DataFrame


def frame_table(frame: DataFrame, *, with_index: bool) -> Table:
    """All its rows and columns. With `with_index`, the index comes first."""
    labels = frame.index
    if with_index:
        frame = frame.reset_index(allow_duplicates=True)
    if frame.empty:
        raise ValueError("the DataFrame is empty")
    cells = frame.to_numpy(dtype=object, copy=True)
    cells[gaps := frame.isna().to_numpy()] = ""

    numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])
    parsed = np.full(frame.shape, np.nan)
    parsed[:, numeric] = frame.loc[:, numeric].to_numpy(float, na_value=np.nan)
    parsed[np.isinf(parsed)] = np.nan
    kinds = np.where(gaps, EMPTY, np.where(np.isnan(parsed), WORD, NUMBER)).astype(np.uint8)
    kind_of_text = cache(kind_of)
    for column in np.flatnonzero(~numeric):
        cells[:, column] = np.frompyfunc(_stripped, 1, 1)(cells[:, column])
        kinds[:, column] = [kind_of_text(c) if isinstance(c, str) else kind_of(c) for c in cells[:, column]]

    page = Page(cells.tolist(), kinds, parsed, "row", labels, is_file=False)
    return Table(page, [*map(_stripped, frame.columns)], [*range(len(frame))], [*range(frame.shape[1])])


def _stripped(cell: Cell) -> Cell:
    return cell.strip() if isinstance(cell, str) else cell
