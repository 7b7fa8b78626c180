"""Choose what to play: information-directed sampling on a small pool of solutions.

Of the actions whose feedback can repay their cost in the steps left, it takes the one with the least
expected regret per unit of information.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from ..._belief import Posterior, one_thread
from ..._model import Choice, Rows, Step
from ..._state import Stateful
from ...oracles._arrays import Floats, Ints
from ...oracles._solution import altered
from ._information import Contest
from ._scout import Entry, Scout

_RIVALS = 24  # solutions kept because they may be best; a third as many are kept because they teach cheaply
_RIVAL_ITEMS = 50_000  # fewer are kept where they would have more items than this between them
_PAYBACK = 1.4  # a report is worth more than its own effect, since it can be followed up
_SHAKE = 0.4  # of a draw from the posterior


class Planner(Stateful):
    """Keeps the pool from one plan to the next. `awaited` counts the pending reports on some outcomes."""

    _remembered: ClassVar[tuple[str, ...]] = ("_scout", "_pool", "_sees_all")

    def __init__(
        self,
        standing: Step,
        posterior: Posterior,
        rng: np.random.Generator,
        awaited: Callable[[Ints], Floats],
    ) -> None:
        self._posterior, self._awaited = posterior, awaited
        self._scout = Scout(standing, posterior, rng)
        self._pool: list[Entry] = []
        self._sees_all = False  # the last leader's feedback covered all its items

    def plan(self, step: Step, steps: int, steps_left: int) -> Choice:
        """A restricted step leaves the pool as it is."""
        scout, whole = self._scout, not step.restrictions
        kept = self._pool if whole else []
        # A pool weighs a few changes at a time. Where every item is seen, many are worth trying at once.
        shake = _SHAKE * self._sees_all * math.sqrt(min(steps_left / (steps + 1), 1))
        shaken = [scout.drawn(step, shake)] if shake else []
        found = scout.find(step, fresh=not kept, busy=bool(shaken))
        pool = {entry[0]: entry for entry in (*found, *kept, *shaken)}
        keys, solutions, views = zip(*pool.values(), strict=True)

        size = step.view.audit_size
        with one_thread():
            contest = Contest(self._posterior, solutions, () if size else views, step.sign, self._awaited)
            audits, worth = contest.best_audits(size) if size else (None, contest.worth_of_views())
        leader, gaps, regret = contest.leader, contest.gaps, contest.stakes.sum()
        price = (regret + gaps) / (worth + 1e-200)
        repays = _PAYBACK * steps_left * (worth - worth[leader]) > gaps
        cheapest = min([leader, *np.flatnonzero(repays).tolist()], key=price.__getitem__)
        pick = max([cheapest, *(keys.index(entry[0]) for entry in shaken)], key=gaps.__getitem__)

        # Feedback that bears on the doubt settles about 1 / count of it. This is far less.
        if worth.max() * (1 + self._posterior.count) < 1e-4 * regret:
            scout.search_for_observers()
        self._sees_all = len(views[leader].indices) >= len(solutions[leader].indices) > 0
        if whole:
            room = max(3, min(_RIVALS, _RIVAL_ITEMS // (1 + len(solutions[leader].indices))))
            useful = {leader, *(-contest.stakes).argsort()[:room], *price.argsort()[: room // 3]}
            self._pool = [pool[keys[place]] for place in sorted(useful)]
            scout.aim(*contest.worth_of_each_outcome(), solutions[leader])

        solution, rows = solutions[pick], views[pick]
        if audits is not None and len(rows):
            rows = Rows.total(np.sort(audits[pick]))
        value = step.value(solution, self._posterior.mean)
        return Choice(altered(solution, value=value), rows, pick != leader)
