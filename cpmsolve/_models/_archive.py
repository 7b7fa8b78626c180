"""The reports that the default model keeps for its refits, in memory that levels off."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .._problem import offsets
from ._fit import Fit
from ._part import Part
from ._reports import Reports

_SEPARATE = 1500  # the latest reports stay apart, so that a change point can be placed among them
_NUMBERS = 8_000_000  # in the design and the features of all that are kept,
_ENTRIES_AN_ITEM = 3  # unless that is fewer entries than this for each item of the standing game
_FORGOTTEN = 1e-4  # the weight below which a report is dropped


@dataclass(frozen=True, eq=False)
class Archive(Part):
    """Old reports on the same sum are pooled. Only where that is not enough are the oldest dropped."""

    parts: tuple[Reports, ...] = ()
    pooled_size: int = 0
    """How many were left when they were last pooled."""

    def joined(self) -> Archive:
        """With one part, in order of time."""
        if not self.parts:
            return self
        reports = Reports.stack(self.parts)
        if (np.diff(reports.time) < 0).any():
            reports = reports.take(reports.time.argsort(kind="stable"))
        return Archive((reports,), self.pooled_size)

    def tidied(self, fit: Fit, standing_items: int) -> Archive:
        """Joined, and within its limits."""
        archive = self.joined()
        (reports,) = archive.parts
        if len(reports) > 1.5 * max(self.pooled_size, _SEPARATE):
            reports = _pooled(reports, fit)
            archive = replace(archive, pooled_size=len(reports))
        width = sum(term.width for term in fit.terms)
        width += sum(table.values.size for table in reports.items.tables if table) // len(reports.amounts)
        most = max(_NUMBERS // (width + 10), _ENTRIES_AN_ITEM * standing_items)
        kept = len(reports.amounts) - offsets(reports.sizes)[:-1] <= most
        kept &= fit.rate * (reports.time[-1] - reports.time) < -np.log(_FORGOTTEN)
        kept[-1] = True
        if not kept.all():
            reports = Reports.stack([reports.take(np.flatnonzero(kept))])
        return Archive((reports,), min(archive.pooled_size, len(reports)))


def _pooled(reports: Reports, fit: Fit) -> Reports:
    """Within periods that double with their age, and that no change point cuts. A wild report stays apart."""
    number = np.arange(len(reports))
    changes = np.sort([point.time for point in fit.change_points]).searchsorted(reports.time, "right")
    period = 64 * changes + np.log2(1 + reports.time[-1] - reports.time).astype(np.intp)
    apart = (number >= len(reports) - _SEPARATE) | (fit.linearised(reports).robust < 1)
    return reports.pooled(np.where(apart, period.max() + 1 + number, period))
