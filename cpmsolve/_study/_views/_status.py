"""Where a study stands, cheaply, for its report and the command line."""

from __future__ import annotations

from ..._problem import Game
from ..._report._source import Latest, Status
from ...oracles import Solution
from .._handle import Handle


def status(handle: Handle) -> Status:
    def solution_of(number: int) -> Solution:
        with handle.transaction(write=False) as log:
            return log.entry(log.tables.get("actions", number)).action.solution

    def game_of(number: int) -> Game:
        with handle.transaction(write=False) as log:
            return handle.replica.game_of(log.tables.get("actions", number))

    with handle.transaction(write=False) as log:
        replica, latest = handle.replica, None
        if (row := log.tables.last("actions")) is not None:
            latest = Latest(
                action=log.entry(row).action,
                game=replica.game_of(row),
                unavailable=log.value(row, "unavailable") or [],
                pin=log.value(row, "pin") or [],
                own_game=row["step_game"] is not None,
                outdated=row["game"] != replica.setup.version,
            )
        told = log.tables.count("actions", state="told")
        return Status(handle.database.name, replica.ledger.next_id, told, latest, solution_of, game_of)
