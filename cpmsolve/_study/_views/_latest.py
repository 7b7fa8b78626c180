"""The latest ask's step. It takes an oracle, so it is rebuilt only for the calls that speak of it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..._learners import BaseLearner
from ..._problem import Step
from .._handle import Handle
from .._storage._games import is_solvable
from .._storage._reader import value_in


@contextmanager
def learner_at_latest_step(handle: Handle) -> Iterator[BaseLearner]:
    """The learner, up to date and with its `latest_step`, as one in memory has it."""
    with handle.current() as replica:
        learner, standing = replica.learner, replica.learner.latest_step
        learner.latest_step = _latest_step(handle) or standing
        try:
            yield learner
        finally:
            learner.latest_step = standing


def _latest_step(handle: Handle) -> Step | None:
    replica = handle.replica
    if not replica.ledger.next_id:
        return None
    with handle.reading() as log:
        row = log.tables.get("actions", replica.ledger.next_id - 1)
        game, baseline = handle.game_of(row), log.solution(row, "baseline")
    if is_solvable(game):
        with suppress(ValueError):  # the study has been updated to an unlike game since
            unavailable, pin = value_in(row, "unavailable") or (), value_in(row, "pin") or ()
            step = replica.ledger.step(replica.game, game, unavailable, pin)
            step.baseline = baseline
            return step
    return None
