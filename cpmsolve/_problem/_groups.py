"""Feedback as a total for each team, site or other group."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..oracles import Oracle, Solution
from ..oracles._toolkit import NO_INDICES, Floats, Grid, Ints, Labels, as_flag, as_names, listing
from ._feedback import Feedback, View
from ._naming import Naming
from ._outcomes import Outcomes, positions_in
from ._rows import Rows

Groups = Mapping[Hashable, Iterable[Hashable]]


@dataclass(frozen=True)
class GroupSums(Feedback):
    """One sum per group over its chosen items; 0 where none is chosen.

    Args:
        groups: A mapping from each group's name to its members: items, the names of shared outcomes, or an
            assignment's rows. Groups may overlap, and come in the mapping's order. Or a function from an
            item's label to its group's name, or to None; groups then come in the order of their first items.
        amounts: Whether a sum weighs each outcome by the item's amount. It must be said where amounts other
            than 0 and 1 can occur.

    Raises:
        TypeError: If `groups` is neither such a mapping nor a function.
        ValueError: If it is empty.
    """

    groups: Groups | Callable[[Hashable], Hashable]
    amounts: bool | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.amounts is not None:
            object.__setattr__(self, "amounts", as_flag(self.amounts, "amounts"))
        if callable(self.groups):
            return
        if not isinstance(self.groups, Mapping):
            raise TypeError(
                f"groups must map a name to its members, or be a function, not a {type(self.groups).__name__}"
            )
        if not self.groups:
            raise ValueError("groups is empty")
        for name, members in self.groups.items():
            if isinstance(members, str) or not isinstance(members, Iterable):
                raise TypeError(f"group {name!r} must be a list of members, not {members!r}")
        listed = {name: as_names(list(members), f"group {name!r}") for name, members in self.groups.items()}
        object.__setattr__(self, "groups", listed)

    def _bind(self, oracle: Oracle, volume: Floats, naming: Naming | None) -> View:
        if self.amounts is None and not oracle.binary:
            raise ValueError(
                "solutions here have amounts other than 0 and 1, so GroupSums needs `amounts`: True if a total "
                "weighs each outcome by its amount, or False if it counts each chosen item once"
            )
        groups = self._listed(oracle.labels)
        grid = oracle.grid
        if grid is not None and not all(_is_row(each, oracle, naming) for each in _members(groups)):
            grid = None
        # Where all members are rows, an item's groups are those of its row: pairs may be millions.
        if grid is None:
            members = [_items_of(group, oracle, naming) for group in groups.values()]
        else:
            members = [np.setdiff1d(positions_in(grid.rows, group), [-1]) for group in groups.values()]
        by_group = Rows.stack([Rows.total(group) for group in members])
        size = oracle.n if grid is None else len(grid.rows)
        groups_of = Rows.from_entries(size, by_group.indices, by_group.row_of_entry, by_group.data)

        ungrouped = NO_INDICES if callable(self.groups) else _ungrouped(groups_of, grid, naming)
        if len(ungrouped):  # otherwise a further name is no slip, but someone who is not in today's game
            _require_known_members(groups, oracle, naming)
        plain = GroupSums(groups, amounts=bool(self.amounts))
        rows = partial(_sums, len(groups), groups_of, grid, bool(self.amounts))
        return View(rows, covers_solution=True, names=list(groups), groups=plain, ungrouped=ungrouped)

    def _listed(self, items: Labels) -> Groups:
        if not callable(self.groups):
            return self.groups
        if not (groups := Naming.of(items, self.groups, "groups").members(items)):
            raise ValueError("groups gives None for every item, so nothing would be seen")
        return groups


def require_groups_know(view: View, outcomes: Outcomes, earlier: View, earlier_outcomes: Outcomes) -> None:
    """Refuse to leave a new item out of groups that were listed before it came."""
    if not len(view.ungrouped) or view.groups != earlier.groups:
        return
    items, before = outcomes.labels, earlier_outcomes.labels
    is_new = positions_in(before, items) < 0
    if isinstance(items, Grid) and isinstance(before, Grid):
        is_new &= positions_in(before.rows, items.rows)[items.coordinates()[0]] < 0
    if len(strays := view.ungrouped[is_new[view.ungrouped]]):
        raise ValueError(
            f"the groups of GroupSums were listed for an earlier game, and do not know "
            f"{listing(items.take(strays[:8]), len(strays))}: list them anew, or give GroupSums a function "
            "from an item to its group, or to None"
        )


def _sums(count: int, groups_of: Rows, grid: Grid | None, weighed: bool, solution: Solution) -> Rows:
    chosen = solution.indices
    groups = groups_of.take(chosen if grid is None else grid.coordinates(chosen)[0])
    weights = solution.amounts[groups.row_of_entry] if weighed else groups.data
    return Rows.from_entries(count, groups.indices, chosen[groups.row_of_entry], weights)


def _members(groups: Groups) -> Iterable[Hashable]:
    return (member for group in groups.values() for member in group)


def _is_row(member: Hashable, oracle: Oracle, naming: Naming | None) -> bool:
    """Or else a name that the game does not have."""
    if oracle.grid is not None and member in oracle.grid.rows:
        return True
    return member not in oracle.labels and (naming is None or member not in naming.names)


def _items_of(group: Iterable[Hashable], oracle: Oracle, naming: Naming | None) -> Ints:
    """A member is a row if it can be, then an item, and then a shared outcome."""
    rest, found = list(group), []
    if (grid := oracle.grid) is not None:
        rows = positions_in(grid.rows, rest)
        found.append(grid.within(rows[rows >= 0], NO_INDICES))
        rest = [member for member, row in zip(rest, rows, strict=True) if row < 0]
    items = positions_in(oracle.labels, rest)
    found.append(items[items >= 0])
    if naming is not None and (items < 0).any():
        names = positions_in(naming.names, rest)[items < 0]
        found.append(np.flatnonzero(np.isin(naming.of_item, names[names >= 0])))
    return np.unique(np.concatenate(found))


def _ungrouped(groups_of: Rows, grid: Grid | None, naming: Naming | None) -> Ints:
    """The items that have an outcome and no group."""
    alone = np.flatnonzero(groups_of.sizes == 0)
    if grid is not None and len(alone):
        alone = grid.within(alone, NO_INDICES)
    return alone if naming is None else alone[naming.of_item[alone] >= 0]


def _require_known_members(groups: Groups, oracle: Oracle, naming: Naming | None) -> None:
    usual = oracle.labels if oracle.grid is None else oracle.grid.rows
    for name, group in groups.items():
        unknown = [member for member in group if member not in oracle.labels]
        usual.positions(
            [each for each in unknown if naming is None or each not in naming.names], f"group {name!r}"
        )
