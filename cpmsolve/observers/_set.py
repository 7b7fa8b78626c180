"""The paper's global observer set σ, and the estimate that it gives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, overload

import numpy as np

from .._problem import Action, Game, Rows, Step, offsets
from ..oracles import Solution
from ..oracles._toolkit import Floats, Ints
from ._inverse import invert
from ._probe import is_out_of_reach

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_PROJECTIONS = 10_000


class Unobservable(ValueError):
    """The feedback cannot tell some solutions apart, so no learner can be sure to find the best."""


class ObserverSet:
    """Actions that, played once each, give an unbiased estimate. `rotation` and `rank_greedy` build one.

    Attributes:
        beta: The paper's β_σ, or a proved upper bound on it: how far one round's estimate can be off in the unit
            cube.
        beta_is_exact: Whether `beta` is β_σ itself.
        rank: The rank of `matrix`.
        proved: Whether it is proved to tell all solutions apart. A heuristic, or a large road network, may leave
            that open.
    """

    def __init__(self, one_round: Round) -> None:
        self.round, self.proved = one_round, one_round.proved
        self.beta, self.beta_is_exact, self.rank = one_round.beta, one_round.beta_is_exact, one_round.rank

    @property
    def actions(self) -> Sequence[Action]:
        """The observers, each built when it is looked at."""
        return _Actions(self.round)

    @property
    def matrix(self) -> csr_array:
        """M_σ: the actions' matrices, stacked."""
        return self.round.rows.sparse(self.round.oracle.n)

    def __len__(self) -> int:
        return len(self.round)

    def __repr__(self) -> str:
        relation = "=" if self.beta_is_exact else "<="
        unproved = "" if self.proved else ", proved=False"
        return f"ObserverSet({len(self):,} actions, rank {self.rank:,}, beta {relation} {self.beta:.4g}{unproved})"


class Round:
    """Each observer once. Observer i plays `solutions[plays[i]]`, and shows rows `starts[i]` to `starts[i + 1]`."""

    def __init__(
        self,
        game: Game,
        solutions: Sequence[Solution],
        plays: Ints,
        rows: Rows,
        starts: Ints,
        proved: bool = True,
    ) -> None:
        self.oracle, self.feedback, self.volume, self.proved = game.oracle, game.feedback, game.volume, proved
        self.solutions, self.plays, self.rows, self.starts = solutions, plays, rows, starts
        self.inverse, self.identified, self.rank, self.beta, exact = invert(rows, game.n)
        # The rows of one action count as free to vary apart, which they are unless they share an outcome.
        one_row_each = len(rows) == len(plays) and bool((np.diff(starts) == 1).all())
        self.beta_is_exact = exact and (one_row_each or len(self.draws[0]) == len(rows.indices))

    @classmethod
    def of(cls, game: Game, actions: Sequence[tuple[Solution, Rows]], proved: bool) -> Round:
        solutions, rows = zip(*actions, strict=True)
        return cls(
            game, solutions, np.arange(len(actions)), Rows.stack(rows), offsets([*map(len, rows)]), proved
        )

    def __len__(self) -> int:
        return len(self.plays)

    def span(self, observer: int) -> slice:
        return slice(self.starts[observer], self.starts[observer + 1])

    def observer(self, observer: int) -> tuple[Solution, Rows]:
        rows = self.rows.between(self.starts[observer], self.starts[observer + 1])
        return self.solutions[self.plays[observer]], rows

    def observer_showing(self, rows: Rows) -> int | None:
        return self._by_rows.get(_key(rows))

    @cached_property
    def draws(self) -> tuple[Ints, Ints, Ints]:
        """The distinct (action, outcome) pairs that a round looks at, and which one each entry reads."""
        pairs = self._action_of_row[self.rows.row_of_entry] * self.oracle.n + self.rows.indices
        distinct, read = np.unique(pairs, return_inverse=True)
        return *np.divmod(distinct, self.oracle.n), read

    def gaps(self, step: Step, means: Floats, optimum: float) -> Floats:
        """Each observer's regret."""
        values = np.array([step.value(solution, means) for solution in self.solutions])
        gaps: Floats = step.sign * (optimum - values[self.plays])
        return gaps.clip(min=0)

    def estimate_ranges(self, game: Game) -> Floats:
        """Per outcome, the root of the summed squared ranges of the actions' shares in one round's estimate."""
        least, most = self.rows.reach(*game.bounds)
        ranges = Rows(np.arange(len(least) + 1), self._action_of_row, most - least).sparse(len(self))
        total: Floats = np.sqrt((abs(self.inverse) @ ranges).power(2).sum(axis=1))
        return total

    @cached_property
    def needs_bounds(self) -> bool:
        """Whether the oracle must be spared weights outside the bounds, as a large road network must."""
        return is_out_of_reach(self.oracle)

    def clipped(self, estimate: Floats, low: Floats, high: Floats) -> Floats:
        """An estimate within the bounds, except where it is a projection, which can rightly lie outside them.

        If the oracle `needs_bounds`, the means within them whose projection is nearest. No error grows by that.
        """
        clipped = np.where(self.identified, estimate.clip(low, high), estimate)
        if not self.needs_bounds or ((low <= clipped) & (clipped <= high)).all():
            return clipped
        unidentified = np.flatnonzero(~self.identified)
        wanted, bounds = estimate[unidentified], (low[unidentified], high[unidentified])
        means = wanted.clip(*bounds)
        for _ in range(_MOST_PROJECTIONS):  # projected gradient descent
            means, before = (means + self._projection @ (wanted - means)).clip(*bounds), means
            if np.abs(means - before).sum() <= 1e-12 * (high - low).sum():
                break
        clipped[unidentified] = means
        return clipped

    @cached_property
    def _projection(self) -> Floats:
        """On the span of the rows, among the outcomes that are not identified."""
        unidentified = np.flatnonzero(~self.identified)
        projection: Floats = (
            self.inverse[unidentified] @ self.rows.sparse(self.oracle.n)[:, unidentified].toarray()
        )
        return projection

    @property
    def _action_of_row(self) -> Ints:
        return np.arange(len(self)).repeat(np.diff(self.starts))

    @cached_property
    def _by_rows(self) -> dict[object, int]:
        return {_key(self.rows.between(*ends)): place for place, ends in enumerate(pairwise(self.starts))}


def _key(rows: Rows) -> object:
    return tuple(frozenset(zip(indices.tolist(), data.tolist(), strict=True)) for indices, data in rows)


class _Actions(Sequence[Action]):
    def __init__(self, one_round: Round) -> None:
        self.round = one_round

    def __len__(self) -> int:
        return len(self.round)

    @overload
    def __getitem__(self, position: int) -> Action: ...

    @overload
    def __getitem__(self, position: slice) -> list[Action]: ...

    def __getitem__(self, position: int | slice) -> Action | list[Action]:
        chosen = range(len(self))[position]
        if isinstance(chosen, range):
            return [self[observer] for observer in chosen]
        solution, rows = self.round.observer(chosen)
        return Action(chosen, solution, True, rows)
