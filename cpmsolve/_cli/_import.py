"""Learn from a log of past scores. Records that were imported before are passed over."""

from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from . import _inputs, _studies
from ._options import add_reader_arguments, given_options, reader_options
from ._output import Result

_COLUMNS = {
    "y": "the scores or sums",
    "correct": "the number correct, among the count",
    "count": "how many draws each score is the mean of",
    "time": "the dates",
    "id": "the records' ids",
}
_SETTINGS = *_COLUMNS, "items", "dayfirst", "zone", "skip_blank", "source", "skip_unknown"


def add_arguments(parser: ArgumentParser) -> None:
    _studies.add_arguments(parser)
    add = parser.add_argument
    add("log", metavar="LOG", help="a CSV file or a workbook")
    add("--source", metavar="NAME", help="tells this log from others whose records may look the same")
    add("--skip-unknown", action="store_true", help="leave out records with names that the study never had")
    add("--skip-blank", action="store_true", help="leave out records with no score")
    add("--dayfirst", action=BooleanOptionalAction, help="whether 01/02/2026 is in February")
    add("--zone", metavar="NAME", help="the time zone of times with no offset, such as Europe/Berlin")
    add("--no-time", dest="time", action="store_false", default=None, help="read no dates")
    add = parser.add_argument_group("the columns, where their headings do not say").add_argument
    for name, about in _COLUMNS.items():
        add(f"--{name}", metavar="COLUMN", help=about)
    about = "the workers and tasks, in pairs"
    add("--items", type=lambda text: _inputs.listed([text]), metavar="W,T", help=about)
    add_reader_arguments(parser)


def run(options: Namespace) -> Result:
    settings = given_options(options, _SETTINGS) | reader_options(options)
    with _studies.opened(options) as study:
        summary = study.import_log(options.log, **settings)
    data = {name: getattr(summary, name) for name in ("added", "repeated", "skipped", "left_out", "covered")}
    return Result("\n".join([str(summary), *summary.skipped]), data)
