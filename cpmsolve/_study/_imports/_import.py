"""Importing a log."""

from __future__ import annotations

import inspect
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..._learners import require_adaptive
from ..._problem import FEATURES, Observation, Outcomes, observed
from ..._tables import ParsedLog, Record, open_table, read_log
from ..._tables._open import Source
from ..._wording import count
from .._database import Row
from .._handle import Handle
from .._storage._identity import Identity, content_digest
from .._storage._log import Archive, Log
from ._coverage import coverage
from ._origins import Origin, UnknownItems, every_name, first_with, origins_in
from ._repeats import Earlier, repeats
from ._requests import Requests
from ._told import told_already
from ._unasked import feedback_row

_LAYOUT = [
    name
    for reader in (read_log, open_table)
    for name, parameter in inspect.signature(reader).parameters.items()
    if parameter.kind is parameter.KEYWORD_ONLY and name not in ("most", "described")
]


@dataclass(frozen=True)
class ImportSummary:
    """What `Study.import_log` took in, and how much of the game the log covers.

    Attributes:
        added: How many records were new.
        repeated: How many the study had already: imported, told or observed, even if they were retracted since.
        skipped: For each record left out by `skip_unknown`, its place and the reason.
        covered: How many of the game's outcomes are in at least one record. Past requests cover all those of
            their handlers.
        uncovered: The labels of the others.
        left_out: A sentence for each part of the file that was not used, such as a title or a row of totals.
    """

    added: int
    repeated: int
    skipped: list[str] = field(repr=False)
    covered: int
    uncovered: list[Hashable] = field(repr=False)
    left_out: list[str] = field(default_factory=list, repr=False)
    _coverage: str = field(default="", repr=False, compare=False)  # in words

    def __str__(self) -> str:
        counts = (
            f"{self.added:,} records added, {self.repeated:,} imported before, {len(self.skipped):,} skipped."
        )
        return "\n".join([f"{counts} {self._coverage}", *self.left_out])


class _Checked(NamedTuple):
    record: Record
    identity: Identity
    observation: Observation
    origin: Origin | None
    """None for a request, whose outcomes are not stored yet."""


def import_log(
    handle: Handle, given: Source, source: str | None, skip_unknown: bool, layout: dict[str, Any]
) -> ImportSummary:
    if not isinstance(source, str | None):
        raise TypeError(f"source must be a name for the log, not {source!r}")
    if unknown := layout.keys() - _LAYOUT:
        raise TypeError(f"import_log has no option {min(unknown)!r}: it has {', '.join(_LAYOUT)}")
    source = source and str.__str__(source)  # of an enum's member, its value
    with handle.current() as replica:
        handle.require_open(write=True)
        require_adaptive(replica.learner, "learn from a log")
        with handle.reading() as log:
            origins = list(origins_in(log))
        standing = origins[0].outcomes
        parsed = _read(given, origins, layout)
        replica.ledger.clock.require_plausible(
            [record.time for record in parsed.records], "a time in the log"
        )
        skipped: list[str] = []
        checked = _checked(parsed, origins, skipped if skip_unknown else None)
        new = None
        while new is None:
            with handle.reading() as log:
                archive = log.archive()
            places, remarks = _new_records(archive, standing, checked, source)
            new = _store(handle, archive, [checked[place] for place in places], source) if places else 0
        if new:
            handle.checkpoint()

    covered, sentence = coverage(((each.observation, each.origin) for each in checked), standing.named)
    uncovered, left_out = standing.named.labels.take(np.flatnonzero(~covered)), parsed.left_out + remarks
    return ImportSummary(new, len(checked) - new, skipped, int(covered.sum()), uncovered, left_out, sentence)


