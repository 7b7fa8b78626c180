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


class Column:
    """One column of a DataFrame. `where` is what errors call it."""

    def __init__(self, series: pd.Series, where: str) -> None:
        self._series, self._where = series, where
        cells = zip(series.array.tolist(), series.array.isna().tolist(), strict=True)
        self._values: list[Any] = [None if is_gap else value for value, is_gap in cells]
        self._present = [value for value in self._values if value is not None]

    def type(self, settled: ColumnType) -> ColumnType:
        """Its own type, or in a later step the one that was `settled` by the standing game."""
        found = self._own_type()
        if settled == "empty" or (settled, found) == ("code", "text"):  # such as ward 12B, after 7 and 9
            return found
        if found in (settled, "empty") or {settled, found} == {"date", "instant"}:
            return settled
        if settled in CATEGORIES and found in ("number", "code"):
            return settled
        raise ValueError(
            f"{self._where} holds {_plural(found)}, but {_plural(settled)} in the standing game: give it the "
            "same type in both"
        )

    def _own_type(self) -> ColumnType:
        """Numbers are categories only under the dtype "category"."""
        from pandas.api.types import infer_dtype

        if not self._present:
            return "empty"
        if self._series.dtype.name == "category":
            return "code" if all(map(_is_whole, self._present)) else "text"
        inferred = infer_dtype(self._present)
        if inferred not in _INFERRED:
            return "vector" if any(map(_is_vector, self._present)) else "text"
        if _INFERRED[inferred] == "date" and getattr(self._present[0], "tzinfo", None) is not None:
            return "instant"
        return _INFERRED[inferred]

    def categories(self) -> list[str | None]:
        return [value if value is None or type(value) is str else _category(value) for value in self._values]

    def numbers(self, kind: ColumnType) -> Floats:
        """Dates are in days since 1970, and durations in days."""
        import pandas as pd

        if not self._present or kind == "number":
            return np.array(self._values, dtype=float)
        spans = self._series
        if kind != "duration":
            spans = pd.to_datetime(spans, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
        days: Floats = (pd.to_timedelta(spans) / pd.Timedelta(days=1).as_unit("s")).to_numpy(float)
        return days

    def vectors(self, width: int | None) -> Floats:
        """A row for each vector. All have one length, which is `width` if that is given."""
        vectors = [np.ravel(value.toarray() if is_sparse(value) else value) for value in self._present]
        width = len(vectors[0]) if width is None else width
        for value, vector in zip(self._present, vectors, strict=True):
            if vector.dtype.kind not in "biuf":
                raise ValueError(
                    f"{self._where} holds lists, so each must be a vector of numbers, not {value!r:.60}: give "
                    "a column of 0 and 1 for each tag"
                )
            if len(vector) != width:
                raise ValueError(
                    f"the vectors in {self._where} must have one length, not {width} and {len(vector)}"
                )
        block = np.full((len(self._values), width), np.nan)
        block[[value is not None for value in self._values]] = np.reshape(vectors, (len(vectors), width))
        return block


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())


def _is_vector(value: object) -> bool:
    """A tuple of names, such as a pair of places, is a category."""
    if isinstance(value, tuple):
        return all(isinstance(part, Real) for part in value)
    return isinstance(value, (list, set)) or bool(getattr(value, "ndim", 0))


def _category(value: object) -> str:
    """A gap turns a column of whole numbers into floats, which must stay the same categories."""
    if not isinstance(value, Real):
        return str(value)
    return str(int(value)) if _is_whole(value) else f"{float(value):.15g}"  # type: ignore[call-overload]


def _plural(kind: ColumnType) -> str:
    if kind in CATEGORIES:
        return "categories"
    return "dates" if kind == "instant" else f"{kind}s"
