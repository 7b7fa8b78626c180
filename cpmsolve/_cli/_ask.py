"""Get a step's roster, and the pairs to audit."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from . import _inputs, _problem, _sheets, _studies
from ._options import add_reader_arguments, check_output
from ._studies import Result


def add_arguments(parser: ArgumentParser) -> None:
    _studies.add_arguments(parser)
    add = parser.add_argument
    add("--key", help="names this step, such as a date: asking again with it gives the same action")
    add(
        "--unavailable",
        action="append",
        default=[],
        metavar="NAMES",
        help="workers, tasks or pairs to leave out",
    )
    add(
        "--pin",
        action="append",
        default=[],
        metavar="PAIRS",
        help="pairs to use: ann:sales,bo:billing, or a table",
    )
    add("--previous", action="append", metavar="PAIRS", help="the roster in force (default: the last one)")
    add("--roster", metavar="FILE", help="write the roster as CSV")
    add("--audit-sheet", metavar="FILE", help="write a CSV sheet to fill in, for cpmsolve tell")
    _problem.add_arguments(parser, "what differs in this step")
    add_reader_arguments(parser)


def run(options: Namespace) -> Result:
    for path in filter(None, (options.roster, options.audit_sheet)):
        check_output(path, options.study)
    with _studies.opened(options) as study:
        before = None if options.key is None else _studies.keyed(study, options.key)
        filled = None if options.audit_sheet is None else _sheets.filled_in(options.audit_sheet, options)
        retried = before is not None and filled == before.id
        if filled is not None and not retried and filled in [action.id for action in study.pending()]:
            raise ValueError(
                f"{options.audit_sheet} holds scores of action {filled} that were not told yet: tell them "
                "first, or give the new sheet another name"
            )
        standing = study.game
        game = _problem.todays_game(options, standing)
        names = _inputs.Names((game or standing).oracle.labels)
        action = study.ask(
            options.key if before is None else before.key,
            game=game,
            unavailable=[*map(names, _inputs.listed(options.unavailable))],
            pin=_inputs.pairs(options.pin, names, options),
            previous=options.previous and _inputs.pairs(options.previous, names, options),
        )
    if options.roster:
        _sheets.write_roster(action, options.roster)
    if options.audit_sheet and not retried:
        _sheets.write_audit_sheet(action, options.audit_sheet)
    audited = {item for items in action.observed for item in items}
    sums = any(len(items) > 1 for items in action.observed)
    owed = "the sum of the audited scores" if sums else "each audited score" if audited else "nothing"
    lines = [f"{_studies.title(action)}: report {owed}", *_studies.item_lines(action.solution.items, audited)]
    return Result("\n".join(lines), _studies.described(action) | {"exploring": action.exploring})
