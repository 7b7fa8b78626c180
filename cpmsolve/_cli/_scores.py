"""The table of scores that `simulate` and `solve` read, and the options that shape its matchings."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from .._tables import LAYOUTS, read_table
from .._wording import count
from ..oracles import Assignment
from ._inputs import listed
from ._options import FILE_OPTIONS, add_reader_arguments, given_options, positive

if TYPE_CHECKING:
    from pandas import DataFrame

_READER_OPTIONS = ("layout", "columns", "skip_columns", *FILE_OPTIONS)
_MATCHING_OPTIONS = ("capacity", "demand", "partial")
TABLE_OPTIONS = (*_READER_OPTIONS, *_MATCHING_OPTIONS)


def add_table_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the matching")
    add = group.add_argument
    add("--minimize", action="store_true", help="the numbers are costs: seek the smallest total")
    add("--capacity", type=positive, metavar="N", help="the most tasks for a worker (default: 1)")
    add("--demand", type=positive, metavar="N", help="the most workers for a task (default: 1)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--partial", action="store_true", default=None, help="a matching may have any number of pairs")
    add("--largest", dest="partial", action="store_const", const="largest", help="match as many as can be")
    add = parser.add_argument_group("the table's layout").add_argument
    add("--layout", choices=LAYOUTS, help="a row per worker, a row per pair, or numbers with no names")
    add("--columns", type=_names, metavar="W,T,S", help="the worker, task and score columns of a long table")
    add("--skip-columns", type=_names, metavar="HEADINGS", help="columns to leave out")
    add_reader_arguments(parser)


def read_assignment(path: str, options: Namespace) -> tuple[DataFrame, Assignment]:
    """The scores in a file, and the matchings of the pairs that have one."""
    scores = read_table(path, **given_options(options, _READER_OPTIONS))
    if not scores.notna().any(axis=None):
        raise ValueError(f"{path} has no scores")
    allowed, limits = scores.notna().to_numpy(), given_options(options, _MATCHING_OPTIONS)
    return scores, Assignment(*scores.axes, allowed=allowed, maximize=not options.minimize, **limits)


def size_of(scores: DataFrame) -> str:
    return f"{count(len(scores), 'worker')}, {count(scores.shape[1], 'task')}"


def _names(text: str) -> list[str]:
    return listed([text])
