"""What a user asks for."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from .._learners import as_previous
from .._problem import Game, Items, as_amounts
from ..oracles._toolkit import Names, as_names, as_pins
from ._database import Row
from ._storage._codec import dumps, loads
from ._storage._keys import key_text


class Request:
    """The arguments of an ask, in a form that can be read again each time that it is planned."""

    def __init__(
        self,
        key: object,
        game: Game | None,
        unavailable: Names,
        pin: Iterable[Hashable],
        previous: Items | None,
        baseline: Items | None,
    ) -> None:
        self.game, self.previous = game, as_previous(previous)
        self.unavailable = as_names(unavailable, "unavailable")
        self.pin = as_pins(pin)
        self.baseline = list(baseline) if isinstance(baseline, Iterator) else baseline
        self.columns: Row = {  # as the table `actions` has them
            "key": None if key is None else key_text(key),
            "unavailable": dumps(self.unavailable) if self.unavailable else None,
            "pin": dumps(self.pin) if self.pin else None,
            "previous": None if previous is None else dumps(as_amounts(self.previous, "previous")[0]),
        }
        self.key = None if key is None else loads(self.columns["key"])
