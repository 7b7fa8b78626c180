"""Units in which floating-point solvers see a problem well. Their tolerances are absolute."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..._arrays import Bools, Floats, Ints
from .._problem import Problem, Query

_ORDINARY = 10  # sizes within this many binary digits of 1 need no scaling


class Scaling:
    """Powers of two, which round nothing. `problem` counts each variable in its `units`."""

    def __init__(self, original: Problem) -> None:
        from scipy import sparse

        matrix, rows, columns = original.matrix, original.entry_rows, original.matrix.indices
        sizes = np.log2(np.abs(matrix.data))
        by_row = _towards_one(sizes, rows, matrix.shape[0])
        shared = np.diff(matrix.indptr)[rows] > 1  # a row of one entry is a bound
        by_column = _towards_one((sizes + by_row[rows])[shared], columns[shared], matrix.shape[1])
        reach = np.frexp(_reach(original, ~shared))[1]
        by_column = np.minimum(by_column, np.where(reach < -_ORDINARY, reach, np.maximum(reach, 0)))
        by_column[original.integer] = 0
        sizes += by_column[columns]
        by_row = _towards_one(sizes, rows, matrix.shape[0])
        sizes += by_row[rows]
        by_row += _lift(sizes, rows, matrix.shape[0])
        self.units, factors = 2.0**by_column, 2.0**by_row
        self.spread = float(np.ptp(sizes)) if len(sizes) else 0.0
        """How many binary digits lie between the smallest coefficient and the largest."""
        entries = matrix.data * factors[rows] * self.units[columns]
        self.problem = replace(
            original,
            matrix=sparse.csr_array((entries, columns, matrix.indptr), shape=matrix.shape),
            row_lower=original.row_lower * factors,
            row_upper=original.row_upper * factors,
            lower=original.lower / self.units,
            upper=original.upper / self.units,
        )

    def query(self, query: Query) -> Query:
        lower, upper = query.lower / self.units, query.upper / self.units
        start = None if query.start is None else query.start / self.units
        return replace(query, gain=query.gain * self.units, lower=lower, upper=upper, start=start)


def gain_scale(gain: Floats) -> float:
    """Lift the gains well clear of the tolerances, and further if a few dwarf the rest."""
    if not len(sizes := np.abs(gain[gain != 0])):
        return 1.0
    largest, typical = math.frexp(sizes.max())[1], math.frexp(np.median(sizes))[1]
    return 2.0 ** (min(max(20, 10 + largest - typical), 36) - largest)


def _reach(problem: Problem, alone: Bools) -> Floats:
    """The largest size of each variable, by its bounds and by the entries that are alone in their rows."""
    rows, columns = problem.entry_rows[alone], problem.matrix.indices[alone]
    ends = np.sort(
        np.array([problem.row_lower[rows], problem.row_upper[rows]]) / problem.matrix.data[alone], axis=0
    )
    lower, upper = problem.lower.copy(), problem.upper.copy()
    np.maximum.at(lower, columns, ends[0])
    np.minimum.at(upper, columns, ends[1])
    reach = np.maximum(np.abs(lower), np.abs(upper))
    return np.asarray(np.where(reach > 0, np.minimum(reach, 1e20), 1))


def _extremes(sizes: Floats, lines: Ints, count: int) -> tuple[Floats, Floats]:
    least, most = np.full(count, math.inf), np.full(count, -math.inf)
    np.minimum.at(least, lines, sizes)
    np.maximum.at(most, lines, sizes)
    return np.where(least <= most, least, 0), np.where(least <= most, most, 0)


def _towards_one(sizes: Floats, lines: Ints, count: int) -> Floats:
    """For each row or column whose entries are all tiny or all huge, the exponent that mends that."""
    least, most = _extremes(sizes, lines, count)
    return -np.rint(np.where(most < -_ORDINARY, most, np.where(least > _ORDINARY, least, 0)))


def _lift(sizes: Floats, rows: Ints, count: int) -> Floats:
    """Raise each row's typical entry to 1, and its smallest above what solvers take for zero."""
    least, most = _extremes(sizes, rows, count)
    typical = np.bincount(rows, sizes, count) / np.maximum(np.bincount(rows, minlength=count), 1)
    wanted = np.maximum(-typical, -2 * _ORDINARY - least)
    return np.asarray(np.rint(np.maximum(np.minimum(wanted, 45 - most), 0)))
