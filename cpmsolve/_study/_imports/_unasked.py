"""Feedback that was not asked for: single sums, and whole logs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._learners import Clock, is_date, require_adaptive
from ..._problem import Observation, Rows, as_amounts, observed
from ..._tables import Record, read_log
from ..._wording import count as counted
from ...oracles._toolkit import Floats, as_count, listing
from .._database import Row
from .._handle import Handle
from .._storage._codec import as_json, dumps, loads
from .._storage._identity import Identity
from .._storage._keys import key_text, standard
from .._storage._log import Archive, Log, report_columns
from ._origins import Origins, UnknownItems
from ._repeats import Earlier, repeats
from ._told import told_already


@dataclass(frozen=True)
class ImportSummary:
    """What `Study.import_log` took in, and how much of the game the log covers."""

    added: int
    """The records that were new."""
    repeated: int
    """The records that the study had already: imported, told or observed, even if they were retracted since."""
    skipped: list[str] = field(repr=False)
    """For each record left out by `skip_unknown`, its place and the reason."""
    covered: int
    """How many of the game's outcomes are in at least one record."""
    uncovered: list[Any] = field(repr=False)
    """The labels of the others."""
    left_out: list[str] = field(default_factory=list, repr=False)
    """A sentence for each part of the file that was not used, such as a title or a row of totals."""

    def __str__(self) -> str:
        total, unseen = self.covered + len(self.uncovered), len(self.uncovered)
        counts = (
            f"{self.added:,} records added, {self.repeated:,} imported before, {len(self.skipped):,} skipped. "
            f"The log covers {self.covered:,} of {total:,} outcomes"
            + (f", and not {listing(self.uncovered, unseen, most=3)}" if unseen else "")
        )
        return "\n".join([counts, *self.left_out])


def observe(handle: Handle, items: Any, y: Any, count: Any, time: Any, key: Any) -> None:
    amounts, dated = as_amounts(items, "items"), _dated(time)
    key = None if key is None else key_text(key)
    with handle.current() as replica:
        replica.ledger.clock.require_plausible([time])
        with handle.reading() as log:
            if key is not None and _was_observed(log, key, amounts, y, count, dated):
                return
            row, observation = _checked(Origins(log), amounts, y, count, time)
        if observation.outcomes is replica.game.outcomes:
            row["predicted"] = as_json((observation.rows @ replica.learner.estimate).tolist())
        with handle.writing() as log:
            if key is None or not _was_observed(log, key, amounts, y, count, dated):
                log.add_event("observe")
                log.add_feedback([row | {"key": key}])


def import_log(
    handle: Handle, given: Any, source: Any, skip_unknown: bool, layout: dict[str, Any]
) -> ImportSummary:
    if not isinstance(source, str | None):
        raise TypeError(f"source must be a name for the log, not {source!r}")
    source = source and str.__str__(source)  # of an enum's member, its value
    with handle.current() as replica:
        handle.require_open(write=True)
        require_adaptive(replica.learner, "learn from a log")
        with handle.reading() as log:
            origins, standing = Origins(log), handle.setup.game.outcomes
            names = origins.every_name()
        parsed = read_log(given, names, **layout)
        replica.ledger.clock.require_plausible(
            [record.time for record in parsed.records], "a time in the log"
        )
        records, rows, observations, skipped = _usable(origins, parsed.records, skip_unknown)
        identities = [*map(Identity.of, records)]
        with handle.writing() as log:
            new, remarks = _new_records(log.archive(), records, identities, source)
            if new:
                log.add_event("import", detail={"records": len(new)})
                log.add_feedback(
                    [rows[at] | {"source": source, "identity": identities[at].dumps()} for at in new]
                )
        if new:
            handle.digest_costly()

    seen = Rows.stack([observation.renumbered(standing) for observation in observations])
    covered = np.isin(np.arange(standing.n), seen.indices)
    uncovered = standing.labels.take(np.flatnonzero(~covered))
    repeated = len(records) - len(new)
    return ImportSummary(
        len(new), repeated, skipped, int(covered.sum()), uncovered, parsed.left_out + remarks
    )


