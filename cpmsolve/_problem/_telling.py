"""From feedback as a user gives it to rows and numbers."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np

from ..oracles import Solution
from ..oracles._toolkit import (
    Floats,
    Ints,
    Label,
    Labels,
    as_floats,
    as_list,
    as_names,
    by_label,
    in_order,
    is_mapping,
    is_series,
    listing,
    plain_name,
    solution_of,
)
from ._action import Asked
from ._game import Game
from ._observation import Observation
from ._outcomes import Outcomes
from ._rows import Rows

_AMOUNTS = 1e-50, 1e50  # their squares are multiplied and divided by variances


def told(
    asked: Asked, game: Callable[[], Game], y: object, count: object = 1, ran: Solution | None = None
) -> Observation:
    """The answer to an ask. Its `game` is fetched only for labels or `ran`."""
    rows = asked.rows
    named, counts = _labelled(y, "y", rows, game), _labelled(count, "count", rows, game)
    if ran is not None:
        rows = _shown_by(ran, asked, game(), by_item=named is not None)
    if named is not None:
        rows, y, keys = _by_label(named, rows, game())
    elif counts is not None:
        keys = _keys_of(rows, game())
    if counts is not None:
        count = _counts_by_label(counts, keys, game())
    elif named is not None and np.iterable(count):
        raise ValueError("y goes by label, so count must be one number or go by label too")
    values, times = asked.outcomes.checked(rows, y), np.full(len(rows), asked.time)
    return Observation(asked.outcomes, rows, values, _counts(count, rows), times, asked)


def observed(
    outcomes: Outcomes, items: tuple[list[Label], Floats], y: object, count: object, time: float
) -> Observation:
    """One sum that was not asked for, over the result of `as_amounts`."""
    if not len(items[0]):
        raise ValueError("items is empty")
    if is_mapping(y) or (is_series(y) and len(y) != 1):
        raise TypeError("y must be one number, the sum over items: for several, observe each in turn")
    solution = as_solution(outcomes.labels, (outcomes.items_for(items[0]), items[1]), "items")
    rows = Rows.total(solution.indices, solution.amounts)
    return Observation(outcomes, rows, outcomes.checked(rows, y), _counts(count, rows), np.full(1, time))


def as_amounts(items: Any, argument: str) -> tuple[list[Label], Floats]:
    """Names and their amounts, from a list of names, a mapping to amounts or a `Solution`."""
    if isinstance(items, Solution):
        return items.items, items.amounts[items.indices.searchsorted(in_order(items))]
    # A Series of names is a list, whatever its index.
    holds_amounts = (
        not is_series(items)
        or items.dtype.kind == "f"
        or (items.dtype.kind in "iu" and items.index.dtype.kind not in "iu")
    )
    if (named := by_label(items, argument) if holds_amounts else None) is None:
        names = as_names(as_list(items, argument, "names"), argument)
        return names, np.ones(len(names))
    amounts = as_floats(list(named.values()), f"the amounts in {argument}")
    if amounts.ndim != 1 or not np.isfinite(amounts).all():
        raise ValueError(
            f"{argument} must map each name to one finite amount, not {listing(named.items(), len(named))}"
        )
    names = [plain_name(name) for name, amount in zip(named, amounts, strict=True) if amount]
    amounts, (least, most) = amounts[amounts != 0], _AMOUNTS
    if len(absurd := np.flatnonzero((np.abs(amounts) < least) | (np.abs(amounts) > most))):
        raise ValueError(
            f"{argument} has the amount {amounts[absurd[0]]:g} for {names[absurd[0]]!r}, "
            f"but an amount must be 0, or from {least:g} to {most:g} in size"
        )
    return names, amounts


def as_solution(labels: Labels, items: tuple[list[Label], Floats], argument: str) -> Solution:
    """These items in their given order, whether or not the oracle would allow them together."""
    positions = _distinct(labels.positions(items[0], argument), labels, argument)
    order = positions.argsort()
    amounts = None if (items[1] == 1).all() else items[1][order]
    return solution_of(labels, positions[order], 0.0, amounts=amounts, order=positions)


def as_ran(ran: object, asked: Asked, game: Callable[[], Game]) -> Solution | None:
    """The solution that a user says was really played, over the labels of the ask."""
    if ran is None:
        return None
    oracle, has_amounts = game().oracle, isinstance(ran, Solution) or is_mapping(ran)
    if not oracle.binary and not has_amounts and not oracle.ordered:
        raise ValueError(
            "ran must be a Solution or a mapping to amounts, as solutions here are not sets of items"
        )
    if isinstance(ran, Solution) and ran.labels is asked.outcomes.labels:
        return ran
    names, amounts = as_amounts(ran, "ran")
    if not oracle.binary and not has_amounts:  # a ranking, whose places keep their discounts
        places = as_amounts(oracle.best(np.zeros(oracle.n)), "ran")[1]
        if len(names) > len(places):
            raise ValueError(f"ran lists {len(names)} items, but only {len(places)} places are shown")
        amounts = places[: len(names)]
    names = oracle.labels.take(oracle.labels.positions(names, "ran"))  # it may know other spellings
    return as_solution(asked.outcomes.labels, (names, amounts), "ran")


def _shown_by(ran: Solution, asked: Asked, game: Game, *, by_item: bool) -> Rows:
    """The rows that a report has when `ran` was played in place of the action's solution."""
    view = game.view
    if view.audit_size is not None:
        if not by_item and len(absent := np.setdiff1d(asked.rows.indices, ran.indices)):
            raise ValueError(
                f"the audit was of {listing(asked.outcomes.labels.take(absent), len(absent))}, which ran lacks: "
                "give y by item, for those that were really audited, or {} for none"
            )
        return asked.rows
    rows = view.rows(ran)
    return Rows.each(in_order(ran)) if view.itemised and not game.oracle.ordered else rows


