"""Start a study of workers and tasks, or change one."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import closing

from .._learners import Budget, Options
from .._problem import Game
from .._study._database import database_at
from .._study._study import Study
from .._wording import count
from . import _inputs, _problem, _studies
from ._names import text_of
from ._options import add_reader_arguments, given_options, positive
from ._output import Result

_NUMBERS = "horizon", "half_life", "max_loss", "holdout"
_OF_LEARNER = (*_NUMBERS, "baseline", "prior", "budget")
_SETTINGS = (*_problem.SETTINGS, "bounds", "partial", "largest", *_OF_LEARNER)


def add_arguments(parser: ArgumentParser) -> None:
    _studies.add_arguments(parser)
    add = parser.add_argument
    add("--update", action="store_true", help="change what the options mention, and keep all else")
    about = "with --update, options to put back to their defaults, as max-changes,baseline"
    add("--unset", action="extend", type=_settings, default=[], metavar="OPTIONS", help=about)
    _problem.add_arguments(parser, "the roster")
    scores = parser.add_argument_group("the scores")
    about = "the range of a score (default: 0 1); none leaves an end open"
    scores.add_argument("--bounds", type=_inputs.bound, nargs=2, metavar=("LOW", "HIGH"), help=about)
    aim = scores.add_mutually_exclusive_group().add_argument
    aim("--minimize", action="store_true", help="scores are costs: seek the smallest total")
    aim("--maximize", action="store_true", help="seek the largest total, as a new study does by default")
    size = parser.add_mutually_exclusive_group().add_argument
    size("--partial", action="store_true", help="a roster may have any number of pairs")
    size("--largest", action="store_true", help="a roster has as many pairs as the allowed ones permit")
    add = parser.add_argument_group("the learner").add_argument
    add("--baseline", action="append", metavar="PAIRS", help="today's roster, as ann:sales,... or a table")
    add("--max-loss", type=float, metavar="AMOUNT", help="the most that the run may fall behind the baseline")
    add("--holdout", type=float, metavar="SHARE", help="of steps that play the baseline, to prove the gain")
    add("--budget", type=float, metavar="AMOUNT", help="the most to use of what --spend counts")
    add("--per", type=_renewal, metavar="PERIOD", help="when it renews: day, week, month or so many steps")
    add("--prior", metavar="NUMBERS", help="a guess at each pair's mean score")
    add("--horizon", type=positive, metavar="T", help="how many steps are planned")
    add("--half-life", type=float, metavar="STEPS", help="how fast the past fades (default: fitted)")
    add("--seed", type=int, metavar="K", help="fixes the actions (default: drawn at random)")
    add_reader_arguments(parser)


def run(options: Namespace) -> Result:
    if options.unset and not options.update:
        raise ValueError("--unset needs --update")
    for name in options.unset:
        if getattr(options, name) is not None and getattr(options, name) is not False:
            raise ValueError(f"--{name.replace('_', '-')} is both given and unset")
    with closing(database_at(options.study, options.timeout)) as database:
        is_update = options.update and database.has_study()
    game = _update(options) if is_update else _start(options)

    grid, aim = game.oracle.grid, "highest" if game.oracle.maximize else "lowest"
    rows, cols = ([], []) if grid is None else (list(grid.rows), list(grid.cols))
    sizes = count(game.n, "item")
    if grid is not None:
        sizes = f"{count(len(rows), 'worker')}, {count(len(cols), 'task')}, {count(game.n, 'allowed pair')}"
    data = {"study": str(database.location), "rows": rows, "cols": cols, "pairs": game.n}
    return Result(f"{database.location}: {sizes}. It seeks the {aim} total score.", data)


def _start(options: Namespace) -> Game:
    game = _problem.first_game(options, _oracle_settings(options), _bounds(options))
    given = _learner_options(options, game, None)
    Study(options.study, game, options=given, seed=options.seed, timeout=options.timeout).close()
    return game


def _update(options: Namespace) -> Game:
    with _studies.opened(options, seed=options.seed) as study:
        changes = _problem.changes_to(study.game, options, _oracle_settings(options), options.unset)
        game = study.game.replace(**changes | _bounds(options))
        removed = dict.fromkeys(name for name in _OF_LEARNER if name in options.unset)
        given = _learner_options(options, game, study.options().get("budget"))
        study.update(game, options=removed | given, new_direction=options.minimize or options.maximize)
    return game


def _oracle_settings(options: Namespace) -> Options:
    settings: Options = {}
    if options.minimize or options.maximize:
        settings["maximize"] = options.maximize
    if options.largest:
        settings["partial"] = "largest"
    elif options.partial or "partial" in options.unset or "largest" in options.unset:
        settings["partial"] = options.partial
    return settings


def _bounds(options: Namespace) -> Options:
    if "bounds" in options.unset:
        return {"bounds": (0, 1)}
    return {} if options.bounds is None else {"bounds": tuple(options.bounds)}


def _learner_options(options: Namespace, game: Game, budget: Options | None) -> Options:
    """The learner's options that are given. `budget` is the one that the study has."""
    given, names = given_options(options, _NUMBERS), _problem.names_in(game)
    if options.baseline:
        given["baseline"] = sorted(_inputs.pairs(options.baseline, names, options), key=text_of)
    if options.prior is not None:
        prior = _inputs.numbers(options.prior, names, options)
        given["prior"] = prior if isinstance(prior, dict) else [prior] * game.n
    if options.budget is not None or options.per is not None:
        fields = (budget or {}) | (options.per or {})
        if options.budget is not None:
            fields["amount"] = options.budget
        if fields.keys() != {"amount", "steps", "period"}:
            raise ValueError("a budget needs both --budget and --per, as in --budget 500 --per month")
        given["budget"] = Budget(**fields)
    return given


def _renewal(text: str) -> Options:
    if text in ("day", "week", "month"):
        return {"steps": None, "period": text}
    if not text[:1].isdigit():
        raise ArgumentTypeError(f"must be day, week, month or a number of steps, not {text!r}")
    return {"steps": positive(text), "period": None}


def _settings(text: str) -> list[str]:
    names = [name.lstrip("-").replace("-", "_") for name in _inputs.listed([text])]
    if unknown := [name for name in names if name not in _SETTINGS]:
        choices = ", ".join(_SETTINGS).replace("_", "-")
        raise ArgumentTypeError(f"{unknown[0]!r} is not one of {choices}")
    return names
