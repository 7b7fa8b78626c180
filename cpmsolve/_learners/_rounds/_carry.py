"""What the rounds of earlier games say of this one's means. It proves nothing, and fades as new rounds come in."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from ..._problem import Observation, Outcomes, Rows
from ..._state import Stateful
from ...observers._set import Round
from ...oracles._toolkit import Floats

_RIDGE = 1e-6  # only to settle the directions that no row sees


class Carried(Stateful):
    """A least-squares estimate from earlier games. `means` has this game's outcomes, and then those that have left."""

    _remembered = ("means", "_sightings", "_left")

    def __init__(self, outcomes: Outcomes, one_round: Round) -> None:
        self._outcomes, self._round = outcomes, one_round
        self.means: Floats = np.zeros(0)
        self._sightings: Floats = np.zeros(0)
        self._left: dict[Hashable, int] = {}

    def __bool__(self) -> bool:
        return len(self.means) > 0

    def fit(self, reports: Sequence[Observation]) -> None:
        """The means that fit best, nearest to the middle of the bounds."""
        from scipy.sparse.linalg import lsqr

        rows = Rows.stack([self._rows_of(report) for report in reports])
        errors = np.concatenate([report.y for report in reports]) - rows @ self.means
        correction = lsqr(rows.sparse(len(self.means)), errors, _RIDGE, atol=1e-10, btol=1e-10)[0]
        self.means = self.means + correction
        self._sightings = self._sightings + np.bincount(rows.indices, minlength=len(self.means))

    def add(self, report: Observation) -> None:
        """One late report moves each of its outcomes by less, the more often that was seen."""
        for (indices, amounts), y in zip(self._rows_of(report), report.y, strict=True):
            gain = amounts / (_RIDGE + self._sightings[indices])
            self.means[indices] += gain * (y - amounts @ self.means[indices]) / (1 + gain @ amounts)
            self._sightings[indices] += 1

    def blend(self, estimate: Floats, rounds: int) -> Floats:
        if not self:
            return estimate
        outcomes, means = self._outcomes, self.means[: len(estimate)]
        means = np.where(self._round.identified, means.clip(outcomes.low, outcomes.high), means)
        per_round = np.bincount(self._round.rows.indices, minlength=outcomes.n).clip(min=1)
        weight = (self._sightings[: len(estimate)] / per_round - 2 * rounds).clip(min=0)
        blend: Floats = estimate + (means - estimate) * weight / (weight + rounds).clip(min=1e-9)
        return blend

    def _rows_of(self, report: Observation) -> Rows:
        """Its rows over `means`, which grow to hold them."""
        if not self:
            self.means, self._sightings = self._outcomes.middle.copy(), np.zeros(self._outcomes.n)
        rows = report.renumbered(self._outcomes)
        indices, gone = rows.indices.copy(), np.flatnonzero(rows.indices < 0)
        for entry, name in zip(gone, report.outcomes.keys(report.rows.indices[gone]), strict=True):
            if name not in self._left:
                self._left[name] = len(self.means)
                self.means = np.append(self.means, report.outcomes.middle[report.rows.indices[entry]])
                self._sightings = np.append(self._sightings, 0)
            indices[entry] = self._left[name]
        return Rows(rows.indptr, indices, rows.data)
