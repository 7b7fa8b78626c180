"""Which row of a feature table describes which name. Position counts only where the table has no names."""

from __future__ import annotations

import re
from collections.abc import Container, Hashable, Sequence
from datetime import datetime
from itertools import permutations
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from ..oracles._toolkit import Grid, Ints, Labels, is_positional, listing

if TYPE_CHECKING:
    import pandas as pd

_HEADS_NAMES = re.compile(r"(?i)(.*[\W_])?(id|name|no|nr|number|key|label|item|worker|task)")
_HEADS_ENDS = re.compile(r"(?i)(.*[\W_])?(to|target|dest|destination|dst|head|end|term)([\W_].*)?")
_SMALL = 100  # numbers below it are common in any column
_MOST_CANDIDATES = 6  # columns that may hold names


def rows_by_name(
    frame: pd.DataFrame, labels: Labels, argument: str, features: Container[str] | None
) -> pd.DataFrame:
    """A row for each label, in their order, less the columns that hold the names.

    Args:
        features: The headings that the standing game has settled as features, if there is one.
    """
    index = frame.index.tolist()
    if labels == index and not _only_numbers_rows(frame.index):  # the usual case, kept quick
        return frame
    places = None if is_positional(frame.index, labels) else _places(index, labels)
    if places is None or _count(places) < len(labels) or _only_numbers_rows(frame.index):
        columns, by_columns = _name_columns(frame, labels, argument, features)
        if columns and (places is None or _count(by_columns) >= _count(places)):
            return _ordered(frame.drop(columns=columns), by_columns, labels, argument)
    if places is None:
        if len(frame) == len(labels):
            if features is None:
                _require_no_names(frame, labels, argument)
            return frame
        places = _places(index, labels)
    return _ordered(frame, places, labels, argument)


def has_pair_columns(frame: pd.DataFrame, labels: Labels, argument: str) -> bool:
    return bool(_name_columns(frame, labels, argument, None)[0])


def _require_no_names(frame: pd.DataFrame, labels: Labels, argument: str) -> None:
    """Before a table goes by position: a column of distinct words may be its names, of which some are wrong."""
    if len(labels) < 2 or not isinstance(labels[0], str):
        return
    for heading in _candidates(frame, None):
        cells = frame[heading].tolist()
        if not all(isinstance(cell, str) for cell in cells) or len(set(cells)) < len(cells):
            continue
        places = _places(cells, labels)
        is_misplaced = (places >= 0) & (places != np.arange(len(places)))
        if is_misplaced.any() or (_HEADS_NAMES.fullmatch(str(heading)) and (places < 0).any()):
            raise ValueError(
                f"column {heading!r} of {argument} may hold the names, but has {listing(cells, len(cells), most=3)} "
                f"where the game has {listing(labels, len(labels), most=3)}: correct it, or if it is a feature, "
                "make the names the index"
            )


def _only_numbers_rows(index: pd.Index) -> bool:
    """An index of whole numbers with no name may be what is left of a table's row numbers."""
    return index.dtype.kind in "iu" and index.name is None


def _ordered(frame: pd.DataFrame, places: Ints, labels: Labels, argument: str) -> pd.DataFrame:
    """`places` has the position among the labels of each row's name, or -1."""
    rows = np.flatnonzero(places >= 0)
    counts = np.bincount(places[rows], minlength=len(labels))
    if (counts > 1).any():
        raise ValueError(f"{argument} has two rows for {labels[int(counts.argmax())]!r}")
    if len(missing := np.flatnonzero(counts == 0)):
        raise ValueError(f"{argument} has no row for {listing(labels.take(missing[:8]), len(missing))}")
    order = rows[np.argsort(places[rows])]
    return frame if np.array_equal(order, np.arange(len(frame))) else frame.take(order)


def _places(names: Sequence[object], labels: Labels) -> Ints:
    """The position of each name, or -1. Where some labels are not found, 101 also finds "101", and Ida ida."""
    found = (labels.find(name) if isinstance(name, Hashable) else None for name in names)
    places = np.array([-1 if place is None else place for place in found], dtype=np.intp)
    if _count(places) == len(labels) or len(names) < len(labels):
        return places
    spelled = {_spelling(label): place for place, label in enumerate(labels)}
    if len(spelled) == len(labels):
        for row in np.flatnonzero(places < 0).tolist():
            places[row] = spelled.get(_spelling(names[row]), -1)
    return places


