"""The paper's global observer set σ, and the estimate that it gives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._action import Action
from .._game import Game
from .._rows import Rows, offsets
from ..oracles import Solution
from ..oracles._arrays import Floats, Ints
from ._inverse import invert

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Unobservable(ValueError):
    """The feedback cannot tell some solutions apart, so no learner can be sure to find the best."""


class ObserverSet:
    """Actions that, played once each, give an unbiased estimate. `rotation` and `rank_greedy` build one."""

    beta: float
    """The paper's β_σ, or a proved upper bound on it: how far one round's estimate can be off in the unit cube."""
    beta_is_exact: bool
    rank: int

    def __init__(
        self, game: Game, solutions: Sequence[Solution], plays: Ints, rows: Rows, starts: Ints
    ) -> None:
        """Action i plays `solutions[plays[i]]`, and shows the rows from `starts[i]` to `starts[i + 1]`."""
        self._oracle, self._feedback = game.oracle, game.feedback
        self._solutions, self._plays, self._rows, self._starts = solutions, plays, rows, starts
        self._inverse, self._identified, self.rank, self.beta, exact = invert(rows, game.n)
        # The rows of one action count as free to vary apart, which they are unless they share an outcome.
        one_row_each = len(rows) == len(plays) and bool((np.diff(starts) == 1).all())
        self.beta_is_exact = exact and (one_row_each or len(self._draws[0]) == len(rows.indices))

    @classmethod
    def _from_actions(cls, game: Game, actions: Sequence[tuple[Solution, Rows]]) -> ObserverSet:
        solutions, rows = zip(*actions, strict=True)
        starts = offsets([len(part) for part in rows])
        return cls(game, solutions, np.arange(len(actions)), Rows.stack(rows), starts)

    @property
    def actions(self) -> Sequence[Action]:
        """The observers, each built when it is looked at."""
        return _Actions(self)

    @property
    def matrix(self) -> csr_array:
        """M_σ: the actions' matrices, stacked."""
        return self._rows.sparse(self._oracle.n)

    def __len__(self) -> int:
        return len(self._plays)

    def __repr__(self) -> str:
        relation = "=" if self.beta_is_exact else "<="
        return f"ObserverSet({len(self):,} actions, rank {self.rank:,}, beta {relation} {self.beta:.4g})"

    def _span(self, observer: int) -> slice:
        return slice(self._starts[observer], self._starts[observer + 1])

    def _observer(self, observer: int) -> tuple[Solution, Rows]:
        indptr = self._rows.indptr[self._starts[observer] : self._starts[observer + 1] + 1]
        entries = slice(indptr[0], indptr[-1])
        rows = Rows(indptr - indptr[0], self._rows.indices[entries], self._rows.data[entries])
        return self._solutions[self._plays[observer]], rows

    @property
    def _action_of_row(self) -> Ints:
        return np.arange(len(self)).repeat(np.diff(self._starts))

    @cached_property
    def _draws(self) -> tuple[Ints, Ints, Ints]:
        """The distinct (action, outcome) pairs that a round looks at, and which one each entry reads."""
        n = self._oracle.n
        pairs = self._action_of_row[self._rows.row_of_entry] * n + self._rows.indices
        distinct, read = np.unique(pairs, return_inverse=True)
        return *np.divmod(distinct, n), read

    def _gaps(self, game: Game, means: Floats, optimum: float) -> Floats:
        """Each observer's regret."""
        values = np.array([game.oracle.value(solution, means) for solution in self._solutions])
        gaps: Floats = game._sign * (optimum - values[self._plays])
        return gaps.clip(min=0)

    def _spread(self, game: Game) -> Floats:
        """Per outcome, the root of the summed squared ranges of the actions' shares in one round's estimate."""
        least, most = self._rows.reach(*game.bounds)
        ranges = Rows(np.arange(len(least) + 1), self._action_of_row, most - least).sparse(len(self))
        spread: Floats = np.sqrt((abs(self._inverse) @ ranges).power(2).sum(axis=1))
        return spread


class _Actions(Sequence[Action]):
    def __init__(self, observers: ObserverSet) -> None:
        self._observers = observers

    def __len__(self) -> int:
        return len(self._observers)

    def __getitem__(self, position: Any) -> Any:
        chosen = range(len(self))[position]
        if isinstance(chosen, range):
            return [self[observer] for observer in chosen]
        solution, rows = self._observers._observer(chosen)
        return Action(chosen, solution, True, rows, chosen)
