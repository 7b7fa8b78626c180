"""Plots. matplotlib is loaded only once one is drawn, and neither pyplot nor any global setting is touched."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_estimates(
    source: Any, path: str | os.PathLike[str] | None = None, *, confidence: float = 0.95
) -> Figure:
    """Draw a learner's or a study's estimates and their uncertainty, with the recommended solution marked.

    An assignment gives two heat maps, and any other game an interval per item.

    Args:
        source: A learner or a `Study`.
        path: Where to save the figure, if anywhere.
        confidence: That of the intervals.

    Returns:
        The figure.

    Raises:
        TypeError: If `source` is neither.
    """
    from . import _estimates

    if not hasattr(source, "intervals"):
        raise TypeError(f"source must be a learner or a Study, not {type(source).__name__}")
    learner, intervals = getattr(source, "learner", source), source.intervals(confidence)
    return _estimates.draw(
        learner, source.game, source.estimate, intervals, source.recommend(), confidence, path
    )


def plot_feedback(study: Any, path: str | os.PathLike[str] | None = None) -> Figure:
    """Draw the feedback that a study was told against what it predicted when it asked.

    Args:
        study: A `Study`.
        path: Where to save the figure, if anywhere.

    Returns:
        The figure.

    Raises:
        TypeError: If `study` keeps no history, as a plain learner does not.
    """
    from . import _feedback

    if not hasattr(study, "history"):
        raise TypeError(f"study must be a Study, which keeps its feedback, not {type(study).__name__}")
    return _feedback.draw(study.history(split=True), path)
