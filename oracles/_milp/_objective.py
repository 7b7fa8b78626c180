"""A MILP's objective: the unknown coefficients that a caller supplies, and the known rest."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._arrays import Floats, frozen
from .._labels import Labels, as_labels
from .._solution import Solution, solution_of
from ._arguments import as_columns, one_each
from ._bounds import finite
from ._problem import Answer


class Objective:
    """The problem may have more columns than `names`: switches for semi-continuous variables."""

    def __init__(self, names: Any, unknown: Any, coefficients: Any, constant: Any, *, columns: int) -> None:
        self.names = as_labels(names, "names")
        self.unknown = as_columns(unknown, self.names)
        self.labels = as_labels(self.names.take(self.unknown), "unknown")
        self.coefficients = one_each(
            0 if coefficients is None else coefficients, self.names, "objective", finite=True
        )
        self.constant = float(one_each(constant, Labels(["the objective"]), "constant", finite=True)[0])
        self._known = np.pad(self.coefficients, (0, columns - len(self.names)))
        self._known[self.unknown] = 0

    def describe(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("names", "unknown", "coefficients", "constant")}

    def completed(self, weights: Floats, *, known: bool = True) -> Floats:
        """A coefficient for every column; without `known`, zeros beside the weights."""
        coefficients = self._known * known
        coefficients[self.unknown] = weights
        return coefficients

    def solution(self, answer: Answer, weights: Floats, sign: int) -> Solution:
        """From the answer to a search that maximised `sign` times the objective."""
        point = np.asarray(answer.x) + 0.0  # no negative zeros
        x = point[self.unknown]
        indices = np.flatnonzero(x)
        offset = float(self._known @ point) + self.constant
        return solution_of(
            self.labels,
            indices,
            float(x @ weights) + offset,
            offset=offset,
            optimal=answer.proved,
            bound=finite(sign * answer.bound + self.constant),
            amounts=None if (x[indices] == 1).all() else frozen(x[indices]),
            variables=dict(zip(self.names, point.tolist(), strict=False)),
        )
