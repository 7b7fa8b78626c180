"""Make a learner agree with the log, when it cannot get there step by step."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._learners._base import BaseLearner
from .._learners._rounds import RoundLearner
from .._rows import Rows
from ..oracles._arrays import Floats
from ._carry import least_squares, renumbered, translated
from ._log import Entry, Log, Sums, column


class ObserverIndex:
    """Finds the observer that shows given rows. Its stored place is a hint: the set may have changed."""

    def __init__(self, learner: RoundLearner) -> None:
        self.learner, self._observers = learner, learner.observers

    @cached_property
    def digest(self) -> str:
        rows = self._observers._rows
        parts = rows.indptr, rows.indices, rows.data, self._observers._starts
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:32]

    def find(self, rows: Rows, hint: int) -> int | None:
        key = _key(rows)
        if hint < len(self._observers) and _key(self._observers._observer(hint)[1]) == key:
            return hint
        return self._places.get(key)

    def placed(self, entry: Entry) -> Entry:
        if entry.action._observer is None:
            return entry
        observer = self.find(entry.action._rows, entry.action._observer)
        return entry._replace(action=replace(entry.action, _observer=observer))

    @cached_property
    def _places(self) -> dict[object, int]:
        return {_key(self._observers._observer(place)[1]): place for place in range(len(self._observers))}


def _key(rows: Rows) -> object:
    return tuple(frozenset(zip(indices.tolist(), data.tolist(), strict=True)) for indices, data in rows)


def rebuild_from(log: Log, learner: BaseLearner, index: ObserverIndex | None, version: int) -> None:
    """Teach a new learner all the feedback at once."""
    counts = "SELECT count(*), count(*) FILTER (WHERE state IN ('pending', 'told')) FROM actions"
    learner._next_id, learner._steps = log.one(counts)
    if learner._next_id:  # the seed's first random numbers are spent
        learner._rng.bit_generator.state = np.random.default_rng(
            [log.seed, log.head()[0]]
        ).bit_generator.state
    if index is not None:
        recount(index, log, version)
        return
    rows, y = translated(log, log.sums(), learner.game, version)
    if len(rows):
        learner._observe(rows, y)


def recount(index: ObserverIndex, log: Log, version: int) -> None:
    """Count the rounds afresh. A report from any version counts if a present observer shows the same rows."""
    learner, game = index.learner, index.learner.game
    records = log.all(
        "SELECT f.game, f.outcomes, f.coefficients, f.y, observer FROM feedback f JOIN actions ON action = id "
        "WHERE observer IS NOT NULL ORDER BY record"
    )
    sums = Sums.read(records)
    rows, _ = renumbered(log, sums, game, version)
    places: dict[object, int | None] = {}
    reports: list[tuple[int, Floats]] = []
    start = 0
    for record, y in zip(records, column(records, "y"), strict=True):
        stop, same = start + len(y), (record["game"], record["outcomes"], record["coefficients"])
        if same not in places:
            places[same] = index.find(rows.take(np.arange(start, stop)), record["observer"])
        if (place := places[same]) is not None:
            reports.append((place, sums.y[start:stop]))
        start = stop
    waiting = log.entries("state = 'pending' AND observer IS NOT NULL AND game = ?", version)
    awaited = [index.placed(entry).action._observer for entry in waiting]
    learner._recount(reports, [place for place in awaited if place is not None])
    if (sums.games != version).any():
        rows, y = translated(log, sums, game, version)
        # So many sightings of each outcome make a round.
        per_round = np.bincount(learner.observers._rows.indices, minlength=game.n).clip(min=1)
        learner._carry(least_squares(rows, y, game), np.bincount(rows.indices, minlength=game.n) / per_round)
