"""A MILP's objective: the unknown coefficients that a caller supplies, and the known rest."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping

import numpy as np

from .._arrays import Floats, frozen
from .._labels import Labels, as_labels
from .._solution import Solution, solution_of
from .._types import Description
from .._variables import VariableLabels
from ._arguments import as_columns, one_each
from ._bounds import finite
from ._problem import Answer
from ._source import Index


class Objective:
    """A MILP's variables and coefficients. Its problem may have more columns: switches for semi-continuous ones."""

    def __init__(
        self,
        names: Iterable[Hashable],
        unknown: object,
        coefficients: object,
        constant: float,
        indices: Mapping[int, Index] | None = None,
        *,
        columns: int,
    ) -> None:
        self.names, self.indices = as_labels(names, "names"), indices or {}
        self.unknown = as_columns(unknown, self.names)
        named = self.names if unknown is None else as_labels(self.names.take(self.unknown), "unknown")
        self.labels = VariableLabels(list(named), named)
        if self.indices:
            pairs = [self.indices.get(*each) for each in zip(self.unknown.tolist(), named, strict=True)]
            if len(set(pairs)) == len(pairs):  # else only names tell two variables apart
                self.labels = VariableLabels(pairs, named)
        self.coefficients = one_each(
            0 if coefficients is None else coefficients, self.names, "objective", finite=True
        )
        self.constant = float(one_each(constant, Labels(["the objective"]), "constant", finite=True)[0])
        self._known = np.append(self.coefficients, np.zeros(columns - len(self.names)))
        self._known[self.unknown] = 0

    def describe(self) -> Description:
        parts = {"names": self.names, "unknown": self.unknown, "coefficients": self.coefficients + 0.0}
        return parts | {"constant": self.constant + 0.0} | ({"indices": self.indices} if self.indices else {})

    def indexed(self, indices: Mapping[int, Index]) -> Objective:
        """The same, with these pairs as the labels of their columns."""
        return Objective(
            self.names, self.unknown, self.coefficients, self.constant, indices, columns=len(self._known)
        )

    def completed(self, weights: Floats, *, known: bool = True) -> Floats:
        """A coefficient for every column; without `known`, zeros beside the weights."""
        coefficients = self._known * known
        coefficients[self.unknown] = weights
        return coefficients

    def solution(self, answer: Answer, weights: Floats, sign: int) -> Solution:
        """The solution for the answer of a search that maximised `sign` times the objective."""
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
