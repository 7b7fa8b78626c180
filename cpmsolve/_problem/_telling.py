"""From feedback as a user gives it to rows and numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..oracles import Solution
from ..oracles._toolkit import (
    Floats,
    Ints,
    Labels,
    as_floats,
    as_list,
    as_names,
    by_label,
    in_order,
    is_mapping,
    is_series,
    listing,
    solution_of,
)
from ._action import Asked
from ._game import Game
from ._observation import Observation
from ._outcomes import Outcomes
from ._rows import Rows


def told(
    asked: Asked, game: Callable[[], Game], y: Any, count: Any = 1, ran: Solution | None = None
) -> Observation:
    """The answer to an ask. Its `game` is fetched only for labels or `ran`."""
    labels, rows = asked.outcomes.labels, asked.rows
    named, counts = _labelled(y, "y", rows, labels, game), _labelled(count, "count", rows, labels, game)
    groups = game().view.names if named is not None or counts is not None else None
    if ran is not None:
        rows = _shown_by(ran, asked, game(), by_item=named is not None)
    if named is not None:
        rows, y, keys = _by_label(named, rows, groups, labels)
    elif counts is not None:
        each = (("item", int(items[0])) if len(items) == 1 else None for items, _ in rows)
        keys = [("group", place) for place in range(len(groups))] if groups else list(each)
    if counts is not None:
        by_key = {_key(name, groups, labels, "count"): (name, number) for name, number in counts.items()}
        if stray := [name for key, (name, _) in by_key.items() if key not in keys]:
            raise ValueError(f"count has {listing(stray, len(stray))}, for which y has no number of its own")
        count = [by_key[key][1] if key in by_key else 1 for key in keys]
    elif named is not None and np.ndim(count):
        raise ValueError("y goes by label, so count must be one number or go by label too")
    values, times = asked.outcomes.checked(rows, y), np.full(len(rows), asked.time)
    return Observation(asked.outcomes, rows, values, _counts(count, rows), times, asked)


def observed(
    outcomes: Outcomes, items: tuple[list[Any], Floats], y: Any, count: Any, time: float
) -> Observation:
    """One sum that was not asked for, over the result of `as_amounts`."""
    if not len(items[0]):
        raise ValueError("items is empty")
    if is_mapping(y) or (is_series(y) and len(y) != 1):
        raise TypeError("y must be one number, the sum over items: for several, observe each in turn")
    solution = as_solution(outcomes.labels, items, "items")
    rows = Rows.total(solution.indices, solution.amounts)
    return Observation(outcomes, rows, outcomes.checked(rows, y), _counts(count, rows), np.full(1, time))


def as_amounts(items: Any, argument: str) -> tuple[list[Any], Floats]:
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
    return [name for name, amount in zip(named, amounts, strict=True) if amount], amounts[amounts != 0]


def as_solution(labels: Labels, items: tuple[list[Any], Floats], argument: str) -> Solution:
    """These items in their given order, whether or not the oracle would allow them together."""
    positions = _distinct(labels.positions(items[0], argument), labels, argument)
    order = positions.argsort()
    amounts = None if (items[1] == 1).all() else items[1][order]
    return solution_of(labels, positions[order], 0.0, amounts=amounts, order=positions)


def as_ran(ran: Any, asked: Asked, game: Callable[[], Game]) -> Solution | None:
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
    return as_solution(asked.outcomes.labels, (names, amounts), "ran")


def _shown_by(ran: Solution, asked: Asked, game: Game, *, by_item: bool) -> Rows:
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
    given: Any, argument: str, rows: Rows, labels: Labels, game: Callable[[], Game]
) -> dict[Any, Any] | None:
    if not is_series(given):
        return by_label(given, argument)
    if (named := by_label(given.astype(object).where(given.notna(), np.nan), argument)) is None:
        return None
    groups = game().view.names or []
    if any(name in groups or name in labels for name in named):
        return named
    # The index of a table's column may only number its rows, and that of one total may name the column.
    numbered = all(isinstance(name, Integral) for name in named) and not any(
        isinstance(name, Real) for name in (*groups, *labels[:1])
    )
    one_total = len(named) == len(rows) == 1 and len(rows.indices) > 1 and isinstance(next(iter(named)), str)
    return None if numbered or (one_total and not groups) else named


def _by_label(
    named: dict[Any, Any], rows: Rows, groups: Sequence[Any] | None, labels: Labels
) -> tuple[Rows, list[Any], list[Any]]:
    """Groups and then items, each in the game's order, so that the order of the labels changes nothing."""
    by_key = {_key(name, groups, labels, "y"): value for name, value in named.items()}
    if len(by_key) < len(named):
        raise ValueError("y names one edge twice, once from each end")
    keys = sorted(by_key)
    places = np.array([place for kind, place in keys if kind == "group"], np.intp)
    items = np.array([place for kind, place in keys if kind == "item"], np.intp)
    values = [np.nan if by_key[key] is None else by_key[key] for key in keys]
    return Rows.stack([rows.take(places), Rows.each(items)]), values, keys


def _key(name: Any, groups: Sequence[Any] | None, labels: Labels, argument: str) -> tuple[str, int]:
    if groups and name in groups:
        return "group", groups.index(name)
    if (position := labels.find(name)) is None:
        group = f"a group, such as {groups[0]!r}, or " if groups else ""
        items = listing(labels, len(labels), most=2)
        raise ValueError(f"{argument} has the unknown label {name!r}: name {group}an item, as in {items}")
    return "item", position


def _distinct(positions: Ints, labels: Labels, argument: str) -> Ints:
    distinct, counts = np.unique(positions, return_counts=True)
    if len(distinct) < len(positions):
        raise ValueError(f"{argument} lists {labels[distinct[counts.argmax()]]!r} more than once")
    return positions


def _counts(count: Any, rows: Rows) -> Floats:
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