def _read(given: Source, origins: list[Origin], layout: dict[str, Any]) -> ParsedLog:
    """Parse a log, which names items, or else the outcomes that they share."""
    standing, named = origins[0].outcomes, origins[0].outcomes.named
    described = {name: table for name in FEATURES if (table := getattr(named, name)) is not None}
    settings: dict[str, Any] = {"most": float(standing.high.max()), "described": described} | layout
    if standing.shared is not None:
        with suppress(ValueError):
            parsed = read_log(given, named.labels, **settings)
            if parsed.features or all(
                standing.knows(name) for record in parsed.records for name in record.items
            ):
                return parsed
    return read_log(given, every_name(origins), **settings)


def _checked(parsed: ParsedLog, origins: list[Origin], skipped: list[str] | None) -> list[_Checked]:
    """The records that can be stored. Those with unknown names go to `skipped`, or are refused if that is None."""
    standing = origins[0].outcomes
    requests = Requests(standing, parsed.features) if parsed.features else None
    placed: list[tuple[Record, Origin | None]] = []
    for record in parsed.records:
        with _blamed_on(record, skipped):
            if requests:
                placed.append((requests.by_outcome(record), None))
            else:
                placed.append((record, first_with(record.items, origins, standing)))
    own = requests.described([record for record, _ in placed]) if requests else iter(())
    checked = []
    for record, origin in placed:
        outcomes: Outcomes = next(own) if origin is None else origin.outcomes
        with _blamed_on(record, skipped):
            seen = observed(outcomes, (record.items, np.ones(len(record.items))), record.y, record.count, 0)
            identity = Identity.of(record, content_digest(outcomes, seen.rows.indices, record.y))
            checked.append(_Checked(record, identity, seen, origin))
    return checked


@contextmanager
def _blamed_on(record: Record, skipped: list[str] | None) -> Iterator[None]:
    try:
        yield
    except UnknownItems as error:
        if skipped is None:
            raise ValueError(
                f"{record.place}: {error}. To leave such records out, use skip_unknown=True"
            ) from None
        skipped.append(f"{record.place}: {error}")
    except ValueError as error:
        raise ValueError(f"{record.place}: {error}") from None


def _new_records(
    archive: Archive, standing: Outcomes, checked: list[_Checked], source: str | None
) -> tuple[list[int], list[str]]:
    """The places of the new records, and a sentence on those that are left out for a reason that may surprise."""
    rows = (row for row in archive.with_retracted if row["identity"] and row["source"] == source)
    earlier = [Earlier.of(row, archive, standing) for row in rows]
    records = [(each.record, each.identity) for each in checked]
    imported = repeats(records, earlier, named=source is not None)
    others = {place: pair for place, pair in enumerate(records) if place not in imported}
    told, remarks = told_already(archive, standing, others), []
    if told:
        remarks.append(f"left out {count(len(told), 'record')} that the study had from tell or observe")
    if retracted := sum(each.retracted for each in imported.values()):
        remarks.append(
            f"left out {count(retracted, 'retracted record')}: under another source they count again"
        )
    return [place for place in others if place not in told], remarks


def _store(handle: Handle, archive: Archive, new: list[_Checked], source: str | None) -> int | None:
    """Store the records, and return their number. None if another import has come since they were found to be new."""
    rows = [
        feedback_row(each.observation, each.record.time) | {"identity": each.identity.dumps()} for each in new
    ]
    with handle.writing() as log:
        if any(
            event["kind"] == "import" for event in log.tables.after("events", "number", len(archive.events))
        ):
            return None
        log.add_event("import", detail={"records": len(new)})
        origins = _stored_origins(log, new)
        log.add_feedback(
            [row | origin | {"source": source} for row, origin in zip(rows, origins, strict=True)]
        )
    return len(new)


def _stored_origins(log: Log, records: list[_Checked]) -> Iterator[Row]:
    digests: dict[Outcomes, str] = {}
    for _, _, observation, origin in records:
        if origin is not None:
            yield {"game": origin.game, "step_outcomes": origin.step_outcomes}
            continue
        if observation.outcomes not in digests:
            (digests[observation.outcomes],) = log.parts.put(log.tables, observation.outcomes)
        yield {"game": log.tip.game, "step_outcomes": digests[observation.outcomes]}
