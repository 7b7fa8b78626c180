"""Copy a study, between files and PostgreSQL either way."""

from argparse import ArgumentParser, Namespace
from contextlib import closing

from .._study._database import database_at
from .._study._storage._store import Store
from . import _studies
from ._output import Result


def add_arguments(parser: ArgumentParser) -> None:
    _studies.add_arguments(parser)
    parser.add_argument("destination", metavar="COPY", help="a file or an address that holds no study yet")


def run(options: Namespace) -> Result:
    source, copy = (database_at(where, options.timeout) for where in (options.study, options.destination))
    with closing(source):
        Store(source).copy_to(copy)
    data = {"study": str(source.location), "copy": str(copy.location)}
    return Result(f"Copied {data['study']} to {data['copy']}", data)
