"""The one way in for features: a table, an array or a sparse matrix becomes `Features`."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from ..oracles._toolkit import (
    Floats,
    Grid,
    Ints,
    Labels,
    as_floats,
    as_pandas,
    filled,
    is_frame,
    is_series,
    is_sparse,
    listing,
    table_in_order,
)
from ._feature_columns import CATEGORIES, Column
from ._feature_rows import has_pair_columns, rows_by_name
from ._features import SPARSE, ColumnType, Features

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import sparray


def as_features(
    given: object, labels: Labels, argument: str, like: Features | None = None
) -> Features | None:
    """A row for each label. A table's rows go by name, and it may have more of them than there are labels.

    Args:
        given: A DataFrame, a Series, an array, a sparse matrix, `Features` or None.
        labels: The names of the things described.
        argument: What errors blame.
        like: The standing game's features. The result has their columns, in their order and types.
    """
    if given is None:
        return None
    if isinstance(given, Features):
        if len(given) != len(labels):
            raise ValueError(f"{argument} was given by position, for other names: give it anew")
        if is_like(given, like):
            return given
        features = _from_table(given.frame(), Labels(range(len(given))), argument, like)
    else:
        features = _from_table(as_pandas(given), labels, argument, like)
    _require_finite(features, labels, argument)
    if like is None:
        return features
    require_same_columns(like, features, argument)
    types = {str(heading): kind for heading, kind in features.columns.items()}
    return replace(
        features, columns={heading: types[str(heading)] for heading in like.columns}, form=like.form
    )


def is_like(today: Features, standing: Features | None) -> bool:
    """Whether it has the standing game's columns, order and types already."""
    if standing is None:
        return True
    same_columns = list(today.columns.items()) == list(standing.columns.items())
    return same_columns and today.form == standing.form and _widths(today) == _widths(standing)


def require_same_columns(standing: Features | None, today: Features | None, argument: str) -> None:
    """What a column has taught is of no use without it, and a new one is more often a slip than a plan."""
    before, now = _headings(standing), _headings(today)
    for fault, names in ("lacks", before - now), ("has the new", now - before):
        if names:
            raise ValueError(
                f"{argument} {fault} column {listing(sorted(names), len(names))}: each step needs the standing "
                "game's columns, with NaN or None where a value is not known"
            )
    if standing is None or today is None:
        return
    if (width := _widths(standing).get(SPARSE)) != (other := _widths(today).get(SPARSE)):
        raise ValueError(f"{argument} has {other} columns, but {width} in the standing game")


def _headings(features: Features | None) -> set[str]:
    return set() if features is None else {*features.names, *features.categories, *features.vectors}


def _widths(features: Features) -> dict[str, int]:
    return {name: block.shape[1] for name, block in features.vectors.items()}


def _require_finite(features: Features, labels: Labels, argument: str) -> None:
    for name, block in [(None, features.numbers), *features.vectors.items()]:
        if is_sparse(block):
            if not np.isfinite(block.data).all():
                raise ValueError(f"{argument} is a sparse matrix, so all its entries must be finite")
        elif np.isinf(block).any():
            row, column = np.argwhere(np.isinf(block))[0]
            raise ValueError(
                f"{argument} must be finite, or NaN for a gap, but column {name or features.names[column]!r} "
                f"has {block[row, column]} for {labels[row]!r}"
            )


def _from_table(given: Any, labels: Labels, argument: str, like: Features | None) -> Features:
    # An encoder gives a sparse or a dense matrix, by how full it is, so the standing game's form is kept.
    if is_sparse(given) and like is not None and like.form == "array":
        given = given.toarray()
    if is_sparse(given) or (isinstance(given, np.ndarray) and like is not None and like.form == "sparse"):
        return _from_sparse(given, labels, argument)
    if is_series(given):
        given = given.to_frame()
    if not is_frame(given):
        return _from_array(as_floats(filled(given, np.nan, argument), argument), labels, argument)
    if not given.columns.is_unique:
        raise ValueError(
            f"{argument} has two columns called {given.columns[given.columns.duplicated()][0]!r}"
        )
    if isinstance(labels, Grid) and _is_rows_by_columns(given, labels, argument):
        return _from_array(table_in_order(labels.rows, labels.cols, given, argument), labels, argument)
    settled = None if like is None else _headings(like)
    return _from_frame(rows_by_name(given, labels, argument, settled), argument, like)


