"""Which effects make up each outcome. On its latent scale, a mean is

    first guess + level + row + column + own + f(features) + f_row(column's features) + f_column(row's features)

Each effect has a key, made from the names that it belongs to, and a kind. All of a kind share a variance.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from ..oracles._toolkit import Floats, Ints
from ._basis import Basis
from ._items import COLUMN_SIDE, OWN_SIDE, ROW_SIDE, Catalogue, Items
from ._keys import Index, Keys, keys_of, numbered, paired
from ._tuning import TUNING

MOST_NUMBERS = 100_000_000  # in one design, at 16 bytes each
_SAMPLE = 4000  # items, to which the features' basis is fitted
_MOST_CROSSED = 8  # columns of each side, whose products are regressors


class Kind(IntEnum):
    LEVEL = 0
    PRIOR = 1  # a slope on the first guess, so that the data can stretch or flatten it
    BASELINE = 2
    ROW = 3
    COLUMN = 4
    OWN = 5
    SLOPE = 6
    CURVE = 7
    CATEGORY = 8
    LOCAL = 9  # of being near one landmark among the features
    LINE_SLOPE = 10  # how one row or column differs in its response to features
    LINE_CURVE = 11
    LINE_CATEGORY = 12
    LINE_LOCAL = 13
    CROSS = 14  # a feature of the row with a feature of the column


class Term(NamedTuple):
    """An effect for each group of items and each column of `values`. `label` tells it from other terms."""

    kind: Kind
    label: Any
    groups: Keys | None = None
    """None for one group of all items. An item of group 0 has no such effect."""
    values: Floats | None = None
    """None for one column of ones."""


@dataclass(frozen=True, eq=False)
class Design:
    """Item i has `values[k, i]` times effect `columns[k, i]`, for each k."""

    keys: Keys
    kinds: Ints
    columns: Ints
    values: Floats

    @cached_property
    def index(self) -> Index:
        return Index(self.keys)

    def times(self, effects: Floats) -> Floats:
        total: Floats = np.einsum("ki,ki->i", self.values, effects[self.columns])
        return total

    def variances(self, effects: Floats) -> Floats:
        """Of each item, from those of independent effects."""
        total: Floats = np.einsum("ki,ki,ki->i", self.values, self.values, effects[self.columns])
        return total


@dataclass(frozen=True, eq=False)
class Encoding:
    """How features become regressors."""

    bases: list[Basis]
    """For all numeric features, for those to which rows respond, and for those to which columns do."""
    categorical: Ints
    """The feature columns that hold categories or gaps."""

    @classmethod
    def fit(cls, catalogue: Catalogue, items: Items) -> Encoding:
        sides, standing = catalogue.sides, catalogue.standing
        categorical = np.flatnonzero(items.categories.any(axis=0))
        numbers = items.numbers[np.linspace(0, len(items) - 1, min(len(items), _SAMPLE)).astype(int)]
        columns = [np.arange(len(sides)), np.empty(0, int), np.empty(0, int)]
        functions = 1
        if (lines := catalogue.outcomes.lines) is not None:
            columns[1:] = np.flatnonzero(sides != ROW_SIDE), np.flatnonzero(sides == ROW_SIDE)
            functions += len(lines.rows) * bool(len(columns[1])) + len(lines.cols) * bool(len(columns[2]))
        size = int(np.clip(TUNING.feature_effects // functions - len(sides), *TUNING.centres))
        counts = TUNING.centres[1], size, size, TUNING.landmarks
        *sizes, landmarks = (count * (len(standing) * count < MOST_NUMBERS / 50) for count in counts)
        bases = [Basis.fit(numbers, *each, landmarks) for each in zip(columns, sizes, strict=True)]
        return cls(bases, categorical)


def design_of(catalogue: Catalogue, encoding: Encoding, items: Items, guesses: Floats) -> Design:
    """`guesses` are the items' first guesses, less the typical one."""
    n, terms = len(items), list(_terms(catalogue, encoding, items, guesses))
    widths = np.array([1 if term.values is None else term.values.shape[1] for term in terms])
    if n * widths.sum() > MOST_NUMBERS:
        raise ValueError(
            f"outcomes times regressors are limited to {MOST_NUMBERS:,}, by memory, and this has {n:,} times "
            f"{widths.sum():,}: use fewer features, or list the pairs that matter as allowed"
        )
    groups, values = np.ones((len(terms), n), np.uint64), np.ones((widths.sum(), n))
    for line, term, stop, width in zip(groups, terms, widths.cumsum().tolist(), widths.tolist(), strict=True):
        if term.values is not None:
            values[stop - width : stop] = term.values.T
        if term.groups is not None:
            line[:] = term.groups
    term_of, within = _spread(widths)
    if not groups.all():
        values *= (groups != 0)[term_of]
    keys = paired(groups, np.array([_key(term.kind, term.label) for term in terms])[:, None]).ravel()
    first, number = numbered(keys)
    sizes = widths[first // max(n, 1)]
    group_of, offset = _spread(sizes)
    kinds = np.array([term.kind for term in terms])[first // max(n, 1)]
    columns = (sizes.cumsum() - sizes)[number].reshape(len(terms), n)[term_of] + within[:, None]
    return Design(keys[first][group_of] + offset.astype(np.uint64), kinds[group_of], columns, values)


def _terms(catalogue: Catalogue, encoding: Encoding, items: Items, guesses: Floats) -> Iterator[Term]:
    yield Term(Kind.LEVEL, None)
    if guesses.any():
        yield Term(Kind.PRIOR, None, values=guesses[:, None])
    if catalogue.baseline is not None:
        yield Term(Kind.BASELINE, None, values=catalogue.by_place(catalogue.baseline, items, 0)[:, None])
    for kind, side in (Kind.ROW, ROW_SIDE), (Kind.COLUMN, COLUMN_SIDE), (Kind.OWN, OWN_SIDE):
        if items.names[:, side].any():
            yield Term(kind, None, items.names[:, side])
    if len(catalogue.sides):
        terms = _feature_terms(catalogue.sides, encoding, items)
        yield from (term for term in terms if term.values is None or term.values.shape[1])


def _feature_terms(sides: Ints, encoding: Encoding, items: Items) -> Iterator[Term]:
    shared, *by_side = encoding.bases
    scores = shared.scores(items.numbers)
    yield Term(Kind.SLOPE, None, values=scores)
    yield Term(Kind.CURVE, None, values=shared.curves(scores))
    near = shared.neighbours(scores)
    yield from _local_terms(Kind.LOCAL, None, np.ones(len(items), np.uint64), *near)
    categories = {column: items.categories[:, column] for column in encoding.categorical.tolist()}
    share = np.full((len(items), 1), 1 / np.sqrt(max(len(categories), 1)))
    yield from (Term(Kind.CATEGORY, column, keys, share) for column, keys in categories.items())

    responses = []
    for side, basis in zip((ROW_SIDE, COLUMN_SIDE), by_side, strict=True):
        alike = np.array_equal(basis.columns, shared.columns)
        line, linear = items.names[:, side], scores if alike else basis.scores(items.numbers)
        responses.append(linear[:, :_MOST_CROSSED])
        if not line.any() or not (len(basis.columns) or categories):
            continue
        yield from _local_terms(Kind.LINE_LOCAL, side, line, *(near if alike else basis.neighbours(linear)))
        yield Term(Kind.LINE_SLOPE, side, line, linear)
        yield Term(Kind.LINE_CURVE, side, line, basis.curves(linear))
        for column, keys in categories.items():
            if (sides[column] == ROW_SIDE) == (side == COLUMN_SIDE):
                yield Term(Kind.LINE_CATEGORY, column, _both(line, keys), share)
            else:  # a category of rows responds as one row does
                yield Term(Kind.CROSS, column, keys, share * responses[-1])
    yield Term(
        Kind.CROSS,
        None,
        values=np.einsum("ij,ik->ijk", *responses).reshape(len(items), -1 if len(items) else 0),
    )
    of_rows = [column for column in categories if sides[column] == ROW_SIDE][:_MOST_CROSSED]
    for other in [column for column in categories if column not in of_rows][:_MOST_CROSSED]:
        for column in of_rows:
            yield Term(Kind.CROSS, (column, other), _both(categories[column], categories[other]), share)


def _local_terms(kind: Kind, label: Any, groups: Keys, landmarks: Ints, weights: Floats) -> Iterator[Term]:
    """They share a label, so a landmark has one effect whether it is an item's nearest or its next."""
    keys = _both(groups[:, None], landmarks.astype(np.uint64) + np.uint64(1))
    return (Term(kind, label, keys[:, place], weights[:, place, None]) for place in range(keys.shape[1]))


def _both(first: Keys, second: Keys) -> Keys:
    return np.where((first == 0) | (second == 0), np.uint64(0), paired(first, second))


@cache
def _key(kind: Kind, label: Any) -> np.uint64:
    return np.uint64(keys_of([(kind.name, label)])[0])


def _spread(sizes: Ints) -> tuple[Ints, Ints]:
    """For runs of these sizes, each element's run and its place in it."""
    run = np.arange(len(sizes)).repeat(sizes)
    return run, np.arange(len(run)) - (sizes.cumsum() - sizes)[run]
