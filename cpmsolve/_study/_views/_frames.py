"""A study's estimates and its plan as DataFrames."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..._learners import BaseLearner
from ...oracles._toolkit import Ints, in_order

if TYPE_CHECKING:
    from pandas import DataFrame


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
