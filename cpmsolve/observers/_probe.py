"""Find actions that show a given direction, through the oracle alone."""

from collections.abc import Iterator

import numpy as np

from .._problem import Game, Rows, Step
from ..oracles import Oracle, Solution
from ..oracles._toolkit import Floats
from ._stopwatch import Stopwatch

# Breaks ties, and spares a MILP solver from proving that every solution has the same value.
_NOISE = 1e-4
_DETOURS = 300  # to try along a direction that is not known to be level
_MOST_LEANED_BOTH_WAYS = 500  # outcomes; beyond, a slightly smaller β is not worth twice the time
_MOST_SOLVED = 200  # outcomes, for extremes that are NP-hard


class Prober:
    """A direction has a number for each outcome, and a solution lies `volume * x @ direction` along it."""

    def __init__(self, game: Game, stopwatch: Stopwatch) -> None:
        self.game, self.step, self.stopwatch = game, Step(game), stopwatch
        self.volume = _unit(game.volume)
        self.survey = game.oracle.survey()
        self.rng = np.random.default_rng(0)  # the same game always gets the same observers
        self._gave_up = False

    @property
    def proved(self) -> bool:
        """False if a search that found nothing has stood in for a proof that there is nothing."""
        return not self._gave_up and (self.survey is None or self.survey.proved)

    def give_up(self) -> None:
        """Go on as if there were nothing more to find, unless it is the search's own time that ran out."""
        self.stopwatch.seconds_left()
        self._gave_up = True

    def random_directions(self, count: int) -> Floats:
        """Gaussian directions that give each item an equal say, whatever its volume."""
        return self.rng.standard_normal((count, self.game.n)) / np.where(self.volume > 0, self.volume, 1)

    def extremes(self, direction: Floats) -> list[Solution]:
        """The solutions furthest along a direction and against it."""
        unit, noise = _unit(self.volume * direction), _NOISE * self.rng.standard_normal(self.game.n)
        if self.survey is not None:  # where the direction is no guide, leave an easy problem
            noise = self.step.sign * np.abs(noise)
        return [self.furthest(noise + unit), self.furthest(noise - unit)]

    def far_along(self, direction: Floats) -> list[Solution]:
        """The extremes. Where those are slow, detours: solutions that lean either way, through a main item."""
        if self.survey is None:
            return self.extremes(direction)
        self.stopwatch.seconds_left()
        found: list[Solution] = []
        unit, random = _unit(self.volume * direction), self.rng.random
        leans = [unit, -unit]
        if self.game.n > _MOST_LEANED_BOTH_WAYS:
            leans = [unit if random() < 0.5 else -unit]
        for lean in leans:
            chances = (np.square(lean.clip(min=0)) * self.game.oracle.ranges[1] + 1e-12).cumsum()
            costs = (np.abs(lean).mean() * random(len(lean)) - lean).clip(min=0) + 1e-3 * random(len(lean))
            found += self.survey.through(costs, int(chances.searchsorted(random() * chances[-1])))
        return found

    def is_level(self, direction: Floats) -> bool:
        """Whether it is known, with no search, that all solutions lie equally far along a direction."""
        return self.survey is not None and not self.survey.unexplained(self.volume * direction).any()

    def detours(self, direction: Floats) -> Iterator[Solution]:
        """Quick solutions through the items that may keep a direction from being level."""
        if self.survey is None:
            return
        if (chances := self.survey.unexplained(self.volume * direction) ** 2).any():
            for item in self.rng.choice(self.game.n, _DETOURS, p=chances / chances.sum()).tolist():
                self.stopwatch.seconds_left()
                yield from self.survey.through(self.rng.random(self.game.n) ** 4, item)

    def exact_extremes(self, direction: Floats) -> list[Solution]:
        """The extremes, after detours have shown nothing. None of them where that search might never end."""
        if is_out_of_reach(self.game.oracle):
            self.give_up()
            return []
        return self.extremes(direction)

    def further_candidates(self, direction: Floats) -> Iterator[Solution]:
        """Solutions to try when the extremes show nothing new: small and large ones, around each unseen item."""
        game = self.game
        unseen = np.argsort(-np.abs(direction))[: np.count_nonzero(np.abs(direction) > 1e-9)]
        for item in unseen[:50] if self.step.view.searchable else unseen:
            for others in (0.0, -0.5 / game.n, 0.5 / game.n):
                focus = others * self.rng.uniform(0.5, 1, game.n)
                focus[item] = 1
                yield from self.far_along(focus)
        for _ in range(50):
            yield from self.far_along(self.rng.standard_normal(game.n))
        if game.oracle.ranks and not (self.step.view.searchable and game.oracle.binary):
            # An informative solution may lie inside the hull of the others, where no weights make it best.
            yield from game.oracle.top(
                self.rng.uniform(*game.bounds), 100 if game.oracle.ranks_beyond_two else 2
            )

    def view(self, solution: Solution, direction: Floats) -> Rows:
        """The solution's rows. Where there is a choice of audit, the one that sees most of `direction`."""
        view = self.step.view
        if (s := view.audit_size) is None or len(solution.indices) <= s:
            return view.rows(solution)
        sizes = np.abs(direction[solution.indices]) if view.itemised else direction[solution.indices]
        ranked = np.argsort(sizes, kind="stable")
        audit = max(ranked[:s], ranked[-s:], key=lambda audit: abs(sizes[audit].sum()))
        return view.audit(np.sort(solution.indices[audit]))

    def furthest(self, weights: Floats) -> Solution:
        """The solution with the largest `x @ weights`, or the nearest that a non-linear reward comes to that."""
        game, seconds = self.game, self.stopwatch.seconds_left()
        if self.survey is not None:
            return self.survey.extreme(weights, seconds)
        if game.oracle.linear:
            return game.oracle.extreme(weights)
        # A non-linear reward is defined only within the bounds.
        low, high = game.bounds
        tilt = self.step.sign * _unit(weights)
        return game.oracle.best(np.clip(self.step.outcomes.middle + tilt * (high - low) / 2, low, high))


def is_out_of_reach(oracle: Oracle) -> bool:
    """Whether a solve under weights of mixed sign might never end."""
    return oracle.n > _MOST_SOLVED and oracle.survey() is not None


def _unit(direction: Floats) -> Floats:
    unit: Floats = direction / (np.abs(direction).max(initial=0) or 1)
    return unit