def retract(handle: Handle, records: Iterable[int]) -> None:
    if not isinstance(records, Iterable):
        raise TypeError(f"records must be a list of numbers from the index of history(), not {records!r}")
    numbers = sorted({as_count(record, "each of records") for record in records})
    with handle.writing() as log:
        if unknown := [number for number in numbers if number > log.tip.records]:
            raise ValueError(f"records has {unknown[0]}, which is not in the index of history()")
        rows = log.tables.among("feedback", numbers).values()
        for row in rows:
            if row["action"] is not None:
                raise ValueError(
                    f"record {row['record']} is the feedback of action {row['action']}: use amend"
                )
        if not (counting := [row for row in rows if row["retracted"] is None]):
            return
        log.tables.change("feedback", counting, retracted=log.add_event("retract"))
    handle.digest_costly()


def _was_observed(
    log: Log, key: str, items: tuple[list[Any], Floats], y: Any, count: Any, dated: str | None
) -> bool:
    """Whether this very call was made before. Its key is free for another value only once it is retracted."""
    earlier = log.tables.rows("feedback", key=key)
    for row in earlier:
        stored = log.numbers([row])
        if row["dated"] == dated and all(map(stored.outcomes.knows, items[0])):
            new = observed(stored.outcomes, items, y, count, 0)
            same_numbers = np.allclose(stored.y, new.y, rtol=1e-12, atol=0) and stored.counts == new.count
            if same_numbers and stored.rows.same_as(new.rows):
                return True
    for row in earlier:
        if row["retracted"] is None:
            raise ValueError(
                f"the key {loads(key)!r} was already observed with another value: to correct it, retract record "
                f"{row['record']} first"
            )
    return False


def _usable(
    origins: Origins, records: list[Record], skip_unknown: bool
) -> tuple[list[Record], list[Row], list[Observation], list[str]]:
    """The records that fit a game, with their rows and what they show; and why the others were left out."""
    kept, rows, observations, skipped = [], [], [], []
    for record in records:
        try:
            items = record.items, np.ones(len(record.items))
            row, observation = _checked(origins, items, record.y, record.count, record.time)
        except UnknownItems as error:
            if not skip_unknown:
                advice = "To leave such records out, use skip_unknown=True"
                raise ValueError(f"{record.place}: {error}. {advice}") from None
            skipped.append(f"{record.place}: {error}")
        except ValueError as error:
            raise ValueError(f"{record.place}: {error}") from None
        else:
            kept.append(record)
            rows.append(row)
            observations.append(observation)
    return kept, rows, observations, skipped


def _new_records(
    archive: Archive, records: list[Record], identities: list[Identity], source: str | None
) -> tuple[list[int], list[str]]:
    """Their places, and a sentence on those that are left out for a reason that may surprise."""
    earlier = [
        Earlier.of(row) for row in archive.with_retracted if row["identity"] and row["source"] == source
    ]
    imported = repeats(records, identities, earlier, named=source is not None)
    others = {at: pair for at, pair in enumerate(zip(records, identities, strict=True)) if at not in imported}
    told, remarks = told_already(archive, others), []
    if told:
        remarks.append(f"left out {counted(len(told), 'record')} that the study had from tell or observe")
    if retracted := sum(it.retracted for it in imported.values()):
        remarks.append(
            f"left out {counted(retracted, 'retracted record')}: under another source they count again"
        )
    return [place for place in others if place not in told], remarks


def _dated(time: Any) -> str | None:
    if time is None:
        return None
    if is_date(time) and time == time:
        return dumps(standard(time))
    return dumps(Clock().times([time])[0])  # which refuses what is no time


def _checked(
    origins: Origins, items: tuple[list[Any], Floats], y: Any, count: Any, time: Any
) -> tuple[Row, Observation]:
    """One sum, and its row for the table `feedback`."""
    game, step_outcomes, outcomes = origins.having(items[0])
    observation = observed(outcomes, items, y, count, 0)
    row = report_columns(observation) | {"game": game, "step_outcomes": step_outcomes, "dated": _dated(time)}
    return row, observation
