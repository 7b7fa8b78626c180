"""What a term is: basis functions of the items, with a weight on each for every name on one side."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ...oracles._toolkit import Floats, Ints
from .._calibration import Calibration
from .._items import ALL, Items
from .._keys import Keys
from .._part import Part
from .._reports import Reports
from .._solvers import Solver
from .._tuning import TUNING

if TYPE_CHECKING:
    from scipy.sparse import coo_array

_ONE = np.ones((1, 1))
_CLIP = 3  # standard deviations


class Offset(NamedTuple):
    """A part of the items' latent values that is not linear in the solver's weights."""

    mean: Floats
    variance: Floats | float = 0.0


class Weights(NamedTuple):
    """The posterior of one term's weights. Arrays have a row for each name and a column for each basis function."""

    names: Keys
    slots: Ints
    solver: Solver

    @property
    def mean(self) -> Floats:
        return self.solver.mean[self.slots]

    @property
    def variance(self) -> Floats:
        return self.solver.covariance(self.slots, self.slots)


class Sites(NamedTuple):
    """What the reports say of each outcome that has an own effect, as one Gaussian measurement of its latent value."""

    entry: Ints
    """One of its entries in the reports."""
    residual: Floats
    """The measurement, less what all the other terms predict."""
    precision: Floats
    """Of the residual, in which the own effect counts as noise."""
    offset_variance: Floats
    own_variance: float


class Effort(NamedTuple):
    """The costlier parts of a refit, which not every one does."""

    bases: bool
    """Choose them anew."""
    changes: bool
    """Look for change over time."""
    rate: bool
    """Choose that of forgetting anew."""


class Runs(NamedTuple):
    """A run is the entries of one name in one report. They go by name, and then by time."""

    names: Keys
    name: Ints
    report: Ints
    load: Floats
    """The sum of their loads."""
    residual: Floats
    """Its report's, clipped so that no single report shows a change."""


@dataclass(frozen=True)
class Evidence:
    """The reports, and what the present fit leaves unexplained in them."""

    reports: Reports
    standing: Items
    loads: Floats
    """By entry: how far its latent value moves its report, in standard deviations of the noise."""
    residuals: Floats
    """By report, in the same unit."""
    sites: Sites
    fading: bool
    """Older reports count for less."""
    largest: float
    """The most variance that a term may have. Where the link is flat, it and the weights would run away together."""
    own_timescale: float
    """That of the drift of single outcomes, or inf if they have none."""
    effort: Effort
    rng: np.random.Generator
    _runs: dict[int, Runs] = field(default_factory=dict)

    def runs(self, side: int) -> Runs:
        if side not in self._runs:
            reports = self.reports
            names, name = reports.items.names(side)
            runs, run = np.unique(name * len(reports) + reports.report, return_inverse=True)
            name, report = np.divmod(runs, len(reports))
            load, residual = np.bincount(run, self.loads).astype(float), self.residuals[report]
            self._runs[side] = Runs(names, name, report, load, residual.clip(-_CLIP, _CLIP))
        return self._runs[side]


@dataclass(frozen=True, eq=False, kw_only=True)
class Term(Part):
    """A random effect of a mixed model (Laird and Ware, 1982). Its weights are Gaussian, with a fitted variance.

    A new linear term overrides `basis`, and takes a line in `default_terms`.
    """

    size: float
    """The first guess at the standard deviation of a weight."""
    side: int = ALL
    first: float = 0.0
    """The prior mean of a weight. The solver finds its distance from that."""
    worth: float = TUNING.guessed_weights
    """How many well measured weights that guess counts for."""
    fitted: float | None = None
    """The variance of a weight, once the data have had their say."""

    @property
    def variance(self) -> float:
        return self.size**2 if self.fitted is None else self.fitted

    @property
    def width(self) -> int:
        """The number of basis functions."""
        return 1

    def basis(self, items: Items, calibration: Calibration) -> tuple[Ints, Floats] | None:
        """Each item's row in a table of the basis functions' values, and that table. None if they are all 0."""
        return np.zeros(len(items), np.intp), _ONE

    def offset(self, items: Items, calibration: Calibration) -> Offset | None:
        return None

    def nugget(self, row: Ints, basis: Floats) -> Floats | float:
        """The variance that its basis misses, which counts as noise in a report."""
        return 0.0

    def doubt(self, items: Items, unsettled: Floats) -> Floats | float:
        """Latent variance that the fit leaves out. It widens the intervals, but is not worth exploring for.

        `unsettled` is the share of a lasting error that each item's own reports have not made up for.
        """
        return 0.0

    def precision(self, names: Keys) -> Floats | coo_array:
        """Of the weights of these names, one name after another: a diagonal, or a sparse matrix."""
        return np.full(len(names) * self.width, 1 / self.variance)

    def refitted(self, weights: Weights, evidence: Evidence) -> Self:
        determined = self.determined(weights, fading=evidence.fading)
        return self.stepped(float((weights.mean**2).sum()), determined, evidence)

    def determined(self, weights: Weights, *, fading: bool = False) -> float:
        """How many of its weights the data have in effect measured."""
        settled = (1 - weights.variance / self.variance).clip(0, 1)
        # A faded report counts as noisy, but is not. So a weight that rests on such is nearer 0 than it should be.
        return float((settled**2 if fading else settled).sum())

    def stepped(self, squares: float, determined: float, evidence: Evidence) -> Self:
        """MacKay's (1992) step towards the most likely variance: the weights' squares over their number.

        The first guess counts as a few weights. It meets the fit halfway, as it may be far off.
        """
        guess = self.worth * self.size * self.variance**0.5
        return replace(self, fitted=min((guess + squares) / (self.worth + determined), evidence.largest))
