"""Whether a step poses the standing problem again, so that what was found for that still applies."""

from __future__ import annotations

from .._evidence import same_oracle
from .._problem import Step


def recurs(standing: Step, step: Step) -> bool:
    """Whether they have the same oracle."""
    return same_oracle(standing.game.oracle, step.game.oracle)


def is_whole(step: Step) -> bool:
    """Whether nothing is left out or pinned."""
    limits = step.restrictions
    return not any(len(each) for each in (limits.absent, limits.pinned, *limits.closed.values()))
