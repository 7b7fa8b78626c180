"""Make a learner agree with the log, when it cannot get there step by step."""

from __future__ import annotations

from itertools import pairwise
from typing import cast

import numpy as np

from .._learners._base import BaseLearner
from .._learners._rounds import RoundLearner
from .._rows import Rows, offsets
from ._carry import least_squares, renumbered, translated
from ._log import Log, Sums, column


def rebuild_from(log: Log, learner: BaseLearner, version: int) -> None:
    """Teach a new learner all the feedback at once."""
    counts = "SELECT count(*), count(*) FILTER (WHERE state IN ('pending', 'told')) FROM actions"
    learner._next_id, learner._steps = log.one(counts)
    if learner._next_id:  # the seed's first random numbers are spent
        fresh = np.random.default_rng([log.seed, log.head()[0]])
        learner._rng.bit_generator.state = fresh.bit_generator.state
    if not learner._adaptive:
        recount(log, learner, version)
        return
    rows, y = translated(log, log.sums(), learner.game, version)
    if len(rows):
        learner._observe(rows, y)


def recount(log: Log, fixed: BaseLearner, version: int) -> None:
    """Count the rounds afresh. An earlier game's report counts if a present observer shows the same rows."""
    learner, game = cast(RoundLearner, fixed), fixed.game
    records = log.all(
        "SELECT f.game, f.outcomes, f.coefficients, f.y, observer FROM feedback f JOIN actions ON action = id "
        "WHERE observer IS NOT NULL ORDER BY record"
    )
    sums, observers = Sums.read(records), learner.observers
    carrying = bool((sums.games != version).any())
    rows, _ = renumbered(log, sums, game, version)
    by_rows = {
        _key(observers._observer(place)[1]): place for place in range(len(observers) if carrying else 0)
    }
    places: dict[tuple[int, int], int | None] = {}
    reports = []
    spans = pairwise(offsets([len(y) for y in column(records, "y")]).tolist())
    for record, (start, stop) in zip(records, spans, strict=True):
        place = record["observer"]
        if record["game"] != version:
            if (old := (record["game"], place)) not in places:
                places[old] = by_rows.get(_key(rows.take(np.arange(start, stop))))
            place = places[old]
        if place is not None:
            reports.append((place, sums.y[start:stop]))
    awaited = "SELECT observer FROM actions WHERE state = 'pending' AND observer IS NOT NULL AND game = ?"
    learner._recount(reports, [place for (place,) in log.all(awaited, version)])
    if carrying:
        rows, y = translated(log, sums, game, version)
        # So many sightings of each outcome make a round.
        per_round = np.bincount(observers._rows.indices, minlength=game.n).clip(min=1)
        learner._carry(least_squares(rows, y, game), np.bincount(rows.indices, minlength=game.n) / per_round)


def _key(rows: Rows) -> object:
    return tuple(frozenset(zip(indices.tolist(), data.tolist(), strict=True)) for indices, data in rows)
