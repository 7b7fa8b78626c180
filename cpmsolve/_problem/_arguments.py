"""The numbers that a game takes for each outcome, in the layouts that users have them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..oracles import Oracle
from ..oracles._toolkit import Floats, Weights, as_floats, by_label, frozen, is_mapping, listing
from ._by_name import Numbers
from ._naming import NameOf, Naming
from ._outcomes import LARGEST, Lines, lines_of


def as_naming(outcome_of: NameOf | None, oracle: Oracle) -> Naming | None:
    if outcome_of is None:
        return None
    naming = Naming.of(oracle.labels, outcome_of, "outcome_of")
    if oracle.n and not len(naming.names):
        raise ValueError("outcome_of gives None for every item, so there is nothing to learn")
    return naming


def as_bounds(bounds: Any, oracle: Oracle, naming: Naming | None) -> tuple[Floats, Floats]:
    """Each item's least and greatest outcome. Both are 0 for an item that `naming` gives no outcome."""
    if not hasattr(bounds, "__len__") or is_mapping(bounds) or len(bounds) not in (2, oracle.n):
        raise ValueError(f"bounds must be (low, high), each a number or one per outcome, not {bounds!r}")
    # With two outcomes, only the types tell a list of pairs from (lows, highs).
    listed_pairs = isinstance(bounds, list) and all(isinstance(pair, tuple) for pair in bounds)
    if len(bounds) != 2 or (oracle.n == 2 and listed_pairs):
        if np.shape(pairs := np.array(bounds, dtype=object)) != (oracle.n, 2):
            raise ValueError(f"bounds must be (low, high), or a pair per outcome, not shape {pairs.shape}")
        bounds = pairs.T.tolist()
    given_low, given_high = bounds
    low, high = _end(given_low, -np.inf, oracle, naming), _end(given_high, np.inf, oracle, naming)
    if not (ordered := (low <= high) & (low < np.inf) & (high > -np.inf)).all():
        bad = int(np.argmin(ordered))
        raise ValueError(
            f"bounds need low <= high, but are ({low[bad]}, {high[bad]}) for {oracle.labels[bad]!r}"
        )
    return low, high


def _end(given: object, open_end: float, oracle: Oracle, naming: Naming | None) -> Floats:
    given = by_item(_opened(given, open_end), oracle, naming, "bounds")
    end = as_floats(given, "bounds") if is_number(given) else oracle.as_flat(given, "bounds").copy()
    if (huge := np.isfinite(end) & (np.abs(end) > LARGEST)).any():
        raise ValueError(
            f"bounds are limited to {LARGEST:g} in size, not {end[huge][0]:g}: give None for no bound"
        )
    if naming is not None:
        end = np.where(naming.of_item < 0, 0.0, end)
    return np.broadcast_to(end, oracle.n)


def _opened(end: object, open_end: float) -> object:
    if is_mapping(end):
        return {name: _opened(value, open_end) for name, value in end.items()}
    if isinstance(end, list | tuple):
        return [_opened(value, open_end) for value in end]
    return open_end if end is None else end


def is_number(given: Any) -> bool:
    """Whether it is a scalar, of any type."""
    return not is_mapping(given) and not np.iterable(given) and not np.ndim(given)


def per_item(given: Weights, oracle: Oracle, naming: Naming | None, argument: str) -> Floats:
    """A finite number for each item, from one number, any layout of weights, or a mapping by outcome, row or column."""
    if is_number(given):
        if not np.isfinite(number := as_floats(given, argument)):
            raise ValueError(f"{argument} must be a finite number, not {given!r}")
        return np.broadcast_to(number, oracle.n)
    given = by_item(given, oracle, naming, argument)
    if (by_line := by_lines(given, oracle, argument)) is not None:
        given = _spread(*by_line, argument)
    return frozen(oracle.as_weights(given, argument).copy())


def by_item(given: Any, oracle: Oracle, naming: Naming | None, argument: str) -> Any:
    """Flatten numbers that go by the names of shared outcomes or of their items. Others come back as they are."""
    if naming is None or (numbers := Numbers.read(given, oracle.labels, argument)) is None:
        return given
    flat = numbers.by_item(oracle.labels, naming)
    if np.isnan(flat).all():
        named, lines = by_label(given, argument), lines_of(naming.names)
        if not named or lines is None or _names_a_side(named, lines_of(oracle.labels)):
            return given
        return naming.spread(_spread(named, lines, argument), 0)
    flat[np.isnan(flat) & (naming.of_item < 0)] = 0
    if len(missing := np.flatnonzero(np.isnan(flat))):
        raise ValueError(
            f"{argument} has no number for {listing(oracle.labels.take(missing[:8]), len(missing))}, "
            f"by item or by the name of its outcome, such as {naming.names[naming.of_item[missing[0]]]!r}"
        )
    return flat


def _names_a_side(named: dict[Hashable, float], lines: Lines | None) -> bool:
    return lines is not None and any(all(name in named for name in side) for side in (lines.rows, lines.cols))


def by_lines(given: object, oracle: Oracle, argument: str) -> tuple[dict[Hashable, float], Lines] | None:
    """The numbers by name, if they are given for rows or for columns and not for outcomes."""
    named = by_label(given, argument, oracle.labels)
    if not named or any(name in oracle.labels for name in named) or not (lines := lines_of(oracle.labels)):
        return None
    return named, lines


def _spread(named: dict[Hashable, float], lines: Lines, argument: str) -> Floats:
    """Further names do no harm: a list of wages may hold people who are not in today's game."""
    sides = sorted(
        ((lines.rows, lines.row), (lines.cols, lines.col)),
        key=lambda side: (-sum(name in named for name in side[0]) / len(side[0]), -len(side[0])),
    )
    (names, of_outcome), (others, _) = sides
    if missing := [name for name in names if name not in named]:
        raise ValueError(
            f"{argument} lacks {listing(missing, len(missing))}; it has {listing(named, len(named), most=3)}"
        )
    if all(name in named for name in others) and (len(named) > len(names) or len(names) == len(others)):
        raise ValueError(
            f"{argument} names both all the rows and all the columns: give a table of rows by columns"
        )
    return as_floats([named[name] for name in names], argument).take(of_outcome)
