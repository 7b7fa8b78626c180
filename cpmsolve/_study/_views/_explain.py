"""Why the recommendation has an item, or leaves it out."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..._learners import BaseLearner
from ..._problem import Step
from ...oracles import Infeasible, Solution
from ...oracles._toolkit import Floats, Ints, in_order, listing


@dataclass(frozen=True)
class Explanation:
    """What `Study.explain` says of one outcome. Print it for a few sentences.

    Attributes:
        item: Its label.
        estimate: Its estimated mean.
        interval: A lower and an upper end for that mean.
        confidence: That of the interval.
        proved: True if the interval is a theorem, False if it is a statistical model's belief.
        observed: How many reported sums it was in.
        chosen: Whether the recommended solution has it.
        margin: The estimated reward lost by deciding otherwise: inf if no solution does, None if that is unknown.
        reason: Why the solution has it or lacks it, in words.
    """

    item: Hashable
    estimate: float
    interval: tuple[float, float]
    confidence: float
    proved: bool
    observed: int
    chosen: bool
    margin: float | None
    reason: str

    def __str__(self) -> str:
        basis = "proved" if self.proved else "the model's belief"
        low, high = self.interval
        return (
            f"{self.item!r} is estimated at {self.estimate:.3g}, between {low:.3g} and {high:.3g} with "
            f"{100 * self.confidence:g}% confidence ({basis}). Times observed: {self.observed:,}.\n{self.reason}"
        )


def explain(learner: BaseLearner, counts: Ints, item: Hashable, confidence: float) -> Explanation:
    game, means = learner.game, learner.estimate
    position = int(game.oracle.labels.positions([item], "item")[0])
    low, high = learner.intervals(confidence)
    recommendation = learner.recommend()
    step = learner.ledger.step(game, None, (), ())
    margin, reason = _why(step, means, recommendation.solution, position)
    return Explanation(
        item=game.oracle.labels[position],
        estimate=float(means[position]),
        interval=(float(low[position]), float(high[position])),
        confidence=confidence,
        proved=recommendation.proved,
        observed=int(counts[position]),
        chosen=position in recommendation.solution.indices,
        margin=margin,
        reason=reason,
    )


def _why(step: Step, means: Floats, plan: Solution, position: int) -> tuple[float | None, str]:
    game, oracle, chosen = step.game, step.oracle, position in plan.indices
    verdict = "It is in the plan" if chosen else "It is not in the plan"
    if not oracle.binary or not oracle.linear:
        if chosen and plan.order is not None:
            verdict += f", in place {in_order(plan).tolist().index(position) + 1} of {len(plan.indices)}"
        elif chosen:
            verdict += f", with the amount {plan.x[position]:.3g}"
        rank = 1 + int((step.sign * means > step.sign * means[position]).sum())
        return None, f"{verdict}. Its estimate ranks {rank:,} of {game.n:,}."
    weights, flipped = step.weights(means), [position]
    try:
        other = oracle.best(weights, exclude=flipped) if chosen else oracle.best(weights, include=flipped)
    except Infeasible:
        within = " within max_changes" if step.restrictions else ""
        return math.inf, f"{verdict}: {'every' if chosen else 'no'} solution{within} has it."
    margin = max(step.sign * (step.value(plan, means) - step.value(other, means)), 0.0)
    changes = [
        f"{verb} {listing(oracle.labels.take(items), len(items), most=4)}"
        for verb, first, second in (("adds", other, plan), ("drops", plan, other))
        if len(items := np.setdiff1d(first.indices, np.append(second.indices, position)))
    ]
    exact = plan.optimal and other.optimal
    rival = f"the best plan {'' if exact else 'found '}{'without' if chosen else 'with'} it"
    loss = f"worse by {margin:.3g}" if margin > 1e-9 * np.abs(weights).max() else "just as good"
    reason = f"{verdict}: {rival} is estimated to be {loss}"
    if changes:
        reason += f", and {' and '.join(changes)}"
    return margin if exact else None, f"{reason}."
