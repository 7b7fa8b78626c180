"""How a game's arguments follow the names when `replace` brings another oracle."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from ..oracles import Oracle
from ..oracles._toolkit import Floats, Ints, is_frame, is_mapping, is_positional, is_series
from ._arguments import as_naming, by_lines, is_number
from ._by_name import Guesses, Numbers
from ._naming import NameOf
from ._outcomes import FEATURES, Outcomes, described_by, positions_in


class _Game(Protocol):
    """What is read of the game that is being copied."""

    oracle: Oracle
    outcomes: Outcomes
    known: Floats
    given: dict[str, Any]


def argument_for_oracle(game: _Game, argument: str, oracle: Oracle, outcome_of: NameOf | None) -> object:
    """An argument for another oracle. One that was given by position must not slip onto other names."""
    given = game.given[argument]
    if given is None or argument == "outcome_of":
        return given
    if argument == "prior":
        return given if isinstance(given, Guesses) else Guesses(given, game.oracle, game.outcomes)
    if argument == "known" and _knows_its_objective(game):
        if oracle.stated_weights is not None:
            return oracle.stated_weights
        if type(oracle) is type(game.oracle):  # this model has no prices, but the next one may
            return np.zeros(oracle.n)
    if _suits_any_oracle(game, argument, shares=outcome_of is not None):
        return given

    ours, theirs = game.oracle.labels, oracle.labels
    if argument in FEATURES:
        naming = as_naming(outcome_of, oracle)
        ours = described_by(argument, game.outcomes.named.labels)
        theirs = described_by(argument, theirs if naming is None else naming.names)
    source = positions_in(ours, theirs)
    if (source >= 0).all():
        return _taken(game, argument, source)
    if not _has_names(given) and ((source >= 0) & (source != np.arange(len(source)))).any():
        raise ValueError(
            f"{argument} was given by position, and the new oracle has other names: give it anew"
        )
    return given


def _knows_its_objective(game: _Game) -> bool:
    """As after `known=oracle.weights`. The next model's prices then count, and not this one's."""
    stated = game.oracle.stated_weights
    if stated is None:  # the weights were all 0, unlike a plain `known=0`
        return isinstance(game.given["known"], np.ndarray) and not game.known.any()
    return np.array_equal(game.known, stated)


def _suits_any_oracle(game: _Game, argument: str, *, shares: bool) -> bool:
    """It is the same for all items, or it goes by names and may hold further ones."""
    given = game.given[argument]

    def suits(part: object) -> bool:
        if part is None or is_number(part):
            return True
        return shares and Numbers.read(part, game.oracle.labels, argument) is not None

    if argument in FEATURES:
        return _has_names(given) and not is_positional(given.index, None)
    if argument == "bounds":
        return all(map(suits, given))
    return suits(given) or bool(by_lines(given, game.oracle, argument))


def _taken(game: _Game, argument: str, positions: Ints) -> Any:
    if argument == "bounds":
        return game.outcomes.low[positions], game.outcomes.high[positions]
    return getattr(game.outcomes.named if argument in FEATURES else game, argument).take(positions)


def _has_names(given: object) -> bool:
    return is_frame(given) or is_series(given) or is_mapping(given)
