"""Terms that follow what the user believes, as far as the reports bear it out."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from ...oracles._toolkit import Floats, Ints
from .._calibration import Calibration
from .._items import Items
from ._effects import Effect


@dataclass(frozen=True, eq=False, kw_only=True)
class Slope(Effect):
    """A regression on one number for each item."""

    @abstractmethod
    def covariate(self, items: Items, calibration: Calibration) -> Floats:
        """On the latent scale."""

    def basis(self, items: Items, calibration: Calibration) -> tuple[Ints, Floats] | None:
        covariate = self.covariate(items, calibration)
        return (np.arange(len(items)), covariate[:, None]) if covariate.any() else None


class Guess(Slope):
    """The user's `prior`. The data can stretch, flatten or reverse it."""

    def covariate(self, items: Items, calibration: Calibration) -> Floats:
        return calibration.guesses(items, items.guess)


class Forecast(Slope):
    """The user's estimator. Each forecast was made before its outcome, as in stacking (Wolpert, 1992)."""

    def covariate(self, items: Items, calibration: Calibration) -> Floats:
        return calibration.guesses(items, items.forecast)


class Baseline(Slope):
    """Being part of the solution that was in use."""

    def covariate(self, items: Items, calibration: Calibration) -> Floats:
        return items.baseline
