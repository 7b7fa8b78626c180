"""An ask with a key that was used before. It gets the stored action, as long as that meets its arguments."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping

import numpy as np

from .._learners import counts_changes
from .._problem import Game, positions_in, require_alike
from ..oracles import Oracle
from ..oracles._toolkit import Ints, Names, listing, restrictions_of
from ._given import own_game
from ._handle import Handle
from ._request import Request
from ._storage._games import described, self_contained
from ._storage._reader import Entry


def require_same_ask(handle: Handle, entry: Entry, request: Request) -> None:
    if fault := _fault(handle, entry, request):
        needs_used = counts_changes(request.game or handle.setup.game) or "budget" in handle.setup.options
        cancel = "cancel it with used=False" if needs_used else "cancel it"
        raise ValueError(
            f"the key {request.key!r} already has action {entry.action.id}, which {fault}: "
            f"for a new decision, {cancel} and ask with another key"
        )


def _other_game(handle: Handle, entry: Entry, game: Game | None) -> Game | None:
    """The game of a repeated ask, unless it is known to be that of the first."""
    if game is None:
        return None
    conformed = require_alike(handle.setup.game, game)
    if entry.row["step_game"] is None:  # the standing game, even if it has been updated since
        return own_game(handle, game) and conformed
    description = described(conformed)
    is_same = self_contained(description) and handle.log.parts.digest(description) == entry.row["step_game"]
    return None if is_same else conformed


def _fault(handle: Handle, entry: Entry, request: Request) -> str | None:
    """How an action fails what a repeated ask wants of it beyond the first."""
    row, solution, standing = entry.row, entry.action.solution, handle.setup.game
    game = _other_game(handle, entry, request.game)
    new = {
        name: getattr(request, name)
        for name, text in request.columns.items()
        if text not in (None, row[name])
    }
    if game is None and not new:
        return None
    own = handle.game_of(row)
    today = game or (own if row["step_game"] else standing)
    unavailable, pin, previous = new.get("unavailable", ()), new.get("pin", ()), new.get("previous", solution)
    restrictions = handle.replica.ledger.step(standing, today, unavailable, pin, previous).restrictions
    labels = today.oracle.labels
    used = positions_in(labels, entry.outcomes.labels.take(solution.indices))
    if np.isin(used, restrictions.absent).any():
        absent = list(_absent_among(today.oracle, unavailable, used))
        return f"uses {listing(absent, len(absent))}, now unavailable"
    if len(missing := np.setdiff1d(restrictions.pinned, used)):
        return f"lacks the pin {listing(labels.take(missing), len(missing))}"
    if len(restrictions.held):
        return "was asked with other pins on known variables"
    if today.max_changes is not None and len(np.setdiff1d(used, restrictions.previous)) > today.max_changes:
        return f"makes more than max_changes={today.max_changes} changes to previous"
    if game is None:
        return None
    if len(gone := solution.indices[used < 0]):
        return f"uses {listing(entry.outcomes.labels.take(gone), len(gone))}, which this game lacks"
    if described(game)["feedback"] != described(own)["feedback"]:
        return "was asked in a game with other feedback"
    x = np.zeros(game.n)
    x[used] = solution.amounts
    try:
        game.oracle.solution(x)
    except ValueError:
        return "is no solution of this game"
    return None


def _absent_among(oracle: Oracle, unavailable: Names, used: Ints) -> Iterator[Hashable]:
    """The names that rule out any of these outcomes, by the oracle's own lookup."""
    alone: list[tuple[Hashable, Names]]
    if isinstance(unavailable, Mapping):
        alone = [(name, {kind: [name]}) for kind, names in unavailable.items() for name in names]
    else:
        alone = [(name, [name]) for name in unavailable]
    return (name for name, names in alone if np.isin(used, restrictions_of(oracle, names).absent).any())
