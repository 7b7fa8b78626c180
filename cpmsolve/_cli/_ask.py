"""Get a step's roster, and the pairs to audit."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._problem import Action, Game
from .._tables._write import require_writable
from . import _inputs, _problem, _sheets, _studies
from ._options import add_reader_arguments, check_output
from ._output import Result
from ._studies import ShellStudy


def add_arguments(parser: ArgumentParser) -> None:
    _studies.add_arguments(parser)
    add = parser.add_argument
    add("--key", type=_studies.key, help="names this step, such as a date: a retry gives the same action")
    add("--unavailable", action="append", default=[], metavar="NAMES", help="workers, tasks or pairs to skip")
    add("--pin", action="append", default=[], metavar="PAIRS", help="pairs to use, as ann:sales, or a table")
    add("--previous", action="append", metavar="PAIRS", help="the roster in force (default: the last one)")
    add("--baseline", action="append", metavar="PAIRS", help="the old rule's roster for this step")
    add("--prior", metavar="NUMBERS", help="your own forecast of this step's scores")
    add("--roster", metavar="FILE", help="write the roster, as CSV or as a workbook")
    add("--audit-sheet", metavar="FILE", help="write a sheet to fill in, for cpmsolve tell")
    _problem.add_arguments(parser, "what differs in this step")
    add_reader_arguments(parser)


def run(options: Namespace) -> Result:
    _check_outputs(options)
    with _studies.opened(options) as study:
        earlier = None if options.key is None else study.keyed(options.key)
        keeps_sheet = _keeps_sheet(study, earlier, options)
        game = _todays_game(study.game, options)
        known = _problem.names_in(game or study.game)
        action = study.ask(
            options.key if earlier is None else earlier.key,
            game=game,
            unavailable=[*map(known, _inputs.names(options.unavailable, options))],
            pin=_inputs.pairs(options.pin, known, options),
            previous=options.previous and _inputs.pairs(options.previous, known, options),
            baseline=options.baseline and _inputs.pairs(options.baseline, known, options),
        )
    if options.roster:
        _sheets.write_roster(action, options.roster)
    if options.audit_sheet and not keeps_sheet:
        _sheets.write_audit_sheet(action, options.audit_sheet)
    audited = {item for items in action.observed for item in items}
    heading = f"{_studies.title(action)}: report {_owed(action)}"
    if action.holdout:
        heading += ". This step is a holdout, so it plays the baseline"
    lines = [heading, *_studies.item_lines(action.solution.items, audited)]
    flags = {"exploring": action.exploring, "holdout": action.holdout}
    return Result("\n".join(lines), _studies.described(action) | flags)


def _todays_game(standing: Game, options: Namespace) -> Game | None:
    """This step's own game, or None if the options leave the standing one as it is."""
    changes = _problem.changes_to(standing, options)
    game = standing.replace(**changes) if changes else standing
    if options.prior is not None:
        prior = _inputs.numbers(options.prior, _problem.names_in(game), options)
        game = game.replace(prior=prior if isinstance(prior, dict) else [prior] * game.n)
    return None if game is standing else game


def _check_outputs(options: Namespace) -> None:
    paths = [Path(path) for path in (options.roster, options.audit_sheet) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("--roster and --audit-sheet need a file each")
    for path in paths:
        require_writable(path, path.suffix.lower())
        check_output(str(path), options.study)


def _keeps_sheet(study: ShellStudy, earlier: Action | None, options: Namespace) -> bool:
    """Whether a filled-in sheet is to stay, as on a retry. An error if its scores would be lost."""
    path = options.audit_sheet
    if not path or not _sheets.is_filled_in(path, options):
        return False
    if (stamp := _sheets.stamp_of(path, options)) is None:
        return False
    try:
        action = study.numbered(stamp.id)
    except ValueError:
        action = None
    if action is None or not stamp.fits(action):
        raise ValueError(
            f"{path} holds scores of {stamp} of another study, or from before a restore: remove it, or give "
            "the new sheet another name"
        )
    if earlier is not None and action.id == earlier.id:
        return True
    if action.id in [each.id for each in study.pending()]:
        raise ValueError(
            f"{path} holds scores of action {action.id} that were not told yet: tell them first, or give the "
            "new sheet another name"
        )
    return False


def _owed(action: Action) -> str:
    sizes = [len(items) for items in action.observed]
    if max(sizes, default=0) <= 1:
        return "each audited score" if any(sizes) else "nothing"
    return "the sum of the audited scores" if len(sizes) == 1 else f"{len(sizes)} sums of the audited scores"
