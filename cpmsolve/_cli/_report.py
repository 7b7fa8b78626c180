"""Write a study's report as one web page."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from . import _studies
from ._options import check_output
from ._output import Result


def add_arguments(parser: ArgumentParser) -> None:
    _studies.add_arguments(parser)
    parser.add_argument("-o", "--output", metavar="PAGE", help="the page (default: STUDY, ending in .html)")


def run(options: Namespace) -> Result:
    with _studies.opened(options, read_only=True, call=".report(page)") as study:
        name = options.study if isinstance(study.path, Path) else study.status().name
        page = options.output or str(Path(name).with_suffix(".html"))
        check_output(page, options.study)
        study.report(page)
    return Result(f"Saved {page}", {"page": page})
