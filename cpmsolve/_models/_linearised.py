"""Reports as a linear regression on the latent values."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..oracles._toolkit import Floats
from ._design import Design
from ._likelihood import Likelihood, robust_weights
from ._link import Link
from ._reports import Reports
from ._solvers import Regression

_MISSED = 0.005  # the share of lines that may wait for the next refit to be drawn again
_WIDEST = 1.5  # a variance of the logarithm


class Layout(NamedTuple):
    """All that a fit says of some items, but for the solver's weights."""

    link: Link
    design: Design
    offset: Floats
    offset_variance: Floats
    nugget: Floats


class Latent(NamedTuple):
    """The Gaussian marginals of some latent values."""

    centre: Floats
    variance: Floats


class Linearised:
    """Each mean is replaced by its regression on its latent value, under the belief `point` about that value.

    This is posterior linearisation (García-Fernández, Svensson, Morelande and Särkkä, 2015).

    Args:
        reports: The reports.
        layout: Of their entries.
        point: By entry.
        likelihood: Of the reports.
        discount: The weight that is left to each report at its age.
        wild: The standard score from which a report is wild.
    """

    def __init__(
        self,
        reports: Reports,
        layout: Layout,
        point: Latent,
        likelihood: Likelihood,
        discount: Floats,
        wild: float,
    ) -> None:
        self.reports, self.layout, self.point, self.discount = reports, layout, point, discount
        # Over a wider belief, a line would miss so much of an exponential that no report could ever narrow it.
        variance = self._variance = np.minimum(point.variance, _WIDEST / (layout.link.growth**2 + 1e-300))
        moments, squares = layout.link.moments(point.centre, variance), reports.amounts**2
        self.slopes = reports.amounts * moments.slope
        self.residuals = reports.y - reports.add_up(reports.amounts * moments.mean)

        components = likelihood.components(layout.link, moments) * squares
        self.components = np.array([reports.add_up(each) for each in components]) / reports.count
        # What the straight line misses of the curve counts as noise, as does what a basis misses of its term.
        self.curved = reports.add_up(squares * variance * np.abs(moments.square - moments.slope**2) / 2)
        uncertainty = reports.add_up(self.slopes**2 * point.variance)
        rounding = 1e-10 * uncertainty + 1e-280  # a more precise report would drown in it
        self._misfit = self.curved + reports.add_up(self.slopes**2 * layout.nugget) + rounding
        self.noise = self.noise_under(likelihood)

        # As in Bernstein's inequality, one rare success is no surprise, however small its variance.
        spread = self.noise + likelihood.granule(reports) * np.abs(self.residuals)
        self.scores = self.residuals / np.sqrt(spread + uncertainty)
        self.robust = robust_weights(reports, self.scores, wild)

    def noise_under(self, likelihood: Likelihood) -> Floats:
        noise: Floats = likelihood.dispersion @ self.components + self._misfit
        return noise

    @property
    def precision(self) -> Floats:
        return self.robust * self.discount / self.noise

    def regression(self) -> Regression:
        target = self.residuals + self.reports.add_up(self.slopes * (self.point.centre - self.layout.offset))
        return Regression(self.layout.design.sums(self.reports.sizes, self.slopes), target, self.precision)

    def holds_at(self, centre: Floats) -> bool:
        """Whether nearly all the straight lines are still within the noise of the curves at other latent values."""
        reports, link, step = self.reports, self.layout.link, centre - self.point.centre
        if (np.abs(step) * link.curvature).max() < 0.2:
            return True
        curve = reports.add_up(reports.amounts * link.moments(centre, self._variance).mean)
        line = reports.y - self.residuals + reports.add_up(self.slopes * step)
        return bool(((curve - line) ** 2 * self.precision > 1).mean() <= _MISSED)
