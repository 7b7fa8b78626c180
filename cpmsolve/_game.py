"""A game: the solutions on offer, what each one shows, and the range of the outcomes."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ._feedback import Feedback
from ._rows import Rows
from .oracles import Oracle, Solution
from .oracles._arrays import Floats, frozen
from .oracles._checks import as_floats, listing
from .oracles._custom import as_oracle
from .oracles._oracle import as_weights
from .oracles._solution import altered

# Far above rounding error in any solver, and far below any difference that feedback could resolve.
_TIE_BREAK = 1e-7


class Game:
    """An oracle, a feedback model, and `bounds`: the range of an outcome.

    `bounds` is `(low, high)`, each one number for all outcomes or one for each; or a list with a
    `(low, high)` tuple for each outcome.
    """

    def __init__(self, oracle: Any, feedback: Feedback, bounds: Any = (0, 1)) -> None:
        if not isinstance(feedback, Feedback):
            raise TypeError(
                f"feedback must be a model such as AuditedSum(3) or SemiBandit(), not {feedback!r}"
            )
        self.oracle: Oracle = as_oracle(oracle)
        self.feedback = feedback
        self._low, self._high = _as_bounds(bounds, self.oracle)
        self._view = feedback._bind(self.oracle)

    @property
    def n(self) -> int:
        """The number of outcomes."""
        return self.oracle.n

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the most that each outcome can be."""
        return self._low, self._high

    @property
    def _sign(self) -> int:
        """Turns a value into a gain."""
        return 1 if self.oracle.maximize else -1

    @cached_property
    def _middle(self) -> Floats:
        return frozen((self._low + self._high) / 2)

    @cached_property
    def _scale(self) -> float:
        """The unit in which the outcomes fit the unit cube."""
        return float((self._high - self._low).max())

    @cached_property
    def _lipschitz(self) -> float:
        """The paper's L. It is the same in the user's units and in the unit cube."""
        if self.oracle.linear:
            return self.oracle.max_norm
        if self.oracle.lipschitz is None:
            raise ValueError("a non-linear reward needs `lipschitz`: give it to the oracle")
        return self.oracle.lipschitz

    @cached_property
    def _jitter(self) -> Floats:
        return _TIE_BREAK * (self._high - self._low) * np.random.default_rng(0).random(self.n)

    def _greedy(self, means: Floats, oracle: Oracle | None = None) -> Solution:
        """The best solution under `means`. Ties break the same way whatever the oracle solved before."""
        oracle = oracle or self.oracle
        if oracle.repeatable or not oracle.linear:
            return oracle.best(means)
        solution = oracle.best(means + self._jitter)
        return altered(solution, value=oracle.value(solution, means))

    def _checked_means(self, means: Any, name: str = "means") -> Floats:
        """A flat copy of means given in any layout that the oracle takes, each within its bounds."""
        flat = as_weights(self.oracle, means, name).copy()
        rounding = 1e-9 * (self._high - self._low)
        outside = (flat < self._low - rounding) | (flat > self._high + rounding)
        if outside.any():
            bad = int(np.argmax(outside))
            raise ValueError(
                f"{name} has {flat[bad]:g} for {self.oracle.labels[bad]!r}, "
                f"outside the game's bounds of {self._low[bad]:g} to {self._high[bad]:g}"
            )
        return flat

    def _checked_feedback(self, rows: Rows, y: Any) -> Floats:
        """`y` as one number per row, each within what its row can show."""
        if y is None and len(rows):
            raise TypeError("y is None; if the feedback will never come, cancel the action")
        values = np.array(as_floats([] if y is None else y, "y"), ndmin=1)
        if values.shape != (len(rows),):
            got = len(values) if values.ndim == 1 else f"shape {values.shape}"
            raise ValueError(f"y must have length {len(rows)}, one number per observed row, not {got}")
        least, most = rows.reach(self._low, self._high)
        rounding = 1e-9 * (np.abs(least) + np.abs(most))
        possible = (least - rounding <= values) & (values <= most + rounding)
        if not possible.all():
            row = int(np.argmin(possible))
            items = self.oracle.labels.take(rows.take(np.array([row])).indices)
            raise ValueError(
                f"y = {values[row]:.10g} is outside its possible range for [{listing(items, len(items))}], "
                f"{least[row]:.10g} to {most[row]:.10g}: check the feedback, or the game's bounds"
            )
        return values

    def __repr__(self) -> str:
        return f"Game({type(self.oracle).__name__} with {self.n:,} outcomes, {type(self.feedback).__name__})"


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
