"""Estimates and their uncertainty, with the recommended solution marked."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._learners import BayesianLearner, Recommendation
from .._problem import Game, Step
from ..oracles._toolkit import Floats, Ints, Labels
from ._heat_map import heat_maps, is_sorted
from ._style import BLUE, LITERAL, RED, Path, finish, new_figure, plain, short

_MOST_ITEMS = 40


def draw(
    learner: object,
    game: Game,
    estimate: Floats,
    intervals: tuple[Floats, Floats],
    recommendation: Recommendation,
    confidence: float,
    path: Path,
) -> Figure:
    """Heat maps for an assignment, and otherwise an interval for each item."""
    low, high = (np.where(np.isfinite(end), end, np.nan) for end in intervals)  # an open one is not drawn
    basis = "proved" if recommendation.proved else "the model's belief"
    interval = f"{100 * confidence:g}% interval ({basis})"
    chosen = recommendation.solution.indices
    if (grid := game.oracle.grid) is not None:
        likeness = None
        if isinstance(learner, BayesianLearner) and game.outcomes.shared is None and is_sorted(grid):
            likeness = learner.model.likeness(Step(game, time=learner.ledger.clock.now))
        return finish(heat_maps(grid, estimate, high - low, chosen, interval, likeness), path)
    is_left_out = ~np.isin(np.arange(game.n), chosen)
    order = np.lexsort((-estimate if game.oracle.maximize else estimate, is_left_out))  # chosen, then best
    return finish(_intervals(game.oracle.labels, estimate, low, high, chosen, order, interval), path)


def _intervals(
    labels: Labels, estimate: Floats, low: Floats, high: Floats, chosen: Ints, order: Ints, interval: str
) -> Axes:
    shown = order[:_MOST_ITEMS]
    ax = plain(new_figure(8, 1.5 + 0.22 * max(len(shown), 5)).add_subplot(), grid="x")
    places, recommended = np.arange(len(shown)), np.isin(shown, chosen)
    for part, colour, name in (recommended, RED, "recommended"), (~recommended, BLUE, "other"):
        if part.any():
            ax.hlines(places[part], low[shown[part]], high[shown[part]], colour, linewidth=4, alpha=0.3)
            ax.plot(estimate[shown[part]], places[part], "o", color=colour, markersize=5, label=name)
    ax.set_yticks(places, [short(name, 40) for name in labels.take(shown)], fontsize=8, **LITERAL)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    cut = f": the first {len(shown)} of {len(labels):,} items" if len(shown) < len(labels) else ""
    ax.set_title(f"Estimate and {interval}{cut}", loc="left", fontsize=10)
    ax.figure.legend(frameon=False, loc="outside lower center", ncols=2, fontsize=9)
    return ax
