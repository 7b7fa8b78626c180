"""What outcomes have in common.

In units of its range, an outcome's mean is

    centre + level + features @ slopes + row + column + synergy * row * column + own

where `own` is the outcome's alone, and the row and column effects exist for assignments only.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..._game import Game
from ...oracles._arrays import Floats, as_floats
from .._base import Stateful

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LEVEL, FEATURE, ROW, COLUMN, OWN = range(5)
_GUESSES = np.array([0.2, 0.1, 0.1, 0.1, 0.2]) ** 2  # each kind's variance, worth one effect seen exactly
_NOISE_GUESS_ROWS = 4  # noise starts at that of coin flips, worth this many rows
_SYNERGY_PRECISION = 0.25


class Prior(Stateful):
    """The structure above, with the scales that the data have shown so far."""

    _remembered: ClassVar[tuple[str, ...]] = ("variances", "dispersion", "effects", "synergy", "_synergy_evidence")

    def __init__(self, game: Game, means: Any = None, features: Any = None) -> None:
        self.n = game.n
        self.low, self.width = game._low, game._high - game._low
        self.centre: Floats = game._middle if means is None else game._checked_means(means, "prior")
        given = np.empty((self.n, 0)) if features is None else _as_features(features, game)
        # The prior means are a feature too, so that the data can stretch them or flatten them.
        self._features = _standardised(np.column_stack([given, self.share(self.centre)]))
        grid = game.oracle.grid
        counts = [1, self._features.shape[1], *((0, 0) if grid is None else grid.shape)]
        self.kinds = np.arange(OWN).repeat(counts)
        self._lines = None  # where each outcome's row and column stand among the effects
        if grid is not None:
            row, column = grid.coordinates()
            self._lines = row + sum(counts[:ROW]), column + sum(counts[:COLUMN])
        self.variances: Floats = _GUESSES.copy()
        self.dispersion = 1.0  # the noise, as a multiple of a coin flip's
        self.effects: Floats = np.zeros(len(self.kinds))
        self.synergy = 0.0
        self._synergy_evidence = (0.0, 0.0)

    def share(self, means: Floats, outcomes: Any = slice(None)) -> Floats:
        """How far up its range each mean lies."""
        share: Floats = (means - self.low[outcomes]) / self.width[outcomes]
        return share

    def shared(self, effects: Floats | None = None) -> Floats:
        """Each outcome's mean less its centre and its own part, under these effects or the fitted ones."""
        effects = self.effects if effects is None else effects
        total: Floats = effects[LEVEL] + self._features @ effects[self.kinds == FEATURE]
        if self._lines is None:
            return total
        row, column = (effects[line] for line in self._lines)
        total += row + column * (1 + self.synergy * row)
        return total

    def products(self, outcomes: Any = slice(None)) -> Floats:
        """The row effect times the column effect."""
        if self._lines is None:
            return np.zeros(len(self.width[outcomes]))
        rows, columns = self._lines
        products: Floats = self.effects[rows[outcomes]] * self.effects[columns[outcomes]]
        return products

    def fit_synergy(self) -> None:
        """It starts from what effects that add up in log-odds would give."""
        level = min(max(0.5 + float(self.effects[LEVEL]), 0.2), 0.8)
        guess = (1 - 2 * level) / (level * (1 - level))
        moment, precision = self._synergy_evidence
        self.synergy = (moment + _SYNERGY_PRECISION * guess) / (precision + _SYNERGY_PRECISION)

    def test_synergy(self, products: Floats, unexplained: Floats, precisions: Floats) -> None:
        """Regress new rows on products fitted without them. A joint fit would inflate the synergy."""
        weighted = precisions * products
        moment, precision = self._synergy_evidence
        self._synergy_evidence = (
            moment + float(weighted @ unexplained),
            precision + float(weighted @ products),
        )

    def linearised(self) -> tuple[csr_array, Floats]:
        """`design` and `offset`, such that near the current effects the shared part is `design @ effects + offset`."""
        from scipy.sparse import csr_array

        synergy = self.synergy
        values = [np.ones(self.n), *self._features.T]
        places = [np.full(self.n, place) for place in range(len(values))]
        if self._lines is not None:
            values += [1 + synergy * self.effects[other] for other in reversed(self._lines)]
            places += self._lines
        entries = np.column_stack(values).ravel(), np.column_stack(places).ravel()
        design = csr_array((*entries, np.arange(self.n + 1) * len(values)), shape=(self.n, len(self.kinds)))
        return design, -synergy * self.products()

    def rescale(self, squares: ArrayLike, seen: ArrayLike, misfit: float, spare_rows: float) -> None:
        """MacKay's step towards the most likely scales.

        Each kind's variance is its fitted `squares` over the number of its effects that the data have in
        effect `seen`. The dispersion is the `misfit` over the rows that were not spent on seeing them.
        """
        self.variances = (_GUESSES + np.asarray(squares)) / (1 + np.asarray(seen))
        self.dispersion = max((_NOISE_GUESS_ROWS + misfit) / (_NOISE_GUESS_ROWS + spare_rows), 1e-6)


def _as_features(features: Any, game: Game) -> Floats:
    table, grid = as_floats(features, "features"), game.oracle.grid
    if grid is not None and table.shape[:1] != (game.n,) and table.shape[:2] == grid.shape:
        table = table[grid.coordinates()]
    if table.shape[:1] != (game.n,) or table.ndim > 2:
        raise ValueError(
            f"features must have shape ({game.n}, k), a row per outcome, not {np.shape(features)}"
        )
    table = table.reshape(game.n, -1)
    if len(bad := np.flatnonzero(~np.isfinite(table).all(axis=1))):
        raise ValueError(
            f"features must be finite, but are {table[bad[0]]} for {game.oracle.labels[bad[0]]!r}"
        )
    return table


def _standardised(features: Floats) -> Floats:
    """Without the constant ones, and free of their units."""
    varying = features[:, np.ptp(features, axis=0) > 1e-9 * np.abs(features).max(axis=0)]
    scaled: Floats = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    return scaled
