"""What HiGHS and SCIP share: they work in floating point, and say little of why there is no optimum."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from ..._arrays import Bools, Floats
from ..._errors import SolverError, Unbounded
from .._problem import INFEASIBLE, TOLERANCE, UNKNOWN, Answer, Problem, Query
from ._scaling import Scaling, gain_scale

_LARGEST_VALUE = 2.0**50  # of a scaled objective. The solvers take 1e20 for infinite
_NOISE = 1e-12  # of the terms of a sum
_TOLERANCES = 1e-10, 1e-8  # of a linear program's rows: the second where nothing meets the first


class Engine(Protocol):
    """Either call answers `INFEASIBLE` where there is no optimum, for whatever reason."""

    def relax(self, query: Query, tolerance: float, *, quick: bool = False) -> Answer:
        """Solve the linear relaxation; with `quick`, give up after a fixed amount of work."""

    def branch(self, query: Query, integer: Bools) -> Answer: ...


class FloatingSolver:
    def __init__(self, scaling: Scaling, engine: Callable[[Problem], Engine]) -> None:
        self._scaling, self._problem = scaling, scaling.problem
        self._make, self._engine = engine, engine(scaling.problem)

    def solve(self, query: Query, *, quick: bool = False) -> Answer:
        """Answer a query. With `quick`, solve the linear relaxation, or stop if the bounds alone give a bound."""
        answer = self._solve(self._scaling.query(query), quick=quick)
        if answer.x is None:
            return answer
        # A flow of 1e-14 on a closed lane is rounding error, and must not become an item of the solution.
        size = np.abs(answer.x)
        x = np.where(size < min(_NOISE * size.max(initial=0), TOLERANCE), 0.0, answer.x)
        return Answer(x * self._scaling.units, answer.bound)

    def _solve(self, query: Query, *, quick: bool) -> Answer:
        integer = self._problem.integer & (query.lower < query.upper) & (not quick)
        scale, bounded = gain_scale(query.gain), math.isfinite(query.gain @ query.ideal)
        reach = np.maximum(np.abs(query.lower), np.abs(query.upper))
        # The relaxation tells how large the value gets. A search would climb a long way before it saw no end.
        if not integer.any() or _size(query.gain, reach) * scale > _LARGEST_VALUE:
            answer = self._relaxed(query.scaled(scale), quick=quick and bounded)
            if answer.x is None and answer.proved:
                return answer if bounded else self._without_optimum(query, quick=quick)
            faint = np.abs(query.gain) < TOLERANCE * np.abs(query.gain).max(initial=0)  # too slight to follow
            if np.isinf(query.ideal[faint]).any() and self._has_ray(query):
                return self._without_optimum(query, quick=quick)
            if not integer.any():
                return Answer(answer.x, answer.bound / scale)
            if answer.x is None:
                return UNKNOWN
            excess = _size(query.gain, np.abs(answer.x)) * scale / _LARGEST_VALUE
            scale /= 2.0 ** max(math.frexp(excess)[1], 0)
        answer = self._engine.branch(query.scaled(scale), integer)
        return Answer(answer.x, answer.bound / scale)

    def _relaxed(self, query: Query, *, quick: bool = False) -> Answer:
        for tolerance in _TOLERANCES:
            answer = self._engine.relax(replace(query, exclusions=()), tolerance, quick=quick)
            if answer.x is not None or not answer.proved:
                break
        return answer

    def _without_optimum(self, query: Query, *, quick: bool) -> Answer:
        """Unbounded means a point, and a direction in which it gains for ever. Both must be found."""
        aimless = replace(query, gain=0 * query.gain)
        if (any_point := self._solve(aimless, quick=quick)).x is None:
            return any_point
        if self._has_ray(query):
            raise Unbounded(
                "the objective is unbounded under these weights: a variable lacks a bound below 1e20"
            )
        if not query.seconds_left:
            return Answer(any_point.x, math.inf)
        if self._relaxed(aimless).x is None:  # the point owed itself to the search's wider tolerances
            return INFEASIBLE
        raise SolverError("the solver found no optimum, and no proof of that: the model may be badly scaled")

    def _has_ray(self, query: Query) -> bool:
        row_lower, row_upper = _cone(self._problem.row_lower, self._problem.row_upper, math.inf)
        cone = replace(self._problem, row_lower=row_lower, row_upper=row_upper)
        lower, upper = _cone(query.lower, query.upper, 1.0)
        directions = Query(query.gain * (lower < upper), lower, upper, deadline=query.deadline)
        ray = self._make(cone).relax(directions.scaled(gain_scale(directions.gain)), _TOLERANCES[0]).x
        if ray is None:
            return False
        ray = np.clip(ray, lower, upper)
        moves, noise = cone.matrix @ ray, _NOISE * (abs(cone.matrix) @ np.full(len(ray), np.abs(ray).max()))
        holds = ((row_lower - noise <= moves) & (moves <= row_upper + noise)).all()
        return bool(holds and query.gain @ ray > _NOISE * _size(query.gain, np.abs(ray)))


def _size(gain: Floats, reach: Floats) -> float:
    return float(np.abs(gain[gain != 0]) @ reach[gain != 0])


def _cone(lower: Floats, upper: Floats, step: float) -> tuple[Floats, Floats]:
    """The limits on a move that can be repeated for ever."""
    return np.where(np.isinf(lower), -step, 0.0), np.where(np.isinf(upper), step, 0.0)
