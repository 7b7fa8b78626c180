"""Thompson sampling."""

from __future__ import annotations

import math

import numpy as np

from .._models import Posterior
from .._problem import Step
from ..oracles._toolkit import Floats
from ._one_solve import OneSolve
from ._protocol import Outlook


class ThompsonSampling(OneSolve):
    """Plays the best solution under one draw from the posterior (Thompson, 1933).

    Args:
        solves: The most calls of the oracle in one ask.
        tempering: If given, the draw's distance from the mean is scaled by it (Chapelle and Li, 2011), and
            shrinks further once fewer steps are left than have been taken.
    """

    def __init__(self, solves: float = 1, tempering: float | None = None) -> None:
        super().__init__(solves)
        self._tempering = tempering

    def imagined(
        self, step: Step, posterior: Posterior, outlook: Outlook, rng: np.random.Generator
    ) -> Floats:
        draw = posterior.draw(rng)
        if self._tempering is None:
            return draw
        future = math.sqrt(min(outlook.steps_left / (outlook.steps_done + 1), 1))
        return posterior.mean + self._tempering * future * (draw - posterior.mean)
