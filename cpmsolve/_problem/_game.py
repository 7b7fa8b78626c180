"""A game: the solutions on offer, what each one shows, and what each item is worth."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import Any, TypeAlias

import numpy as np

from ..oracles import Oracle
from ..oracles._toolkit import (
    Floats,
    Labels,
    Table,
    VariableLabels,
    Weights,
    as_count,
    as_number,
    as_oracle,
    as_pandas,
    frozen,
)
from ._arguments import as_bounds, as_naming, by_item, per_item
from ._by_name import Guesses, features_by_name
from ._carrying import argument_for_oracle
from ._feature_tables import as_features, is_like, require_same_columns
from ._features import Features
from ._feedback import Feedback, bound_to
from ._groups import require_groups_know
from ._naming import NameOf, Naming
from ._outcomes import FEATURES, Outcomes, described_by, kind_of_labels

Bounds: TypeAlias = "Sequence[Weights | None] | Sequence[tuple[float | None, float | None]] | Floats"

MOST_OUTCOMES = 50_000_000


class Game:
    """The problem of one step: an oracle, a feedback model, and what is known of the outcomes.

    An item is worth `volume * outcome + known`.

    Args:
        oracle: The solutions on offer: a built-in oracle, or any object with `n` and `best`.
        feedback: What a solution shows, such as `SemiBandit()`.
        bounds: The range of an outcome, as `(low, high)`, each one number for all items or one for each;
            or a list with such a tuple for each item. None leaves an end open, and equal ends say that
            the outcome is known.
        outcome_of: A mapping or a function from an item's label to the name of its outcome. Items with one
            name share one mean, and each use is a draw of its own. An item that maps to None has the outcome 0.
            Mappings in the other arguments may go by these names too; a name that is both means the item.
        features: What describes each outcome: an array, or a DataFrame by name, with numbers in any units,
            categories and gaps.
        row_features: Likewise for the rows of outcomes that are pairs.
        col_features: Likewise for their columns.
        prior: A guess at this step's means, in any layout that weights take, with NaN for no guess.
        volume: A number, one for each item, or for pairs a mapping or Series by row names or by column names.
        known: In the same layouts, and 0 by default. Once it is given, a MILP's coefficients on its unknown
            variables are no longer the first guess at the means.
        spend: What each item uses of a learner's budget, in the same layouts.
        change_cost: The price of each item in a solution that the solution in force lacks.
        max_changes: The most such items.

    Attributes:
        oracle: The oracle. A user's own object is wrapped, and so gets the abilities that it lacks.
        volume: A number for each item, flat. So are `known` and `spend`.

    Raises:
        TypeError: If an argument is of the wrong kind.
        ValueError: If an argument does not fit the oracle, or there are more than 50 million items.
    """

    def __init__(
        self,
        oracle: object,
        feedback: Feedback,
        bounds: Bounds = (0, 1),
        *,
        outcome_of: NameOf | None = None,
        features: Table | None = None,
        row_features: Table | None = None,
        col_features: Table | None = None,
        prior: Weights | None = None,
        volume: Weights = 1,
        known: Weights | None = None,
        spend: Weights = 0,
        change_cost: float = 0,
        max_changes: int | None = None,
    ) -> None:
        self.oracle: Oracle = as_oracle(oracle)
        if self.n > MOST_OUTCOMES:
            raise ValueError(
                f"a game is limited to {MOST_OUTCOMES:,} outcomes, by memory, and this has {self.n:,}: "
                "leave out the items that cannot matter, such as pairs that are not allowed"
            )
        self.feedback = feedback
        self.features, self.row_features, self.col_features = features, row_features, col_features
        given = {"bounds": bounds, "outcome_of": outcome_of, "prior": prior}
        given |= {"volume": volume, "known": known, "spend": spend}
        given |= {name: getattr(self, name) for name in FEATURES}
        self.given = {name: _copied(value) for name, value in given.items()}

        naming = as_naming(outcome_of, self.oracle)
        self._objective = self.oracle.stated_weights if known is None else None
        self.volume = per_item(volume, self.oracle, naming, "volume")
        if known is None:
            known = self._unlearned_objective(naming)
        self.known = per_item(known, self.oracle, naming, "known")
        self.spend = per_item(spend, self.oracle, naming, "spend")
        self.change_cost = as_number(change_cost, "change_cost", zero=True)
        self.max_changes = None if max_changes is None else as_count(max_changes, "max_changes", least=0)
        self.weighs = bool((self.volume != 1).any() or self.known.any())
        self.spends = bool(self.spend.any())
        self._check_worth()
        self.view = bound_to(feedback, self.oracle, self.volume, naming)
        self.outcomes = self._with_guesses(self._described(bounds, naming), prior)

    @property
    def n(self) -> int:
        """The number of items, which is the length of every flat array."""
        return self.oracle.n

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the most that each item's outcome can be. An open end is infinite."""
        return self.outcomes.low, self.outcomes.high

    def replace(self, **changes: Any) -> Game:
        """Copy the game with some arguments changed. Under another oracle, the others follow the names.

        If `known` is a MILP's own `weights`, it becomes the new MILP's.

        Args:
            **changes: Any arguments of `Game`.

        Returns:
            The new game.

        Raises:
            TypeError: If a game has no such argument.
            ValueError: If an argument that is kept does not cover the new oracle's items.
        """
        kept = "oracle", "feedback", "change_cost", "max_changes"
        arguments = {name: getattr(self, name) for name in kept} | self.given
        if unknown := changes.keys() - arguments.keys():
            raise TypeError(f"a game has no argument {unknown.pop()!r}: it has {', '.join(arguments)}")
        oracle = changes["oracle"] = as_oracle(changes.get("oracle", self.oracle))
        if oracle.labels is not self.oracle.labels or "outcome_of" in changes:
            outcome_of = changes.get("outcome_of", arguments["outcome_of"])
            arguments |= {
                name: argument_for_oracle(self, name, oracle, outcome_of)
                for name in self.given
                if name not in changes
            }
        game = Game(**arguments | changes)
        require_groups_know(game.view, game.outcomes, self.view, self.outcomes)
        return game

    def _unlearned_objective(self, naming: Naming | None) -> Floats | float:
        """The objective's coefficients on items that have no outcome: nothing will be learned in their place."""
        if self._objective is None or naming is None:
            return 0.0
        return np.where(naming.of_item < 0, self._objective, 0.0)

    def _check_worth(self) -> None:
        for name, numbers in ("volume", self.volume), ("spend", self.spend):
            if numbers.min(initial=0) < 0:
                bad = int(numbers.argmin())
                raise ValueError(
                    f"{name} must not be negative, but is {numbers[bad]} for {self.oracle.labels[bad]!r}"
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

    def _described(self, bounds: Bounds, naming: Naming | None) -> Outcomes:
        items = self.oracle.labels
        outcomes = Outcomes.of(items, *as_bounds(bounds, self.oracle, naming), naming)
        return outcomes.amended(
            **{name: _table(name, getattr(self, name), items, naming) for name in FEATURES}
        )

    def _with_guesses(self, outcomes: Outcomes, prior: Weights | Guesses | None) -> Outcomes:
        if prior is not None:
            if not isinstance(prior, Guesses):  # as `replace` carries it
                prior = Guesses(prior, self.oracle, outcomes)
            outcomes = outcomes.amended(prior=prior.over(outcomes))
        if self._objective is not None:
            guesses = _guesses_in(self._objective, outcomes)
            if np.nan_to_num(guesses).any() and not len(outcomes.outside_bounds(guesses)):
                outcomes = outcomes.amended(objective=frozen(outcomes.by_name(guesses)))
        return outcomes

    def require_usable_objective(self) -> None:
        """Refuse a MILP's objective that can be no first guess. A learner with no prior of its own calls this.

        Raises:
            ValueError: If a coefficient lies outside its outcome's bounds, and the game has no prior.
        """
        outcomes = self.outcomes
        if self._objective is None or outcomes.named.objective is not None or self.given["prior"] is not None:
            return
        if len(outside := outcomes.outside_bounds(_guesses_in(self._objective, outcomes))):
            bad = int(outside[0])
            raise ValueError(
                f"the model's objective has {self._objective[bad]:g} for {outcomes.labels[bad]!r}, outside the "
                f"game's bounds of {outcomes.low[bad]:g} to {outcomes.high[bad]:g}. If its coefficients are a "
                "guess at the outcomes, widen `bounds` or give another `prior`. If they are certain, and each "
                "outcome comes on top, give the game `known=oracle.weights`. `known=0` ignores them"
            )

    def __repr__(self) -> str:
        size = f"{self.outcomes.named.n:,} outcomes"
        if self.outcomes.shared is not None:
            size = f"{self.n:,} items and {size}"
        return f"Game({type(self.oracle).__name__} with {size}, {type(self.feedback).__name__})"


def _guesses_in(objective: Floats, outcomes: Outcomes) -> Floats:
    """By item. A variable that the objective leaves out has no guess if its outcome cannot be 0."""
    no_guess = (objective == 0) & ((outcomes.low > 0) | (outcomes.high < 0))
    if outcomes.name_of_item is not None:
        no_guess |= outcomes.name_of_item < 0
    return np.where(no_guess, np.nan, objective)


def _copied(given: Any) -> Any:
    """Its owner may change a table before `replace` reads it again."""
    given = as_pandas(given)
    return given.copy() if hasattr(given, "copy") and not callable(given) else given


def _table(
    argument: str, given: object, items: Labels, naming: Naming | None, like: Features | None = None
) -> Features | None:
    """One of a game's three tables of features."""
    if given is None:
        return None
    if argument == "features":
        return features_by_name(given, items, naming, like)
    names = items if naming is None else naming.names
    if kind_of_labels(names) != "pairs":
        raise ValueError("row_features and col_features need outcomes that are pairs: use features")
    return as_features(given, described_by(argument, names), argument, like)


def checked_means(game: Game, means: Weights, name: str = "means") -> Floats:
    """A flat copy of means given in any layout that the oracle takes or by outcome name, each within its bounds."""
    flat = game.oracle.as_weights(by_item(means, game.oracle, game.outcomes.naming, name), name).copy()
    game.outcomes.require_within_bounds(flat, name)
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
    require_groups_know(game.view, game.outcomes, standing.view, standing.outcomes)
    _require_same_sharing(standing.outcomes, game.outcomes)
    _require_same_labelling(standing.outcomes.named.labels, game.outcomes.named.labels)
    for name in FEATURES:
        like, today = getattr(standing.outcomes.named, name), getattr(game.outcomes.named, name)
        if like is None or today is None:
            require_same_columns(like, today, name)
        elif not is_like(today, like):
            game = copy(game)
            today = _table(name, game.given[name], game.outcomes.labels, game.outcomes.naming, like)
            game.outcomes = game.outcomes.amended(**{name: today})
    return game


def _require_same_sharing(standing: Outcomes, today: Outcomes) -> None:
    """A step that forgets `outcome_of` would start afresh on the same items, in silence."""
    if standing.shared is None or today.shared is not None:
        return
    for item in today.labels:
        if item in standing.labels and item not in standing.shared.labels:
            raise ValueError(
                f"game has no outcome_of, but the standing game's gives {item!r} a shared outcome: "
                "give it here too, or build the step's game with `replace`"
            )


def _require_same_labelling(standing: Labels, today: Labels) -> None:
    """A variable that went by its index and now goes by its name would start afresh, in silence."""
    if standing is today or not isinstance(standing, VariableLabels) or not isinstance(today, VariableLabels):
        return
    if both := standing.named_otherwise_in(today) or today.named_otherwise_in(standing):
        raise ValueError(
            f"game and the standing game label one variable as {both[0]!r} and as {both[1]!r}, so what was "
            "learned would not follow it. Labels are names where `unknown` has no indices, or two variables "
            "share one: give `unknown` alike in both, or give both games `outcome_of` by the variables' names"
        )
