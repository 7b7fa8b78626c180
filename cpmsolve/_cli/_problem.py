"""The options that describe a roster: for good in `init`, and for one day in `ask`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Hashable, Iterable

import numpy as np

from .._learners import Options
from .._problem import AuditedItems, AuditedSum, Feedback, Game, GroupSums, SemiBandit, TotalReward
from .._tables import folded, read_allowed
from ..oracles import Assignment, Oracle
from ..oracles._toolkit import Bools, Grid, Labels, as_labels
from . import _inputs
from ._names import Names
from ._options import given_options, positive, reader_options

_LIMITS = {"capacity": "rows", "min_capacity": "rows", "demand": "cols", "min_demand": "cols"}
_DEFAULTS = {
    "volume": 1,
    "known": None,
    "spend": 0,
    "change_cost": 0,
    "max_changes": None,
    "row_features": None,
    "col_features": None,
    "outcome_of": None,
}
SETTINGS = ("allowed", *_LIMITS, *_DEFAULTS, "audit", "each")
"""Those that can be unset."""
_NO_NAMES = Labels([])


def add_arguments(parser: ArgumentParser, title: str) -> None:
    about = (
        "NUMBERS is one number, a list such as billing=6,sales=4, or a table of numbers by name. "
        "KINDS is a list such as ann=north,bo=south, or a table of two columns"
    )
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
    add("--spend", metavar="NUMBERS", help="what a pair uses of the budget")
    add("--outcome-of", metavar="KINDS", help="tasks, or workers, of one kind share their mean scores")
    add("--row-features", metavar="TABLE", help="what describes each worker")
    add("--col-features", metavar="TABLE", help="what describes each task")
    add("--change-cost", type=float, metavar="PRICE", help="the price of each move")
    add("--max-changes", type=int, metavar="N", help="the most moves in one step")
    add = parser.add_argument_group("the feedback").add_argument
    add("--audit", type=positive, metavar="S", help="S pairs are audited, and their sum is reported")
    add("--each", action="store_true", help="each score is reported: of the audited pairs, or else of all")
    add("--total", action="store_true", help="only the total over all the pairs is reported")
    add("--groups", metavar="KINDS", help="a total is reported for each team of workers")


def first_game(options: Namespace, settings: Options, arguments: Options) -> Game:
    """A new study's game. `settings` are more arguments of its oracle, and `arguments` of the game itself."""
    if options.allowed is None and (options.rows is None or options.cols is None):
        raise ValueError("give the names with --rows and --cols, or a table of pairs with --allowed")
    oracle = _assignment(options, None, settings, ())
    if (feedback := _feedback(options, oracle, None, ())) is None:
        raise ValueError("say what is reported: --audit S, --each, --total or --groups")
    return Game(oracle, feedback, **_worth(options, oracle, None) | arguments)


def changes_to(
    standing: Game, options: Namespace, settings: Options | None = None, unset: Collection[str] = ()
) -> Options:
    """The arguments for `standing.replace`. What the options do not mention stays, unless it is `unset`."""
    changes: Options = {name: default for name, default in _DEFAULTS.items() if name in unset}
    oracle, of_oracle = standing.oracle, ("allowed", *_LIMITS)
    if settings or given_options(options, ("rows", "cols", *of_oracle)) or set(of_oracle).intersection(unset):
        if not isinstance(oracle, Assignment):
            raise ValueError(f"these options are for an assignment, not the study's {type(oracle).__name__}")
        kept = {"maximize": oracle.maximize, "partial": oracle.partial, "backend": oracle.backend}
        oracle = changes["oracle"] = _assignment(options, oracle, kept | (settings or {}), unset)
    if feedback := _feedback(options, oracle, standing.feedback, unset):
        changes["feedback"] = feedback
    return changes | _worth(options, oracle, None if "outcome_of" in unset else standing)


def names_in(game: Game) -> Names:
    """The names of a game's items, and of the outcomes that they share."""
    return Names(game.oracle.labels, game.outcomes.named.labels)


def _feedback(
    options: Namespace, oracle: Oracle, standing: Feedback | None, unset: Collection[str]
) -> Feedback | None:
    if options.total + bool(options.groups) + bool(options.audit or options.each) > 1:
        raise ValueError("--total and --groups go with neither --audit nor --each, nor with each other")
    if options.total:
        return TotalReward()
    if options.groups:
        teams: dict[Hashable, list[Hashable]] = {}
        for name, team in _kinds(options.groups, Names(oracle.labels), options).items():
            teams.setdefault(team, []).append(name)
        return GroupSums(teams)
    if not (options.audit or options.each or "audit" in unset or "each" in unset):
        return None
    size, each = options.audit, options.each
    if isinstance(standing, AuditedItems | AuditedSum) and "audit" not in unset:
        size = size or standing.s
    if isinstance(standing, AuditedItems | SemiBandit) and "each" not in unset:
        each = True
    if size is None:
        return SemiBandit() if each else TotalReward()
    return AuditedItems(size) if each else AuditedSum(size)


def _worth(options: Namespace, oracle: Oracle, standing: Game | None) -> Options:
    worth, labels = given_options(options, ("change_cost", "max_changes")), [oracle.labels]
    if (outcome_of := _outcome_of(options, oracle, standing)) is not None:
        worth["outcome_of"] = outcome_of
        labels.append(Labels(list(dict.fromkeys(outcome_of.values()))))
    elif standing is not None:
        labels.append(standing.outcomes.named.labels)
    for name, text in given_options(options, ("volume", "known", "spend")).items():
        worth[name] = _inputs.numbers(text, Names(*labels), options)
    for name, text in given_options(options, ("row_features", "col_features")).items():
        # An update may bring other columns, but one step may not.
        like = None if standing is None or "update" in options else getattr(standing.outcomes.named, name)
        worth[name] = _inputs.features(text, Names(*labels), options, like)
    return worth


