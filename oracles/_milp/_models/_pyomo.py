"""Pyomo models."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from pyomo.core import Block, Constraint, Objective, Suffix, Var, maximize, value
from pyomo.core.base.block import BlockData
from pyomo.core.base.component import ActiveComponent
from pyomo.core.base.indexed_component_slice import IndexedComponent_slice
from pyomo.core.base.objective import ObjectiveData
from pyomo.core.base.var import IndexedVar, VarData
from pyomo.core.expr import NumericValue, identify_variables, replace_expressions
from pyomo.repn import generate_standard_repn
from pyomo.repn.standard_repn import StandardRepn

from .._arguments import FIXED_SLACK
from .._problem import TOLERANCE
from .._source import RowList, Source, distinct, open_ends
from ._unknown import Variables, with_unknown

_MOST_ROUNDING = 1e-6  # as in `Problem.allowance`


class _Columns:
    """Variables in the order of their declaration, then any others that the constraints use."""

    def __init__(self, model: BlockData) -> None:
        self.variables: list[VarData] = []
        self.places: dict[int, int] = {}  # by `id`, as `==` would build a constraint
        self.of(model.component_data_objects(Var, active=True))

    def of(self, variables: Iterable[VarData]) -> list[int]:
        found = []
        for variable in variables:
            found.append(self.places.setdefault(id(variable), len(self.variables)))
            if found[-1] == len(self.variables):
                self.variables.append(variable)
        return found


def read(model: BlockData, unknown: object) -> Source:
    goal = _only_objective(model)
    columns, rows = _Columns(model), RowList()
    if unset := [each.name for each in columns.variables if each.fixed and each.value is None]:
        raise ValueError(f"model has fixed the variable {unset[0]!r} with no value")
    whole = {id(each): round(each.value) for each in columns.variables if _is_nearly_whole(each)}
    for row in model.component_data_objects(Constraint, active=True):
        body = replace_expressions(row.body, whole) if whole else row.body
        terms = _linear(body, f"the constraint {row.name!r}")
        limits = (_limit(limit, terms.constant, body) for limit in (row.lb, row.ub))
        rows.add(row.name, columns.of(terms.linear_vars), terms.linear_coefs, *limits)
    costs, constant = ({}, 0.0) if goal is None else _costs(goal, columns)
    variables = columns.variables
    arguments = {
        "constraints": rows.constraints(len(variables)),
        "integrality": [each.is_integer() for each in variables],
        "bounds": tuple(np.reshape([_bounds(each) for each in variables], (-1, 2)).T),
        "objective": [costs.get(column, 0) for column in range(len(variables))],
        "constant": constant,
        "maximize": goal is not None and goal.sense == maximize,
        "names": distinct([each.name for each in variables]),
    }
    indices = {
        column: each.index() for column, each in enumerate(variables) if isinstance(each.index(), tuple)
    }
    ours = Variables(
        VarData, NumericValue, lambda each: columns.places.get(id(each)), _opened, are_numbered=False
    )
    return with_unknown(Source(arguments, rows.names, indices), unknown, ours)


def _only_objective(model: BlockData) -> ObjectiveData | None:
    """Refuses all that is more than linear constraints and at most one objective."""
    if not model.parent_component().is_constructed():
        raise ValueError("model is abstract: pass model.create_instance(data)")
    for kind in sorted(model.collect_ctypes(active=True) - {Block, Constraint, Objective, Suffix}, key=str):
        if issubclass(kind, ActiveComponent):
            for part in model.component_data_objects(kind, active=True):
                raise ValueError(f"model must be linear, but has the {kind.__name__} {part.name!r}")
    goals = list(model.component_data_objects(Objective, active=True))
    if len(goals) > 1:
        names = ", ".join(repr(goal.name) for goal in goals)
        raise ValueError(f"model must have one active objective, but has several: {names}")
    return goals[0] if goals else None


def _is_nearly_whole(variable: VarData) -> bool:
    if not (variable.fixed and variable.is_integer()):
        return False
    return bool(0 < abs(variable.value - round(variable.value)) <= FIXED_SLACK)


def _linear(expression: NumericValue, what: str) -> StandardRepn:
    try:
        terms = generate_standard_repn(expression, quadratic=False)
    except ValueError as error:
        raise ValueError(f"model has no value for a part of {what}: {error}") from None
    if not terms.is_linear():
        raise ValueError(f"model must be linear, but {what} is not: it has {terms.nonlinear_expr!s:.60}")
    return terms


def _limit(limit: float | None, constant: float, body: NumericValue) -> float | None:
    """What a row's constant leaves of its limit, without the rounding error that 0.3 - (0.1 + 0.2) has."""
    if limit is None:
        return None
    left = limit - constant
    if not constant or not math.isfinite(left) or not 0 < abs(left - round(left)) <= _MOST_ROUNDING:
        return left
    variables, coefficients, _ = _with_fixed_variables(body, "a constraint")
    terms = zip(variables, coefficients, strict=True)
    size = abs(limit) + abs(constant) + sum(abs(each.value * weight) for each, weight in terms if each.fixed)
    return round(left) if abs(left - round(left)) <= TOLERANCE * size else left


def _costs(goal: ObjectiveData, columns: _Columns) -> tuple[dict[int, float], float]:
    """A fixed variable keeps its weight, so that it can be unknown."""
    variables, coefficients, constant = _with_fixed_variables(goal.expr, f"the objective {goal.name!r}")
    return dict(zip(columns.of(variables), coefficients, strict=True)), constant


def _with_fixed_variables(expression: NumericValue, what: str) -> tuple[list[VarData], list[float], float]:
    """Its variables, their coefficients and its constant. Pyomo itself counts fixed ones into the constant."""
    terms = _linear(expression, what)
    fixed = [each for each in identify_variables(expression) if each.fixed]
    twins = Var(range(len(fixed)))
    twins.construct()
    originals = {id(twins[place]): each for place, each in enumerate(fixed)}
    if fixed:
        freed = replace_expressions(expression, {id(each): twins[place] for place, each in enumerate(fixed)})
        if (open_terms := generate_standard_repn(freed, quadratic=False)).is_linear():
            terms = open_terms
    variables = [originals.get(id(each), each) for each in terms.linear_vars]
    return variables, list(terms.linear_coefs), value(terms.constant)


def _bounds(variable: VarData) -> tuple[float, float]:
    if not variable.is_integer() and not variable.is_continuous():
        raise ValueError(f"model must be linear, but the domain of {variable.name!r} has holes")
    if variable.fixed:
        return variable.value, variable.value
    return open_ends(*variable.bounds)


def _opened(container: object) -> object:
    if isinstance(container, IndexedVar):
        return list(container.values())
    return list(container) if isinstance(container, IndexedComponent_slice) else container