def _labelled(
    given: object, argument: str, rows: Rows, game: Callable[[], Game]
) -> dict[Hashable, object] | None:
    """The numbers by label, or None if they go by position."""
    if not is_series(given):
        return by_label(given, argument)
    if (named := by_label(given.astype(object).where(given.notna(), np.nan), argument)) is None:
        return None
    groups, outcomes = game().view.names or [], game().outcomes
    if any(name in groups or outcomes.knows(name) for name in named):
        return named
    # The index of a table's column may only number its rows, and that of one total may name the column.
    examples = *groups, *outcomes.labels[:1], *outcomes.named.labels[:1]
    numbered = all(isinstance(name, Integral) for name in named) and not any(
        isinstance(name, Real) for name in examples
    )
    one_total = len(named) == len(rows) == 1 and len(rows.indices) > 1 and isinstance(next(iter(named)), str)
    return None if numbered or (one_total and not groups) else named


class _Key(NamedTuple):
    """What one number is about."""

    kind: Literal["group", "item", "outcome"]
    place: int


def _key(name: Hashable, game: Game, argument: str) -> _Key:
    groups, labels = game.view.names or [], game.oracle.labels
    name = plain_name(name)
    if name in groups:
        return _Key("group", groups.index(name))
    if (item := labels.find(name)) is not None:
        return _Key("item", item)
    if (outcome := game.outcomes.named.labels.find(name)) is not None:
        return _Key("outcome", outcome)
    choices = [f"a group, such as {groups[0]!r}"] if groups else []
    if game.outcomes.shared is not None:
        choices.append(f"an outcome, such as {game.outcomes.shared.labels[0]!r}")
    choices.append(f"an item, as in {listing(labels, len(labels), most=2)}")
    raise ValueError(f"{argument} has the unknown label {name!r}: name {', or '.join(choices)}")


def _keys_of(rows: Rows, game: Game) -> list[_Key | None]:
    """What each row's number is about, or None for a sum that has no name."""
    if game.view.names:
        return [_Key("group", place) for place in range(len(rows))]
    return [_Key("item", int(items[0])) if len(items) == 1 else None for items, _ in rows]


def _by_label(
    named: dict[Hashable, object], rows: Rows, game: Game
) -> tuple[Rows, list[object], list[_Key | None]]:
    """Groups, items and outcomes, each in the game's order, so that the order of the labels changes nothing."""
    by_key = {_key(name, game, "y"): value for name, value in named.items()}
    if len(by_key) < len(named):
        raise ValueError("y names one item twice, such as an edge once from each end")
    keys = sorted(by_key)
    groups, items, outcomes = (
        np.array([key.place for key in keys if key.kind == kind], np.intp)
        for kind in ("group", "item", "outcome")
    )
    if (naming := game.outcomes.naming) is not None:
        items = np.append(items, naming.first_items(preferred=rows.indices)[outcomes])
    values = [np.nan if by_key[key] is None else by_key[key] for key in keys]
    return Rows.stack([rows.take(groups), Rows.each(items)]), values, [*keys]


def _counts_by_label(counts: dict[Hashable, object], keys: list[_Key | None], game: Game) -> list[object]:
    """A count for each number. That of a shared outcome holds for each of its items that has none."""
    names = {_key(name, game, "count"): name for name in counts}
    name_of_item, used = game.outcomes.name_of_item, []
    for key in keys:
        if key is not None and key.kind == "item" and key not in names and name_of_item is not None:
            key = _Key("outcome", int(name_of_item[key.place]))
        used.append(key)
    if stray := [name for key, name in names.items() if key not in used]:
        raise ValueError(f"count has {listing(stray, len(stray))}, for which y has no number of its own")
    return [counts[names[key]] if key in names else 1 for key in used]


def _distinct(positions: Ints, labels: Labels, argument: str) -> Ints:
    distinct, counts = np.unique(positions, return_counts=True)
    if len(distinct) < len(positions):
        raise ValueError(f"{argument} lists {labels[distinct[counts.argmax()]]!r} more than once")
    return positions


def _counts(count: object, rows: Rows) -> Floats:
    if type(count) is int and count == 1:
        return np.ones(len(rows))
    counts = as_floats(count, "count")
    if counts.shape not in ((), (len(rows),)):
        raise ValueError(
            f"count must be one number, or one for each of the {len(rows)} in y, not shape {counts.shape}"
        )
    if not (whole := (counts >= 1) & (counts <= 1e15) & (counts == counts.round())).all():
        raise ValueError(
            f"count must be a whole number of draws, from 1 up, not {counts[~whole][0]:g}: leave out what was not seen"
        )
    return np.full(len(rows), counts)
