"""A game: the solutions on offer, what each one shows, and what each item is worth."""

from __future__ import annotations

import dataclasses
from copy import copy
from typing import Any

import numpy as np

from ..oracles import Oracle
from ..oracles._toolkit import (
    Floats,
    Ints,
    Labels,
    as_count,
    as_number,
    as_oracle,
    is_frame,
    is_mapping,
    is_positional,
    is_series,
)
from ._arguments import as_bounds, by_lines, is_number, per_outcome
from ._feature_tables import as_features, is_like, require_same_columns
from ._feedback import Feedback, bound_to
from ._outcomes import Outcomes, kind_of, lines_of, positions_in

MOST_OUTCOMES = 50_000_000
FEATURES = "features", "row_features", "col_features"


class Game:
    """The problem of one step: an oracle, a feedback model, and what is known of the outcomes.

    Args:
        bounds: The range of an outcome, as `(low, high)`, each one number for all outcomes or one for each;
            or a list with such a tuple for each outcome. None leaves an end open, and equal ends say that
            the outcome is known.
        features: What describes each outcome: an array, or a DataFrame by name, with numbers in any units,
            categories and gaps. `row_features` and `col_features` describe an assignment's rows and columns.
        volume: An item is worth `volume * outcome + known`. Each is a number, one for each outcome, or for
            an assignment a mapping or Series by row names or by column names.
        change_cost: The price of each item in a solution that the solution in force lacks.
        max_changes: The most such items.
    """

    def __init__(
        self,
        oracle: Any,
        feedback: Feedback,
        bounds: Any = (0, 1),
        *,
        features: Any = None,
        row_features: Any = None,
        col_features: Any = None,
        volume: Any = 1,
        known: Any = 0,
        change_cost: float = 0,
        max_changes: int | None = None,
    ) -> None:
        self.oracle: Oracle = as_oracle(oracle)
        if self.n > MOST_OUTCOMES:
            raise ValueError(
                f"a game is limited to {MOST_OUTCOMES:,} outcomes, by memory, and this has {self.n:,}: "
                "list the pairs that matter as allowed"
            )
        self.feedback = feedback
        self.features, self.row_features, self.col_features = features, row_features, col_features
        self.volume = per_outcome(volume, self.oracle, "volume")
        self.known = per_outcome(known, self.oracle, "known")
        self.change_cost = as_number(change_cost, "change_cost", zero=True)
        self.max_changes = None if max_changes is None else as_count(max_changes, "max_changes", least=0)
        self.given = {"bounds": _copied(bounds), "volume": _copied(volume), "known": _copied(known)}
        self.given |= {name: _copied(getattr(self, name)) for name in FEATURES}
        self.weighs = bool((self.volume != 1).any() or self.known.any())
        self._check_worth()
        self.view = bound_to(feedback, self.oracle, self.volume)
        self.outcomes = self._described(*as_bounds(bounds, self.oracle))

    @property
    def n(self) -> int:
        """The number of outcomes."""
        return self.oracle.n

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the most that each outcome can be. An open end is infinite."""
        return self.outcomes.low, self.outcomes.high

    def replace(self, **changes: Any) -> Game:
        """A game with these arguments changed. Under another oracle, the others follow the outcomes' names."""
        kept = "oracle", "feedback", "change_cost", "max_changes"
        arguments = {name: getattr(self, name) for name in kept} | self.given
        if unknown := changes.keys() - arguments.keys():
            raise TypeError(f"a game has no argument {unknown.pop()!r}: it has {', '.join(arguments)}")
        if "oracle" in changes:
            changes["oracle"] = oracle = as_oracle(changes["oracle"])
            if oracle.labels is not self.oracle.labels:
                arguments = {
                    name: given if name in changes else self._carried(name, given, oracle.labels)
                    for name, given in arguments.items()
                }
        return Game(**arguments | changes)

    def _check_worth(self) -> None:
        if (self.volume < 0).any():
            bad = int(self.volume.argmin())
            raise ValueError(
                f"volume must not be negative, but is {self.volume[bad]} for {self.oracle.labels[bad]!r}"
            )
        limits_change = self.change_cost or self.max_changes is not None
        if (self.weighs or limits_change) and not self.oracle.linear:
            raise ValueError(
                "volume, known, change_cost and max_changes need a linear reward, not a `reward` of yours"
            )
        if limits_change and not self.oracle.binary:
            raise ValueError(
                "change_cost and max_changes count items, so they need solutions that are sets of items, "
                "but here x is not all 0 or 1"
            )

    def _described(self, low: Floats, high: Floats) -> Outcomes:
        labels, kind = self.oracle.labels, kind_of(self.oracle)
        tables = [as_features(self.features, labels, "features")]
        if self.row_features is not None or self.col_features is not None:
            if kind != "pairs":
                raise ValueError("row_features and col_features need outcomes that are pairs: use features")
            for name in FEATURES[1:]:
                tables.append(as_features(getattr(self, name), _described_by(name, labels), name))
        return Outcomes(labels, low, high, kind, *tables)

    def _carried(self, name: str, given: Any, labels: Labels) -> Any:
        """An argument for other labels. One that was given by position must not slip onto other names."""
        if self._suits_any_oracle(name, given):
            return given
        source = positions_in(_described_by(name, self.oracle.labels), _described_by(name, labels))
        if (source >= 0).all():
            return self._taken(name, source)
        if not _has_names(given) and ((source >= 0) & (source != np.arange(len(source)))).any():
            raise ValueError(
                f"{name} was given by position, and the new oracle has other names: give it anew"
            )
        return given

    def _suits_any_oracle(self, name: str, given: Any) -> bool:
        """It is the same for all outcomes, or it goes by names and may hold further ones."""
        if name in FEATURES:
            return given is None or (_has_names(given) and not is_positional(given.index, None))
        if name == "bounds":
            return all(end is None or is_number(end) for end in given)
        return name not in self.given or is_number(given) or bool(by_lines(given, self.oracle, name))

    def _taken(self, name: str, positions: Ints) -> Any:
        if name == "bounds":
            return tuple(end[positions] for end in self.bounds)
        return getattr(self.outcomes if name in FEATURES else self, name).take(positions)

    def __repr__(self) -> str:
        return f"Game({type(self.oracle).__name__} with {self.n:,} outcomes, {type(self.feedback).__name__})"


