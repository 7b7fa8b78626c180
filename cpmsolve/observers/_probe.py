"""Find actions that show a given direction, through the oracle alone."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from .._model import Game, Rows, Step
from ..oracles import Infeasible, Solution
from ..oracles._arrays import Floats

# Breaks ties, and spares a MILP solver from proving that every solution has the same value.
_NOISE = 1e-4
_DETOURS = 10


class Prober:
    def __init__(self, game: Game) -> None:
        self.game, self.step = game, Step(game)
        self.rng = np.random.default_rng(0)  # the same game always gets the same observers

    def extremes(self, direction: Floats) -> tuple[Solution, Solution]:
        """The solutions furthest along a direction and against it."""
        unit, noise = direction / np.abs(direction).max(), _NOISE * self.rng.standard_normal(self.game.n)
        if self.game.oracle._signs_are_slow:  # where the direction is no guide, leave an easy problem
            noise = self.step.sign * np.abs(noise)
        return self._furthest(noise + unit), self._furthest(noise - unit)

    def detours(self, direction: Floats) -> list[Solution]:
        """Stand-ins for the extremes where those are slow: good solutions through the direction's main items."""
        oracle, found = self.game.oracle, []
        if oracle._signs_are_slow:
            chances = np.square(direction) * oracle.ranges[1] + 1e-12
            for item in self.rng.choice(oracle.n, _DETOURS, p=chances / chances.sum()):
                with suppress(Infeasible):
                    found.append(oracle.best(self.rng.random(oracle.n) ** 2, include=[item]))
        return found

    def long_shots(self, direction: Floats) -> Iterator[Solution]:
        """Solutions to try when the extremes show nothing new: small and large ones, around each unseen item."""
        game = self.game
        unseen = np.argsort(-np.abs(direction))[: np.count_nonzero(np.abs(direction) > 1e-9)]
        for item in unseen[:50] if self.step.view.searchable else unseen:
            for others in (0.0, -0.5 / game.n, 0.5 / game.n):
                focus = others * self.rng.uniform(0.5, 1, game.n)
                focus[item] = 1
                yield from self.extremes(focus)
        for _ in range(50):
            yield from self.extremes(self.rng.standard_normal(game.n))
        if game.oracle.ranks and not (self.step.view.searchable and game.oracle.binary):
            # An informative solution may lie inside the hull of the others, where no weights make it best.
            yield from game.oracle.top(
                self.rng.uniform(*game.bounds), 100 if game.oracle._ranks_beyond_two else 2
            )

    def view(self, solution: Solution, direction: Floats) -> Rows:
        """The solution's rows. Where there is a choice of audit, the one that sees most of `direction`."""
        s = self.step.view.audit_size
        if s is None or len(solution.indices) <= s:
            return self.step.view.rows(solution)
        ranked = solution.indices[np.argsort(direction[solution.indices], kind="stable")]
        return self.step.view.audit(
            np.sort(max(ranked[:s], ranked[-s:], key=lambda audit: abs(direction[audit].sum())))
        )

    def _furthest(self, direction: Floats) -> Solution:
        game = self.game
        if game.oracle.linear:
            return game.oracle.extreme(direction)
        # A non-linear reward is defined only within the bounds.
        low, high = game.bounds
        tilt = self.step.sign * direction / np.abs(direction).max()
        return game.oracle.best(np.clip(self.step.outcomes.middle + tilt * (high - low) / 2, low, high))
