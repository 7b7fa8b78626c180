"""The search for actions whose rows, together, span the differences of solutions."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from .._problem import Game, Rows
from ..oracles import Solution
from ..oracles._toolkit import Floats, Ints, listing
from ._probe import Prober
from ._set import Unobservable

Observer = tuple[Solution, Rows]

_INDEPENDENT = 1e-7  # the least part of a unit vector that counts as outside a span
_CONFIRMATIONS = 3


class SpanSearch:
    """Adds observers until no two solutions differ along a direction that they do not show."""

    def __init__(self, prober: Prober) -> None:
        self._prober, self._game, self._view = prober, prober.game, prober.step.view
        self.observers: list[Observer] = []
        self.unseen = np.eye(self._game.n)
        """Orthonormal columns that span all that the observers do not show."""

    @property
    def rank(self) -> int:
        return len(self.unseen) - self.unseen.shape[1]

    def run(self) -> None:
        game, prober = self._game, self._prober
        for x in () if self._view.informative is None else self._view.informative:
            self._keep([np.zeros(game.n)], [[listed_observer(game, x)]])
        confirmed = 0
        with prober.stopwatch.stage("finding observers", game.n) as advance:
            while (left := self.unseen.shape[1]) and confirmed < _CONFIRMATIONS:
                # A pass over `unseen` costs more than a solve in a large game, so directions share one.
                batch = max(min(game.n // 50, left // 8), 1)
                directions = list(prober.random_directions(batch) @ self.unseen @ self.unseen.T)
                found = [prober.far_along(direction) for direction in directions]
                grew = self._keep(directions, found) or self._grows_or_is_level(directions[0], found[0])
                confirmed = 0 if grew else confirmed + 1
                advance(left - self.unseen.shape[1])
        if not self.observers:  # a single solution, and a silent one: a round must still take a step
            only = game.oracle.best(prober.step.outcomes.middle)
            self.observers.append((only, self._view.rows(only)))

    def _grows_or_is_level(self, direction: Floats, found: list[Solution]) -> bool:
        """For a direction along which `found` show nothing new. False if no solutions differ along it."""
        prober = self._prober
        if prober.survey is not None:
            if prober.is_level(direction):
                return False
            for detour in prober.detours(direction):
                if self._keep([direction], [[detour]]):
                    return True
                found.append(detour)
            found.sort(key=lambda solution: float(prober.volume * solution.x @ direction))
            if self._hidden(found, direction) is None:
                found = prober.exact_extremes(direction)
                if self._keep([direction], [found]):
                    return True
        if (hidden := self._hidden(found, direction)) is None:
            if not all(end.optimal for end in found):
                prober.give_up()
            return False
        if not any(self._keep([direction], [[other]]) for other in prober.further_candidates(direction)):
            raise self._unobservable(hidden)
        return True

    def _hidden(self, found: list[Solution], direction: Floats) -> Floats | None:
        """What the observers cannot see of the difference between the first and the last, if anything."""
        if not self._game.oracle.linear:
            return direction
        if not found:
            return None
        difference = self._prober.volume * (found[0].x - found[-1].x)
        hidden: Floats = self.unseen @ (difference @ self.unseen)
        return hidden if np.linalg.norm(hidden) > _INDEPENDENT * np.linalg.norm(difference) else None

    def _keep(self, directions: Iterable[Floats], choices: Iterable[Sequence[Solution]]) -> bool:
        """From each choice, add the solution that shows most that is new, for its noise. False if none does."""
        new = np.empty((0, self.unseen.shape[1]))  # in the coordinates of `unseen`
        for direction, solutions in zip(directions, choices, strict=True):
            candidates = []
            for solution in solutions:
                rows = self._prober.view(solution, direction)
                shown = times(scaled(rows, 2), self.unseen)
                # The second pass removes the rounding error of the first.
                for _ in range(2 if len(new) else 0):
                    shown -= shown @ new.T @ new
                if (size := float(np.linalg.norm(shown))) > _INDEPENDENT:
                    candidates.append((size**2 * len(shown) / len(rows.indices), solution, rows, shown))
            if candidates:
                _, solution, rows, shown = max(candidates, key=lambda candidate: candidate[0])
                _, strengths, vectors = np.linalg.svd(shown, full_matrices=False)
                if strengths[0] > _INDEPENDENT:
                    new = np.vstack([new, vectors[strengths > _INDEPENDENT]])
                    self.observers.append((solution, rows))
        if len(new):
            self.unseen = _without(self.unseen, new)
        return len(new) > 0

    def _unobservable(self, hidden: Floats) -> Unobservable:
        suspects = np.argsort(-np.abs(hidden), kind="stable")
        seen = list(chain.from_iterable(rows.indices.tolist() for _, rows in self.observers))
        never_seen = suspects[~np.isin(suspects, seen)]
        named = never_seen if len(never_seen) else suspects[np.abs(hidden[suspects]) > _INDEPENDENT]
        how = "never seen" if len(never_seen) else "never seen apart from others"
        message = "the feedback cannot tell the solutions apart"
        if not self._view.searchable:
            message = (
                "no observer set was found; if some solutions are informative, "
                "pass them as Linear(matrix_of, observers=...)"
            )
        return Unobservable(
            f"{message}. Outcomes {how}: {listing(self._game.oracle.labels.take(named), len(named))}"
        )


def listed_observer(game: Game, x: Floats) -> Solution:
    try:
        return game.oracle.solution(x)
    except ValueError as error:
        raise ValueError(f"observers has {np.array2string(x, threshold=12)}, but {error}") from None


def scaled(rows: Rows, norm: int) -> list[tuple[Ints, Floats]]:
    """The outcomes and coefficients of each row that shows anything, brought to a 1-norm or 2-norm of 1."""
    return [(indices, data / size) for indices, data in rows if (size := np.linalg.norm(data, norm))]


def times(rows: Sequence[tuple[Ints, Floats]], matrix: Floats) -> Floats:
    """Sparse rows times a matrix."""
    return np.array([data @ matrix[indices] for indices, data in rows]).reshape(len(rows), matrix.shape[1])


def _without(columns: Floats, mixes: Floats) -> Floats:
    """Orthonormal columns for what is left of a span, less some mixes of its columns. By Householder's method."""
    from scipy.linalg import lapack

    reflectors, factors, _, _ = lapack.dgeqrf(mixes.T)
    turned: Floats = lapack.dormqr("L", "T", reflectors, factors, columns.T, 64 * (len(columns) + 65))[0]
    return np.ascontiguousarray(turned[len(mixes) :].T)
