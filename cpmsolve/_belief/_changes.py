"""What a learner believes has changed, in the user's terms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .._problem import Outcomes
from .._wording import name_of
from ._belief import Belief
from ._design import Kind
from ._drift import Shift, shifts_in
from ._items import COLUMN_SIDE, OWN_SIDE, ROW_SIDE, Items
from ._prediction import Prediction
from ._reports import Reports
from ._threads import one_thread

_SIDES = {Kind.ROW: ROW_SIDE, Kind.COLUMN: COLUMN_SIDE, Kind.OWN: OWN_SIDE}


@dataclass(frozen=True)
class Change:
    """A mean that seems to have moved. It is the model's belief, not a proof."""

    kind: Literal["row", "column", "outcome", "all"]
    name: Any
    """None for all outcomes together."""
    time: float
    """About when, as the number of a step. Where feedback has dates, a day counts as a step."""
    before: float
    after: float
    """The typical mean of the outcomes of it that were seen."""

    def __str__(self) -> str:
        what = "the typical outcome" if self.kind == "all" else name_of(self.name)
        way = "risen" if self.after > self.before else "fallen"
        return f"{what} seems to have {way} from {self.before:.3g} to {self.after:.3g}, around step {self.time:,.0f}"


def changes_in(belief: Belief, games: Sequence[Outcomes]) -> list[Change]:
    """Clearest first. A name that none of these games has is left out."""
    with one_thread():
        if (fit := belief.still_fit()) is None or not (shifts := shifts_in(fit)):
            return []
        still = Prediction(fit.encoded, fit.effects, fit.model.scales, 0)
    changes = []
    for shift in shifts:
        if named := _named(shift, still.items, belief, games):
            before, after = _means_around(shift, fit.reports, still)
            changes.append(Change(*named, shift.time, before, after))
    return changes


def _means_around(shift: Shift, reports: Reports, still: Prediction) -> list[float]:
    """Before and after, by least squares in the user's units: a large step is not linear on the latent scale."""
    at, items = shift.entries, still.items
    loads = np.bincount(reports.report_of_entry[at], reports.amounts[at], len(reports))
    errors = reports.y - reports.add_up(reports.amounts * still.mean)
    sides = np.array([reports.time < shift.time, reports.time >= shift.time])
    weights = sides * loads * reports.count / reports.sizes
    steps = weights @ errors / (weights @ loads + 1e-300)
    return [float((still.mean[at] + step).clip(items.low[at], items.high[at]).mean()) for step in steps]


def _named(shift: Shift, items: Items, belief: Belief, games: Sequence[Outcomes]) -> tuple[Any, Any] | None:
    if shift.kind == Kind.LEVEL:
        return "all", None
    side = _SIDES[shift.kind]
    for outcomes in games:
        keys = belief.catalogue.describe(outcomes).names[:, side]
        for position in np.flatnonzero(keys == items.names[shift.entries[0], side])[:1]:
            label = outcomes.labels[position]
            if side == OWN_SIDE:
                return "outcome", label
            return ("row", label[0]) if side == ROW_SIDE else ("column", label[1])
    return None
