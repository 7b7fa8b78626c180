"""The uncertain numbers of a game: their names, and what is known of them beforehand."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..oracles._arrays import Floats, Ints, frozen
from ..oracles._checks import as_floats, listing
from ..oracles._labels import Labels
from ._rows import Rows

# Far above rounding error in any solver, and far below any difference that feedback could resolve.
_TIE_BREAK = 1e-7


@dataclass(frozen=True, eq=False)
class Outcomes:
    """All that feedback needs of its game, so old feedback can be read without the old oracle."""

    labels: Labels
    low: Floats
    high: Floats

    @property
    def n(self) -> int:
        return len(self.low)

    @cached_property
    def middle(self) -> Floats:
        return frozen((self.low + self.high) / 2)

    @cached_property
    def scale(self) -> float:
        """The unit in which the outcomes fit the unit cube."""
        return float((self.high - self.low).max())

    @cached_property
    def jitter(self) -> Floats:
        """Added to the means, it breaks ties in one fixed way."""
        return _TIE_BREAK * (self.high - self.low) * np.random.default_rng(0).random(self.n)

    def checked(self, rows: Rows, y: Any) -> Floats:
        """`y` as one number per row, each within what its row can show."""
        if y is None and len(rows):
            raise TypeError("y is None; if the feedback will never come, cancel the action")
        values = np.array(as_floats([] if y is None else y, "y"), ndmin=1)
        if values.shape != (len(rows),):
            got = len(values) if values.ndim == 1 else f"shape {values.shape}"
            raise ValueError(f"y must have length {len(rows)}, one number per observed row, not {got}")
        least, most = rows.reach(self.low, self.high)
        rounding = 1e-9 * (np.abs(least) + np.abs(most))
        possible = (least - rounding <= values) & (values <= most + rounding)
        if not possible.all():
            row = int(np.argmin(possible))
            items = self.labels.take(rows.take(np.array([row])).indices)
            raise ValueError(
                f"y = {values[row]:.10g} is outside its possible range for [{listing(items, len(items))}], "
                f"{least[row]:.10g} to {most[row]:.10g}: check the feedback, or the game's bounds"
            )
        return values


def positions_in(labels: Labels, names: Iterable[Any]) -> Ints:
    """-1 for a name that is missing."""
    return np.array([-1 if (found := labels.find(name)) is None else found for name in names], dtype=np.intp)
