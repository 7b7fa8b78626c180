"""A study as DataFrames."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..._learners import BaseLearner
from ..._model import (
    Game,
    Observation,
    Rows,
    outcomes_of,
)
from ...oracles._arrays import Ints
from ...oracles._solution import in_order
from .._storage._codec import loads
from .._storage._log import Log, column

if TYPE_CHECKING:
    from pandas import DataFrame

_HISTORY = """
SELECT record, f.action, key, time, kind, f.game, f.outcomes, f.coefficients, y, f.predicted, source,
    f.action IN (SELECT action FROM events WHERE kind = 'amend') AS amended
FROM feedback f JOIN events ON event = number LEFT JOIN actions ON f.action = id
WHERE retracted IS NULL ORDER BY record
"""


def history(log: Log, split: bool) -> DataFrame:
    import pandas as pd

    records = log.all(_HISTORY)
    y = column(records, "y")
    predicted = [
        given or [np.nan] * len(told) for given, told in zip(column(records, "predicted"), y, strict=True)
    ]

    def values(name: str, dtype: Any) -> Any:
        return pd.Series([record[name] for record in records], dtype=dtype)

    frame = pd.DataFrame(
        {
            "record": values("record", int),
            "id": values("action", "Int64"),
            "key": pd.Series(
                [loads(record["key"]) if record["key"] else None for record in records], dtype=object
            ),
            "time": pd.to_datetime(values("time", object), utc=True, format="ISO8601"),
            "kind": values("kind", str),
            "amended": values("amended", bool),
            "game": values("game", int),
            "source": values("source", object),
        }
    ).set_index("record")
    observed, sizes = [observation.observed for observation in log.observations()], [len(told) for told in y]
    if split:
        frame = frame.take(np.arange(len(frame)).repeat(sizes))
        observed = [row for each in observed for row in each]
        numbers = [
            np.array([value for each in part for value in each], dtype=float) for part in (y, predicted)
        ]
    else:
        numbers = [_numbers(y), _numbers(predicted)]
    frame.insert(4, "observed", np.fromiter(observed, object, len(frame)))
    frame.insert(5, "y", numbers[0])
    frame.insert(6, "predicted", numbers[1])
    return frame


def _numbers(pieces: list[list[float]]) -> Any:
    """A number where a piece has one, else a list."""
    single = all(len(piece) == 1 for piece in pieces)
    return np.fromiter(
        (piece[0] if len(piece) == 1 else piece for piece in pieces), float if single else object
    )


def times_observed(observations: list[Observation], game: Game) -> Ints:
    """How many reported sums each outcome was in."""
    indices = Rows.stack([each.renumbered(outcomes_of(game)) for each in observations]).indices
    return np.bincount(indices[indices >= 0], minlength=game.n)


def estimates(learner: BaseLearner, counts: Ints, confidence: float) -> DataFrame:
    table = _outcomes(learner, np.arange(learner.game.n), counts, confidence)
    return table.assign(chosen=learner.recommend().solution.x != 0)


def plan(learner: BaseLearner, counts: Ints, confidence: float) -> DataFrame:
    solution = learner.recommend().solution
    order = in_order(solution)
    return _outcomes(learner, order, counts, confidence).assign(amount=solution.x[order])


def _outcomes(learner: BaseLearner, positions: Ints, counts: Ints, confidence: float) -> DataFrame:
    import pandas as pd

    oracle = learner.game.oracle
    if (grid := oracle.grid) is None:
        names = {"item": oracle.labels.take(positions)}
    else:
        row, col = grid.coordinates(positions)
        names = {"row": grid.rows.take(row), "col": grid.cols.take(col)}
    low, high = learner.intervals(confidence)
    known = {"estimate": learner.estimate, "low": low, "high": high, "observed": counts}
    return pd.DataFrame(names | {name: values[positions] for name, values in known.items()})
