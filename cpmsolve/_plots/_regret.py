"""Regret over time."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from .._learners import GCB
from ..oracles._toolkit import Floats, Ints
from ._style import BLUE, COLOURS, GREEN, GREY, LITERAL, RED, Path, finish, new_figure, plain, short


def curves(
    steps: Ints,
    regrets: Mapping[str, Floats],
    path: Path,
    ax: Axes | None,
    *,
    log: bool = False,
    proved: bool = True,
    baseline: tuple[str, float] | None = None,
) -> Figure:
    """Draw each learner's regret over the steps.

    `regrets` has a row per run for each learner. `baseline` is a name and a regret per step.
    """
    ax = _axes(ax, log=log and any(runs.any() for runs in regrets.values()))
    if not proved:
        ax.set_ylabel("regret, against a best solution that is not proved")
    lines, names = [], list(regrets)
    for runs, colour in zip(regrets.values(), cycle(COLOURS)):
        lines += ax.plot(steps, runs.mean(axis=0), color=colour, linewidth=2)
        if len(runs) > 1:
            low, high = np.quantile(runs, [0.1, 0.9], axis=0)
            ax.fill_between(steps, low, high, color=colour, alpha=0.15, linewidth=0)
            title = f"Mean of {len(runs):,} runs; the band holds the middle 80%"
            ax.set_title(title, loc="left", fontsize=10)
    if baseline:
        lines += ax.plot(steps, steps * baseline[1], color="#374151", linestyle=(0, (3, 4)), linewidth=1.2)
        names.append(baseline[0])
    legend = ax.legend(lines, ["name"] * len(lines), frameon=False, loc="upper left")
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=short(name, 48), **LITERAL)  # set late, as a legend drops a name such as "_old"
    if not log:
        ax.set(xlim=(0, steps[-1]), ylim=(0, None))
    return finish(ax, path)


def against_theorems(
    learner: object, means: Floats, steps: Ints, regrets: Floats, path: Path, ax: Axes | None
) -> Figure:
    if not isinstance(learner, GCB):
        raise ValueError(f"bounds are those of GCB's theorems, which do not cover {type(learner).__name__}")
    if learner.ledger.steps != steps[-1]:
        raise ValueError(
            "bounds count from GCB's first step, but this one has also run outside the simulation"
        )
    horizons = np.unique(np.geomspace(1, steps[-1], 40).round().astype(np.intp))
    worst_case = [learner.regret_bound(horizon) for horizon in horizons]
    ax = _axes(ax, log=True)
    label = r"Theorem 4.1, proved for any means: $T^{2/3} \log T$"
    ax.plot(horizons, worst_case, "--", color=RED, label=label)
    try:
        instance = [learner.regret_bound(horizon, means) for horizon in horizons]
    except ValueError:
        ax.set_title("Theorem 4.2 does not apply: the best solution is not unique", loc="left", fontsize=10)
    else:
        ax.plot(horizons, instance, "--", color=GREEN, label=r"Theorem 4.2, proved for these means: $\log T$")
    ax.plot(steps, regrets, color=BLUE, linewidth=2.2, label="GCB, simulated")
    if (turn := learner.first_exploit(means=means)) < steps[-1]:
        ax.axvline(turn, color=GREY, linewidth=0.8, linestyle=":")
        text = "exploitation starts,\nas forecast"
        ax.annotate(text, (turn, 0), (5, 8), ("data", "axes fraction"), "offset points", color=GREY)
    ax.legend(loc="upper left", fontsize=9, edgecolor="none", framealpha=1)
    return finish(ax, path)


def _axes(ax: Axes | None, *, log: bool) -> Axes:
    ax = plain(ax or new_figure(7.2, 4.4).add_subplot())
    ax.set(xlabel="steps", ylabel="regret")
    if log:
        ax.set_xscale("log")
        ax.set_yscale("log", nonpositive="mask")
    else:
        for axis in ax.xaxis, ax.yaxis:
            axis.set_major_formatter(StrMethodFormatter("{x:,.7g}"))
    return ax