def _spelling(name: object) -> Hashable:
    if isinstance(name, tuple):
        return tuple(map(_spelling, name))
    if isinstance(name, float) and name.is_integer():
        name = int(name)
    text = str(name).removesuffix(" 00:00:00") if isinstance(name, datetime) else str(name).strip().casefold()
    return text.lstrip("0") if text.isdecimal() else text


def _count(places: Ints) -> int:
    """Of the distinct labels that were found."""
    return len(set(places.tolist()) - {-1})


def _name_columns(
    frame: pd.DataFrame, labels: Labels, argument: str, features: Container[str] | None
) -> tuple[list[Hashable], Ints]:
    """The column that holds the most labels, or the columns that hold their parts; and each row's place."""
    best: tuple[list[Hashable], Ints] = [], np.empty(0, np.intp)
    if not len(labels):
        return best
    cells = {heading: frame[heading].tolist() for heading in _candidates(frame, features)}
    choices = [[heading] for heading in cells]
    if isinstance(first := labels[0], tuple):
        starts_first = sorted(cells, key=lambda heading: bool(_HEADS_ENDS.fullmatch(str(heading))))
        choices += map(list, permutations(starts_first, len(first)))
    for columns in choices:
        names = cells[columns[0]] if len(columns) == 1 else [*zip(*map(cells.get, columns), strict=True)]
        places = _places(names, labels)
        is_better = _count(places) > _count(best[1]) and len(columns) < frame.shape[1]
        if is_better and _are_names(columns, names, places, labels, argument, settled=features is not None):
            best = columns, places
        if _count(best[1]) == len(labels):
            break
    return best


def _candidates(frame: pd.DataFrame, features: Container[str] | None) -> list[Hashable]:
    """The first columns, and others that hold no fractions. Those that are headed as names come first."""
    headings = frame.columns.tolist()
    if features is not None:
        return [heading for heading in headings if str(heading) not in features][:_MOST_CANDIDATES]
    kinds = [dtype.kind for dtype in frame.dtypes.tolist()]
    words = [heading for heading, kind in zip(headings, kinds, strict=True) if kind not in "biuf"]
    whole = [heading for heading, kind in zip(headings, kinds, strict=True) if kind in "iu"]
    others = [*words[:_MOST_CANDIDATES], *whole[:_MOST_CANDIDATES], *headings[:3], *headings[-1:]]
    return sorted(dict.fromkeys(others), key=lambda heading: not _HEADS_NAMES.fullmatch(str(heading)))


def _are_names(
    columns: list[Hashable],
    names: list[Hashable],
    places: Ints,
    labels: Labels,
    argument: str,
    *,
    settled: bool,
) -> bool:
    """Whether it is no accident that these cells hold labels. Small numbers are features as often as names."""
    found, rows = _count(places), np.flatnonzero(places >= 0).tolist()
    is_counted = not isinstance(labels, Grid) and labels == range(len(labels))
    if settled:
        return True
    if 2 * found <= len(rows):  # such as each one's manager
        return False
    if is_counted and (found < len(labels) or found == 1):
        return False
    if any(_HEADS_NAMES.fullmatch(str(heading)) for heading in columns):
        return True
    if not is_counted and not all(_is_small(names[row]) for row in rows):
        return 2 * found >= len(labels)
    if found < len(labels) or len(names) < 3:
        return False
    if not is_counted:
        return True
    if np.array_equal(places, np.arange(len(labels))):  # both readings agree
        return False
    raise ValueError(
        f"column {columns[0]!r} of {argument} may hold the names, or be a feature: pass .set_index({columns[0]!r}) "
        "if it holds the names, or .rename_axis('name') if the index does"
    )


def _is_small(name: object) -> bool:
    if isinstance(name, tuple):
        return all(map(_is_small, name))
    return isinstance(name, Real) and abs(float(name)) < _SMALL
