"""Values that carry labels or a mask. Only this module recognises them, and without importing pandas."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from ._arrays import Floats, Ints
from ._checks import as_floats, listing
from ._labels import Grid, Labels
from ._types import Label

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import sparray

_LAST_NUMBER = re.compile(r"([0-9]+)[])]?$")


def is_frame(values: object) -> TypeGuard[pd.DataFrame]:
    return hasattr(values, "iloc") and getattr(values, "ndim", None) == 2


def is_series(values: object) -> TypeGuard[pd.Series]:
    return hasattr(values, "iloc") and getattr(values, "ndim", None) == 1


def is_sparse(values: object) -> TypeGuard[sparray]:
    return hasattr(type(values), "tocoo")


def is_mapping(values: object) -> TypeGuard[Mapping[Label, Any]]:
    """One of scipy's sparse formats is a dict too, but is read as a matrix."""
    return isinstance(values, Mapping) and not is_sparse(values)


def as_pandas(table: Any) -> Any:
    """A DataFrame of polars, Arrow or the like as one of pandas. Anything else comes back as it is."""
    if hasattr(type(table), "iloc") or not hasattr(type(table), "schema"):
        return table
    import narwhals as nw
    import pandas as pd

    frame = nw.from_native(table, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return table
    columns = {}
    # `to_pandas` would need pyarrow, and turns whole numbers beside a gap into floats.
    for column in frame.lazy().collect().iter_columns():
        if column.dtype.is_integer() and column.null_count():
            columns[column.name] = pd.array(column.to_list())
        else:
            columns[column.name] = column.to_numpy() if column.dtype.is_float() else column.to_list()
    places = range(len(columns))
    if list(columns) == [f"column_{place}" for place in places]:  # as polars heads an array
        return pd.DataFrame(columns).set_axis(places, axis=1)
    return pd.DataFrame(columns)


def column_names(table: object) -> list[Label] | None:
    """The header of a DataFrame, of pandas or another library."""
    return list(table.columns) if hasattr(table, "columns") else None


def filled(values: object, fill: float, argument: str) -> Any:
    """A masked array as floats, with `fill` where it is masked. Anything else comes back as it is."""
    if type(values) is np.ndarray or not isinstance(values, np.ma.MaskedArray):
        return values
    return np.where(np.ma.getmaskarray(values), fill, as_floats(values.filled(0), argument))


def by_label(values: object, argument: str, labels: Labels | None = None) -> dict[Label, Any] | None:
    """A mapping or a labelled Series as a dict. None for anything that goes by position.

    With `labels`, an index that only numbers the rows of a filtered or sorted table goes by position too.
    """
    if is_mapping(values):
        return dict(values)
    if not is_series(values) or is_positional(values.index, labels):
        return None
    named = dict(values.items())
    if len(named) < len(values):
        repeated = [name for name, count in Counter(values.index).items() if count > 1]
        raise ValueError(f"{argument} repeats {listing(repeated, len(repeated))}")
    return named


def in_order_of(labels: Labels, values: object, argument: str) -> Any:
    """The numbers of a mapping or a Series, one for each label. Anything else comes back as it is."""
    if is_series(values):
        return _numbers(values, argument)[order_in(values.index, labels, argument)]
    if is_mapping(values):
        places = _places(list(values), labels, argument)
        return as_floats(list(values.values()), argument)[places]
    return values


def table_in_order(rows: Labels | None, cols: Labels | None, frame: pd.DataFrame, argument: str) -> Floats:
    """The numbers of a DataFrame, with NaN for a gap. A side with no labels keeps its order."""
    if rows is not None and cols is not None and _starts_with_names(frame, cols):
        frame = frame.set_index(frame.columns[0])
    table = _numbers(frame, argument)
    if rows is not None:
        table = table[order_in(frame.index, rows, f"the index of {argument}")]
    return table if cols is None else table[:, order_in(frame.columns, cols, f"the header of {argument}")]


def _starts_with_names(frame: pd.DataFrame, cols: Labels) -> bool:
    """A table that has no index, as it was read from a file, has the names of its rows in a column."""
    has_one_more = frame.shape[1] == len(cols) + 1 and frame.columns[0] not in cols
    return has_one_more and frame.index.dtype.kind == "i" and frame.index.name is None


def rows_in_order(cols: Labels | None, rows: object, argument: str) -> Any:
    """A list of Series, each in the order of `cols` or, if they have other names, of the first.

    Anything else comes back as it is.
    """
    if not (isinstance(rows, list | tuple) and rows and all(map(is_series, rows))):
        return rows
    if cols is None or not any(name in cols for row in rows for name in row.index):
        if not all(set(row.index) == set(rows[0].index) and row.index.is_unique for row in rows):
            return rows
        cols = Labels(rows[0].index.tolist())
    return [in_order_of(cols, row, argument) for row in rows]


def order_in(index: pd.Index, labels: Labels, argument: str) -> Ints | slice:
    """Where each label stands in a pandas index. The whole slice if the index goes by position."""
    if is_positional(index, labels):
        return slice(None)
    try:
        return _places(index.tolist(), labels, argument)
    except ValueError as error:
        if index.dtype.kind not in "iu" or len(index) != len(labels):
            raise
        raise ValueError(f"{error}. To go by position, pass .to_numpy()") from None


def in_sequence(values: object, argument: str) -> Floats:
    """Numbers for things that have an order but no names, such as the places of a ranking."""
    if not is_series(values):
        return as_floats(values, argument)
    if values.index.dtype.kind in "iuf" and not values.index.is_monotonic_increasing:
        raise ValueError(
            f"{argument} goes by position, but its index is out of order: pass .sort_index() or .to_numpy()"
        )
    return _numbers(values, argument)


def as_list(values: Any, argument: str, what: str) -> list[Label]:
    """The members of a collection. A string, mapping, table or mask would each be misread as one."""
    if isinstance(values, str | bytes):
        raise TypeError(f"{argument} must be a list of {what}, not the string {values!r}")
    if is_mapping(values) or is_frame(as_pandas(values)):
        raise TypeError(f"{argument} must be a list of {what}, not a {type(values).__name__}")
    if not np.iterable(values):
        raise TypeError(f"{argument} must be a list of {what}, not {values!r}")
    listed = list(values)
    if any(isinstance(member, bool | np.bool_) for member in listed):
        raise TypeError(f"{argument} must be a list of {what}, not a mask of True and False")
    if any(member is np.ma.masked for member in listed):
        raise ValueError(f"{argument} has masked entries: pass .compressed() to leave them out")
    return listed


def _numbers(table: pd.DataFrame | pd.Series, argument: str) -> Floats:
    try:
        numbers: Floats = table.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{argument} must hold only numbers: {error}") from None
    return numbers


def is_positional(index: pd.Index, labels: Labels | None) -> bool:
    """Whether an index is a table's row numbers, and cannot be meant as these labels, even mistyped."""
    if getattr(index, "step", None) == 1 and index.start == 0 and index.name is None:
        # pandas also gives this index to {0: a, 1: b}, and labels are often a table's own row numbers, sorted.
        return labels is None or not _is_shuffle(labels, len(index))
    if labels is None or index.dtype.kind not in "iu" or len(index) != len(labels):
        return False
    if isinstance(labels, Grid):
        return True
    numbers = index.tolist()
    if labels == range(len(labels)):  # outcomes with no names, and a table that was filtered
        in_order = index.is_unique and index.is_monotonic_increasing
        return in_order or not any(number in labels for number in numbers)
    if any(isinstance(name, Real) or (isinstance(name, str) and name.isdigit()) for name in labels):
        return False
    return not _numbers_labels_in_another_order(numbers, labels)


def _numbers_labels_in_another_order(numbers: list[int], labels: Labels) -> bool:
    """As 3, 1, 2 does the labels x[1], x[2], x[3]."""
    endings = (_LAST_NUMBER.search(name) if isinstance(name, str) else None for name in labels)
    own = [int(ending[1]) for ending in endings if ending]
    return own != numbers and sorted(own) == sorted(numbers)


def _is_shuffle(labels: Labels, n: int) -> bool:
    """Whether they are the numbers from 0 to n - 1, out of order."""
    if isinstance(labels, Grid) or len(labels) != n or labels == range(n):
        return False
    return all(number in labels for number in range(n))


def _places(names: list[Label], labels: Labels, argument: str) -> Ints:
    """Where each label stands among `names`, which must hold it once."""
    places = np.arange(len(names))
    if isinstance(labels, Grid) and labels.cells is not None:  # forbidden pairs are ignored, as in a table
        Grid(labels.rows, labels.cols).positions(names, argument)
        places = np.flatnonzero([name in labels for name in names])
        names = [names[place] for place in places]
    positions = labels.positions(names, argument)
    counts = np.bincount(positions, minlength=len(labels))
    for fault, bad in ("lacks", np.flatnonzero(counts == 0)), ("repeats", np.flatnonzero(counts > 1)):
        if len(bad):
            raise ValueError(f"{argument} {fault} {listing(labels.take(bad[:8]), len(bad))}")
    return places[np.argsort(positions)]
