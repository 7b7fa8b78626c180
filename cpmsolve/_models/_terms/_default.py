"""The default sum of terms."""

from __future__ import annotations

import math

from .._items import ALL, COLUMN, OWN, ROW, Items
from .._tuning import TUNING
from ._base import Term
from ._change_points import ChangePoints
from ._drift import Drift
from ._effects import Effect, OwnEffect
from ._kernel import Kernel
from ._low_rank import LowRank
from ._slopes import Baseline, Forecast, Guess


def default_terms(standing: Items, *, pairs: bool, moving: bool) -> tuple[Term, ...]:
    """For outcomes like those of the standing game. The own effect comes first.

    Args:
        standing: The standing game's items.
        pairs: Whether they have rows and columns.
        moving: Whether their means may change.
    """
    # Outcomes differ as much where there are no rows and columns to explain it.
    own = TUNING.own if pairs else math.hypot(TUNING.own, TUNING.line, TUNING.line)
    terms: list[Term] = [
        OwnEffect(size=own),
        Effect(size=TUNING.level),
        Guess(size=TUNING.slope, first=1),
        Forecast(size=TUNING.forecast),
        Baseline(size=TUNING.baseline, first=TUNING.baseline_lead),
    ]
    lines = (ROW, COLUMN) if pairs else ()
    terms += [Effect(size=TUNING.line, side=side) for side in lines]
    if pairs:
        terms.append(LowRank(size=TUNING.factor))
    if moving:
        terms.append(ChangePoints(size=TUNING.jump))
        terms += [Drift(size=TUNING.drift, side=side) for side in (ALL, *lines, OWN)]
    return (*terms, *_kernels(standing))


def _kernels(standing: Items) -> list[Kernel]:
    """One on all the features. Each row also has its own response to the columns' features, and the reverse."""
    described = tuple(side for side in (OWN, ROW, COLUMN) if standing.tables[side])
    responses = [(side, other) for side, other in ((ROW, COLUMN), (COLUMN, ROW)) if other in described]
    if not described or not len(standing):
        return []
    names = sum(len(standing.names(side)[0]) for side, _ in responses)
    most = min(max(TUNING.kernel_weights // max(names, 1), 8), TUNING.kernel_rank)
    if len(described) == len(responses) == 1 and names > 1:
        common = Kernel.of(standing, described, TUNING.kernel_rank // 4, size=TUNING.common_kernel)
    else:
        common = Kernel.of(standing, described, TUNING.kernel_rank)
    return [common, *(Kernel.of(standing, (other,), most, side=side) for side, other in responses)]
