"""What needs the owner's attention. Each check gives a short title and a sentence, or nothing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._learners import day_of
from .._problem import positions_in
from .._wording import count, decimals, name_of
from ..oracles import Assignment
from ..oracles._toolkit import Ints, restrictions_of
from ._facts import Facts
from ._words import key_name, some

_PATIENCE = 7  # later decisions, before a result counts as missing
_PATIENCE_IF_OVERTAKEN = 3  # the same, once a later one's result is in
_MOST_CHANGES = 3
_MOST_OUTLIERS = 5
_MOST_GIVEN_UP = 0.2  # of the decisions


class Alert(NamedTuple):
    title: str
    sentence: str


def problems_of(facts: Facts) -> list[Alert]:
    return [*_unsolved(facts), *_uncovered(facts), *_drift(facts), *_outliers(facts), *_missing(facts)]


def _unsolved(facts: Facts) -> Iterator[Alert]:
    if facts.failure:
        yield Alert(f"no {facts.words.plan} was found", f"The solver says: {name_of(facts.failure)}.")


def _uncovered(facts: Facts) -> Iterator[Alert]:
    latest = facts.status.latest
    oracle = None if latest is None else latest.game.oracle
    if latest is None or not isinstance(oracle, Assignment) or (grid := oracle.grid) is None:
        return
    side = facts.job_side if facts.stream else 1
    used = positions_in(grid, facts.in_force or ())
    chosen = grid.coordinates(used[used >= 0])[side]
    names, got = (grid.rows, grid.cols)[side], np.bincount(chosen, minlength=grid.shape[side])
    wanted = _wanted_cover(oracle, side)
    wanted[restrictions_of(oracle, latest.unavailable).closed.get(("rows", "cols")[side], [])] = 0
    if len(short := np.flatnonzero(got < wanted)):
        short = short[np.argsort(got[short] / wanted[short], kind="stable")]
        shown = (
            f"{name_of(names[at])} has " + (f"{got[at]} of {wanted[at]}" if got[at] else "nobody")
            for at in short[:4]
        )
        name = key_name(latest.action.key, latest.action.id)
        sentence = f"In the latest {facts.words.plan} ({name}), {some(shown, len(short))}."
        yield Alert("work is uncovered", sentence)


def _wanted_cover(oracle: Assignment, side: int) -> Ints:
    """A limit is also a need, unless there is a minimum, any number will do, or it could never be reached."""
    most, others = (oracle.capacity, oracle.demand) if side == 0 else (oracle.demand, oracle.capacity)
    least = oracle.min_capacity if side == 0 else oracle.min_demand
    if oracle.partial is True or least.any() or others.sum() < most.sum():
        return np.maximum(least, np.minimum(most, 1))
    return np.array(most)


def _ago(facts: Facts, time: float) -> str:
    clock, latest = facts.learner.ledger.clock, facts.status.latest
    in_days = clock.real or (clock.dated and (latest is None or day_of(latest.action.key)))
    unit = "day" if in_days else facts.words.step
    return f"about {count(max(round(clock.now - time), 1), unit)} ago"


def _drift(facts: Facts) -> Iterator[Alert]:
    words = facts.words
    changes = [] if facts.belief is None or facts.history.empty else facts.belief.drift()
    title = "results seem to have shifted"
    for change in changes[:_MOST_CHANGES]:
        name = words.item(change.name) if change.kind == "outcome" else name_of(change.name)
        name = f"the stretch {name}" if words.route else name
        way = "better" if (change.after - change.before) * facts.step.sign > 0 else "worse"
        subject = "Results overall" if change.kind == "all" else f"Results for {name}"
        levels = f"from {words.result(change.before)} to {words.result(change.after)}"
        yield Alert(title, f"{subject} seem to have got {way} {_ago(facts, change.time)}, {levels}.")
    if len(changes) > _MOST_CHANGES:
        yield Alert(title, f"And {len(changes) - _MOST_CHANGES:,} more shifts.")


def _outliers(facts: Facts) -> Iterator[Alert]:
    outliers = [] if facts.belief is None or facts.history.empty else facts.belief.outliers()
    title = "some results need checking"
    for outlier in outliers[:_MOST_OUTLIERS]:
        report = (
            f"{outlier.y:,.10g} reported for {facts.words.items(outlier.items)} {_ago(facts, outlier.time)}"
        )
        expected = f"{outlier.expected:{decimals(abs(outlier.expected), 3)}}"
        yield Alert(
            title, f"Check the {report}: it is far from the expected {expected}, so it counts little."
        )
    if len(outliers) > _MOST_OUTLIERS:
        yield Alert(title, f"And {len(outliers) - _MOST_OUTLIERS:,} more such results.")


def _missing(facts: Facts) -> Iterator[Alert]:
    status, words = facts.status, facts.words
    noun = "results" if facts.game.view.audit_size is None else "audits"
    last_told = int(facts.history["id"].max()) if facts.history["id"].notna().any() else -1
    late = [
        action
        for action in facts.pending
        if status.asked - 1 - action.id >= (_PATIENCE_IF_OVERTAKEN if action.id < last_told else _PATIENCE)
    ]
    if late:
        names = some((key_name(action.key, action.id) for action in late[:3]), len(late))
        yield Alert(f"{noun} are missing", f"Results are overdue from {words.steps(len(late))}: {names}.")
    given_up = status.asked - status.told - len(facts.pending)
    if given_up > max(_MOST_GIVEN_UP * status.asked, 2):
        yield Alert(
            f"many {noun} were given up",
            f"{given_up:,} of {words.steps(status.asked)} were closed with no result, which slows the learning.",
        )
