"""What describes outcomes, rows or columns: numbers in any units, categories and gaps."""

from __future__ import annotations

from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from ..oracles._toolkit import (
    Floats,
    Grid,
    Ints,
    Labels,
    as_floats,
    filled,
    is_frame,
    is_positional,
    is_series,
    listing,
    table_in_order,
)


@dataclass(frozen=True, eq=False)
class Features:
    """A row for each thing described. Columns go by name, in sorted order; an array's are "0", "1", ..."""

    names: list[str]
    numbers: Floats
    """A column for each of `names`, with NaN for a gap. Dates and durations are in days."""
    categories: dict[str, list[str | None]] = field(default_factory=dict)
    """The other columns, with None for a gap."""

    def take(self, positions: Ints) -> Features:
        rows = positions.tolist()
        categories = {name: [column[row] for row in rows] for name, column in self.categories.items()}
        return Features(self.names, self.numbers[positions], categories)


def as_features(given: Any, labels: Labels, argument: str) -> Features | None:
    """A table's rows go by name, and it may have more of them than there are labels."""
    if given is None or isinstance(given, Features):
        features = given
        if features is not None and len(features.numbers) != len(labels):
            raise ValueError(f"{argument} was given by position, for other names: give it anew")
    elif is_series(given) or is_frame(given):
        features = _from_frame(given.to_frame() if is_series(given) else given, labels, argument)
    else:
        features = _from_array(as_floats(filled(given, np.nan, argument), argument), labels, argument)
    if features is not None and np.isinf(features.numbers).any():
        row, column = np.argwhere(np.isinf(features.numbers))[0]
        raise ValueError(
            f"{argument} must be finite, or NaN for a gap, but column {features.names[column]!r} has "
            f"{features.numbers[row, column]} for {labels[row]!r}"
        )
    return features


def require_same_columns(standing: Features | None, today: Features | None, argument: str) -> None:
    """What a column has taught is of no use without it, and a new one is more often a slip than a plan."""
    before, now = _holds_numbers(standing), _holds_numbers(today)
    for fault, names in ("lacks", before.keys() - now.keys()), ("has the new", now.keys() - before.keys()):
        if names:
            raise ValueError(
                f"{argument} {fault} column {listing(sorted(names), len(names))}: each step needs the standing "
                "game's columns, with NaN or None where a value is not known"
            )
    for name, numeric in now.items():
        if {numeric, before[name]} == {True, False}:
            raise ValueError(
                f"column {name!r} of {argument} holds {'numbers' if numeric else 'categories'}, but not in "
                "the standing game: give it the same type in both"
            )


def _holds_numbers(features: Features | None) -> dict[str, bool | None]:
    """By column. None for one that is all gaps."""
    if features is None:
        return {}
    columns = zip(features.names, features.numbers.T, strict=True)
    numeric = {name: None if np.isnan(column).all() else True for name, column in columns}
    return numeric | dict.fromkeys(features.categories, False)


def _from_array(array: Floats, labels: Labels, argument: str) -> Features:
    table = array
    if isinstance(labels, Grid) and table.shape[:1] != (len(labels),) and table.shape[:2] == labels.shape:
        table = table[labels.coordinates()]
    if table.shape[:1] != (len(labels),) or table.ndim > 2:
        raise ValueError(
            f"{argument} must have shape ({len(labels)}, k), a row for each name, not {array.shape}"
        )
    table = table[:, None] if table.ndim == 1 else table
    return _sorted([str(column) for column in range(table.shape[1])], table, {})


def _from_frame(frame: Any, labels: Labels, argument: str) -> Features:
    if isinstance(labels, Grid) and len(frame) != len(labels) and not isinstance(frame.index[0], tuple):
        return _from_array(table_in_order(labels.rows, labels.cols, frame, argument), labels, argument)
    if not frame.columns.is_unique:
        name = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"{argument} has two columns called {name!r}")
    frame = _by_name(frame, labels, argument)
    if (table := frame.to_numpy()).dtype.kind == "f" and "category" not in map(str, frame.dtypes):
        return _sorted([*map(str, frame.columns)], table.astype(float), {})
    columns = {str(name): _column(column) for name, column in frame.items()}
    categories = {name: column for name, column in columns.items() if isinstance(column, list)}
    names = [name for name in columns if name not in categories]
    numbers = np.array([columns[name] for name in names]).reshape(len(names), len(labels))
    return _sorted(names, numbers.T, categories)


def _by_name(frame: Any, labels: Labels, argument: str) -> Any:
    if len(labels) and isinstance(labels[0], str) and frame.index.dtype.kind in "iu":
        for name, column in frame.items():  # a table as it was read from a file has its names in a column
            if column.dtype.kind == "O" and set(labels) <= set(column.dropna()):
                frame = frame.set_index(name)
                break
    if is_positional(frame.index, labels) and len(frame) == len(labels):
        return frame
    places = np.full(len(labels), -1)
    for place, name in enumerate(frame.index.tolist()):
        if (position := labels.find(name)) is not None:
            if places[position] >= 0:
                raise ValueError(f"{argument} has two rows for {name!r}")
            places[position] = place
    if len(missing := np.flatnonzero(places < 0)):
        raise ValueError(f"{argument} has no row for {listing(labels.take(missing[:8]), len(missing))}")
    return frame if np.array_equal(places, np.arange(len(frame))) else frame.take(places)


def _column(column: Any) -> Floats | list[str | None]:
    import pandas as pd

    gaps = column.isna().to_numpy()
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if gaps.all():
        return np.full(len(column), np.nan)
    if kind.startswith(("date", "timedelta")):
        if kind.startswith("date"):
            column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
        column = pd.to_timedelta(column) / pd.Timedelta(days=1)
    elif kind not in ("floating", "integer", "mixed-integer-float", "decimal", "boolean"):
        return [None if gap else _category(value) for value, gap in zip(column, gaps, strict=True)]
    return np.array([np.nan if gap else float(value) for value, gap in zip(column, gaps, strict=True)])


def _category(value: Any) -> str:
    """A gap turns a column of whole numbers into floats, which must stay the same categories."""
    return f"{float(value):.15g}" if isinstance(value, Real) else str(value)


def _sorted(names: list[str], numbers: Floats, categories: dict[str, list[str | None]]) -> Features:
    order = sorted(range(len(names)), key=names.__getitem__)
    return Features(sorted(names), numbers[:, order], dict(sorted(categories.items())))
