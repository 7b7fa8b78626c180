"""Write a study's report as one web page."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._study._study import Study
from ._options import check_output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", metavar="FILE", help="the study, which is only read")
    parser.add_argument(
        "-o", "--output", metavar="PAGE", help="the page (default: FILE with the ending .html)"
    )


def run(options: Namespace) -> str:
    with _open(options.study) as study:
        page = options.output or str(Path(options.study).with_suffix(".html"))
        check_output(page, options.study)
        study.report(page)
    return f"Saved {page}"


def _open(path: str) -> Study:
    """The study's own advice is to give it a game, which only Python can."""
    Path(path).stat()
    try:
        return Study(path, read_only=True)
    except ValueError as error:
        advice = "call Study(path, game).report(page) in Python"
        raise ValueError(str(error).replace("pass the game again", advice)) from None
