"""The type of one column of a feature table, and its values in that type."""

from __future__ import annotations

from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from ..oracles._toolkit import Floats, is_sparse
from ._features import ColumnType

if TYPE_CHECKING:
    import pandas as pd

# By what `pandas.api.types.infer_dtype` calls the values.
_INFERRED: dict[str, ColumnType] = {
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal", "boolean"], "number"),
    **dict.fromkeys(["date", "datetime", "datetime64"], "date"),
    **dict.fromkeys(["timedelta", "timedelta64"], "duration"),
}
CATEGORIES = "text", "code"


def type_of(column: pd.Series) -> ColumnType:
    """By its dtype, or else by its values. Numbers are categories only under the dtype "category"."""
    from pandas.api.types import infer_dtype

    values = _present(column)
    if not values:
        return "empty"
    inferred = infer_dtype(column, skipna=True)
    if inferred == "categorical":
        return "code" if all(map(_is_whole, values)) else "text"
    if inferred not in _INFERRED:
        return "vector" if any(map(_is_vector, values)) else "text"
    if _INFERRED[inferred] == "date" and getattr(values[0], "tzinfo", None) is not None:
        return "instant"
    return _INFERRED[inferred]


def kept_type(settled: ColumnType, found: ColumnType, where: str) -> ColumnType:
    """The type of a later step's column, which was `settled` by the standing game."""
    if settled == "empty":
        return found
    if settled == "code" and found == "text":  # such as ward 12B, after wards 7 and 9
        return "text"
    if found in (settled, "empty") or {settled, found} == {"date", "instant"}:
        return settled
    if settled in CATEGORIES and found in ("number", "code"):
        return settled
    raise ValueError(
        f"{where} holds {_plural(found)}, but {_plural(settled)} in the standing game: give it the same "
        "type in both"
    )


def as_categories(column: pd.Series) -> list[str | None]:
    gaps = _gaps(column)
    return [None if gap else _category(value) for value, gap in zip(column.tolist(), gaps, strict=True)]


def as_numbers(column: pd.Series, kind: ColumnType) -> Floats:
    """Dates are in days since 1970, and durations in days."""
    import pandas as pd

    if all(_gaps(column)):
        return np.full(len(column), np.nan)
    if kind in ("date", "instant"):
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
    if kind != "number":
        column = pd.to_timedelta(column) / pd.Timedelta(days=1).as_unit("s")
    numbers: Floats = column.to_numpy(dtype=float, na_value=np.nan)
    return numbers


def as_vectors(column: pd.Series, width: int | None, where: str) -> Floats:
    """A row for each vector. All have one length, which is `width` if that is given."""
    rows = np.flatnonzero(np.logical_not(_gaps(column)))
    vectors = [np.ravel(value.toarray() if is_sparse(value) else value) for value in _present(column)]
    width = len(vectors[0]) if width is None else width
    block = np.full((len(column), width), np.nan)
    for row, vector in zip(rows, vectors, strict=True):
        if vector.dtype.kind not in "biuf":
            raise ValueError(
                f"{where} holds lists, so each must be a vector of numbers, not {column.iloc[row]!r:.60}: "
                "give a column of 0 and 1 for each tag"
            )
        if len(vector) != width:
            raise ValueError(f"the vectors in {where} must have one length, not {width} and {len(vector)}")
        block[row] = vector
    return block


def _gaps(column: pd.Series) -> list[bool]:
    import pandas as pd

    gaps: list[bool] = pd.isna(column.array).tolist()
    return gaps


def _present(column: pd.Series) -> list[Any]:
    return [value for value, gap in zip(column.tolist(), _gaps(column), strict=True) if not gap]


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())


def _is_vector(value: object) -> bool:
    """A tuple of names, such as a pair of places, is a category."""
    if isinstance(value, tuple):
        return all(isinstance(part, Real) for part in value)
    return isinstance(value, list | set) or bool(getattr(value, "ndim", 0))


def _category(value: object) -> str:
    """A gap turns a column of whole numbers into floats, which must stay the same categories."""
    if not isinstance(value, Real):
        return str(value)
    return str(int(value)) if _is_whole(value) else f"{float(value):.15g}"  # type: ignore[call-overload]


def _plural(kind: ColumnType) -> str:
    if kind in CATEGORIES:
        return "categories"
    return "dates" if kind == "instant" else f"{kind}s"
