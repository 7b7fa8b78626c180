"""When the default model does its costlier work. It goes by counts alone, so every run of the same data agrees."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from ._fit import Fit
from ._part import Part
from ._reports import Reports
from ._solvers import DenseSolver
from ._terms import Effort
from ._tuning import TUNING


@dataclass(frozen=True, eq=False)
class Schedule(Part):
    """Each number but `changes` is a count of reports, from which that work is due."""

    calibration: float = 0
    refit: float = 0
    bases: float = 0
    rate: float = TUNING.first_rate
    rounds: float = 0
    """A refit of several rounds, as the data have tripled since the last."""
    changes: float = -math.inf
    """The time from which a refit looks for change again."""

    def effort(self, fit: Fit, *, upset: bool) -> Effort:
        """Of a refit now. `upset` says that a wild report called for it."""
        bases = fit.seen >= self.bases
        return Effort(bases, changes=bases or upset or fit.time >= self.changes, rate=fit.seen >= self.rate)

    def after_calibration(self, seen: int) -> Schedule:
        if seen >= TUNING.calibrated:
            return replace(self, calibration=math.inf)
        return replace(self, calibration=seen + 1 if seen < 8 else 2 * seen)

    def after_refit(self, fit: Fit, reports: Reports, effort: Effort) -> Schedule:
        grown = fit.seen + TUNING.refit_growth * min(fit.seen, 2 * len(reports))
        return Schedule(
            self.calibration,
            refit=min(grown, fit.seen + _affordable(fit, reports)),
            bases=grown if effort.bases else self.bases,
            rate=grown if effort.rate else self.rate,
            rounds=3 * fit.seen + 50,
            changes=fit.time + TUNING.search_steps if effort.changes else self.changes,
        )


def _affordable(fit: Fit, reports: Reports) -> float:
    """The reports in which updates cost what a refit does. Only a refit finds a change point."""
    if not isinstance(fit.solver, DenseSolver):
        return TUNING.sparse_growth * len(reports)
    size, width = len(fit.solver.mean), sum(term.width for term in fit.terms)
    # Both are roughly in microseconds.
    refit = 6000 + len(reports.amounts) * (2 + width * size / 5000) + size**3 / 20_000
    step = 700 + size**2 / 400
    reports_a_step = max(fit.seen / max(fit.time + 1, 1), 1)
    return TUNING.refit_patience * refit / step * reports_a_step
