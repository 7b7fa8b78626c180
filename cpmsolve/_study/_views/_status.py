"""Where a study stands, cheaply, for its report and the command line."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..._model import Action, Game
from .._replay._replica import Replica
from .._storage._log import Log
from ._earlier import Earlier


class Latest(NamedTuple):
    """The newest action, and the step that it was asked for."""

    action: Action
    state: str
    game: Game
    """If it held a function that is no longer at hand, solving it is a `ValueError`."""
    unavailable: Any
    pin: list[Any]
    own_game: bool
    outdated: bool
    """The study has been updated since."""


class Status(NamedTuple):
    name: str
    asked: int
    told: int
    pending: int
    unasked: int
    """The records that were observed or imported, and not retracted."""
    latest: Latest | None
    earlier: Earlier


def status(log: Log, replica: Replica, name: str, earlier: Earlier) -> Status:
    count, latest = log.tables.count, None
    if (row := log.tables.last("actions")) is not None:
        unavailable, pin = (log.value(row, column) or [] for column in ("unavailable", "pin"))
        origin = row["step_game"] is not None, row["game"] != replica.setup.version
        latest = Latest(log.entry(row).action, row["state"], replica.game_of(row), unavailable, pin, *origin)
    told, pending = (count("actions", state=state) for state in ("told", "pending"))
    return Status(
        name,
        replica.ledger.next_id,
        told,
        pending,
        count("feedback", action=None, retracted=None),
        latest,
        earlier,
    )
