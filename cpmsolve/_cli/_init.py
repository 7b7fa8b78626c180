"""Start a study of workers and tasks."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from .._study._study import Study
from .._wording import count
from ..oracles._toolkit import Grid
from . import _inputs, _problem, _studies
from ._names import Names, text_of
from ._options import add_reader_arguments, given_options, positive
from ._output import Result


def add_arguments(parser: ArgumentParser) -> None:
    _studies.add_arguments(parser)
    parser.add_argument("--update", action="store_true", help="change a study, and keep what it learned")
    _problem.add_arguments(parser, "the roster")
    add = parser.add_argument_group("the scores").add_argument
    about = "the range of a score (default: 0 1); none leaves an end open"
    add("--bounds", type=_inputs.bound, nargs=2, default=(0, 1), metavar=("LOW", "HIGH"), help=about)
    add("--minimize", action="store_true", help="scores are costs: seek the smallest total")
    size = parser.add_mutually_exclusive_group().add_argument
    size("--partial", action="store_true", help="a roster may have any number of pairs")
    size("--largest", action="store_true", help="a roster has as many pairs as the allowed ones permit")
    add = parser.add_argument_group("the learner").add_argument
    add("--baseline", action="append", metavar="PAIRS", help="today's roster, as ann:sales,... or a table")
    add("--max-loss", type=float, metavar="AMOUNT", help="the most that the run may fall behind the baseline")
    add("--prior", metavar="NUMBERS", help="a guess at each pair's mean score")
    add("--horizon", type=positive, metavar="T", help="how many steps are planned")
    add("--half-life", type=float, metavar="STEPS", help="how fast the past fades (default: fitted)")
    add("--seed", type=int, metavar="K", help="fixes the actions")
    add_reader_arguments(parser)


def run(options: Namespace) -> Result:
    game = _problem.first_game(options)
    grid, names = game.oracle.labels, Names(game.oracle.labels)
    assert isinstance(grid, Grid)
    given = given_options(options, ("horizon", "half_life", "max_loss"))
    if options.baseline:
        given["baseline"] = sorted(_inputs.pairs(options.baseline, names, options), key=text_of)
    if options.prior is not None:
        prior = _inputs.numbers(options.prior, names, options)
        given["prior"] = prior if isinstance(prior, dict) else [prior] * game.n
    settings = {"seed": options.seed, "update": options.update, "timeout": options.timeout}
    with Study(options.study, game, options=given, **settings) as study:
        sizes = count(len(grid.rows), "worker"), count(len(grid.cols), "task"), count(game.n, "allowed pair")
        data = {"study": str(study.path), "rows": list(grid.rows), "cols": list(grid.cols), "pairs": game.n}
        aim = "lowest" if options.minimize else "highest"  # an update that forgets --minimize must show
        return Result(f"{study.path}: {', '.join(sizes)}. It seeks the {aim} total score.", data)
