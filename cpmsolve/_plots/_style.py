"""What the plots share."""

from __future__ import annotations

import io
import os
from typing import Any, Literal, TypeAlias

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._wording import name_of

Path: TypeAlias = str | os.PathLike[str] | None

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
BLUE, RED, GREEN = COLOURS[:3]
GREY = "#6b7280"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # for text that holds users' names


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows plain figures only once pyplot is loaded."""
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_figure(width: float, height: float) -> Figure:
    return _Figure((width, height), dpi=130, layout="constrained")


def plain(ax: Axes, grid: Literal["both", "x"] = "both") -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.grid(axis=grid, color="#e5e7eb", linewidth=0.7)
    ax.set_axisbelow(True)
    return ax


def short(name: object, most: int = 28) -> str:
    """A name on one line. A long one loses its middle, as names tend to differ at an end."""
    text = name_of(name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def finish(ax: Axes, path: Path) -> Figure:
    """Save the whole figure that holds these axes, if there is a path, and return it."""
    figure = ax.figure.figure  # the root, if `ax` is in a subfigure
    if path is not None:
        figure.savefig(path)
    return figure
