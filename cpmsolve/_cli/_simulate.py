"""Learn a matching from audited sums, on a table of true mean scores."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._learners import GCB, PEGE, PEGE2, BaseLearner, Learner, Thompson
from .._problem import AuditedSum, Game
from .._simulation._environments import Bernoulli
from .._simulation._race import Race, race
from .._wording import count, decimals, name_of
from ..oracles import Assignment, Solution
from ..oracles._toolkit import Floats
from ._chance import random_total
from ._options import check_output, positive
from ._scores import add_table_arguments, read_assignment, size_of
from ._text import bar, table

_KINDS: list[type[BaseLearner]] = [Learner, Thompson, GCB, PEGE, PEGE2]
_LEARNERS = {kind.__name__.lower(): kind for kind in _KINDS}
_LOG_AXES_FROM = 1_000_000  # steps


class _Advice(NamedTuple):
    """What a learner recommends in the end."""

    solution: Solution
    estimates: Floats
    gap_bound: float
    proved: bool


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    about = "a table of mean scores, workers by tasks; empty cells are forbidden"
    add("table", nargs="?", metavar="TABLE", help=about)  # optional, as --learner may have taken it
    add("--audit", type=positive, required=True, metavar="S", help="each step shows only the sum of S pairs")
    about = f"one or more of {', '.join(_LEARNERS)} (default: learner)"
    add("--learner", nargs="+", action="extend", metavar="NAME", help=about)
    add("--horizon", type=positive, default=2000, metavar="T", help="the number of steps (default: 2000)")
    add("--runs", type=positive, default=1, metavar="N", help="runs of each learner (default: 1)")
    add("--seed", type=int, default=0, metavar="K", help="the random seed (default: 0)")
    add("--jobs", type=_jobs, default=1, metavar="N", help="processes, or -1 for one a core (default: 1)")
    add("--plot", metavar="FILE", help="save the regret curves as a .png, .svg or .pdf file")
    about = "the least and the most result of a pair in one step (default: 0 1)"
    add("--bounds", type=float, nargs=2, default=(0, 1), metavar=("LOW", "HIGH"), help=about)
    add("--alpha", type=float, metavar="A", help="GCB's confidence scale (default: the paper's)")
    add_table_arguments(parser)
    parser.usage = "%(prog)s TABLE --audit S [options]"
    parser.set_defaults(misused=parser.error)


def run(options: Namespace) -> str:
    _find_table(options)
    learners = _factories(options)
    if options.plot:
        _check_plot(options.plot, options.table)
    scores, oracle = read_assignment(options.table, options)
    means = scores.to_numpy()[scores.notna().to_numpy()]
    game, best = _game(oracle, means, options), oracle.best(means).value
    settings = {"runs": options.runs, "seed": options.seed, "n_jobs": options.jobs}
    result = race(learners, game, Bernoulli(means), options.horizon, keep=_advice, **settings)
    chance, exact = random_total(oracle, scores.to_numpy())
    baseline = "random assignment" + ("" if exact else " (estimate)"), abs(best - chance)
    if options.plot:
        _plot(result, baseline, options.plot)

    winner = result.summary().index[0]
    forbidden = f", {count(scores.size - oracle.n, 'forbidden pair')}" if oracle.n < scores.size else ""
    seen = "1 audited pair" if options.audit == 1 else f"the sum of {options.audit} audited pairs"
    ending = result.endings[winner][0]
    lines = [
        f"{name_of(Path(options.table).name)}: {size_of(scores)}{forbidden}",
        f"Each step plays a matching. The learner sees only {seen}, never the table.",
        "",
        f"Matching recommended by {winner}" + (" in its first run" if options.runs > 1 else ""),
        *_matching(ending.kept, means),
        "",
        *_regrets(result, baseline),
        "",
        *_verdict(winner, ending.kept, ending.gap, means, best, baseline[1]),
    ]
    return "\n".join([*lines, f"Saved {options.plot}"] if options.plot else lines)


def _find_table(options: Namespace) -> None:
    """In `--learner learner gcb TABLE`, the option has taken the table for one more name."""
    options.learner = options.learner or ["learner"]
    if options.table is None:
        strays = [word for word in options.learner if not _kinds(word)]
        if not strays or len(options.learner) == 1:
            options.misused("the following arguments are required: TABLE")
        options.table = next((word for word in strays if Path(word).exists()), strays[-1])
        options.learner.remove(options.table)
    for word in options.learner:
        if not _kinds(word):
            options.misused(f"argument --learner: {word!r} is not one of {', '.join(_LEARNERS)}")


def _kinds(word: str) -> list[type[BaseLearner]]:
    """The learners that it lists, or none if any name is unknown."""
    names = [name.strip().lower() for name in word.split(",") if name.strip()]
    return [_LEARNERS[name] for name in names] if set(names) <= set(_LEARNERS) else []


def _jobs(text: str) -> int:
    return -1 if text == "-1" else positive(text)


def _factories(options: Namespace) -> dict[str, Callable[..., BaseLearner]]:
    factories: dict[str, Callable[..., BaseLearner]]
    factories = {kind.__name__: kind for word in options.learner for kind in _kinds(word)}
    if options.alpha is not None:
        if "GCB" not in factories:
            raise ValueError("--alpha is an option of GCB: add --learner gcb")
        factories["GCB"] = partial(GCB, alpha=options.alpha)
    return factories


def _game(oracle: Assignment, means: Floats, options: Namespace) -> Game:
    low, high = options.bounds
    if not -np.inf < low < high < np.inf:
        raise ValueError(f"--bounds needs a LOW below its HIGH, not {low:g} {high:g}")
    if means.min() < low or means.max() > high:
        raise ValueError(
            f"the table runs from {means.min():g} to {means.max():g}, outside {low:g} to {high:g}. "
            "Give the range of one result with --bounds LOW HIGH, such as --bounds 0 100 for percent"
        )
    if options.audit > oracle.max_items:
        pairs = count(oracle.max_items, "pair")
        raise ValueError(f"--audit {options.audit} is too large: a matching has {pairs}")
    return Game(oracle, AuditedSum(options.audit), (low, high))


def _regrets(result: Race, baseline: tuple[str, float]) -> list[str]:
    summary, runs, horizon = result.summary(), len(result.seeds), int(result.steps[-1])
    learners = zip(summary.index, summary["regret"], summary["error"], strict=True)
    rows = sorted([*learners, (baseline[0], baseline[1] * horizon, np.nan)], key=lambda row: row[1])
    most = rows[-1][1]
    style = decimals(most, 4)
    cells = []
    for name, regret, error in rows:
        margin = "" if np.isnan(error) else f"+/- {error:{style}}"
        cells.append((name, f"{regret:{style}}", margin, bar(regret / (most or 1))))
    title = f"Regret after {count(horizon, 'step')}: the total lost against always playing the best matching"
    if runs == 1:
        return [title, *table([(name, regret, drawn) for name, regret, _, drawn in cells], "<><")]
    return [title, *table(cells, "<><<"), f"  (the mean of {runs:,} runs, and its standard error)"]


def _advice(learner: BaseLearner) -> _Advice:
    advice = learner.recommend()
    estimates = learner.estimate[advice.solution.indices]
    return _Advice(advice.solution, estimates, advice.gap_bound(), advice.proved)


def _matching(advice: _Advice, means: Floats) -> list[str]:
    truths, style = means[advice.solution.indices], decimals(np.abs(means).max(), 3)
    rows = [
        (*pair, f"{estimate:{style}}", f"{truth:{style}}")
        for pair, estimate, truth in zip(advice.solution.items, advice.estimates, truths, strict=True)
    ]
    total = "total", "", f"{advice.estimates.sum():{style}}", f"{truths.sum():{style}}"
    return table([("worker", "task", "estimate", "true"), *rows, total], "<<>>")


def _verdict(
    name: str, advice: _Advice, gap: float, means: Floats, best: float, random_gap: float
) -> list[str]:
    style = decimals(max(random_gap, gap), 3)
    if gap <= 1e-9 * np.abs(means[advice.solution.indices]).sum():
        found = f"{name} found the best matching, with a total of {best:{style}}."
    else:
        found = f"{name}'s matching is {gap:{style}} from the best total, which is {best:{style}}."
    if advice.gap_bound < random_gap:
        meaning = f"that is {advice.gap_bound / random_gap:.0%} of a random matching's gap"
    else:
        meaning = "that is too wide to tell it from a random matching"
    return [
        f"{found} A random one is {random_gap:{style}} from it.",
        f"From the audits alone, it {'proves' if advice.proved else 'believes'} its gap to be at most "
        f"{advice.gap_bound:{style}} (95% sure): {meaning}.",
    ]


def _check_plot(path: str, source: str) -> None:
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps", ".webp"):
        raise ValueError(f"--plot needs the name of an image, such as regret.png, .svg or .pdf, not {path!r}")
    check_output(path, source)


def _plot(result: Race, baseline: tuple[str, float], path: str) -> None:
    from .._plots import _regret

    log = result.steps[-1] >= _LOG_AXES_FROM
    _regret.curves(result.steps, result.curves, path, None, log=log, baseline=baseline)
