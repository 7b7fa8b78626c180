"""Which records of a log hold a score that the study was given by `tell` or `observe`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

from ..._learners import day_of, moment_of
from ..._problem import Outcomes
from ..._tables import Record, as_number, as_text
from .._database import Row
from .._storage._codec import rows_from
from .._storage._identity import Identity, content_digests, key_digest
from .._storage._log import Archive
from .._storage._reader import value_in


class _Score(NamedTuple):
    """One number of a stored report. It stands for one record of a log, however often it was amended."""

    record: int
    place: int
    items: tuple[int, ...]


def told_already(
    archive: Archive, standing: Outcomes, records: dict[int, tuple[Record, Identity]]
) -> set[int]:
    """The places of the records with the items and score of such a call, and with its day or its key."""
    waiting: dict[tuple[str, str], list[_Score]] = defaultdict(list)
    for score, content, marks in _scores(archive, standing):
        for mark in marks:
            waiting[content, mark].append(score)
    if not waiting:
        return set()
    found: dict[_Score, int] = {}
    for place, (record, identity) in records.items():
        days = {identity.when[:10]}
        if record.time is not None:
            days.add(_day(record.time))
        for mark in sorted({*days, *identity.cells, f"id {identity.id}"}):
            scores = waiting.get((identity.content, mark), [])
            while scores and scores[-1] in found:
                scores.pop()
            if scores:
                found[scores.pop()] = place
                break
    return set(found.values())


def _scores(archive: Archive, standing: Outcomes) -> Iterator[tuple[_Score, str, set[str]]]:
    """Each score, with its digest and its marks: as it is now, and as it was before each amendment."""
    amendments = defaultdict(list)
    for event in reversed(archive.events):
        if event["kind"] == "amend":
            amendments[event["action"]].append(value_in(event, "detail"))
    for row in archive.with_retracted:
        if row["identity"] is not None:
            continue
        outcomes, sums, y, _ = archive.numbers([row])
        versions, marks = [(sums, y.tolist())], _marks(archive, row)
        for before in amendments[row["action"]]:
            if "outcomes" in before:
                sums = rows_from(before["outcomes"])
            versions.append((sums, before["was"]))
        for sums, values in versions:
            for place, ((items, _), value) in enumerate(zip(sums, values, strict=False)):
                for content in content_digests(outcomes, items, value, standing):
                    yield _Score(row["record"], place, tuple(items.tolist())), content, marks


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
