"""Information-directed sampling on a small pool of solutions."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._models import Posterior
from .._problem import Choice, Played, Step, tie_break
from ..observers import Unobservable
from ..observers._default import default_observers
from ..observers._span import listed_observer
from ..oracles import Solution, TimeLimit, Unbounded
from ..oracles._toolkit import Floats, Ints, altered, dot
from ._information import Information
from ._protocol import Outlook, Policy
from ._standing import is_whole, recurs
from ._tuning import TUNING

_OBSERVERS_TRIED = 24
_MOST_OBSERVED = 3000  # outcomes, up to which the search for an observer set is affordable
_RIVAL_ITEMS = 5000  # fewer rivals are kept where they would have more items than this between them
_ENDLESS = 1e250  # steps, over which any feedback at all repays its cost

Pool = dict[float, Solution]
"""By fingerprint, which is far quicker to compare than a solution."""


class Appraisal(NamedTuple):
    """Each array has an entry for each solution."""

    pool: Pool
    information: Information
    values: Floats
    """Of its feedback."""
    audits: Ints | None
    costs: Floats
    """Its gap to the leader, and the price of its changes."""

    @classmethod
    def of(cls, pool: Pool, step: Step, posterior: Posterior, outlook: Outlook) -> Appraisal:
        information = Information(step, posterior, outlook, list(pool.values()))
        costs = information.gaps
        if step.price and step.previous is not None:
            costs = costs + step.price * (information.vectors @ ~np.isin(information.items, step.previous))
        return cls(pool, information, *information.value_of_feedback(), costs)

    @property
    def ratios(self) -> Floats:
        """The expected regret for each unit of information."""
        ratios: Floats = (self.information.regret + self.costs) / (self.values + 1e-200)
        return ratios

    def best(self, steps_left: float) -> int:
        """Of the solutions whose feedback repays their extra cost, the one with the least ratio."""
        greedy = int(self.costs.argmin())
        savings = TUNING.follow_up * steps_left * (self.values - self.values[greedy])
        repaying = np.flatnonzero(savings > self.costs - self.costs[greedy]).tolist()
        return min([greedy, *repaying], key=self.ratios.__getitem__)


class InformationDirected(Policy):
    """Plays the solution and the audit with the least regret for each unit of information (Russo and Van Roy, 2014).

    Unlike theirs it is not randomised, and does not square the regret, since its information is in reward units.

    Its pool has the best solutions under the mean, under a draw and with one item pushed in; the likeliest
    rivals and the cheapest teachers of earlier steps; and observers, where good solutions show too little.

    Args:
        standing: The standing game's step. Only solutions of its oracle are kept.
        solves: The most calls of the oracle in one ask.
    """

    _remembered = ("_kept", "_target")

    def __init__(self, standing: Step, solves: float) -> None:
        self._standing, self._solves = standing, solves
        self._kept: Pool = {}
        self._target: int | None = None  # an item that the leader lacks, and that is worth seeing

    def choose(self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator) -> Choice:
        again = recurs(self._standing, step)
        kept = self._kept if again else {}
        found = _pool(self._search(step, posterior, outlook, rng, again=again), step)
        appraisal = Appraisal.of(found | _usable(kept, step), step, posterior, outlook)
        greedy = int(appraisal.costs.argmin())
        # Feedback that bears on the rivals settles about 1 / steps of the regret. This is far less.
        blind = appraisal.values[greedy] * (1 + outlook.steps_done) <= 1e-4 * appraisal.information.regret
        if blind and again and not step.view.audit_size:
            some = [
                self._observers[place] for place in rng.permutation(len(self._observers))[:_OBSERVERS_TRIED]
            ]
            appraisal = Appraisal.of(
                appraisal.pool | _usable(_pool(some, step), step), step, posterior, outlook
            )

        # What settles a one-off problem repays nothing later, unless what looks best there shows nothing.
        steps_left = outlook.steps_left * (again or not appraisal.values[greedy])
        if not posterior.has_scale and not appraisal.values[greedy]:  # the first report may be worth anything
            steps_left = _ENDLESS
        pick = appraisal.best(steps_left)
        key = list(appraisal.pool)[pick]
        if key not in found and not step.allows(appraisal.pool[key]):
            appraisal = Appraisal.of(found, step, posterior, outlook)
            pick = appraisal.best(steps_left)

        audit = None if appraisal.audits is None else appraisal.audits[pick]
        exploring = pick != appraisal.costs.argmin()
        choice = step.play(list(appraisal.pool.values())[pick], audit=audit, exploring=exploring)
        return (
            choice._replace(notes=self._notes(appraisal, pick, rng)) if again and is_whole(step) else choice
        )

    def record(self, played: Played) -> None:
        if (notes := played.notes.get("pool")) is not None:
            dropped, added, self._target = notes
            kept = {key: each for key, each in self._kept.items() if key not in dropped}
            added = [altered(each, labels=self._standing.outcomes.labels) for each in added]
            self._kept = dict(list((kept | _pool(added, self._standing)).items())[-2 * TUNING.rivals :])

    def _search(
        self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator, *, again: bool
    ) -> list[Solution]:
        """With too few solves for all three ways, they take turns."""
        mean = posterior.mean

        def greedy() -> Solution:
            return step.solve(mean)

        def drawn() -> Solution:
            scale = math.exp(rng.uniform(*np.log(TUNING.draw_scales)))
            return step.priced(0).solve(mean + scale * (posterior.draw(rng) - mean))

        def pushed() -> Solution:
            """A bonus brings an item in, or up, under any oracle. Half the time it is any uncertain one."""
            item = self._target
            if item is None or not again or rng.random() < 0.5:
                item = _lottery(posterior.variance * (step.volume > 0), rng)
            reach = 4 * np.abs(step.weights(mean)).max() / (step.volume[item] or 1)
            bonus = reach + 12 * math.sqrt(posterior.variance.max())
            return step.solve(mean + step.sign * bonus * (np.arange(len(mean)) == item))

        ways = [greedy, drawn, pushed if again or not posterior.has_scale else drawn]
        if not posterior.variance.any():
            ways = [greedy]
        elif self._solves < len(ways):
            turn = outlook.steps_done % len(ways) if again and self._kept else 0
            ways = (ways[turn:] + ways[:turn])[: int(self._solves)]
        found = [ways[0]()]
        with contextlib.suppress(TimeLimit):
            for way in ways[1:]:
                found.append(way())
        return found

    def _notes(self, appraisal: Appraisal, pick: int, rng: np.random.Generator) -> dict[str, object]:
        """How the pool changes, and the next target."""
        information, keys = appraisal.information, list(appraisal.pool)
        leader = appraisal.pool[keys[information.leader]]
        room = max(3, min(TUNING.rivals, _RIVAL_ITEMS // (1 + len(leader.indices))))
        rivals, teachers = (
            (-information.improvements).argsort()[:room],
            appraisal.ratios.argsort()[: room // 3],
        )
        kept = [keys[place] for place in sorted({information.leader, pick, *rivals, *teachers})]
        odds, amounts = information.value_of_items, leader.amounts
        odds[information.items.searchsorted(leader.indices[amounts == amounts.max(initial=0)])] = 0
        target = int(information.items[_lottery(odds, rng)]) if odds.any() else None
        dropped = [key for key in self._kept if key not in kept]
        return {"pool": (dropped, [appraisal.pool[key] for key in kept if key not in self._kept], target)}

    @cached_property
    def _observers(self) -> list[Solution]:
        """Solutions that together show all that matters: the user's, or else any that can be found."""
        game, listed = self._standing.game, self._standing.view.informative
        if listed is not None:
            return [listed_observer(game, x) for x in listed]
        if game.n <= _MOST_OBSERVED and self._solves == math.inf:
            with contextlib.suppress(Unobservable, Unbounded, TimeLimit):
                return list(dict.fromkeys(action.solution for action in default_observers(game).actions))
        return []


def _pool(solutions: Iterable[Solution], step: Step) -> Pool:
    weights = tie_break(step.game.n)
    return {dot(solution, weights): solution for solution in solutions}


def _usable(pool: Pool, step: Step) -> Pool:
    """Those that have what the step pins, and nothing that it leaves out. `step.allows` has the last word."""
    limits = step.restrictions
    if not limits:
        return pool
    marks = np.zeros(step.game.n)
    marks[limits.absent], marks[limits.pinned] = -np.inf, 1
    return {
        key: each
        for key, each in pool.items()
        if marks[each.indices].sum() == len(limits.pinned) and step.within_limit(each)
    }


def _lottery(odds: Floats, rng: np.random.Generator) -> int:
    totals = odds.cumsum()
    return int(totals.searchsorted(rng.random() * totals[-1]))
