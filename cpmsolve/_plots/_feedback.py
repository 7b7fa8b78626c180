"""Predicted against reported feedback."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from ..oracles._toolkit import Floats
from ._style import BLUE, GREY, RED, Path, finish, new_figure, plain

_MOST_DOTS = 5000
_GROUPS = 10


def draw(history: DataFrame, path: Path) -> Figure:
    """Single reports are noisy, so each panel also shows the means of groups of them."""
    predicted, reported = history[["predicted", "y"]].dropna().to_numpy(float).T
    figure = new_figure(10, 4.3)
    by_value, by_time = (plain(ax) for ax in figure.subplots(1, 2, sharey=True))
    by_value.set(xlabel="predicted when asked", ylabel="reported")
    by_value.set_title("Good predictions put the group means on the diagonal", loc="left", fontsize=10)
    by_time.set(xlabel="reports so far")
    by_time.set_title("Over time, in groups of reports", loc="left", fontsize=10)
    if not len(reported):
        by_value.text(0.5, 0.5, "no feedback yet", ha="center", color=GREY, transform=by_value.transAxes)
        return finish(by_value, path)

    dots = slice(None, None, 1 + len(reported) // _MOST_DOTS)
    opacity = np.clip(60 / len(reported), 0.08, 0.6)
    by_value.scatter(
        predicted[dots], reported[dots], s=14, color=GREY, alpha=opacity, linewidth=0, rasterized=True
    )
    ends = [predicted.min(), predicted.max()]
    by_value.plot(ends, ends, "--", color=RED, linewidth=1.5)
    count = int(np.clip(len(reported) // 10, 1, _GROUPS))

    groups = np.array_split(np.argsort(predicted, kind="stable"), count)
    means, errors = _means(reported, groups)
    by_value.errorbar(_means(predicted, groups)[0], means, errors, fmt="o", color=BLUE, markersize=5)

    groups = np.array_split(np.arange(len(reported)), count)
    times = [group[-1] + 1 for group in groups]
    by_time.plot(times, _means(predicted, groups)[0], ".--", color=RED, linewidth=1.5, label="predicted")
    label = "reported: mean, and two standard errors"
    by_time.errorbar(times, *_means(reported, groups), fmt="o-", color=BLUE, markersize=5, label=label)
    by_time.set_xlim(0, None)
    by_time.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    figure.legend(frameon=False, loc="outside lower center", ncols=2, fontsize=9)
    return finish(by_value, path)


def _means(values: Floats, groups: list[np.ndarray]) -> tuple[list[float], list[float]]:
    """Each group's mean, and two standard errors of it."""
    parts = [values[group] for group in groups]
    return [part.mean() for part in parts], [2 * part.std() / max(len(part) - 1, 1) ** 0.5 for part in parts]
