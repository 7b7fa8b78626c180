"""Learn a matching from audited sums, on a table of true mean scores."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._learners import GCB, PEGE, PEGE2, Learner, Thompson
from .._model import AuditedSum, Game
from .._simulation._compare import Comparison, Ending, compare
from .._simulation._environments import Bernoulli
from .._wording import count, decimals, name_of
from ..oracles import Assignment
from ..oracles._arrays import Floats
from ._baseline import random_total
from ._options import add_table_arguments, check_output, positive, read_assignment
from ._text import bar, table

_LEARNERS: dict[str, Any] = {kind.__name__.lower(): kind for kind in (Learner, Thompson, GCB, PEGE, PEGE2)}
_LOG_AXES_FROM = 1_000_000  # steps


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "table",
        metavar="TABLE",
        help="a CSV file of mean scores, workers by tasks; empty cells are forbidden",
    )
    add("--audit", type=positive, required=True, metavar="S", help="each step shows only the sum of S pairs")
    add(
        "--learner",
        type=_learners,
        nargs="+",
        action="extend",
        metavar="NAME",
        help=f"one or more of {', '.join(_LEARNERS)} (default: learner)",
    )
    add("--horizon", type=positive, default=2000, metavar="T", help="the number of steps (default: 2000)")
    add("--runs", type=positive, default=1, metavar="N", help="runs of each learner (default: 1)")
    add("--seed", type=int, default=0, metavar="K", help="the random seed (default: 0)")
    add(
        "--jobs",
        type=_jobs,
        default=1,
        metavar="N",
        help="processes for the runs, -1 for one a core (default: 1)",
    )
    add("--plot", metavar="FILE", help="save the regret curves as a .png, .svg or .pdf file")
    add(
        "--bounds",
        type=float,
        nargs=2,
        default=(0, 1),
        metavar=("LOW", "HIGH"),
        help="the least and the most result of a pair in one step (default: 0 1)",
    )
    add("--alpha", type=float, metavar="A", help="GCB's confidence scale (default: the paper's)")
    add_table_arguments(parser)


def run(options: Namespace) -> str:
    learners = _factories(options)
    if options.plot:
        _check_plot(options.plot, options.table)
    scores, oracle = read_assignment(options.table, options)
    means = scores.to_numpy()[scores.notna().to_numpy()]
    game, best = _game(oracle, means, options), oracle.best(means).value
    result = compare(
        learners,
        game,
        Bernoulli(means),
        options.horizon,
        runs=options.runs,
        seed=options.seed,
        n_jobs=options.jobs,
    )
    chance, exact = random_total(oracle, scores.to_numpy())
    baseline = "random assignment" + ("" if exact else " (estimate)"), abs(best - chance)
    if options.plot:
        _plot(result, baseline, options.plot)

    winner = result.summary().index[0]
    forbidden = f", {count(scores.size - oracle.n, 'forbidden pair')}" if oracle.n < scores.size else ""
    seen = "1 audited pair" if options.audit == 1 else f"the sum of {options.audit} audited pairs"
    lines = [
        f"{name_of(Path(options.table).name)}: {count(len(scores), 'worker')}, "
        f"{count(scores.shape[1], 'task')}{forbidden}",
        f"Each step plays a matching. The learner sees only {seen}, never the table.",
        "",
        *_regrets(result, baseline),
        "",
        f"Matching recommended by {winner}" + (" in its first run" if options.runs > 1 else ""),
        *_recommendation(result._endings[winner][0], means, best, chance),
    ]
    return "\n".join([*lines, "", f"Saved {options.plot}"] if options.plot else lines)


def _learners(text: str) -> list[Any]:
    names = [name.strip().lower() for name in text.split(",") if name.strip()]
    if not names or not set(names) <= set(_LEARNERS):
        raise ArgumentTypeError(f"{text!r} is not one of {', '.join(_LEARNERS)}")
    return [_LEARNERS[name] for name in names]


def _jobs(text: str) -> int:
    return -1 if text == "-1" else positive(text)


def _factories(options: Namespace) -> dict[str, Any]:
    listed = options.learner or [[Learner]]
    factories = {kind.__name__: kind for kinds in listed for kind in kinds}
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
        raise ValueError(
            f"--audit {options.audit} is too large: a matching has {count(oracle.max_items, 'pair')}"
        )
    return Game(oracle, AuditedSum(options.audit), (low, high))


def _regrets(result: Comparison, baseline: tuple[str, float]) -> list[str]:
    summary, runs = result.summary(), len(result.seeds)
    rows = sorted(
        [
            *zip(summary.index, summary["regret"], summary["error"], strict=True),
            (baseline[0], baseline[1] * result.horizon, np.nan),
        ],
        key=lambda row: row[1],
    )
    most = rows[-1][1]
    style = decimals(most, 4)
    cells = [
        (
            name,
            f"{regret:{style}}",
            "" if np.isnan(error) else f"+/- {error:{style}}",
            bar(regret / (most or 1)),
        )
        for name, regret, error in rows
    ]
    title = f"Regret after {count(result.horizon, 'step')}: the total lost against always playing the best matching"
    if runs == 1:
        return [title, *table([(name, regret, drawn) for name, regret, _, drawn in cells], "<><")]
    return [title, *table(cells, "<><<"), f"  (the mean of {runs:,} runs, and its standard error)"]


def _recommendation(ending: Ending, means: Floats, best: float, chance: float) -> list[str]:
    solution, style = ending.recommended, decimals(np.abs(means).max(), 3)
    truths = means[solution.indices]
    rows = [
        (*pair, f"{estimate:{style}}", f"{truth:{style}}")
        for pair, estimate, truth in zip(solution.items, ending.estimates, truths, strict=True)
    ]
    total = "total", "", f"{ending.estimates.sum():{style}}", f"{truths.sum():{style}}"
    if ending.gap <= 1e-9 * np.abs(truths).sum():
        verdict = f"That is the best matching, with a total of {best:{style}}."
    else:
        verdict = f"That is {ending.gap:.3g} from the best matching's total of {best:{style}}."
    basis = "proves" if ending.proved else "believes"
    return [
        *table([("worker", "task", "estimate", "true"), *rows, total], "<<>>"),
        "",
        f"{verdict} A random one averages {chance:{style}}.",
        f"From the audits alone, the learner {basis} the gap to be at most {ending.gap_bound:.3g}, "
        "with 95% confidence.",
    ]


def _check_plot(path: str, source: str) -> None:
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps", ".webp"):
        raise ValueError(f"--plot needs the name of an image, such as regret.png, .svg or .pdf, not {path!r}")
    check_output(path, source)


def _plot(result: Comparison, baseline: tuple[str, float], path: str) -> None:
    from .._plots import _regret

    _regret.curves(*result._curves(), path, None, log=result.horizon >= _LOG_AXES_FROM, baseline=baseline)
