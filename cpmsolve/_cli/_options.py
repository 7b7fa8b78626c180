"""Options that the commands share."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from .._learners import Options

FILE_OPTIONS = ("sep", "decimal", "encoding", "skip_rows", "sheet")


def positive(text: str) -> int:
    """A whole number from 1 up; 1e6 will do."""
    try:
        if (number := float(text)) >= 1 and number.is_integer():
            return int(number)
    except ValueError:
        pass
    raise ArgumentTypeError(f"must be a whole number from 1 up, not {text!r}")


def add_reader_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading a table").add_argument
    add("--sep", type=_separator, metavar="CHAR", help="the separator (default: as in the header)")
    add("--decimal", choices=".,", metavar="MARK", help="the decimal mark, where numbers leave a doubt")
    add("--encoding", metavar="NAME", help="the text encoding (default: utf-8)")
    add("--skip-rows", type=int, metavar="N", help="how many lines to pass over unread")
    add("--sheet", metavar="NAME", help="of a workbook (default: the first visible one with a table)")


def check_output(path: str, source: str) -> None:
    """Fail now if the file cannot be written, and leave it as it is."""
    file = Path(path)
    existed = file.exists()
    if existed and Path(source).exists() and file.samefile(source):
        raise ValueError(f"{path} is the input file: give the output another name")
    file.open("ab").close()
    if not existed:
        file.unlink()


def given_options(options: Namespace, names: tuple[str, ...]) -> Options:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def reader_options(options: Namespace) -> Options:
    return given_options(options, FILE_OPTIONS)


def _separator(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text
