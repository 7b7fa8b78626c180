"""A study's feedback as a DataFrame."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._problem import Outcomes
from ...oracles._toolkit import Ints
from .._database import Row
from .._replay._past import ran_in
from .._storage._log import Log, Numbers, origin

if TYPE_CHECKING:
    from pandas import DataFrame

_PER_NUMBER = "y", "predicted", "count", "weight"


def history(log: Log, split: bool) -> DataFrame:
    import pandas as pd

    log.tables.verify(whole=True)
    rows = log.feedback()
    sizes = [len(y) for y in log.column(rows, "y")]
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


def times_observed(log: Log, outcomes: Outcomes) -> Ints:
    """How many reported sums each outcome was in."""
    counts = np.zeros(outcomes.n, np.intp)
    for numbers in _runs(log, log.feedback()):
        indices = outcomes.renumber(numbers.rows, numbers.outcomes).indices
        np.add.at(counts, indices[indices >= 0], 1)
    return counts


def _about(log: Log, rows: list[Row]) -> DataFrame:
    """The columns that have one value for a record."""
    import pandas as pd

    events, actions = log.tables.rows("events"), log.tables.rows("actions")
    amended = {event["action"] for event in events if event["kind"] == "amend"}
    dated = [log.value(row, "dated") for row in rows]
    told = [row["action"] for row in rows if row["action"] is not None]
    if any(row["event"] > len(events) for row in rows) or max(told, default=-1) >= len(actions):
        raise log.tables.damaged("feedback has lost its event or its action")
    own = [events[row["event"] - 1] for row in rows]
    keys = [None if row["action"] is None else log.value(actions[row["action"]], "key") for row in rows]
    recorded = [log.moment(event) for event in own]
    times = [given if isinstance(given, date) else at for given, at in zip(dated, recorded, strict=True)]
    columns: dict[str, tuple[list[Any], Any]] = {
        "record": ([row["record"] for row in rows], int),
        "id": ([row["action"] for row in rows], "Int64"),
        "key": (keys, object),
        "kind": ([event["kind"] for event in own], str),
        "amended": ([row["action"] in amended for row in rows], bool),
        "game": ([row["game"] for row in rows], int),
        "source": ([row["source"] for row in rows], object),
        "ran": ([(ran := ran_in(log, row)) and ran.items for row in rows], object),
        "step": ([given if isinstance(given, float) else np.nan for given in dated], float),
    }
    frame = pd.DataFrame({name: pd.Series(values, dtype=dtype) for name, (values, dtype) in columns.items()})
    for name, moments in ("time", times), ("recorded", recorded):
        frame[name] = pd.to_datetime(pd.Series(moments, dtype=object), utc=True, errors="coerce")
    return frame.set_index("record")


def _per_number(log: Log, rows: list[Row], sizes: list[int]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {name: [] for name in ("observed", *_PER_NUMBER)}
    for outcomes, sums, y, count in _runs(log, rows):
        names = iter(outcomes.labels.take(sums.indices))
        columns["observed"] += [list(islice(names, size)) for size in sums.sizes.tolist()]
        for name, values in ("y", y), ("count", count), ("weight", sums.add_up(sums.data)):
            columns[name] += values.tolist()
    for predicted, size in zip(log.column(rows, "predicted"), sizes, strict=True):
        with log.decoding(*rows[:1]):
            columns["predicted"] += np.full(size, np.nan if predicted is None else predicted, float).tolist()
    return columns


def _pieces(values: list[Any], sizes: list[int], bare: bool) -> Iterator[Any]:
    """A list for each record. If `bare`, one number stands alone."""
    rest = iter(values)
    for size in sizes:
        yield next(rest) if bare and size == 1 else list(islice(rest, size))


def _runs(log: Log, rows: list[Row]) -> Iterator[Numbers]:
    return (log.numbers(list(run)) for _, run in groupby(rows, key=origin))
