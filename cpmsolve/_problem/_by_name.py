"""Numbers and features that go by name, so that they can be read for the outcomes of any game."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..oracles import Oracle
from ..oracles._toolkit import (
    Floats,
    Grid,
    Labels,
    VariableLabels,
    Weights,
    as_floats,
    as_labels,
    by_label,
    filled,
    frozen,
    is_frame,
    is_positional,
    is_series,
    is_sparse,
    listing,
    plain_name,
    table_in_order,
)
from ._feature_tables import as_features
from ._features import Features
from ._naming import Naming
from ._outcomes import Outcomes, lines_of, positions_in


@dataclass(frozen=True, eq=False)
class Numbers:
    """A number for each of some names, which may be those of items or of shared outcomes."""

    names: Labels
    values: Floats

    @classmethod
    def read(cls, given: object, items: Labels, argument: str) -> Numbers | None:
        """Read a mapping, a Series, or a DataFrame of rows by columns. None for what goes by position."""
        if is_frame(given):
            if is_positional(given.index, None) or is_positional(given.columns, None):
                return None
            rows, cols = (as_labels(side.tolist(), argument) for side in (given.index, given.columns))
            return cls(Grid(rows, cols), table_in_order(None, None, given, argument).ravel())
        if (named := by_label(given, argument, items)) is None:
            return None
        values = as_floats(list(named.values()), argument)
        if values.ndim != 1:
            raise ValueError(f"{argument} must map each name to one number, not to {values.shape[1]}")
        return cls(Labels([plain_name(name) for name in named]), values)

    def at(self, labels: Labels) -> Floats:
        """The number of each label, or NaN for one that has none."""
        if isinstance(self.names, Grid) or self.names is labels:
            return np.append(self.values, np.nan)[positions_in(self.names, labels)]
        # `labels` is asked, as it may know several spellings of a name.
        found, numbers = positions_in(labels, self.names), np.full(len(labels), np.nan)
        numbers[found[found >= 0]] = self.values[found >= 0]
        return numbers

    def by_item(self, items: Labels, naming: Naming | None) -> Floats:
        """Each item's own number, or else its outcome's. A name that is both means the item."""
        own = self.at(items)
        if naming is None:
            return own
        shared = np.where(positions_in(items, naming.names) < 0, self.at(naming.names), np.nan)
        return np.where(np.isnan(own), naming.spread(shared, np.nan), own)


class Guesses:
    """A prior: guesses at the means, by item or by outcome name, which follow the names into other games.

    Args:
        given: Any layout that the oracle takes for weights, with NaN for no guess. A mapping or a Series may
            lack names, and it or a DataFrame may hold names that come later.
        oracle: The oracle of the game that they were given for.
        outcomes: That game's outcomes.

    Raises:
        ValueError: If the layout does not fit, or a guess is outside its outcome's bounds.
    """

    def __init__(self, given: Weights, oracle: Oracle, outcomes: Outcomes) -> None:
        items, naming = outcomes.labels, outcomes.naming
        numbers = Numbers.read(given, items, "prior")
        if numbers is None or (is_frame(given) and not _covers(numbers.names, outcomes)):
            numbers = Numbers(items, oracle.as_flat(filled(given, np.nan, "prior"), "prior").copy())
        elif not is_frame(given):
            _require_like_labels(numbers.names, outcomes)
        by_item = numbers.by_item(items, naming)
        if naming is not None:
            by_item[naming.of_item < 0] = np.nan
        outcomes.require_within_bounds(by_item, "prior")
        self._given, self._first = numbers, outcomes
        self._at_first = Numbers(outcomes.named.labels, frozen(outcomes.by_name(by_item)))

    def over(self, outcomes: Outcomes) -> Floats:
        """A guess within its bounds, or NaN, for each of `outcomes.named`."""
        if outcomes is self._first:
            return self._at_first.values
        guesses = outcomes.by_name(self._given.by_item(outcomes.labels, outcomes.naming))
        if self._first.naming is not None:  # a guess for an item holds for its outcome, under new items too
            guesses = np.where(np.isnan(guesses), self._at_first.at(outcomes.named.labels), guesses)
        return frozen(guesses.clip(outcomes.named.low, outcomes.named.high))


class FeatureTable:
    """Features by item or by outcome name, which follow the names into other games.

    Args:
        given: As for `Game(features=)`. A DataFrame may have rows for names that come later.
        outcomes: Those of the game that they were given for.
    """

    def __init__(self, given: Any, outcomes: Outcomes) -> None:
        self._names = outcomes.named.labels
        features = features_by_name(given, outcomes.labels, outcomes.naming)
        if (is_frame(given) or is_series(given)) and len(given) > len(self._names) and given.index.is_unique:
            names = Labels(given.index.tolist())
            if (positions_in(names, self._names) >= 0).all():
                self._names, features = names, as_features(given, names, "features")
        if features is None:
            raise TypeError("features must be an array or a DataFrame, not None")
        self._features = features

    def over(self, outcomes: Outcomes) -> Features:
        """A row for each of `outcomes.named`, all gaps for a name that the table lacks."""
        labels = outcomes.named.labels
        return (
            self._features
            if labels is self._names
            else self._features.take(positions_in(self._names, labels))
        )


def features_by_name(
    given: object, items: Labels, naming: Naming | None, like: Features | None = None
) -> Features | None:
    """A row for each outcome. Rows may also be given by item, if the items of one outcome agree."""
    if naming is None or given is None:
        return as_features(given, items, "features", like)
    try:
        return as_features(given, naming.names, "features", like)
    except ValueError as error:
        try:
            by_item = as_features(given, items, "features", like)
        except ValueError:
            raise error from None
    return None if by_item is None else _one_row_a_name(by_item, naming)


def _one_row_a_name(by_item: Features, naming: Naming) -> Features:
    first, named = naming.first_items(), np.flatnonzero(naming.of_item >= 0)
    own, firsts = by_item.take(named), by_item.take(first[naming.of_item[named]])
    blocks = zip(
        [own.numbers, *own.vectors.values()], [firsts.numbers, *firsts.vectors.values()], strict=True
    )
    if own.categories != firsts.categories or not all(_equal(*pair) for pair in blocks):
        raise ValueError(
            "features differ between items that share an outcome: give a row for each name in outcome_of, "
            f"as in {listing(naming.names, len(naming.names), most=2)}"
        )
    return by_item.take(first)


def _equal(first: Any, second: Any) -> bool:
    """Of two arrays or sparse matrices."""
    if is_sparse(first):
        return not (first != second).nnz
    return np.array_equal(first, second, equal_nan=True)


def _covers(table: Labels, outcomes: Outcomes) -> bool:
    """Whether a table has every row and column of the items, or of the named outcomes."""
    for labels in outcomes.labels, outcomes.named.labels:
        pairs = labels if isinstance(labels, Grid) else lines_of(labels)
        if pairs is not None and isinstance(table, Grid):
            sides = (table.rows, pairs.rows), (table.cols, pairs.cols)
            if all(name in given for given, needed in sides for name in needed):
                return True
    return False


def _require_like_labels(names: Labels, outcomes: Outcomes) -> None:
    """A name that no game has yet may come later, but not one of another form than the labels."""
    items, named = outcomes.labels, outcomes.named.labels
    later = [name for name in names if name not in items and name not in named]
    if not later:
        return
    if len(later) == len(names) and isinstance(items, VariableLabels):
        items.require_no_bare_index(later, "prior")
    forms = {_form(label) for labels in (items, named) for label in labels[:1000]}
    if strange := [name for name in later if _form(name) not in forms]:
        raise ValueError(
            f"prior has unknown names: {listing(strange, len(strange))}; "
            f"the known ones are {listing(named, len(named), most=3)}"
        )


def _form(name: object) -> tuple[int, bool]:
    """The length of a tuple, and whether it is text."""
    return len(name) if isinstance(name, tuple) else -1, isinstance(name, str)
