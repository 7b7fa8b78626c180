"""An ask with a key that was used before. It gets the stored action, as long as that meets its arguments."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._problem import Game, positions_in, require_alike
from ..oracles import Oracle
from ..oracles._toolkit import Ints, listing, restrictions_of
from ._database import Row
from ._replay._given import own_game
from ._replay._replica import Replica
from ._storage._games import described, self_contained
from ._storage._log import Entry


def require_same_ask(
    replica: Replica, entry: Entry, row: Row, game: Game | None, unavailable: Any, pin: Any, previous: Any
) -> None:
    """`row` has the arguments as they would be stored. Those that are as before need no check."""
    same = {name for name in row if row[name] == entry.row[name]}
    unavailable, pin = () if "unavailable" in same else unavailable, () if "pin" in same else pin
    if fault := _fault(replica, entry, game, unavailable, pin, None if "previous" in same else previous):
        action, today = entry.action, game or replica.game
        advice = "for a new decision, cancel it and ask with another key"
        if today.change_cost or today.max_changes is not None:
            advice += f", and with previous=... unless action {action.id} was really used"
        raise ValueError(f"the key {action.key!r} already has action {action.id}, which {fault}: {advice}")


def _fault(
    replica: Replica, entry: Entry, game: Game | None, unavailable: Any, pin: Any, previous: Any
) -> str | None:
    """How an action fails what a repeated ask wants of it beyond the first."""
    row, solution = entry.row, entry.action.solution
    if game is not None:
        game = require_alike(replica.game, game)
    description = None if game is None else described(game)
    if (
        description
        and self_contained(description)
        and replica.log.parts.digest(description) == row["step_game"]
    ):
        game = None
    elif game is not None and not row["step_game"] and own_game(replica, game) is None:
        game = None  # the standing game, even if it has been updated since
    if game is None and not unavailable and not pin and previous is None:
        return None
    own = replica.game_of(row)
    today = game or (own if row["step_game"] else replica.game)
    in_force = solution if previous is None else previous
    step = replica.ledger.step(replica.game, today, unavailable, pin, in_force)
    labels, restrictions = today.oracle.labels, step.restrictions
    used = positions_in(labels, entry.outcomes.labels.take(solution.indices))
    if np.isin(used, restrictions.absent).any():
        absent = list(_absent_among(today.oracle, unavailable, used))
        return f"uses {listing(absent, len(absent))}, now unavailable"
    if len(missing := np.setdiff1d(restrictions.pinned, used)):
        return f"lacks the pin {listing(labels.take(missing), len(missing))}"
    if today.max_changes is not None and len(np.setdiff1d(used, restrictions.previous)) > today.max_changes:
        return f"makes more than max_changes={today.max_changes} changes to previous"
    if game is None:
        return None
    if len(gone := solution.indices[used < 0]):
        return f"uses {listing(entry.outcomes.labels.take(gone), len(gone))}, which this game lacks"
    if description and description["feedback"] != described(own)["feedback"]:
        return "was asked in a game with other feedback"
    x = np.zeros(game.n)
    x[used] = solution.amounts
    try:
        game.oracle.solution(x)
    except ValueError:
        return "is no solution of this game"
    return None


def _absent_among(oracle: Oracle, unavailable: Any, used: Ints) -> Iterator[Any]:
    """The names that rule out any of these outcomes, by the oracle's own lookup."""
    for kind, names in unavailable.items() if isinstance(unavailable, dict) else [(None, unavailable)]:
        for name in names:
            absent = restrictions_of(oracle, [name] if kind is None else {kind: [name]}).absent
            if np.isin(used, absent).any():
                yield name
