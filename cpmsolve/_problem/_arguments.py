"""The numbers that a game takes for each outcome, in the layouts that users have them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..oracles import Oracle
from ..oracles._toolkit import Floats, as_floats, by_label, frozen, is_mapping, listing
from ._outcomes import LARGEST, Lines, lines_of


def as_bounds(bounds: Any, oracle: Oracle) -> tuple[Floats, Floats]:
    if not hasattr(bounds, "__len__") or is_mapping(bounds) or len(bounds) not in (2, oracle.n):
        raise ValueError(f"bounds must be (low, high), each a number or one per outcome, not {bounds!r}")
    # With two outcomes, only the types tell a list of pairs from (lows, highs).
    listed_pairs = isinstance(bounds, list) and all(isinstance(pair, tuple) for pair in bounds)
    if len(bounds) != 2 or (oracle.n == 2 and listed_pairs):
        if np.shape(pairs := np.array(bounds, dtype=object)) != (oracle.n, 2):
            raise ValueError(f"bounds must be (low, high), or a pair per outcome, not shape {pairs.shape}")
        bounds = pairs.T.tolist()
    low, high = (_end(end, open_end, oracle) for end, open_end in zip(bounds, (-np.inf, np.inf), strict=True))
    if not (ordered := (low <= high) & (low < np.inf) & (high > -np.inf)).all():
        bad = int(np.argmin(ordered))
        raise ValueError(
            f"bounds need low <= high, but are ({low[bad]}, {high[bad]}) for {oracle.labels[bad]!r}"
        )
    return low, high


def _end(given: Any, open_end: float, oracle: Oracle) -> Floats:
    given = _opened(given, open_end)
    end = as_floats(given, "bounds") if is_number(given) else oracle.as_flat(given, "bounds").copy()
    if (huge := np.isfinite(end) & (np.abs(end) > LARGEST)).any():
        raise ValueError(
            f"bounds are limited to {LARGEST:g} in size, not {end[huge][0]:g}: give None for no bound"
        )
    return np.broadcast_to(end, oracle.n)


def _opened(end: Any, open_end: float) -> Any:
    if is_mapping(end):
        return {name: _opened(value, open_end) for name, value in end.items()}
    if isinstance(end, list | tuple):
        return [_opened(value, open_end) for value in end]
    return open_end if end is None else end


def is_number(given: Any) -> bool:
    return not is_mapping(given) and not np.iterable(given) and not np.ndim(given)


def per_outcome(given: Any, oracle: Oracle, argument: str) -> Floats:
    """From a number, any layout that weights take, or numbers by the names of the rows or of the columns."""
    if is_number(given):
        if not np.isfinite(number := as_floats(given, argument)):
            raise ValueError(f"{argument} must be a finite number, not {given!r}")
        return np.broadcast_to(number, oracle.n)
    if (by_line := by_lines(given, oracle, argument)) is not None:
        given = _spread(*by_line, argument)
    return frozen(oracle.as_weights(given, argument).copy())


def by_lines(given: Any, oracle: Oracle, argument: str) -> tuple[dict[Any, Any], Lines] | None:
    """The numbers by name, if they are given for rows or for columns and not for outcomes."""
    named = by_label(given, argument, oracle.labels)
    if not named or any(name in oracle.labels for name in named) or not (lines := lines_of(oracle.labels)):
        return None
    return named, lines


def _spread(named: dict[Any, Any], lines: Lines, argument: str) -> Floats:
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
