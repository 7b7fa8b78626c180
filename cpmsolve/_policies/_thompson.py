"""Thompson sampling."""

from __future__ import annotations

import math

import numpy as np

from .._models import Posterior
from .._problem import Step
from ..oracles._toolkit import Floats
from ._one_solve import OneSolve
from ._protocol import Outlook
from ._standing import recurs
from ._tuning import TUNING


class ThompsonSampling(OneSolve):
    """Plays the best solution under one draw from the posterior (Thompson, 1933).

    Args:
        standing: The standing game's step.
        solves: The most calls of the oracle in one ask.
        tempering: If given, the draw's distance from the median is scaled by it (Chapelle and Li, 2011), and
            shrinks further once fewer steps are left than have been taken.
    """

    def __init__(self, standing: Step, solves: float = 1, tempering: float | None = None) -> None:
        super().__init__(standing, solves)
        self._tempering = tempering

    def imagined(
        self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator
    ) -> Floats:
        draw = posterior.draw(rng)
        if self._tempering is None:
            return draw
        # As for an optimistic index, it pays to look further where there are more steps left for each item.
        reach = math.sqrt(math.log(2 + outlook.steps_left / (1 + step.game.n)))
        if not recurs(self._standing, step):  # a problem that varies shows other items by itself
            reach = TUNING.one_off_reach
        future = math.sqrt(min(outlook.steps_left / (outlook.steps_done + 1), 1))
        median = posterior.quantile(0)  # the mean of a skewed belief would keep it away from what is unknown
        return median + min(self._tempering * reach, 1) * future * (draw - median)
