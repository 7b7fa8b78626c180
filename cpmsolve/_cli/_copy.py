"""Copy a study, between files and PostgreSQL either way."""

from argparse import ArgumentParser, Namespace

from .._study._database import copy_study, database_at
from . import _studies
from ._output import Result


def add_arguments(parser: ArgumentParser) -> None:
    _studies.add_arguments(parser)
    parser.add_argument("destination", metavar="COPY", help="a file or an address that holds no study yet")


def run(options: Namespace) -> Result:
    source, copy = (database_at(where, options.timeout) for where in (options.study, options.destination))
    copy_study(source, copy)
    data = {"study": str(source.location), "copy": str(copy.location)}
    return Result(f"Copied {data['study']} to {data['copy']}", data)
