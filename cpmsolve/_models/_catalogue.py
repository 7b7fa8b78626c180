"""From the outcomes of any game to the items that the default model works on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .._problem import Features, FeatureTable, Guesses, Outcomes
from ..oracles._toolkit import Floats, Ints
from ._items import OWN, Items, Table, fingerprints
from ._keys import Keys, distinct_keys_of, keys_of, paired

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_WIDEST = 1024  # columns of a sparse matrix; more are hashed into so many


@dataclass(frozen=True)
class _Columns:
    """The features that the standing game has on one side. What another game lacks of them is a gap."""

    numbers: list[str]
    vectors: dict[str, int]
    """With their widths."""
    categories: list[str]

    @classmethod
    def of(cls, features: Features) -> _Columns:
        # A column that is all gaps so far may turn out to be of either type.
        empty = [
            name
            for name, column in zip(features.names, features.numbers.T, strict=True)
            if np.isnan(column).all()
        ]
        widths = {name: _dense(block[:0]).shape[1] for name, block in features.vectors.items()}
        return cls(features.names, widths, [*features.categories, *empty])

    def values(self, features: Features | None, count: int) -> tuple[Floats, Floats]:
        """The numbers and the codes of categories."""
        features = Features([], np.empty((count, 0))) if features is None else features
        numbers = features.numbers
        if features.names != self.numbers:
            place = {name: place for place, name in enumerate(features.names)}
            padded = np.column_stack([numbers, np.full(count, np.nan)])
            numbers = padded[:, [place.get(name, -1) for name in self.numbers]]
        blocks = [numbers]
        for name, width in self.vectors.items():
            block = _dense(features.vectors.get(name, np.empty((count, 0))))
            blocks.append(block if block.shape[1] == width else np.full((count, width), np.nan))
        codes = np.empty((count, len(self.categories)))
        for column, name in enumerate(self.categories):
            codes[:, column] = keys_of(features.categories.get(name, [None] * count)) >> np.uint64(11)
        return np.hstack(blocks), codes


def _dense(block: Floats | csr_array) -> Floats:
    """A wide sparse matrix goes through the hashing trick (Weinberger et al., 2009)."""
    from scipy.sparse import csr_array

    if isinstance(block, np.ndarray):
        return block
    if block.shape[1] > _WIDEST:
        hashes = fingerprints(block.indices[:, None] + 0.5) >> np.uint64(40)
        signs, columns = np.divmod(hashes.astype(np.intp) % (2 * _WIDEST), _WIDEST)
        block = csr_array((block.data * (2 * signs - 1), columns, block.indptr), (block.shape[0], _WIDEST))
    dense: Floats = block.toarray().astype(float)
    return dense


class Catalogue:
    """Describes any game's items in the standing game's terms, with what the user told the learner of them.

    Args:
        standing: The standing game's outcomes.
        prior: The learner's guesses.
        features: The learner's features.
        baseline: By item of the standing game, how much use the baseline makes of it: up to 1, or down to -1
            where less is better.
    """

    def __init__(
        self,
        standing: Outcomes,
        prior: Guesses | None = None,
        features: FeatureTable | None = None,
        baseline: Floats | None = None,
    ) -> None:
        self.outcomes, self._prior, self._features = standing, prior, features
        named = standing.named
        self._columns = [
            [None if each is None else _Columns.of(each) for each in side] for side in self._tables(named)
        ]
        self._baseline = np.zeros(named.n + 1)
        if baseline is not None and named.n:
            use = standing.by_name(baseline)
            use = use / (np.abs(use).max() or 1)
            self._baseline = np.append(use, 0) - use.mean()
        keys = keys_by_side(named)
        self._keyed = named, keys, np.arange(named.n)
        self._own_keys = keys[OWN]
        self.standing = self._described(standing)
        self._latest = standing, self.standing

    def describe(self, outcomes: Outcomes) -> Items:
        """It keeps the last answer, as a step's game is described when it is asked and again when it is told."""
        if outcomes is self.outcomes:
            return self.standing
        latest = self._latest
        if outcomes is not latest[0]:
            self._latest = latest = outcomes, self._described(outcomes)
        return latest[1]

    def _described(self, outcomes: Outcomes) -> Items:
        named, keyed = outcomes.named, self._keyed
        if named.labels is not keyed[0].labels:
            keys = keys_by_side(named)
            self._keyed = keyed = named, keys, self._places(keys[OWN])
        _, keys, place = keyed
        lines = named.lines
        rows = (
            np.arange(named.n),
            *((np.zeros(named.n, np.intp),) * 2 if lines is None else (lines.row, lines.col)),
        )
        sides = zip(self._columns, self._tables(named), rows, strict=True)
        tables = tuple(_table(*side) for side in sides)
        nothing, later = (np.broadcast_to(value, named.n) for value in (np.nan, np.inf))
        items = Items(
            keys,
            tables,
            place,
            named.low,
            named.high,
            self._guesses(outcomes),
            nothing,
            self._baseline[place],
            later,
        )
        if outcomes.name_of_item is None:
            return items
        return replace(items.take(outcomes.name_of_item), low=outcomes.low, high=outcomes.high)

    def _guesses(self, outcomes: Outcomes) -> Floats:
        """The game's own come first, then the learner's, and then those of a MILP's objective."""
        named = outcomes.named
        guesses = np.broadcast_to(np.nan, named.n)
        learners = None if self._prior is None else self._prior.over(outcomes)
        for source in named.objective, learners, named.prior:
            if source is not None:
                guesses = np.where(np.isnan(source), guesses, source)
        return guesses

    def _tables(self, named: Outcomes) -> list[list[Features | None]]:
        """By side."""
        return [
            [named.features, None if self._features is None else self._features.over(named)],
            [named.row_features],
            [named.col_features],
        ]

    @cached_property
    def _order(self) -> Ints:
        return self._own_keys.argsort()

    def _places(self, keys: Keys) -> Ints:
        if not len(self._own_keys):
            return np.full(len(keys), -1)
        places = self._order[
            self._own_keys.searchsorted(keys, sorter=self._order).clip(max=len(self._order) - 1)
        ]
        return np.where(self._own_keys[places] == keys, places, -1)


def keys_by_side(named: Outcomes) -> tuple[Keys, ...]:
    """By side. Outcomes that are not pairs all have the row and the column 0."""
    if (lines := named.lines) is None:
        nothing = np.zeros(named.n, np.uint64)
        return distinct_keys_of(named.keys(np.arange(named.n))), nothing, nothing
    row, col = distinct_keys_of(lines.rows)[lines.row], distinct_keys_of(lines.cols)[lines.col]
    return paired(row, col), row, col


def _table(columns: list[_Columns | None], given: list[Features | None], row: Ints) -> Table | None:
    count = int(row.max(initial=0)) + 1 if any(columns) else 0
    parts = [
        each.values(features, count if features is None else len(features))
        for each, features in zip(columns, given, strict=True)
        if each
    ]
    if not parts:
        return None
    numbers, codes = (np.hstack(each) for each in zip(*parts, strict=True))
    values = np.hstack([numbers, codes])
    return Table(values, row, codes.shape[1]) if values.shape[1] else None
