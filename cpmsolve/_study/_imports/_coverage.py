"""How much of the standing game a log bears on."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from ..._problem import FEATURES, Observation, Outcomes, positions_in
from ...oracles._toolkit import Bools, Labels, listing
from .._storage._identity import named_positions
from ._origins import Origin


class Coverage(NamedTuple):
    covered: Bools
    """For each named outcome of the standing game."""
    sentence: str


def coverage(records: Iterable[tuple[Observation, Origin | None]], named: Outcomes) -> Coverage:
    """A record covers its own outcomes. A past request, which has none of them, covers all those of its handler."""
    covered = np.zeros(named.n + 1, bool)  # the last is for names that the game lacks
    requests: list[Hashable] = []
    for observation, origin in records:
        outcomes, items = observation.outcomes, observation.rows.indices
        positions = named_positions(outcomes, items, named)
        covered[positions] = True
        if origin is None or (origin.step_outcomes and (positions < 0).any()):
            requests += outcomes.named.labels.take(named_positions(outcomes, items, outcomes.named))
    covered = covered[:-1]
    if not requests:
        return Coverage(covered, _sentence(covered, named.labels, "outcomes"))

    if (lines := named.lines) is not None:
        pairs = [name for name in requests if isinstance(name, tuple) and len(name) == 2]
        rows = positions_in(lines.rows, [row for row, _ in pairs])
        cols = positions_in(lines.cols, [col for _, col in pairs])
        # The handlers are on the side whose names the standing game knows more often.
        sides = (rows, lines.rows, lines.row), (cols, lines.cols, lines.col)
        found, handlers, handler = max(sides, key=lambda side: int((side[0] >= 0).sum()))
        if (found >= 0).any():
            seen = np.isin(np.arange(len(handlers)), np.append(found, handler[covered]))
            return Coverage(seen[handler], _sentence(seen, handlers, "handlers"))
    if any(getattr(named, table) is not None for table in FEATURES):
        return Coverage(np.ones(named.n, bool), "The log has items of its own, which teach by their features")
    return Coverage(covered, _sentence(covered, named.labels, "outcomes"))


def _sentence(seen: Bools, names: Labels, kind: str) -> str:
    sentence = f"The log covers {seen.sum():,} of {len(seen):,} {kind}"
    if unseen := names.take(np.flatnonzero(~seen)):
        sentence += f", and not {listing(unseen, len(unseen), most=3)}"
    return sentence
