"""Get a step's roster, and the pairs to audit."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._problem import Action
from .._study._study import Study
from . import _inputs, _problem, _sheets, _studies
from ._names import Names
from ._options import add_reader_arguments, check_output
from ._output import Result


def add_arguments(parser: ArgumentParser) -> None:
    _studies.add_arguments(parser)
    add = parser.add_argument
    add("--key", type=_studies.key, help="names this step, such as a date: a retry gives the same action")
    add("--unavailable", action="append", default=[], metavar="NAMES", help="workers, tasks or pairs to skip")
    add("--pin", action="append", default=[], metavar="PAIRS", help="pairs to use, as ann:sales, or a table")
    add("--previous", action="append", metavar="PAIRS", help="the roster in force (default: the last one)")
    add("--roster", metavar="FILE", help="write the roster as CSV")
    add("--audit-sheet", metavar="FILE", help="write a CSV sheet to fill in, for cpmsolve tell")
    _problem.add_arguments(parser, "what differs in this step")
    add_reader_arguments(parser)


def run(options: Namespace) -> Result:
    _check_outputs(options)
    with _studies.opened(options) as study:
        earlier = None if options.key is None else _studies.keyed(study, options.key)
        keeps_sheet = _keeps_sheet(study, earlier, options)
        game = _problem.todays_game(options, study.game)
        known = Names((game or study.game).oracle.labels)
        action = study.ask(
            options.key if earlier is None else earlier.key,
            game=game,
            unavailable=[*map(known, _inputs.names(options.unavailable, options))],
            pin=_inputs.pairs(options.pin, known, options),
            previous=options.previous and _inputs.pairs(options.previous, known, options),
        )
    if options.roster:
        _sheets.write_roster(action, options.roster)
    if options.audit_sheet and not keeps_sheet:
        _sheets.write_audit_sheet(action, options.audit_sheet)
    audited = {item for items in action.observed for item in items}
    heading = f"{_studies.title(action)}: report {_owed(action)}"
    lines = [heading, *_studies.item_lines(action.solution.items, audited)]
    return Result("\n".join(lines), _studies.described(action) | {"exploring": action.exploring})


def _check_outputs(options: Namespace) -> None:
    paths = [Path(path) for path in (options.roster, options.audit_sheet) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("--roster and --audit-sheet need a file each")
    for path in paths:
        if path.suffix.lower().startswith(".xls"):
            raise ValueError(f"{path} would hold CSV, which a spreadsheet opens too: end its name in .csv")
        check_output(str(path), options.study)


def _keeps_sheet(study: Study, earlier: Action | None, options: Namespace) -> bool:
    """A filled-in sheet stays as it is if this ask is a retry, and is refused if its scores would be lost."""
    filled = _sheets.filled_in(options.audit_sheet, options) if options.audit_sheet else None
    if earlier is not None and filled == earlier.id:
        return True
    if filled is not None and filled in [action.id for action in study.pending()]:
        raise ValueError(
            f"{options.audit_sheet} holds scores of action {filled} that were not told yet: tell them "
            "first, or give the new sheet another name"
        )
    return False


def _owed(action: Action) -> str:
    sizes = [len(items) for items in action.observed]
    if max(sizes, default=0) <= 1:
        return "each audited score" if any(sizes) else "nothing"
    return "the sum of the audited scores" if len(sizes) == 1 else f"{len(sizes)} sums of the audited scores"
