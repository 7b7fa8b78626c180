"""Optimism in the face of uncertainty, for steps that show each chosen item by itself."""

from __future__ import annotations

import numpy as np

from .._models import Posterior
from .._problem import Step
from ..oracles._toolkit import Floats
from ._one_solve import OneSolve
from ._protocol import Outlook
from ._standing import recurs
from ._tuning import TUNING


class Optimistic(OneSolve):
    """Plays the best solution under an upper quantile of each mean, as in Bayes-UCB (Kaufmann et al., 2012).

    The quantile has the form of Lai's (1987) for a finite horizon: a √(2 ln(1 + b · steps left / reports seen))
    standard deviations, with a and b chosen by trial. The more items there are, the less often one can matter,
    so b falls with their number, up to a point. The quantile is lower for an item on which feedback is still to come.

    A poor item is soon left alone, which would leave the gain over a small baseline in doubt for good. So the
    baseline's items together get a quantile as high as the interval of that gain reaches.
    """

    def imagined(
        self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator
    ) -> Floats:
        reports = 1 + posterior.noise / outlook.count / (posterior.variance + 1e-200)
        uses = TUNING.bonus_steps * outlook.steps_left / np.clip(step.game.n, 1, TUNING.many_items) ** 0.25
        z = TUNING.bonus * np.sqrt(2 * np.log1p(uses / reports))
        if step.baseline is not None and len(kept := step.baseline.indices):
            z[kept] = np.maximum(z[kept], TUNING.baseline_bonus / np.sqrt(len(kept)))
        if not recurs(self._standing, step):  # a problem that varies shows other items by itself
            z = np.minimum(z, TUNING.one_off_bonus)
        if len(outlook.pending):
            z /= np.sqrt(1 + np.bincount(outlook.pending, minlength=len(z)) / reports)
        ties = 1 + 1e-3 * rng.random(len(z))
        return posterior.quantile(step.sign * z * ties)
