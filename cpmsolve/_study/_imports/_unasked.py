"""Feedback that was not asked for: single sums, and whole logs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._learners import Clock, is_date
from ..._problem import Observation, Rows, as_amounts, observed
from ..._tables._log import ParsedLog
from ...oracles._toolkit import Floats, as_count, listing
from .._database import Row
from .._replay._replica import Replica
from .._storage._codec import as_json, dumps
from .._storage._keys import standard
from .._storage._log import Log, report_columns
from ._origins import Origins, UnknownItems
from ._repeats import new_records


@dataclass(frozen=True)
class ImportSummary:
    """What `Study.import_log` took in, and how much of the game the log covers."""

    added: int
    """The records that were new."""
    repeated: int
    """The records that had been imported before."""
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


def observe(log: Log, replica: Replica, items: Any, y: Any, count: Any, time: Any) -> None:
    Clock().times([time])  # refuses what is no time
    row, observation = _checked(Origins(log, replica), as_amounts(items, "items"), y, count, time)
    if observation.outcomes is replica.game.outcomes:
        row["predicted"] = as_json((observation.rows @ replica.learner.estimate).tolist())
    if row["coefficients"]:  # in format 1, they come only from an ask
        log.tables.migrate()
    event = log.add_event("observe", detail={"record": log.next_record()})
    replica.observe(log.add_feedback([row]), event)


def import_records(
    log: Log, replica: Replica, parsed: ParsedLog, source: str | None, skip_unknown: bool
) -> ImportSummary:
    if not isinstance(source, str | None):
        raise TypeError(f"source must be a name for the log, not {source!r}")
    origins, standing = Origins(log, replica), replica.game.outcomes
    kept, rows, seen, skipped = [], [], [], []
    for record in parsed.records:
        try:
            items = record.items, np.ones(len(record.items))
            row, observation = _checked(origins, items, record.y, record.count, record.time)
        except UnknownItems as error:
            if not skip_unknown:
                raise ValueError(
                    f"{record.place}: {error}. To leave such records out, use skip_unknown=True"
                ) from None
            skipped.append(f"{record.place}: {error}")
        except ValueError as error:
            raise ValueError(f"{record.place}: {error}") from None
        else:
            kept.append(record)
            rows.append(row)
            seen.append(observation.renumbered(standing))

    earlier = log.tables.rows("feedback", source=source)
    identities = [row["identity"] for row in earlier if row["identity"] and row["retracted"] is None]
    if new := new_records(kept, identities, source is not None):
        log.tables.migrate()  # format 1 has identities of another kind
        event = log.add_event("import", detail={"records": len(new)})
        added = [rows[place] | {"source": source, "identity": identity} for place, identity in new.items()]
        replica.observe(log.add_feedback(added), event)

    covered = np.isin(np.arange(standing.n), Rows.stack(seen).indices)
    uncovered = standing.labels.take(np.flatnonzero(~covered))
    repeated = len(kept) - len(new)
    return ImportSummary(len(new), repeated, skipped, int(covered.sum()), uncovered, parsed.left_out)


def retract(log: Log, replica: Replica, records: Iterable[int]) -> None:
    if not isinstance(records, Iterable):
        raise TypeError(f"records must be a list of numbers from the index of history(), not {records!r}")
    numbers = sorted({as_count(record, "each of records") for record in records})
    found = log.tables.among("feedback", [number for number in numbers if number < 2**63])
    for number in numbers:
        if number not in found:
            raise ValueError(f"records has {number}, which is not in the index of history()")
        if found[number]["action"] is not None:
            raise ValueError(
                f"record {number} is the feedback of action {found[number]['action']}: use amend"
            )
    if standing := [row for row in found.values() if row["retracted"] is None]:
        log.tables.change("feedback", standing, retracted=log.add_event("retract")["number"])
        replica.correct()


def _checked(
    origins: Origins, items: tuple[list[Any], Floats], y: Any, count: Any, time: Any
) -> tuple[Row, Observation]:
    """One sum, and its row for the table `feedback`."""
    game, step_outcomes, outcomes = origins.having(items[0])
    observation = observed(outcomes, items, y, count, 0)
    dated = None if time is None else dumps(standard(time) if is_date(time) else float(time))
    row = report_columns(observation) | {"game": game, "step_outcomes": step_outcomes, "dated": dated}
    return row, observation
