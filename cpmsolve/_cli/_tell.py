"""Report a step's scores."""

from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Hashable, Iterator

from .._problem import Action
from .._tables import Record
from . import _inputs, _sheets, _studies
from ._names import Names
from ._options import add_reader_arguments, positive
from ._output import Result
from ._studies import ShellStudy

_Numbers = list[float] | dict[Hashable, float]
"""In the order that was asked for, or by item."""


def add_arguments(parser: ArgumentParser) -> None:
    _studies.add_arguments(parser)
    add = parser.add_argument
    about = "the numbers asked for; or scores by pair, as ann:sales=1 or ann:sales=41/50; or the audit sheet"
    add("scores", nargs="*", metavar="SCORES", help=about)
    which = parser.add_mutually_exclusive_group().add_argument
    which("--key", help="the key that the step was asked with; an audit sheet needs none")
    which("--id", type=int, help="or the action's id")
    add("--count", type=positive, metavar="N", help="each number is the mean of N draws")
    add("--ran", action="append", metavar="PAIRS", help="the roster that was really used, if it was another")
    kind = parser.add_mutually_exclusive_group().add_argument
    kind(
        "--amend", action="store_true", help="correct what was told; its counts stay unless you give new ones"
    )
    kind("--cancel", action="store_true", help="no scores will come")
    add("--used", action=BooleanOptionalAction, help="with --cancel: whether the roster was put to use")
    add_reader_arguments(parser)


def run(options: Namespace) -> Result:
    sheet = options.scores[0] if len(options.scores) == 1 and _inputs.is_table(options.scores[0]) else None
    with _studies.opened(options) as study:
        action = _action(study, options, sheet)
        if options.cancel:
            if options.scores or options.ran:
                raise ValueError("--cancel takes no scores and no --ran")
            study.cancel(action, options.used)
        elif options.used is not None:
            raise ValueError("--used and --no-used go with --cancel")
        else:
            _report(study, action, sheet, options)
    state = "cancelled" if options.cancel else "told"
    return Result(f"{_studies.title(action)}: {state}", {"id": action.id, "key": action.key, "state": state})


def _report(study: ShellStudy, action: Action, sheet: str | None, options: Namespace) -> None:
    names, count = Names(action.solution.labels), options.count or 1
    if sheet is None:
        y, counts = _typed(options.scores, names, count)
    else:
        y, counts = _recorded(_sheets.scores_in(sheet, action, options), action, count)
    if not y and any(action.observed) and not options.ran:
        raise ValueError("give the scores; or if none will come, use --cancel")
    ran = options.ran and _inputs.pairs(options.ran, names, options)
    if not options.amend:
        study.tell(action, y or {}, count=counts or 1, ran=ran)
        return
    says_counts = counts and _says_counts(counts, options, is_sheet=sheet is not None)
    study.amend(action, y or {}, count=counts if says_counts else None, ran=ran)


def _says_counts(counts: _Numbers, options: Namespace, *, is_sheet: bool) -> bool:
    """Whether an amendment brings counts of its own. The ones that a sheet is printed with are not the user's."""
    if options.count is not None:
        return True
    if is_sheet:
        return set(counts.values() if isinstance(counts, dict) else counts) != {1}
    is_fraction = ["/" in entry.rpartition("=")[2] for entry in _entries(options.scores)]
    if any(is_fraction) and not all(is_fraction):
        raise ValueError("to amend, write every score as a fraction such as 41/50, or none, or give --count")
    return any(is_fraction)


def _action(study: ShellStudy, options: Namespace, sheet: str | None) -> Action:
    stamp = None if sheet is None else _sheets.stamp_of(sheet, options)
    if options.key is not None:
        if (action := study.keyed(options.key)) is None:
            raise ValueError(f"nothing was asked with the key {options.key!r}")
    elif options.id is not None:
        action = study.numbered(options.id)
    elif stamp is not None:
        action = study.numbered(stamp.id)
    else:
        raise ValueError("say which step this is, with --key or --id")
    if stamp is not None and not stamp.fits(action):
        whose = " of another study, or from before a restore" if stamp.id == action.id else ""
        raise ValueError(f"{sheet} is the sheet of {stamp}{whose}, not of {_studies.title(action)}")
    return action


def _typed(texts: list[str], names: Names, count: int) -> tuple[_Numbers, _Numbers]:
    """The scores on the command line, and their counts."""
    entries = [entry.rpartition("=") for entry in _entries(texts)]
    values = [_inputs.number(value) for _, _, value in entries]
    counts = [_inputs.number(value.partition("/")[2]) if "/" in value else count for _, _, value in entries]
    if not any(sign for _, sign, _ in entries):
        return values, counts
    labels = [names(name) for name, _, _ in entries]
    if len(set(labels)) < len(labels) or not all(sign for _, sign, _ in entries):
        raise ValueError("give every score a pair of its own, as in ann:sales=1, or none")
    return dict(zip(labels, values, strict=True)), dict(zip(labels, counts, strict=True))


def _entries(texts: list[str]) -> Iterator[str]:
    """Scores by pair may have commas between them. Any other comma is part of a name, or a decimal mark."""
    for text in texts:
        parts = _inputs.listed([text])
        yield from parts if all("=" in part for part in parts) else [text]


def _recorded(records: list[Record], action: Action, count: int) -> tuple[_Numbers, _Numbers]:
    """A sheet's scores and counts. Single ones may be missing or added, but sums must be those asked for."""
    by_items = {frozenset(record.items): record for record in records}
    if len(by_items) < len(records):
        again = next(record for record in records if by_items[frozenset(record.items)] is not record)
        raise ValueError(
            f"{again.place}: {again.items} has a second line below. Give their mean, and its count"
        )
    if all(len(record.items) == 1 for record in records):
        scores = {each.items[0]: each.y for each in records}
        return scores, {each.items[0]: each.count * count for each in records}
    if by_items.keys() != {frozenset(items) for items in action.observed if items}:
        raise ValueError(
            f"{records[0].place}: the sheet needs the sums of {action.observed}, or a line for each pair's own score"
        )
    asked = [by_items.get(frozenset(items)) for items in action.observed]
    return [each.y if each else 0 for each in asked], [each.count * count if each else 1 for each in asked]
