"""Rank-greedy selection: keep an action only if it shows something that the others do not."""

from collections.abc import Iterable

import numpy as np

from .._model import Game, Rows, Step, require_game
from ..oracles import Solution, TimeLimit
from ..oracles._arrays import Floats
from ..oracles._checks import listing
from ._cover import audited_cover, semi_bandit_cover
from ._probe import Prober
from ._set import ObserverSet, Round, Unobservable
from ._swap import improved_by_swaps

MAX_DENSE_OUTCOMES = 2000
_INDEPENDENT = 1e-7  # the least part of a unit vector that counts as outside a span
_CONFIRMATIONS = 3


def rank_greedy(game: Game) -> ObserverSet:
    """An observer set for any game, found through the oracle without enumerating solutions.

    For a linear reward it is enough that the rows span the differences of solutions; a non-linear one
    needs full rank. Raises `Unobservable` where the feedback does not give that.
    """
    require_game(game)
    if (sparse := _sparse_construction(game)) is not None:
        return sparse
    if game.n > MAX_DENSE_OUTCOMES:
        raise ValueError(
            f"rank-greedy selection takes at most {MAX_DENSE_OUTCOMES:,} outcomes with this feedback, "
            f"and the game has {game.n:,}: use Learner, which needs no observer set"
        )
    search = _Search(game)
    search.run()
    versions = [search.actions]
    if swapped := improved_by_swaps(search.prober, search.actions, search.basis):
        versions.append(swapped)
    # An extreme ignores the known part of an objective; `solution` completes it in the best way.
    built = [
        Round.of(game, [(game.oracle.solution(found.x), rows) for found, rows in actions])
        for actions in versions
    ]
    if not (whole := [observers for observers in built if observers.rank >= len(search.basis)]):
        raise ValueError(
            "the feedback is too badly scaled to invert: bring the entries of its matrices closer in size"
        )
    return ObserverSet(min(whole, key=lambda observers: observers.beta))


def _sparse_construction(game: Game) -> ObserverSet | None:
    view = Step(game).view
    if (s := view.audit_size) is None and not view.itemised:
        return None
    if not game.oracle.linear or game.oracle.ranges[0].min() < 0:
        return None
    return semi_bandit_cover(game) if s is None else audited_cover(game, s)


class _Search:
    def __init__(self, game: Game) -> None:
        self.game, self.prober, self._view = game, Prober(game), Step(game).view
        self.actions: list[tuple[Solution, Rows]] = []
        self._vectors = np.empty((game.n, game.n))
        self._rank = 0

    @property
    def basis(self) -> Floats:
        """Orthonormal rows that span all that the actions show."""
        return self._vectors[: self._rank]

    def run(self) -> None:
        game = self.game
        for x in () if self._view.informative is None else self._view.informative:
            self._keep_best([listed_observer(game, x)], np.zeros(game.n))
        confirmed = 0
        while self._rank < game.n and confirmed < _CONFIRMATIONS:
            direction = self._unseen_part(self.prober.rng.standard_normal(game.n))
            if self._keep_best(self.prober.detours(direction), direction):
                continue
            ends = self.prober.extremes(direction)
            if self._keep_best(ends, direction):
                confirmed = 0
                continue
            difference = ends[0].x - ends[1].x
            hidden = self._unseen_part(difference) if game.oracle.linear else direction
            if np.linalg.norm(hidden) <= _INDEPENDENT * np.linalg.norm(difference):
                if not all(end.optimal for end in ends):
                    raise TimeLimit("time ran out in the search for observers: raise the oracle's time_limit")
                confirmed += 1
            elif not any(self._keep_best([shot], direction) for shot in self.prober.long_shots(direction)):
                raise self._unobservable(hidden)
        if not self.actions:  # a single solution, and a silent one: a round must still take a step
            self.actions.append((ends[0], self._view.rows(ends[0])))

    def _unseen_part(self, vectors: Floats) -> Floats:
        for _ in range(2):  # the second pass removes the rounding error of the first
            vectors = vectors - vectors @ self.basis.T @ self.basis
        return vectors

    def _keep_best(self, solutions: Iterable[Solution], direction: Floats) -> bool:
        """Add the solution that shows the most that is new, for the noise in its rows. False if none does."""
        candidates = []
        for solution in solutions:
            rows = self.prober.view(solution, direction)
            matrix = rows.dense(self.game.n)[rows.sizes > 0]
            unseen = self._unseen_part(matrix / np.linalg.norm(matrix, axis=1, keepdims=True))
            if np.linalg.norm(unseen) > _INDEPENDENT:
                _, strengths, vectors = np.linalg.svd(unseen, full_matrices=False)
                worth = np.square(strengths).sum() * len(matrix) / len(rows.indices)
                candidates.append((worth, solution, rows, vectors[strengths > _INDEPENDENT]))
        if not candidates:
            return False
        _, solution, rows, new = max(candidates, key=lambda candidate: candidate[0])
        self._vectors[self._rank : self._rank + len(new)] = new
        self._rank += len(new)
        self.actions.append((solution, rows))
        return len(new) > 0

    def _unobservable(self, hidden: Floats) -> Unobservable:
        game = self.game
        suspects = np.argsort(-np.abs(hidden), kind="stable")
        never_seen = suspects[np.linalg.norm(self.basis, axis=0)[suspects] < _INDEPENDENT]
        named = never_seen if len(never_seen) else suspects[np.abs(hidden[suspects]) > _INDEPENDENT]
        how = "never seen" if len(never_seen) else "never seen apart from others"
        message = "the feedback cannot tell the solutions apart"
        if not self._view.searchable:
            message = (
                "no observer set was found; if some solutions are informative, "
                "pass them as Linear(matrix_of, observers=...)"
            )
        return Unobservable(
            f"{message}. Outcomes {how}: {listing(game.oracle.labels.take(named), len(named))}"
        )


def listed_observer(game: Game, x: Floats) -> Solution:
    try:
        return game.oracle.solution(x)
    except ValueError as error:
        raise ValueError(f"observers has {np.array2string(x, threshold=12)}, but {error}") from None
