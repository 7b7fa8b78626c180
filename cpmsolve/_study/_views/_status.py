"""Where a study stands, cheaply, for its report and the command line."""

from __future__ import annotations

from ..._problem import Game
from ..._report._source import Latest, Status
from ...oracles import Solution
from .._handle import Handle
from .._storage._reader import value_in


def status(handle: Handle) -> Status:
    def solution_of(number: int) -> Solution:
        with handle.reading() as log:
            return log.entry(log.tables.get("actions", number)).action.solution

    def game_of(number: int) -> Game:
        with handle.reading() as log:
            return handle.game_of(log.tables.get("actions", number))

    with handle.reading() as log:
        latest = None
        if log.tip.actions:
            row = log.tables.get("actions", log.tip.actions - 1)
            latest = Latest(
                action=log.entry(row).action,
                game=handle.game_of(row),
                unavailable=value_in(row, "unavailable") or [],
                pin=value_in(row, "pin") or [],
                own_game=row["step_game"] is not None,
                outdated=row["game"] != log.tip.game,
            )
        told = log.tables.count("actions", state="told")
        return Status(handle.database.name, log.tip.actions, told, latest, solution_of, game_of)
