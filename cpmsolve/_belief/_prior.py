"""What outcomes have in common.

In units of its range, an outcome's mean is

    centre + level + features @ slopes + row + column + synergy * row * column + own

where `own` is the outcome's alone, and the row and column effects exist for assignments only.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._model import Game, checked_means, outcomes_of
from .._state import Stateful
from ..oracles._arrays import Floats
from ..oracles._checks import as_floats
from ..oracles._oracle import as_weights

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LEVEL, SYNERGY, FEATURE, ROW, COLUMN, OWN = range(6)
_GUESSES = np.array([0.2, 1, 0.1, 0.13, 0.12, 0.18]) ** 2  # each kind's variance before any data
_GUESS_EFFECTS, _GUESS_ROWS = 2, 8  # the data that those guesses are worth, and that of coin-flip noise


class Prior(Stateful):
    """The structure above, with the scales that the data have shown so far."""

    _remembered: ClassVar[tuple[str, ...]] = ("variances", "dispersion", "effects")

    def __init__(self, game: Game, means: Any = None, features: Any = None) -> None:
        self.n = game.n
        outcomes = outcomes_of(game)
        self.low, self.width = outcomes.low, outcomes.high - outcomes.low
        self.centre: Floats = outcomes.middle if means is None else checked_means(game, means, "prior")
        given = np.empty((self.n, 0)) if features is None else as_features(features, game)
        # The prior means are a feature too, so that the data can stretch them or flatten them.
        self._features = _standardised(np.column_stack([given, self.share(self.centre)]))
        grid = game.oracle.grid
        counts = [1, 1, self._features.shape[1], *((0, 0) if grid is None else grid.shape)]
        self.kinds = np.arange(OWN).repeat(counts)
        self._lines = None  # where each outcome's row and column stand among the effects
        self._guesses = _GUESSES.copy()
        if grid is None:
            self._guesses[OWN] = _GUESSES[ROW:].sum()  # outcomes differ as much, with no lines to explain it
        else:
            row, column = grid.coordinates()
            self._lines = row + sum(counts[:ROW]), column + sum(counts[:COLUMN])
        # Every row and column effect pulls the fitted synergy outwards, so more of them need a firmer prior.
        self._guesses[SYNERGY] /= 1 + sum(counts[ROW:]) / 20
        self.variances: Floats = self._guesses
        self.dispersion = 1.0  # the noise, as a multiple of a coin flip's
        self.effects: Floats = np.zeros(len(self.kinds))

    def share(self, means: Floats, outcomes: Any = slice(None)) -> Floats:
        """How far up its range each mean lies."""
        share: Floats = (means - self.low[outcomes]) / self.width[outcomes]
        return share

    def shared(self, effects: Floats | None = None) -> Floats:
        """Each outcome's mean less its centre and its own part, under these effects or the fitted ones."""
        effects = self.effects if effects is None else effects
        total: Floats = effects[LEVEL] + self._features @ effects[self.kinds == FEATURE]
        if self._lines is not None:
            row, column = (effects[line] for line in self._lines)
            total += row + column * (1 + _synergy(effects) * row)
        return total

    def design(self, outcomes: Any = slice(None)) -> csr_array:
        """The slope of each outcome's shared part in each effect, at the fitted effects."""
        from scipy.sparse import csr_array

        features = self._features[outcomes]
        count = len(features)
        slopes = [np.ones(count), np.zeros(count), *features.T]
        places = [np.full(count, place) for place in range(len(slopes))]
        if self._lines is not None:
            places += [line[outcomes] for line in self._lines]
            row, column = self.effects[places[-2]], self.effects[places[-1]]
            slopes[SYNERGY] = row * column
            slopes += [1 + _synergy(self.effects) * other for other in (column, row)]
        entries = np.column_stack(slopes).ravel(), np.column_stack(places).ravel()
        return csr_array((*entries, np.arange(count + 1) * len(slopes)), shape=(count, len(self.kinds)))

    def linearised(self) -> tuple[csr_array, Floats]:
        """`design` and `offset`, such that `shared(effects)` is near `design @ effects + offset`."""
        design = self.design()
        return design, self.shared() - design @ self.effects

    def rescale(self, squares: ArrayLike, seen: ArrayLike, misfit: float, spare_rows: float) -> None:
        """MacKay's step towards the most likely scales.

        Each kind's variance is its fitted `squares` over the number of its effects that the data have in
        effect `seen`. The dispersion is the `misfit` over the rows that were not spent on seeing them.
        """
        self.variances = _blend(self._guesses, _GUESS_EFFECTS, self.variances, squares, seen)
        self.variances[:FEATURE] = self._guesses[:FEATURE]  # one effect cannot show its own spread
        self.dispersion = float(_blend(1.0, _GUESS_ROWS, self.dispersion, misfit, spare_rows))


def _blend(guess: Any, weight: float, current: Any, squares: Any, count: Any) -> Floats:
    """A variance from `count` squares and a guess. The guess meets the fit halfway, as it may be far off."""
    blended: Floats = np.divide(weight * guess**0.5 * current**0.5 + squares, weight + count)
    return blended.clip(min=1e-6 * guess)


def _synergy(effects: Floats) -> float:
    """What effects that add up in log-odds would give at this level, and the fitted departure from that."""
    level = min(max(0.5 + float(effects[LEVEL]), 0.2), 0.8)
    return (1 - 2 * level) / (level * (1 - level)) + float(effects[SYNERGY])


def as_features(features: Any, game: Game) -> Floats:
    if hasattr(features, "iloc"):  # a pandas table goes by name, as weights do
        by_outcome = features.ndim == 2 and len(features) == game.n
        columns = [column for _, column in features.items()] if by_outcome else [features]
        features = np.column_stack([as_weights(game.oracle, column, "features") for column in columns])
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
