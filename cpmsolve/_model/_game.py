"""A game: the solutions on offer, what each one shows, and the range of the outcomes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..oracles import Oracle
from ..oracles._arrays import Floats, frozen
from ..oracles._checks import as_floats
from ..oracles._custom import as_oracle
from ..oracles._oracle import as_weights
from ._feedback import Feedback, View, bound_to
from ._outcomes import Outcomes


class Game:
    """An oracle, a feedback model, and `bounds`: the range of an outcome.

    `bounds` is `(low, high)`, each one number for all outcomes or one for each; or a list with a
    `(low, high)` tuple for each outcome.
    """

    def __init__(self, oracle: Any, feedback: Feedback, bounds: Any = (0, 1)) -> None:
        self.oracle: Oracle = as_oracle(oracle)
        self.feedback = feedback
        self._view = bound_to(feedback, self.oracle)
        self._outcomes = Outcomes(self.oracle.labels, *_as_bounds(bounds, self.oracle))

    @property
    def n(self) -> int:
        """The number of outcomes."""
        return self.oracle.n

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the most that each outcome can be."""
        return self._outcomes.low, self._outcomes.high

    def __repr__(self) -> str:
        return f"Game({type(self.oracle).__name__} with {self.n:,} outcomes, {type(self.feedback).__name__})"


def outcomes_of(game: Game) -> Outcomes:
    return game._outcomes


def view_of(game: Game) -> View:
    return game._view


def checked_means(game: Game, means: Any, name: str = "means") -> Floats:
    """A flat copy of means given in any layout that the oracle takes, each within its bounds."""
    flat, (low, high) = as_weights(game.oracle, means, name).copy(), game.bounds
    rounding = 1e-9 * (high - low)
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


def _as_bounds(bounds: Any, oracle: Oracle) -> tuple[Floats, Floats]:
    if not hasattr(bounds, "__len__") or len(bounds) not in (2, oracle.n):
        raise ValueError(f"bounds must be (low, high), each a number or one per outcome, not {bounds!r}")
    # With two outcomes, only the types tell a list of pairs from (lows, highs).
    listed_pairs = isinstance(bounds, list) and all(isinstance(pair, tuple) for pair in bounds)
    if len(bounds) != 2 or (oracle.n == 2 and listed_pairs):
        bounds = as_floats(bounds, "bounds").T
        if bounds.shape != (2, oracle.n):
            raise ValueError(f"bounds must be (low, high), or a pair per outcome, not shape {bounds.T.shape}")
    ends = (end if isinstance(end, Mapping) or np.ndim(end) else np.full(oracle.n, end) for end in bounds)
    low, high = (frozen(as_weights(oracle, end, "bounds").copy()) for end in ends)
    if not (low < high).all():
        bad = int(np.argmin(low < high))
        raise ValueError(
            f"bounds need low < high, but are ({low[bad]}, {high[bad]}) for {oracle.labels[bad]!r}"
        )
    return low, high
