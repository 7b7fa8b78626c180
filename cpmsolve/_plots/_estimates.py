"""Estimates and their uncertainty, with the recommended solution marked."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ..oracles._arrays import Floats, Ints
from ..oracles._labels import Grid, Labels
from ._style import BLUE, GREY, LITERAL, RED, Path, finish, new_figure, plain, short

_MOST_NAMES = 64  # on one axis
_MOST_PIXELS = 250  # on one axis; beyond that, neighbouring pairs are averaged
_MOST_ITEMS = 40


def draw(source: Any, confidence: float, path: Path) -> Figure:
    oracle, recommendation = source.game.oracle, source.recommend()
    low, high = source.intervals(confidence)
    basis = "proved" if recommendation.proved else "the model's belief"
    interval = f"{100 * confidence:g}% interval ({basis})"
    chosen = recommendation.solution.indices
    if oracle.grid is not None:
        return finish(_heat_maps(oracle.grid, source.estimate, high - low, chosen, interval), path)
    # Where every item is in the solution, as in a ranking, the estimates alone give the order.
    order = np.lexsort((-source.game._sign * source.estimate, ~np.isin(np.arange(oracle.n), chosen)))
    return finish(_intervals(oracle.labels, source.estimate, low, high, chosen, order, interval), path)


def _heat_maps(grid: Grid, estimate: Floats, width: Floats, chosen: Ints, interval: str) -> Axes:
    rows, cols = grid.shape
    named = max(rows, cols) <= _MOST_NAMES
    size = (np.clip(5 + 0.34 * cols, 9.5, 22), np.clip(2.6 + 0.15 * rows, 4.8, 12)) if named else (10.5, 5.8)
    figure = new_figure(*size)
    left, right = figure.subplots(1, 2, sharey=True)
    averaged = ", averaged over neighbours" if max(rows, cols) > _MOST_PIXELS else ""
    panels = (
        (left, estimate, "Blues", None, f"Estimate{averaged}"),
        (right, width, "Purples", 0, f"Uncertainty: width of the {interval}"),
    )
    row, col = grid.coordinates(chosen)
    for ax, values, palette, least, title in panels:
        image = ax.imshow(
            _pixels(grid, values),
            cmap=colormaps[palette].with_extremes(bad=(0, 0, 0, 0)),
            vmin=least,
            extent=(-0.5, cols - 0.5, rows - 0.5, -0.5),
            aspect="auto",
            interpolation="nearest",
        )
        figure.colorbar(image, ax=ax, aspect=35, pad=0.02).outline.set_visible(False)
        ax.set_title(title, loc="left", fontsize=10)
        ax.spines[:].set_visible(False)
        ax.tick_params(length=0, labelsize=8)
        ax.patch.set(hatch="////", edgecolor="#c4c8cf")  # shows through the forbidden pairs
        if named:
            boxes = [Rectangle((x - 0.5, y - 0.5), 1, 1) for x, y in zip(col, row, strict=True)]
            ax.add_collection(
                PatchCollection(boxes, facecolor="none", edgecolor=RED, linewidth=2, clip_on=False)
            )
        else:
            ax.scatter(
                col,
                row,
                s=np.clip(2500 / max(len(chosen), 1), 0.5, 14),
                color=RED,
                linewidth=0,
                rasterized=True,
            )
        ax.set_xticks(
            *_ticks(grid.cols),
            rotation=45 if cols <= 24 else 90,
            ha="right",
            va="center",
            rotation_mode="anchor",
            **LITERAL,
        )
    left.set_yticks(*_ticks(grid.rows), **LITERAL)
    forbidden = "" if grid.cells is None else " Hatching marks forbidden pairs."
    figure.supxlabel(f"Orange marks the recommended pairs.{forbidden}", fontsize=9, color=GREY)
    return left  # type: ignore[no-any-return]


def _pixels(grid: Grid, values: Floats) -> Floats:
    """The mean over each block of pairs, NaN where none is allowed. No rows x cols array is formed."""
    (rows, cols), (row, col) = grid.shape, grid.coordinates()
    height, width = min(rows, _MOST_PIXELS), min(cols, _MOST_PIXELS)
    pixel = row * height // rows * width + col * width // cols
    with np.errstate(invalid="ignore"):
        means = np.bincount(pixel, values, height * width) / np.bincount(pixel, minlength=height * width)
    return means.reshape(height, width)


def _ticks(names: Labels) -> tuple[list[int], list[str]]:
    stride = 1 if len(names) <= _MOST_NAMES else math.ceil(len(names) / 10)
    places = list(range(0, len(names), stride))
    return places, [short(names[place]) for place in places]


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
