"""Options that the commands share."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._tables import read_table
from .._tables._pairs import LAYOUTS
from ..oracles import Assignment

if TYPE_CHECKING:
    from pandas import DataFrame

_FILE_OPTIONS = ("sep", "decimal", "encoding", "skip_rows", "sheet")
_READER_OPTIONS = ("layout", "columns", *_FILE_OPTIONS)
_MATCHING_OPTIONS = ("capacity", "demand", "partial")
TABLE_OPTIONS = (*_READER_OPTIONS, *_MATCHING_OPTIONS)


def positive(text: str) -> int:
    """A whole number from 1 up; 1e6 will do."""
    try:
        if (number := float(text)) >= 1 and number.is_integer():
            return int(number)
    except ValueError:
        pass
    raise ArgumentTypeError(f"must be a whole number from 1 up, not {text!r}")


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
    add_reader_arguments(parser)


def add_reader_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading a table").add_argument
    add("--sep", type=_separator, metavar="CHAR", help="the separator (default: as in the header)")
    add("--decimal", choices=".,", metavar="MARK", help="the decimal mark, where numbers leave a doubt")
    add("--encoding", metavar="NAME", help="the text encoding (default: utf-8)")
    add("--skip-rows", type=int, metavar="N", help="how many lines to pass over unread")
    add("--sheet", metavar="NAME", help="the sheet of a workbook (default: the first with a table)")


def read_assignment(path: str, options: Namespace) -> tuple[DataFrame, Assignment]:
    """The scores in a file, and the matchings of the pairs that have one."""
    scores = read_table(path, **given_options(options, _READER_OPTIONS))
    if not scores.notna().any(axis=None):
        raise ValueError(f"{path} has no scores")
    limits = given_options(options, _MATCHING_OPTIONS)
    allowed = scores.notna().to_numpy()
    return scores, Assignment(
        scores.index, scores.columns, allowed=allowed, maximize=not options.minimize, **limits
    )


def check_output(path: str, source: str) -> None:
    """Fail now if the file cannot be written, and leave it as it is."""
    file = Path(path)
    existed = file.exists()
    if existed and Path(source).exists() and file.samefile(source):
        raise ValueError(f"{path} is the input file: give the output another name")
    file.open("ab").close()
    if not existed:
        file.unlink()


def given_options(options: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def reader_options(options: Namespace) -> dict[str, Any]:
    return given_options(options, _FILE_OPTIONS)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _separator(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text
