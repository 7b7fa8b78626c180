"""A study's feedback as a DataFrame."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from ..._problem import Outcomes
from ...oracles._toolkit import Ints
from .._database import Row
from .._storage._identity import named_positions
from .._storage._log import Archive
from .._storage._reader import column_of, value_in

if TYPE_CHECKING:
    from pandas import DataFrame

_PER_NUMBER = "y", "predicted", "count", "weight"


def history(log: Archive, split: bool) -> DataFrame:
    import pandas as pd

    rows = log.feedback
    sizes = [len(y) for y in column_of(rows, "y")]
    about, numbers = _about(log, rows), _per_number(log, rows, sizes)
    if split:
        about = about.take(np.arange(len(about)).repeat(sizes))
    for name, values in numbers.items():
        if name in _PER_NUMBER and (split or set(sizes) <= {1}):
            about[name] = np.array(values, dtype=float)
        else:
            pieces = values if split else _pieces(values, sizes, name in _PER_NUMBER)
            about[name] = pd.Series(np.fromiter(pieces, object, len(about)), about.index, object)
    first = ["id", "key", "time", "kind", "observed", "y", "predicted", "amended", "game", "source"]
    return about[[*first, "count", "weight", "ran", "recorded", "step"]]


def times_observed(log: Archive, outcomes: Outcomes) -> Ints:
    """How many reported sums each item's outcome was in."""
    named = outcomes.named
    counts = np.zeros(named.n + 1, np.intp)  # the last is for names that have gone
    for numbers in log.runs(log.feedback):
        np.add.at(counts, named_positions(numbers.outcomes, numbers.rows.indices, named), 1)
    return outcomes.by_item(counts[:-1].astype(float)).astype(np.intp)


def _about(log: Archive, rows: list[Row]) -> DataFrame:
    """The columns that have one value for a record."""
    import pandas as pd

    events, actions = log.events, log.actions
    amended = {event["action"] for event in events if event["kind"] == "amend"}
    dated = [value_in(row, "dated") for row in rows]
    own = [events[row["event"] - 1] for row in rows]
    keys = [value_in(row if row["action"] is None else actions[row["action"]], "key") for row in rows]
    recorded = [datetime.fromisoformat(event["time"]) for event in own]
    times = [given if isinstance(given, date) else at for given, at in zip(dated, recorded, strict=True)]
    columns: dict[str, tuple[list[object], type | str]] = {
        "record": ([row["record"] for row in rows], int),
        "id": ([row["action"] for row in rows], "Int64"),
        "key": (keys, object),
        "kind": ([event["kind"] for event in own], str),
        "amended": ([row["action"] in amended for row in rows], bool),
        "game": ([row["game"] for row in rows], int),
        "source": ([row["source"] for row in rows], object),
        "ran": ([(ran := log.solution(row, "ran")) and ran.items for row in rows], object),
        "step": ([given if isinstance(given, float) else np.nan for given in dated], float),
    }
    frame = pd.DataFrame({name: pd.Series(values, dtype=dtype) for name, (values, dtype) in columns.items()})
    for name, moments in ("time", times), ("recorded", recorded):
        frame[name] = pd.to_datetime(pd.Series(moments, dtype=object), utc=True, errors="coerce")
    return frame.set_index("record")


def _per_number(log: Archive, rows: list[Row], sizes: list[int]) -> dict[str, list[object]]:
    columns: dict[str, list[object]] = {name: [] for name in ("observed", *_PER_NUMBER)}
    for outcomes, sums, y, count in log.runs(rows):
        names = iter(outcomes.labels.take(sums.indices))
        columns["observed"] += [list(islice(names, size)) for size in sums.sizes.tolist()]
        for name, values in ("y", y), ("count", count), ("weight", sums.add_up(sums.data)):
            columns[name] += values.tolist()
    for predicted, size in zip(column_of(rows, "predicted"), sizes, strict=True):
        columns["predicted"] += np.full(size, np.nan if predicted is None else predicted, float).tolist()
    return columns


def _pieces(values: list[object], sizes: list[int], bare: bool) -> Iterator[object]:
    """A list for each record. If `bare`, one number stands alone."""
    rest = iter(values)
    for size in sizes:
        yield next(rest) if bare and size == 1 else list(islice(rest, size))
