"""When the default model does its costlier work. It goes by counts alone, so every run of the same data agrees."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ._fit import Fit
from ._part import Part
from ._reports import Reports
from ._solvers import DenseSolver
from ._tuning import TUNING

_CALIBRATED = 300  # reports, after which their typical size and scatter are known well enough
_SPARSE_GROWTH = 0.04  # the iterative solver's refit costs about what a step does
_RATE_GROWTH = 1.3


@dataclass(frozen=True, eq=False)
class Schedule(Part):
    """Each number is a count of reports, from which that work is due."""

    calibration: float = 0
    refit: float = 0
    thorough: float = 0
    """A refit in which terms choose their bases anew."""
    rate: float = 30
    """One that chooses the rate of forgetting anew."""
    rounds: float = 0
    """One of several rounds, as the data have tripled since the last."""

    def after_calibration(self, seen: int) -> Schedule:
        if seen >= _CALIBRATED:
            return replace(self, calibration=float("inf"))
        return replace(self, calibration=seen + 1 if seen < 8 else 2 * seen)

    def after_refit(self, fit: Fit, reports: Reports) -> Schedule:
        seen = fit.seen
        growth = TUNING.refit_growth * min(seen, 2 * len(reports))
        return Schedule(
            self.calibration,
            seen + min(growth, _affordable(fit, reports)),
            seen + growth if seen >= self.thorough else self.thorough,
            seen + (_RATE_GROWTH - 1) * min(seen, 2 * len(reports)) if seen >= self.rate else self.rate,
            3 * seen + 50,
        )


def _affordable(fit: Fit, reports: Reports) -> float:
    """The reports in which updates cost what a refit does. Only a refit finds a change point."""
    if not isinstance(fit.solver, DenseSolver):
        return _SPARSE_GROWTH * len(reports)
    size, width = len(fit.solver.mean), sum(term.width for term in fit.terms)
    # Both are roughly in microseconds.
    refit = 6000 + len(reports.amounts) * (2 + width * size / 5000) + size**3 / 20_000
    step = 700 + size**2 / 400
    reports_a_step = max(fit.seen / max(fit.time + 1, 1), 1)
    patience = 1 if fit.rate or fit.change_points else 5
    return patience * refit / step * reports_a_step
