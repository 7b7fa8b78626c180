"""DataFrames and Series as plain values."""

from __future__ import annotations

from collections.abc import Hashable
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from typing import TYPE_CHECKING

import numpy as np

from ...oracles._toolkit import Floats, is_frame, is_positional

if TYPE_CHECKING:
    from pandas import DataFrame, Index, Series

_Axis = list[Hashable] | int
"""Its names, or its length if it only numbers its rows."""


def numeric_parts(given: DataFrame | Series) -> list[Floats | _Axis] | None:
    """Its cells and its axes, if every cell is a number."""
    frame = (given if is_frame(given) else given.to_frame()).infer_objects()
    if not all(dtype.kind in "biuf" for dtype in frame.dtypes):
        return None
    return [given.to_numpy(float, na_value=np.nan), *map(_names, given.axes)]


def numeric_from(cells: Floats, *axes: _Axis) -> DataFrame | Series:
    import pandas as pd

    return (pd.DataFrame if cells.ndim == 2 else pd.Series)(cells, *map(_axis, axes))


def frame_parts(given: DataFrame | Series) -> dict[str, object]:
    frame = given if is_frame(given) else given.to_frame()
    columns = [column for _, column in frame.items()]
    return {
        "index": _names(frame.index),
        "names": list(frame.columns),
        "columns": [list(map(_cell, column.tolist(), column.isna().tolist())) for column in columns],
        "categories": [place for place, column in enumerate(columns) if column.dtype == "category"],
        "series": not is_frame(given),
    }


def frame_from(
    index: _Axis, names: list[Hashable], columns: list[list[object]], categories: list[int], series: bool
) -> DataFrame | Series:
    import pandas as pd

    typed = [
        pd.Series(column, dtype="category" if place in categories else None)
        for place, column in enumerate(columns)
    ]
    frame = pd.concat(typed, axis=1).set_axis(_axis(index)).set_axis(pd.Index(names), axis=1)
    return frame.iloc[:, 0] if series else frame


def _cell(value: object, gap: bool) -> object:
    """A category such as an interval or an enum counts only by its text."""
    if gap:
        return None
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, Enum):
        return str(value)
    plain = isinstance(value, str | int | float | tuple | list | date | timedelta | np.number | np.ndarray)
    return value if plain else str(value)


def _names(axis: Index) -> _Axis:
    """An axis that only numbers its rows goes by position, so it must not come back as names."""
    return len(axis) if is_positional(axis, None) else list(axis)


def _axis(names: _Axis) -> Index:
    import pandas as pd

    return pd.RangeIndex(names) if isinstance(names, int) else pd.Index(names)
