"""Which records of a log hold a score that the study was given by `tell` or `observe`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime

from ..._learners import day_of, moment_of
from ..._tables import Record, as_number, as_text
from .._database import Row
from .._storage._identity import Identity, content_digest, key_digest
from .._storage._log import Archive
from .._storage._reader import value_in


def told_already(archive: Archive, records: dict[int, tuple[Record, Identity]]) -> set[int]:
    """The places of those with the same items and score, and with that call's day or key."""
    waiting: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for number, contents, marks in _scores(archive):
        for content in contents:
            for mark in marks:
                waiting[content, mark].append(number)
    found: dict[tuple[int, int], int] = {}  # each score stands for one record
    for place, (record, identity) in records.items() if waiting else ():
        days = {identity.when[:10]}
        if record.time is not None:
            days.add(_day(record.time))
        for mark in sorted({*days, *identity.cells, f"id {identity.id}"}):
            numbers = waiting.get((identity.content, mark), [])
            while numbers and numbers[-1] in found:
                numbers.pop()
            if numbers:
                found[numbers.pop()] = place
                break
    return set(found.values())


def _scores(archive: Archive) -> Iterator[tuple[tuple[int, int], set[str], set[str]]]:
    """Each number's record and place in it, its content now and before any amendment, and its marks."""
    amended = defaultdict(list)
    for event in archive.events:
        if event["kind"] == "amend" and "outcomes" not in (detail := value_in(event, "detail")):
            amended[event["action"]].append(detail["was"])
    for row in archive.with_retracted:
        if row["identity"] is None:
            outcomes, sums, y, _ = archive.numbers([row])
            versions = [each for each in (y.tolist(), *amended[row["action"]]) if len(each) == len(y)]
            marks = _marks(archive, row)
            for place, (items, _) in enumerate(sums):
                yield (
                    (row["record"], place),
                    {content_digest(outcomes, items, it[place]) for it in versions},
                    marks,
                )


def _marks(archive: Archive, row: Row) -> set[str]:
    """The day that it was dated; or else its key, and the days on which it was asked for and stored."""
    action = None if row["action"] is None else archive.actions[row["action"]]
    key, dated = value_in(action or row, "key"), value_in(row, "dated")
    marks = set()
    if key is not None:  # a number in any other column than the id's would be a coincidence
        is_number = as_number(as_text(key), ".") is not None
        marks.add(f"id {key_digest(key)}" if is_number else key_digest(key))
    if isinstance(day := dated or day_of(key), date):
        return marks | {_day(day), day.isoformat()[:10]}
    events = [row["event"]] if action is None else [row["event"], action["asked"]]
    moments = [datetime.fromisoformat(archive.events[number - 1]["time"]) for number in events]
    return marks | {_day(moment) for moment in moments}


def _day(time: date) -> str:
    return moment_of(time).date().isoformat()