def _is_rows_by_columns(frame: pd.DataFrame, grid: Grid, argument: str) -> bool:
    """Whether it is one feature of each pair, laid out as a table of scores is."""
    if len(frame) == len(grid) or not len(frame) or isinstance(frame.index[0], tuple):
        return False
    return not has_pair_columns(frame, grid, argument)


def _from_sparse(matrix: sparray, labels: Labels, argument: str) -> Features:
    from scipy.sparse import csr_array

    if matrix.ndim != 2 or matrix.shape[0] != len(labels):
        raise _wrong_shape(matrix.shape, labels, argument)
    block = csr_array(matrix, dtype=float, copy=True)
    block.sum_duplicates()
    return Features([], np.empty((len(labels), 0)), vectors={SPARSE: block}, form="sparse")


def _from_array(array: Floats, labels: Labels, argument: str) -> Features:
    table = array
    if isinstance(labels, Grid) and table.shape[:1] != (len(labels),) and table.shape[:2] == labels.shape:
        table = table[labels.coordinates()]
    if table.shape[:1] != (len(labels),) or table.ndim > 2:
        raise _wrong_shape(array.shape, labels, argument)
    table = table[:, None] if table.ndim == 1 else table
    columns: dict[Hashable, ColumnType] = dict.fromkeys(range(table.shape[1]), "number")
    return Features(*_sorted(list(map(str, columns)), table), columns=columns, form="array")


def _wrong_shape(shape: tuple[int, ...], labels: Labels, argument: str) -> ValueError:
    return ValueError(f"{argument} must have shape ({len(labels)}, k), a row for each name, not {shape}")


def _from_frame(frame: pd.DataFrame, argument: str, like: Features | None) -> Features:
    headings = frame.columns.tolist()
    names = list(map(str, headings))
    settled = {} if like is None else {str(heading): kind for heading, kind in like.columns.items()}

    # Plain numbers are converted in one go: a frame may have a thousand columns, and comes at every step.
    plain = np.array([dtype.kind in "biuf" for dtype in frame.dtypes.tolist()], dtype=bool)
    if settled:
        plain &= [settled.get(name, "number") == "number" for name in names]
    numbers = np.full(frame.shape, np.nan)
    block = frame if plain.all() else frame.take(np.flatnonzero(plain), axis=1)
    numbers[:, plain] = block.to_numpy(float, na_value=np.nan)
    types: list[ColumnType] = ["number"] * len(names)
    for place in np.flatnonzero(np.isnan(numbers).all(axis=0)).tolist():
        types[place] = settled.get(names[place], "empty")

    categories: dict[str, list[str | None]] = {}
    vectors: dict[str, Floats] = {}
    for place in np.flatnonzero(~plain).tolist():
        name = names[place]
        column = Column(frame[headings[place]], f"column {name!r} of {argument}")
        kind = types[place] = column.type(settled.get(name, "empty"))
        if kind in CATEGORIES:
            categories[name] = column.categories()
        elif kind == "vector":
            vectors[name] = column.vectors(None if like is None else _widths(like).get(name))
        else:
            numbers[:, place] = column.numbers(kind)

    if categories or vectors:
        is_numeric = [name not in categories and name not in vectors for name in names]
        names, numbers = [*compress(names, is_numeric)], numbers[:, is_numeric]
    categories, vectors = dict(sorted(categories.items())), dict(sorted(vectors.items()))
    return Features(*_sorted(names, numbers), categories, vectors, dict(zip(headings, types, strict=True)))


def _sorted(names: list[str], numbers: Floats) -> tuple[list[str], Floats]:
    in_order, order = _sorting(tuple(names))
    return [*in_order], numbers.take(order, axis=1)


@lru_cache(16)  # each step has the same headings
def _sorting(names: tuple[str, ...]) -> tuple[list[str], Ints]:
    if len(set(names)) < len(names):
        raise ValueError("a table of features has two headings that read alike, such as 1 and '1'")
    return sorted(names), np.array(sorted(range(len(names)), key=names.__getitem__), dtype=np.intp)