def _outcome_of(options: Namespace, oracle: Oracle, standing: Game | None) -> dict[Hashable, Hashable] | None:
    """For each pair, the kind of its worker and the kind of its task. None if that needs no change."""
    naming = None if standing is None else standing.outcomes.naming
    if options.outcome_of is None and (standing is None or naming is None or oracle is standing.oracle):
        return None
    if oracle.grid is None:
        raise ValueError(f"--outcome-of is for an assignment, not the study's {type(oracle).__name__}")
    sides: list[dict[Hashable, Hashable]] = [{}, {}]
    if standing is not None and naming is not None:
        for pair, outcome in naming.mapping(standing.oracle.labels).items():
            if not isinstance(outcome, tuple) or len(outcome) != 2 or not isinstance(pair, tuple):
                return None  # Python has named them in some other way
            for kinds, name, kind in zip(sides, pair, outcome, strict=True):
                kinds[name] = kind
    given = _kinds(options.outcome_of, Names(oracle.labels), options) if options.outcome_of else {}
    if given and not any(name in oracle.grid.rows or name in oracle.grid.cols for name in given):
        raise ValueError(f"--outcome-of has none of the workers or tasks, but {next(iter(given))!r}")
    for kinds, names in zip(sides, (oracle.grid.rows, oracle.grid.cols), strict=True):
        kinds |= {name: kind for name, kind in given.items() if name in names}
        is_grouped = any(name != kind for name, kind in kinds.items())
        if is_grouped and (new := [name for name in names if name not in kinds]):
            raise ValueError(f"give --outcome-of for {new[0]!r} too")
    return {(row, col): (sides[0].get(row, row), sides[1].get(col, col)) for row, col in oracle.labels}


def _kinds(text: str, known: Names, options: Namespace) -> dict[Hashable, str]:
    """A word for each name, from name=word,... or from a table of two columns."""
    if _inputs.is_table(text):
        table = _inputs.sheet_in(text, options, "names")
        if len(table.header) != 2:
            raise table.error(
                None, f"it needs two columns, of names and of their kinds, as in {text}:name,kind"
            )
        entries = list(zip(table.texts(0), table.texts(1), strict=True))
    else:
        entries = [entry.rpartition("=")[::2] for entry in _inputs.listed([text])]
    kinds: dict[Hashable, str] = {}
    spellings: dict[str, str] = {}
    for name, kind in entries:
        if not name or not kind:
            raise ValueError(
                f"{text} needs both a name and its kind in each entry, but has only {name or kind!r}"
            )
        kind = spellings.setdefault(folded(kind), kind)
        if kinds.setdefault(known(name), kind) != kind:
            raise ValueError(f"{text} gives {name!r} two different kinds")
    return kinds


def _assignment(
    options: Namespace, standing: Assignment | None, settings: Options, unset: Collection[str]
) -> Assignment:
    """The oracle that the options describe. What they do not give follows the standing game, by name."""
    old = Grid(_NO_NAMES, _NO_NAMES) if standing is None else standing.labels
    if "allowed" in unset:
        old = Grid(old.rows, old.cols)
    grid, allowed = _named_grid(options, old) if options.allowed is None else _grid_in_table(options, old)
    limits: Options = {}
    for limit, side in _LIMITS.items():
        before = {}
        if standing is not None and limit not in unset:
            before = dict(zip(getattr(old, side), getattr(standing, limit), strict=True))
        limits[limit] = _limits(options, limit, getattr(grid, side), before)
    return Assignment(grid.rows, grid.cols, allowed=allowed, **limits, **settings)


def _named_grid(options: Namespace, old: Grid) -> tuple[Grid, Bools | None]:
    """The workers and tasks that are named, and their allowed pairs. One that was forbidden stays so."""
    rows = _spelled(_inputs.names(options.rows, options), old.rows, "--rows") if options.rows else old.rows
    cols = _spelled(_inputs.names(options.cols, options), old.cols, "--cols") if options.cols else old.cols
    grid, whole = Grid(rows, cols), Grid(old.rows, old.cols)
    if old.cells is None:
        return grid, None
    return grid, np.reshape([pair in old or pair not in whole for pair in grid], grid.shape)


def _grid_in_table(options: Namespace, old: Grid) -> tuple[Grid, Bools | None]:
    if options.rows or options.cols:
        raise ValueError("give --allowed, or --rows and --cols, but not both")
    table = read_allowed(options.allowed, **reader_options(options))
    rows, cols = _spelled(table.index, old.rows, "--allowed"), _spelled(table.columns, old.cols, "--allowed")
    return Grid(rows, cols), table.to_numpy()


def _spelled(texts: Iterable[str], old: Labels, flag: str) -> Labels:
    """Names that the study has keep its spelling."""
    known = Names(old)
    return as_labels([known(text) if known.knows(text) else text for text in texts], flag)


def _limits(
    options: Namespace, limit: str, names: Labels, before: dict[Hashable, float]
) -> float | list[float]:
    """A limit for each name. One that is not given stays, and a new name gets what all the others share."""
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