def _copied(given: Any) -> Any:
    """Its owner may change a table before `replace` reads it again."""
    return given.copy() if hasattr(given, "copy") else given


def _has_names(given: Any) -> bool:
    return is_frame(given) or is_series(given) or is_mapping(given)


def _described_by(argument: str, labels: Labels) -> Labels:
    if argument not in FEATURES[1:] or (lines := lines_of(labels)) is None:
        return labels
    return lines.rows if argument == "row_features" else lines.cols


def checked_means(game: Game, means: Any, name: str = "means") -> Floats:
    """A flat copy of means given in any layout that the oracle takes, each within its bounds."""
    flat = game.oracle.as_weights(means, name).copy()
    low, high = game.bounds
    rounding = 1e-9 * np.where(np.isfinite(high - low), high - low, 0) + 1e-12 * np.abs(flat)
    if (outside := (flat < low - rounding) | (flat > high + rounding)).any():
        bad = int(np.argmax(outside))
        raise ValueError(
            f"{name} has {flat[bad]:g} for {game.oracle.labels[bad]!r}, "
            f"outside the game's bounds of {low[bad]:g} to {high[bad]:g}"
        )
    return flat


def require_game(game: object) -> None:
    if not isinstance(game, Game):
        raise TypeError(f"game must be a Game(oracle, feedback), not {type(game).__name__}")


def require_alike(standing: Game, game: Game) -> Game:
    """A step's game, with features of the standing game's types. An error if what was learned cannot apply."""
    require_game(game)
    if game.oracle.maximize != standing.oracle.maximize:
        raise ValueError(
            f"game has the other direction: maximize is {game.oracle.maximize}, and in the standing game it is "
            f"{standing.oracle.maximize}"
        )
    for name in FEATURES:
        like, today = getattr(standing.outcomes, name), getattr(game.outcomes, name)
        if like is None or today is None:
            require_same_columns(like, today, name)
        elif not is_like(today, like):
            today = as_features(game.given[name], _described_by(name, game.outcomes.labels), name, like)
            game = copy(game)
            game.outcomes = dataclasses.replace(game.outcomes, **{name: today})  # type: ignore[arg-type]
    return game
