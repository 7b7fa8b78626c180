"""Whether a step poses the standing problem again, so that what was found for that still applies."""

from __future__ import annotations

from .._evidence import same_oracle
from .._problem import Played, Step

_REPLAYED = "pool", "repeat", "leads"


def recurs(standing: Step, step: Step) -> bool:
    """Whether they have the same oracle."""
    return same_oracle(standing.game.oracle, step.game.oracle)


def outdated(played: Played) -> Played:
    """Without the notes that name solutions to play again. After an update they may be solutions no longer."""
    return played._replace(notes={name: note for name, note in played.notes.items() if name not in _REPLAYED})


def is_whole(step: Step) -> bool:
    """Whether nothing is left out or pinned."""
    limits = step.restrictions
    return not any(len(each) for each in (limits.absent, limits.pinned, *limits.closed.values()))
