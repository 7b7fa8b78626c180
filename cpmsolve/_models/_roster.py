"""Which names have weights in the solver, and in which slots."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..oracles._toolkit import Bools, Ints
from ._design import NO_WEIGHT
from ._items import COLUMN, OWN, ROW, Items
from ._keys import Keys, find
from ._part import Part

_FEW = 16  # names that came once, from which they may be a stream


@dataclass(frozen=True, eq=False)
class Roster(Part):
    """Of one term. A name gets weights when it is first seen, unless names of its kind come once and go.

    The effect of such a name is just noise in its one report. That keeps a stream of new requests in flat memory.
    """

    names: Keys
    first: Ints
    """Each name's first slot. Its others follow."""
    width: int
    recurring: bool

    @classmethod
    def of(cls, seen: Items, standing: Items, side: int, width: int, start: int) -> Roster:
        """For the names in some reports, with slots from `start` on."""
        names, name = seen.names(side)
        lasting = _lasting(seen, standing, side)
        recurring = bool(lasting[name].mean() >= 0.5 or (~lasting).sum() <= _FEW)
        names = names if recurring else names[lasting]
        return cls(names, start + width * np.arange(len(names)), width, recurring)

    @property
    def slots(self) -> Ints:
        return self.first[:, None] + np.arange(self.width)

    def slots_of(self, names: Keys) -> Ints:
        first = np.append(self.first, NO_WEIGHT)[find(names, self.names), None]
        return first if self.width == 1 else first + (first != NO_WEIGHT) * np.arange(self.width)

    def admitting(self, seen: Items, side: int, start: int) -> Roster:
        """With the new names of some more reports, in slots from `start` on."""
        names, name = seen.names(side)
        new = find(names, self.names) < 0
        if not self.recurring:
            new &= np.bincount(name, seen.place >= 0) > 0
        if not new.any():
            return self
        places, first = self.names.searchsorted(names[new]), start + self.width * np.arange(new.sum())
        return Roster(
            np.insert(self.names, places, names[new]),
            np.insert(self.first, places, first),
            self.width,
            self.recurring,
        )


def _lasting(seen: Items, standing: Items, side: int) -> Bools:
    """By name: it is the standing game's, or came at two times, or is a pair of two such names."""
    names, name = seen.names(side)
    once = np.empty(len(names))
    once[name] = seen.time
    again = seen.time != once[name]
    if side == OWN and (seen.place < 0).any() and seen.keys[ROW].any():
        again |= np.all(
            [_lasting(seen, standing, line)[seen.names(line)[1]] for line in (ROW, COLUMN)], axis=0
        )
    return (np.bincount(name, again, len(names)) > 0) | (find(names, standing.names(side)[0]) >= 0)
