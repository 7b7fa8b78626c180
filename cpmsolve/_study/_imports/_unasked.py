"""Feedback that was not asked for: single sums, and whole logs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from ..._model import Observation, Rows, outcomes_of
from ..._tables import Record
from ...oracles import Oracle, Subset
from ...oracles._checks import as_count, listing
from ...oracles._labels import Grid, Labels
from .._replay._replica import Replica
from .._storage._codec import as_json, rows_from
from .._storage._log import Log, UnknownItems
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

    def __str__(self) -> str:
        total, unseen = self.covered + len(self.uncovered), len(self.uncovered)
        return (
            f"{self.added:,} records added, {self.repeated:,} imported before, {len(self.skipped):,} skipped. "
            f"The log covers {self.covered:,} of {total:,} outcomes"
            + (f", and not {listing(self.uncovered, unseen, most=3)}" if unseen else "")
        )


def observe(log: Log, replica: Replica, items: Iterable[Any], y: Any) -> None:
    version, positions = log.locate(items, replica.game, replica.version)
    observation = _observation(log, version, positions, y)
    log.insert(
        "feedback",
        event=log.add_event("observe", detail={"record": log.next_record()}),
        game=version,
        outcomes=as_json([positions]),
        y=as_json(observation.y.tolist()),
        predicted=as_json((observation.rows @ replica.learner.estimate).tolist())
        if version == replica.version
        else None,
    )
    replica.learn(observation)


def every_name(log: Log, version: int) -> Oracle:
    """A stand-in with the names of all the game's versions, for reading a log that speaks of leavers."""
    oracles = [Subset(log.outline(number).labels, 1) for number in range(1, version + 1)]

    def union(parts: Iterable[Labels]) -> Labels:
        return Labels(list(dict.fromkeys(chain.from_iterable(parts))))

    if oracles[-1].grid is None:
        return Subset(union(oracle.labels for oracle in oracles), 1)
    grids = [oracle.grid for oracle in oracles if oracle.grid is not None]
    return Subset(Grid(union(grid.rows for grid in grids), union(grid.cols for grid in grids)), 1)


def import_records(
    log: Log, replica: Replica, records: list[Record], source: str | None, skip_unknown: bool
) -> ImportSummary:
    if not isinstance(source, str | None):
        raise TypeError(f"source must be a name for the log, not {source!r}")
    kept, places, observations, skipped = [], [], [], []
    for record in records:
        try:
            places.append(log.locate(record.items, replica.game, replica.version))
            observations.append(_observation(log, *places[-1], record.y))
            kept.append(record)
        except UnknownItems as error:
            if not skip_unknown:
                raise ValueError(
                    f"{record.place}: {error}. To leave such records out, use skip_unknown=True"
                ) from None
            skipped.append(f"{record.place}: {error}")
        except ValueError as error:
            raise ValueError(f"{record.place}: {error}") from None

    query = "SELECT identity FROM feedback WHERE identity IS NOT NULL AND retracted IS NULL AND source IS ?"
    earlier = [identity for (identity,) in log.all(f"{query} ORDER BY record", source)]
    new = new_records(kept, earlier, source is not None)
    if new:
        event = log.add_event("import", detail={"records": len(new)})
        log.db.executemany(
            "INSERT INTO feedback (event, game, outcomes, y, source, identity) VALUES (?, ?, ?, ?, ?, ?)",
            [
                (event, places[i][0], as_json([places[i][1]]), as_json([kept[i].y]), source, new[i])
                for i in new
            ],
        )
        replica.absorb([observations[place] for place in new])

    seen = np.isin(
        np.arange(replica.game.n),
        Rows.stack([each.renumbered(outcomes_of(replica.game)) for each in observations]).indices,
    )
    uncovered = replica.game.oracle.labels.take(np.flatnonzero(~seen))
    return ImportSummary(len(new), len(kept) - len(new), skipped, int(seen.sum()), uncovered)


def retract(log: Log, replica: Replica, records: Iterable[int]) -> None:
    if not isinstance(records, Iterable):
        raise TypeError(f"records must be a list of numbers from the index of history(), not {records!r}")
    standing = []
    for record in sorted({as_count(record, "each of records") for record in records}):
        found = record < 2**63 and log.one("SELECT action, retracted FROM feedback WHERE record = ?", record)
        if not found:
            raise ValueError(f"records has {record}, which is not in the index of history()")
        if found["action"] is not None:
            raise ValueError(f"record {record} is the feedback of action {found['action']}: use amend")
        if found["retracted"] is None:
            standing.append(record)
    if standing:
        event = log.add_event("retract")
        log.db.executemany(
            "UPDATE feedback SET retracted = ? WHERE record = ?", [(event, each) for each in standing]
        )
        replica.correct()


def _observation(log: Log, version: int, positions: list[int], y: Any) -> Observation:
    outcomes, rows = log.outline(version), rows_from([positions])
    return Observation(outcomes, rows, outcomes.checked(rows, y), np.ones(1), np.zeros(1))
