"""What one decision must leave out, must use, and may change."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._arrays import NO_INDICES, Ints
from ._errors import Infeasible
from ._labelled import as_list, is_mapping
from ._types import Names
from ._variables import plain_name, variables_in


@dataclass(frozen=True, eq=False)
class Restrictions:
    """Positions are sorted, and count the outcomes of the oracle that looked the names up."""

    unavailable: Names = ()
    """The names as the user gave them."""
    absent: Ints = field(default_factory=lambda: NO_INDICES)
    """Every outcome that those names rule out."""
    closed: Mapping[str, Ints] = field(default_factory=dict)
    """By kind, the named parts that are no outcomes, such as "rows" or "nodes"."""
    pinned: Ints = field(default_factory=lambda: NO_INDICES)
    """The outcomes that must be used."""
    previous: Ints = field(default_factory=lambda: NO_INDICES)
    max_changes: int | None = None
    """The most items that a solution has and `previous` lacks."""
    held: Ints = field(default_factory=lambda: NO_INDICES)
    """The pinned parts that are no outcomes, such as a model's known variables."""

    def __bool__(self) -> bool:
        named = len(self.absent) or self.closed or len(self.pinned) or len(self.held)
        return bool(named) or self.max_changes is not None


def too_many_changes(most: int, needed: int) -> Infeasible:
    changes = "change is" if needed == 1 else "changes are"
    return Infeasible(f"max_changes is {most}, but at least {needed} {changes} needed")


def as_names(names: Any, argument: str) -> Any:
    """A list of names, or a mapping from a kind to such a list, as plain data.

    JSON's lists become tuples again, and a model's own variables become their names.
    """
    if is_mapping(names):
        return {kind: as_names(group, f"{argument}[{kind!r}]") for kind, group in names.items()}
    listed: list[Hashable] = []
    for name in variables_in(names) or as_list(names, argument, "names"):
        if isinstance(name, list | np.ndarray):
            name = tuple(name)
        if (variables := variables_in(name)) is not None:
            listed += map(plain_name, variables)
        else:
            listed.append(plain_name(name))
    return listed


def as_pins(pin: Iterable[Hashable]) -> list[Hashable]:
    """A list of names, as plain data. Pins do not come by kind."""
    pins: list[Hashable] = as_names(variables_in(pin) or as_list(pin, "pin", "items"), "pin")
    return pins
