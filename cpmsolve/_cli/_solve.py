"""Find the best solutions of a score table or of a model file."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .._wording import count, name_of
from ..oracles import MILP, Solution
from ..oracles._toolkit import SOLVERS, as_number
from ._options import given_options, positive
from ._scores import TABLE_OPTIONS, add_table_arguments, read_assignment, size_of
from ._text import table

_SOLVER_OPTIONS = "gap", "solver", "threads"

Describe = Callable[[Solution], list[str]]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a table of scores, or a model: .mps or .lp, gzipped or not")
    add("--top", type=positive, default=1, metavar="K", help="list the K best solutions (default: 1)")
    add("--time-limit", type=float, metavar="SECONDS", help="for each solution of a model (default: none)")
    add("--gap", type=float, metavar="FRACTION", help="stop this near a model's optimum, as in 0.02")
    add("--solver", choices=SOLVERS, help="for a model (default: auto)")
    add("--threads", type=positive, metavar="N", help="for a model's solver (default: 1)")
    add("--maximize", action="store_true", help="seek the largest objective, whatever a model file says")
    add_table_arguments(parser)


def run(options: Namespace) -> str:
    if options.minimize and options.maximize:
        raise ValueError("give --minimize or --maximize, not both")
    if options.time_limit is not None:
        as_number(options.time_limit, "--time-limit")
    is_model = options.file.lower().removesuffix(".gz").endswith((".mps", ".lp"))
    problem, ranked, describe = _solve_model(options) if is_model else _solve_table(options)
    lines = [f"{name_of(Path(options.file).name)}: {problem}"]
    for rank, solution in enumerate(ranked, 1):
        lines += ["", _heading(rank, solution, ranked[0]), *describe(solution)]
    if len(ranked) < options.top:
        which = " in its integer variables" if is_model else ""
        lines += ["", f"No other solution differs{which}."]
    return "\n".join(lines)


def _solve_table(options: Namespace) -> tuple[str, list[Solution], Describe]:
    if given := [*given_options(options, _SOLVER_OPTIONS)]:
        raise ValueError(f"--{given[0]} is for models, but {options.file} is a table: it is solved exactly")
    scores, oracle = read_assignment(options.file, options)
    weights = scores.to_numpy()[scores.notna().to_numpy()]

    def describe(solution: Solution) -> list[str]:
        chosen = weights[solution.indices]
        places = next((places for places in range(9) if (chosen.round(places) == chosen).all()), None)
        style = ".10g" if places is None else f".{places}f"
        rows = [(*pair, f"{score:{style}}") for pair, score in zip(solution.items, chosen, strict=True)]
        return table([("worker", "task", "score"), *rows], "<<>") if rows else ["  no pairs"]

    problem = f"{size_of(scores)}, {_direction(oracle.maximize)}"
    return problem, oracle.top(weights, options.top), describe


def _solve_model(options: Namespace) -> tuple[str, list[Solution], Describe]:
    if given := [*given_options(options, TABLE_OPTIONS)]:
        raise ValueError(f"--{given[0].replace('_', '-')} is for tables, but {options.file} is a model")
    maximize = options.maximize if options.maximize or options.minimize else None
    settings = given_options(options, _SOLVER_OPTIONS)
    oracle = MILP.from_file(options.file, maximize=maximize, time_limit=options.time_limit, **settings)

    def describe(solution: Solution) -> list[str]:
        rows = [(name, f"{value:.10g}") for name, value in solution.variables.items() if value]
        return table([("variable", "value"), *rows], "<>") if rows else ["  every variable is 0"]

    problem = f"{count(oracle.n, 'variable')}, {_direction(oracle.maximize)}; those at 0 are not listed"
    return problem, oracle.top(oracle.weights, options.top), describe


def _heading(rank: int, solution: Solution, best: Solution) -> str:
    heading = f"Solution {rank}: {solution.value:.10g}"
    if not solution.optimal:
        bound = "no bound is known" if solution.bound is None else f"the bound is {solution.bound:.10g}"
        return f"{heading} (NOT PROVED: the search stopped early, and a better one may exist; {bound})"
    if rank == 1:
        return f"{heading} (optimal)"
    if np.isclose(solution.value, best.value, rtol=1e-12, atol=0):
        return f"{heading} (tied with the best)"
    return f"{heading} ({abs(best.value - solution.value):.6g} from the best)"


def _direction(maximize: bool) -> str:
    return "maximising" if maximize else "minimising"
