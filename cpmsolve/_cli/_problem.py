"""The options that describe a roster: for good in `init`, and for one day in `ask`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

import numpy as np

from .._problem import AuditedItems, AuditedSum, Feedback, Game, SemiBandit, TotalReward
from .._tables import read_allowed
from ..oracles import Assignment
from ..oracles._toolkit import Grid, Labels, as_labels
from . import _inputs
from ._names import Names
from ._options import given_options, positive, reader_options

_LIMITS = {"capacity": "rows", "min_capacity": "rows", "demand": "cols", "min_demand": "cols"}
_NO_NAMES = Labels([])


def add_arguments(parser: ArgumentParser, title: str) -> None:
    about = "NUMBERS is one number, a list such as billing=6,sales=4, or a table of numbers by name"
    add = parser.add_argument_group(title, about).add_argument
    add("--rows", action="append", metavar="NAMES", help="the workers, as ann,bo or a table of names")
    add("--cols", action="append", metavar="NAMES", help="the tasks")
    add("--allowed", metavar="TABLE", help="the allowed pairs, in place of --rows and --cols")
    add("--capacity", metavar="NUMBERS", help="the most tasks for a worker (at first 1)")
    add("--demand", metavar="NUMBERS", help="the most workers for a task (at first 1)")
    add("--min-capacity", metavar="NUMBERS", help="the fewest tasks for a worker")
    add("--min-demand", metavar="NUMBERS", help="the fewest workers for a task")
    add("--volume", metavar="NUMBERS", help="a pair is worth volume * score + known")
    add("--known", metavar="NUMBERS", help="the known part of its worth, such as minus a wage")
    add("--row-features", metavar="TABLE", help="what describes each worker")
    add("--col-features", metavar="TABLE", help="what describes each task")
    add("--change-cost", type=float, metavar="PRICE", help="the price of each move")
    add("--max-changes", type=int, metavar="N", help="the most moves in one step")
    add = parser.add_argument_group("the feedback").add_argument
    add("--audit", type=positive, metavar="S", help="S pairs are audited, and their sum is reported")
    add("--each", action="store_true", help="each score is reported: of the audited pairs, or else of all")
    add("--total", action="store_true", help="only the total over all the pairs is reported")


def first_game(options: Namespace) -> Game:
    if options.allowed is None and (options.rows is None or options.cols is None):
        raise ValueError("give the names with --rows and --cols, or a table of pairs with --allowed")
    if (feedback := _feedback(options, None)) is None:
        raise ValueError("say what is reported: --audit S, --each or --total")
    partial = "largest" if options.largest else options.partial
    oracle = _assignment(options, None, maximize=not options.minimize, partial=partial)
    return Game(oracle, feedback, tuple(options.bounds), **_worth(options, Names(oracle.labels), None))


def todays_game(options: Namespace, standing: Game) -> Game | None:
    """None if the options leave the standing game as it is."""
    changes: dict[str, Any] = {}
    oracle = standing.oracle
    if given_options(options, ("rows", "cols", "allowed", *_LIMITS)):
        if not isinstance(oracle, Assignment):
            raise ValueError(f"these options are for an assignment, not the study's {type(oracle).__name__}")
        oracle = _assignment(options, oracle, maximize=oracle.maximize, partial=oracle.partial)
        changes["oracle"] = oracle
    changes |= _worth(options, Names(oracle.labels), standing)
    if feedback := _feedback(options, standing.feedback):
        changes["feedback"] = feedback
    return standing.replace(**changes) if changes else None


def _feedback(options: Namespace, standing: Feedback | None) -> Feedback | None:
    if options.total and (options.audit or options.each):
        raise ValueError("--total goes with neither --audit nor --each")
    if options.total:
        return TotalReward()
    if not options.audit and not options.each:
        return None
    # What the options leave out stays as it is in the standing game.
    size = options.audit or (standing.s if isinstance(standing, AuditedItems | AuditedSum) else None)
    if size is None:
        return SemiBandit()
    each = options.each or isinstance(standing, AuditedItems | SemiBandit)
    return AuditedItems(size) if each else AuditedSum(size)


def _worth(options: Namespace, names: Names, standing: Game | None) -> dict[str, Any]:
    worth = given_options(options, ("change_cost", "max_changes"))
    for name, text in given_options(options, ("volume", "known")).items():
        worth[name] = _inputs.numbers(text, names, options)
    for name, text in given_options(options, ("row_features", "col_features")).items():
        like = None if standing is None else getattr(standing.outcomes.named, name)
        worth[name] = _inputs.features(text, names, options, like)
    return worth


def _assignment(options: Namespace, standing: Assignment | None, **settings: Any) -> Assignment:
    """What the options do not give follows the standing game, by name."""
    old = Grid(_NO_NAMES, _NO_NAMES) if standing is None else standing.labels
    grid, allowed = _named_grid(options, old) if options.allowed is None else _grid_in_table(options, old)
    for limit, side in _LIMITS.items():
        before = dict(zip(getattr(old, side), getattr(standing, limit, ()), strict=True))
        settings[limit] = _limits(options, limit, getattr(grid, side), before)
    return Assignment(grid.rows, grid.cols, allowed=allowed, **settings)


def _named_grid(options: Namespace, old: Grid) -> tuple[Grid, Any]:
    """With its allowed pairs: one that was forbidden stays so."""
    rows = _spelled(_inputs.names(options.rows, options), old.rows, "--rows") if options.rows else old.rows
    cols = _spelled(_inputs.names(options.cols, options), old.cols, "--cols") if options.cols else old.cols
    grid, whole = Grid(rows, cols), Grid(old.rows, old.cols)
    if old.cells is None:
        return grid, None
    return grid, np.reshape([pair in old or pair not in whole for pair in grid], grid.shape)


def _grid_in_table(options: Namespace, old: Grid) -> tuple[Grid, Any]:
    if options.rows or options.cols:
        raise ValueError("give --allowed, or --rows and --cols, but not both")
    table = read_allowed(options.allowed, **reader_options(options))
    rows, cols = _spelled(table.index, old.rows, "--allowed"), _spelled(table.columns, old.cols, "--allowed")
    return Grid(rows, cols), table.to_numpy()


def _spelled(texts: Any, old: Labels, flag: str) -> Labels:
    """Names that the study has keep its spelling."""
    known = Names(old)
    return as_labels([known(text) if known.knows(text) else text for text in texts], flag)


def _limits(options: Namespace, limit: str, names: Labels, before: dict[Any, Any]) -> Any:
    """A name that is not given keeps its standing limit. A new name gets the one that all the others share."""
    text, flag = getattr(options, limit), "--" + limit.replace("_", "-")
    given = {} if text is None else _inputs.numbers(text, Names(names, Labels(list(before))), options)
    if not isinstance(given, dict):
        return given
    if unknown := [name for name in given if name not in names and name not in before]:
        raise ValueError(f"{flag} has the unknown name {unknown[0]!r}")
    limits, usual = before | given, set(before.values()) or {0 if limit.startswith("min") else 1}
    if len(usual) > 1 and (new := [name for name in names if name not in limits]):
        raise ValueError(f"give {flag} for the new name {new[0]!r}")
    return [limits.get(name, min(usual)) for name in names]
