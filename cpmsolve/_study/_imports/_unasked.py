"""Single sums that were not asked for, and the withdrawal of such feedback."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

import numpy as np

from ..._learners import Clock, Time, is_date
from ..._problem import Items, Observation, as_amounts, observed
from ...oracles._toolkit import Floats, as_count
from .._database import Row
from .._handle import Handle
from .._storage._codec import as_json, dumps, loads
from .._storage._keys import key_text, standard
from .._storage._log import Log, report_columns
from ._origins import first_with, origins_in


def observe(handle: Handle, items: Items, y: float, count: int, time: Time, key: object) -> None:
    amounts, dated = as_amounts(items, "items"), _dated(time)
    key = None if key is None else key_text(key)
    with handle.current() as replica:
        replica.ledger.clock.require_plausible([time])
        standing, means = replica.game.outcomes, replica.learner.estimate
        with handle.writing() as log:
            if key is not None and _was_observed(log, key, amounts, y, count, dated):
                return
            origin = first_with(amounts[0], origins_in(log), standing)
            observation = observed(origin.outcomes, amounts, y, count, 0)
            row = feedback_row(observation, time) | {
                "game": origin.game,
                "step_outcomes": origin.step_outcomes,
            }
            if origin.outcomes is standing:
                row["predicted"] = as_json((observation.rows @ means).tolist())
            log.add_event("observe")
            log.add_feedback([row | {"key": key}])


def retract(handle: Handle, records: Iterable[int]) -> None:
    if not isinstance(records, Iterable):
        raise TypeError(f"records must be a list of numbers from the index of history(), not {records!r}")
    numbers = sorted({as_count(record, "each of records") for record in records})
    with handle.writing() as log:
        if unknown := [number for number in numbers if number > log.tip.records]:
            raise ValueError(f"records has {unknown[0]}, which is not in the index of history()")
        rows = log.tables.among("feedback", numbers).values()
        for row in rows:
            if row["action"] is not None:
                raise ValueError(
                    f"record {row['record']} is the feedback of action {row['action']}: use amend"
                )
        if not (counting := [row for row in rows if row["retracted"] is None]):
            return
        log.tables.change("feedback", counting, retracted=log.add_event("retract"))
    handle.checkpoint()


def _was_observed(
    log: Log, key: str, items: tuple[list[Hashable], Floats], y: float, count: int, dated: str | None
) -> bool:
    """Whether this very call was made before. Its key is free for another value only once it is retracted."""
    earlier = log.tables.rows("feedback", key=key)
    for row in earlier:
        stored = log.numbers([row])
        if row["dated"] == dated and all(map(stored.outcomes.knows, items[0])):
            new = observed(stored.outcomes, items, y, count, 0)
            same_numbers = np.allclose(stored.y, new.y, rtol=1e-12, atol=0) and stored.counts == new.count
            if same_numbers and stored.rows.same_as(new.rows):
                return True
    for row in earlier:
        if row["retracted"] is None:
            raise ValueError(
                f"the key {loads(key)!r} was already observed with another value: to correct it, retract record "
                f"{row['record']} first"
            )
    return False


def feedback_row(observation: Observation, time: Time) -> Row:
    return report_columns(observation) | {"dated": _dated(time)}


def _dated(time: Time) -> str | None:
    if time is None:
        return None
    if is_date(time) and time == time:
        return dumps(standard(time))
    return dumps(Clock().times([time])[0])  # which refuses what is no time
