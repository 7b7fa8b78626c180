"""A generalised linear mixed model, fitted to some reports."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..oracles._toolkit import NO_INDICES, Floats
from ._calibration import Calibration
from ._design import NO_WEIGHT, Block, Design
from ._items import ALL, Items
from ._likelihood import Likelihood, wild_limit
from ._linearised import Latent, Layout, Linearised
from ._link import Link
from ._part import Part
from ._reports import Reports
from ._roster import Roster
from ._solvers import DenseSolver, Regression, Solver, SparseSolver
from ._terms import ChangePoint, ChangePoints, Drift, Term
from ._tuning import TUNING

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_ITERATIONS = 10
_FEW_REPORTS = 200  # with more, the next refit is soon enough to linearise them again
_LONGEST_STEP = 2.0  # in log-odds, from one point of linearisation to the next
_CERTAIN = 1e30  # the precision of the slot that is always 0


@dataclass(frozen=True, eq=False)
class Fit(Part):
    """Each method that learns gives a new fit, so a posterior that holds one stays as it is."""

    calibration: Calibration
    likelihood: Likelihood
    terms: tuple[Term, ...]
    rosters: tuple[Roster, ...]
    """One for each term."""
    solver: Solver
    last_seen: Floats
    """By slot, for the own effects: the time of the latest report."""
    dense_limit: int
    """The most weights that may come, for which the exact solver is used."""
    rate: float
    """Of forgetting, by unit of time."""
    time: float = 0.0
    """From which the reports' ages are counted."""
    seen: int = 0
    """The number of reports so far."""

    @classmethod
    def prior(
        cls,
        calibration: Calibration,
        likelihood: Likelihood,
        terms: tuple[Term, ...],
        dense_limit: int,
        rate: float,
    ) -> Fit:
        rosters = tuple(Roster(np.empty(0, np.uint64), NO_INDICES, term.width, True) for term in terms)
        return cls(
            calibration,
            likelihood,
            terms,
            rosters,
            DenseSolver.empty(),
            np.full(1, np.inf),
            dense_limit,
            rate,
        )

    @property
    def change_points(self) -> list[ChangePoint]:
        return [point for term in self.terms if isinstance(term, ChangePoints) for point in term.points]

    @cached_property
    def drifts(self) -> list[Drift]:
        return [term for term in self.terms if isinstance(term, Drift) and term.width]

    @cached_property
    def memory(self) -> float:
        """For how long what is learned stays of use. A drift of all outcomes together changes no choice."""
        renewed = sum(each.variance / each.timescale for each in self.drifts if each.side != ALL)
        moving = sum(each.variance for each in self.drifts if each.side != ALL)
        rate = self.rate / TUNING.memory + renewed / (moving + self.terms[0].variance) / TUNING.drift_memory
        return 1 / rate if rate else math.inf

    def layout(self, items: Items, link: Link | None = None) -> Layout:
        blocks, (offset, offset_variance, nugget) = [], np.zeros((3, len(items)))
        for term, roster in zip(self.terms, self.rosters, strict=True):
            if term.width and (basis := term.basis(items, self.calibration)):
                names, name = items.names(term.side)
                blocks.append(Block(name, roster.slots_of(names), *basis, term.variance, roster.recurring))
                nugget += term.nugget(*basis)
                if term.first:
                    offset += term.first * blocks[-1].times(np.ones((len(names), term.width)))
            if part := term.offset(items, self.calibration):
                offset += part.mean
                offset_variance += part.variance
        design = Design(tuple(blocks), len(self.solver.mean))
        return Layout(link or self.calibration.link(items), design, offset, offset_variance, nugget)

    def latent(self, layout: Layout) -> Latent:
        """It leaves out the effects of names that come once and go, which are noise."""
        design = layout.design
        variance = self.solver.variances(design) + self.unsettled_offsets(layout)
        for block in design.blocks:
            if block.recurring and not block.slots.all():
                variance += block.unlearned_variances()
        return Latent(design @ self.solver.mean + layout.offset, variance)

    def unsettled_offsets(self, layout: Layout) -> Floats:
        """The variance that offsets leave."""
        if not layout.offset_variance.any():
            return layout.offset_variance
        return self.unsettled(layout) * layout.offset_variance

    def unsettled(self, layout: Layout) -> Floats:
        """By item: the share of an offset's variance that its own reports have not made up for."""
        own = layout.design.blocks[0]
        learned = np.flatnonzero(own.slots)
        left, slots = np.ones(len(own.slots)), own.slots[learned, 0]
        left[learned] = (self.solver.covariance(slots, slots) / own.variance) ** 2
        return left[own.name]

    def linearised(
        self, reports: Reports, layout: Layout | None = None, point: Latent | None = None
    ) -> Linearised:
        """By default under this fit's own belief."""
        layout = layout or self.layout(reports.items)
        discount = np.exp(-self.rate * np.maximum(self.time - reports.time, 0))
        return Linearised(
            reports, layout, point or self.latent(layout), self.likelihood, discount, wild_limit(self.seen)
        )

    def updated(self, reports: Reports) -> tuple[Fit, bool]:
        """Given a few more reports, with all variances as they are. Also whether they call for a refit.

        They do if one of them is wild, or if their new names would make the dense solver too large.
        """
        fit, crowded = replace(self, seen=self.seen + len(reports)), False
        layout = fit.layout(reports.items)
        standing = (reports.items.place >= 0).any()
        if any((block.recurring or standing) and not block.slots.all() for block in layout.design.blocks):
            admitted = fit._admitting(reports.items)
            fit, crowded = admitted or fit, admitted is None
            layout = fit.layout(reports.items, layout.link)
        first = fit.linearised(reports, layout)
        updated = fit._iterated(first, lambda data: fit.solver.updated(data, fit.seen))
        return updated, crowded or bool((first.robust < 1).any())

    def solved(self, before: Linearised, standing: Items) -> Fit:
        """Given those reports, and no others. It starts from their point, and may have other terms than they did."""
        reports, rosters, size, possible = before.reports, [], 1, 1
        for term in self.terms:
            rosters.append(roster := Roster.of(reports.items, standing, term.side, term.width, size))
            size += len(roster.names) * term.width
            possible += max(len(roster.names), len(standing.names(term.side)[0])) * term.width
        start = np.zeros(size)
        for old, new in zip(self.rosters, rosters, strict=True):
            if old.width == new.width > 0:
                start[new.slots] = self.solver.mean[old.slots_of(new.names)]
        fit = replace(
            self,
            rosters=tuple(rosters),
            solver=replace(self.solver, mean=start),
            last_seen=np.full(size, -np.inf),
        )

        kind = DenseSolver if possible <= self.dense_limit else SparseSolver
        prior, own = fit.precision(), rosters[0].first
        first = fit.linearised(reports, fit.layout(reports.items, before.layout.link), before.point)
        return fit._iterated(first, lambda data: kind.solved(prior, data, own, start, fit.seen))

    def precision(self) -> csr_array:
        """Of the weights' prior."""
        from scipy.sparse import csr_array

        parts = [(np.full(1, _CERTAIN), np.full(1, NO_WEIGHT), np.full(1, NO_WEIGHT))]
        for term, roster in zip(self.terms, self.rosters, strict=True):
            precision, slots = term.precision(roster.names), roster.slots.ravel()
            if isinstance(precision, np.ndarray):
                parts.append((precision, slots, slots))
            else:
                parts.append((precision.data, slots[precision.row], slots[precision.col]))
        data, row, col = map(np.concatenate, zip(*parts, strict=True))
        return csr_array((data, (row, col)))

    def _iterated(self, linear: Linearised, solve: Callable[[Regression], Solver]) -> Fit:
        """Solve, and linearise again at the answer for as long as the straight lines do not hold there."""
        layout, reports = linear.layout, linear.reports
        own, last_seen = layout.design.blocks[0], self.last_seen.copy()
        np.maximum.at(last_seen, own.slots[own.name, 0], reports.items.time)
        last_seen[NO_WEIGHT] = np.inf
        # A precise report narrows the belief, and the line under that narrower belief is another.
        least = 3 if len(reports) <= _FEW_REPORTS and (2 * linear.curved > linear.noise).any() else 1
        for iteration in range(1, _MOST_ITERATIONS + 1):
            fit = replace(self, solver=solve(linear.regression()), last_seen=last_seen)
            if iteration >= least and linear.holds_at(layout.design @ fit.solver.mean + layout.offset):
                break
            centre, variance = fit.latent(layout)
            reach = _LONGEST_STEP / (layout.link.curvature + 1e-300)
            centre = linear.point.centre + (centre - linear.point.centre).clip(-reach, reach)
            robust, linear = linear.robust, self.linearised(reports, layout, Latent(centre, variance))
            linear.robust = robust  # what the last line missed does not make a report wild
        return fit

    def _admitting(self, items: Items) -> Fit | None:
        """With weights for the new names among these items, or None if the solver has no room for them."""
        rosters, variances, size = [], np.empty(0), len(self.solver.mean)
        for term, roster in zip(self.terms, self.rosters, strict=True):
            rosters.append(
                roster.admitting(items, term.side, size + len(variances)) if term.width else roster
            )
            more = (len(rosters[-1].names) - len(roster.names)) * term.width
            variances = np.append(variances, np.full(more, term.variance))
        if isinstance(self.solver, DenseSolver) and size + len(variances) > self.dense_limit:
            return None
        solver = self.solver.extended(variances, rosters[0].first, self.seen)
        last_seen = np.append(self.last_seen, np.full(len(variances), -np.inf))
        return replace(self, rosters=tuple(rosters), solver=solver, last_seen=last_seen)
