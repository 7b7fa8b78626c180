"""Heat maps of an assignment's pairs, from a handful of them to millions."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PatchCollection
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle

from .._wording import decimals
from ..oracles._toolkit import Floats, Grid, Ints, Labels
from ._style import GREY, LITERAL, RED, new_figure, short

# Lines on one axis: up to these, cells show their number, lines their name, and each line has its own pixel.
_MOST_NUMBERED, _MOST_NAMED, _MOST_PIXELS = 10, 64, 250


def is_sorted(grid: Grid) -> bool:
    """Whether the rows or the columns are too many to name, and so are drawn in an order that shows structure."""
    return max(grid.shape) > _MOST_NAMED


def heat_maps(
    grid: Grid,
    estimate: Floats,
    width: Floats,
    chosen: Ints,
    interval: str,
    likeness: tuple[Floats, Floats] | None,
) -> Axes:
    """The estimates beside the widths of their intervals. `likeness` has the coordinates of rows and of columns."""
    rows, cols = grid.shape
    tall, wide = (lines if lines <= _MOST_NAMED else 24 for lines in grid.shape)
    figure = new_figure(np.clip(5 + 0.34 * wide, 10, 22), np.clip(2.6 + 0.15 * tall, 4.8, 12))
    left, right = figure.subplots(1, 2, sharey=True)
    row_traits, col_traits = likeness or (None, None)
    row, col = grid.coordinates()
    row, col = _places(row, rows, estimate, row_traits), _places(col, cols, estimate, col_traits)
    order = "from the highest mean estimate down" if likeness is None else "with like ones side by side"
    panels = (
        (left, estimate, "Blues", (None, None), "Estimate"),
        (right, width, "Purples", (0, 1.25 * np.nan_to_num(width).max() or 1), f"Width of the {interval}"),
    )
    for ax, values, palette, (least, most), title in panels:
        image = ax.imshow(
            _pixels(grid.shape, row, col, values),
            cmap=colormaps[palette].with_extremes(bad=(0, 0, 0, 0)),
            vmin=least,
            vmax=most,
            extent=(-0.5, cols - 0.5, rows - 0.5, -0.5),
            aspect="auto",
            interpolation="none",
        )
        figure.colorbar(image, ax=ax, aspect=35, pad=0.02).outline.set_visible(False)
        ax.set_title(title, loc="left", fontsize=10)
        ax.spines[:].set_visible(False)
        ax.tick_params(length=0, labelsize=8)
        ax.patch.set(hatch="////", edgecolor="#c4c8cf")  # shows through the forbidden pairs
        _mark(ax, row[chosen], col[chosen], boxes=max(grid.shape) <= _MOST_NAMED)
        _name(ax.xaxis, grid.cols, f"tasks, {order}", rotation=45, ha="right", rotation_mode="anchor")
        if max(grid.shape) <= _MOST_NUMBERED:
            _number(ax, image, row, col, values)
    _name(left.yaxis, grid.rows, f"workers, {order}")
    notes = ["Orange marks the recommended pairs."]
    if grid.cells is not None:
        notes.append("Hatching marks forbidden ones.")
    if max(grid.shape) > _MOST_PIXELS:
        notes.append("A pixel is the mean of neighbouring pairs.")
    figure.supxlabel(" ".join(notes), fontsize=9, color=GREY)
    return left  # type: ignore[no-any-return]


def _places(line: Ints, size: int, estimate: Floats, traits: Floats | None) -> Ints:
    """Where each pair's row or column is drawn. Those too many to name are sorted, so that structure shows."""
    if size <= _MOST_NAMED:
        return line
    if traits is None:
        means = np.bincount(line, estimate, size) / np.bincount(line, minlength=size).clip(1)
        order = np.argsort(-means, kind="stable")
    else:
        order = _by_likeness(traits)
    return np.argsort(order)[line]


def _by_likeness(traits: Floats) -> Ints:
    """By the angle in the plane of the first two principal components, as in Friendly's corrgrams (2002)."""
    left, sizes, _ = np.linalg.svd(traits - traits.mean(axis=0), full_matrices=False)
    if len(sizes) < 2 or sizes[1] < sizes[0] / 3:  # they lie along a line
        return np.argsort(left[:, 0], kind="stable")
    return np.argsort(np.arctan2(left[:, 1], left[:, 0]), kind="stable")


def _pixels(shape: tuple[int, int], row: Ints, col: Ints, values: Floats) -> Floats:
    """The mean over each block of pairs, NaN where none is allowed. No rows x cols array is formed."""
    height, width = np.minimum(shape, _MOST_PIXELS)
    pixel = row * height // shape[0] * width + col * width // shape[1]
    with np.errstate(invalid="ignore"):
        means = np.bincount(pixel, values, height * width) / np.bincount(pixel, minlength=height * width)
    return means.reshape(height, width)


def _mark(ax: Axes, row: Ints, col: Ints, *, boxes: bool) -> None:
    if boxes:
        cells = [Rectangle((x - 0.5, y - 0.5), 1, 1) for x, y in zip(col, row, strict=True)]
        ax.add_collection(PatchCollection(cells, facecolor="none", edgecolor=RED, linewidth=2, clip_on=False))
    else:
        size = np.clip(3000 / max(len(row), 1), 0.3, 16)
        ax.scatter(col, row, s=size, color=RED, linewidth=0, rasterized=len(row) > 2000)


def _name(axis: Axis, names: Labels, side: str, **style: Any) -> None:
    if len(names) <= _MOST_NAMED:
        axis.set_ticks(range(len(names)), [short(name) for name in names], **style, **LITERAL)
    else:
        axis.set_label_text(f"{len(names):,} {side}", fontsize=9)


def _number(ax: Axes, image: AxesImage, row: Ints, col: Ints, values: Floats) -> None:
    known = ~np.isnan(values)
    style = decimals(np.abs(values[known]).max(initial=0), 2)
    for y, x, value in zip(row[known], col[known], values[known], strict=True):
        colour = "white" if np.greater(image.norm(value), 0.6) else "black"
        ax.text(x, y, f"{value:{style}}", ha="center", va="center", fontsize=7.5, color=colour)
