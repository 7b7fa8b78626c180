"""CP-SAT and MathOpt models. They are copied, and never changed."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from ortools.math_opt.python import mathopt
from ortools.sat.python import cp_model_helper as sat
from scipy import sparse

from .._arrays import Floats


def read(model: Any, unknown: Any) -> tuple[dict[str, Any], str | None]:
    """The arguments of `MILP` for a model, and the constraints that only CP-SAT understands."""
    if isinstance(model, sat.CpBaseModel):
        return _cp_sat(model.proto, unknown)
    if isinstance(model, mathopt.Model):
        return _math_opt(model, unknown), None
    raise TypeError(
        f"model must be a CP-SAT CpModel or a MathOpt Model, not {type(model).__name__}; "
        "any other can be written as an MPS or LP file for MILP.from_file"
    )


def _cp_sat(original: Any, unknown: Any) -> tuple[dict[str, Any], str]:
    if problem := sat.CpSatHelper.validate_model(original):
        raise ValueError(f"model is invalid: {problem}")
    model = sat.CpModelProto()
    model.copy_from(original)
    domains = [list(variable.domain) for variable in model.variables]
    given = [variable.name for variable in model.variables]
    names = _distinct(given)
    objective, constant, maximize = _take_objective(model)
    model.clear_solution_hint()
    if unknown is None:  # all but the constants that CP-SAT adds for itself
        unknown = [bool(name) or domain[0] < domain[-1] for name, domain in zip(given, domains, strict=True)]

    def name_of(variable: Any) -> str | None:
        return names[variable.index] if variable.model_proto is original else None

    return {
        "constraints": None,
        "bounds": ([domain[0] for domain in domains], [domain[-1] for domain in domains]),
        "unknown": _by_name(unknown, sat.IntVar, name_of),
        "objective": objective,
        "constant": constant,
        "maximize": maximize,
        "names": names,
    }, str(model)


def _take_objective(model: Any) -> tuple[Floats, float, bool]:
    """Remove the objective from a CP-SAT model, and return its coefficients, constant and direction."""
    coefficients, constant, maximize = np.zeros(len(model.variables)), 0.0, True
    if model.has_floating_point_objective():
        goal = model.floating_point_objective
        np.add.at(coefficients, list(goal.vars), list(goal.coeffs))
        constant, maximize = goal.offset, goal.maximize
    elif model.has_objective():
        goal = model.objective
        factor = goal.scaling_factor or 1.0
        for reference, coefficient in zip(goal.vars, goal.coeffs, strict=True):
            coefficients[max(reference, ~reference)] += factor * (
                coefficient if reference >= 0 else -coefficient
            )
        constant, maximize = factor * goal.offset, factor < 0
        if len(goal.domain):
            row = model.constraints.add().linear
            for field in "vars", "coeffs", "domain":
                getattr(row, field).extend(list(getattr(goal, field)))
    model.clear_objective()
    model.clear_floating_point_objective()
    return coefficients, constant, maximize


def _math_opt(original: Any, unknown: Any) -> dict[str, Any]:
    model = original.export_model()
    linear = {"name", "variables", "objective", "linear_constraints", "linear_constraint_matrix"}
    beyond = {field.name for field, _ in model.ListFields()} - linear - {"indicator_constraints"}
    if model.objective.quadratic_coefficients.row_ids:
        beyond.add("a quadratic objective")
    if beyond:
        raise ValueError(f"model must be linear, but has {' and '.join(sorted(beyond)).replace('_', ' ')}")
    variables, rows, entries = model.variables, model.linear_constraints, model.linear_constraint_matrix
    ids = np.array(variables.ids)  # deletions leave gaps
    names = _distinct(list(variables.names))
    places = np.searchsorted(rows.ids, entries.row_ids), np.searchsorted(ids, entries.column_ids)
    matrix = sparse.coo_array((list(entries.coefficients), places), shape=(len(rows.ids), len(ids)))
    bounds = np.array(variables.lower_bounds), np.array(variables.upper_bounds)
    conditional = [
        row for _, each in sorted(model.indicator_constraints.items()) for row in _big_m(each, ids, *bounds)
    ]

    def name_of(variable: Any) -> str | None:
        ours = original.has_variable(variable.id) and original.get_variable(variable.id) == variable
        return names[np.searchsorted(ids, variable.id)] if ours else None

    return {
        "constraints": [(matrix, list(rows.lower_bounds), list(rows.upper_bounds)), *conditional],
        "integrality": list(variables.integers),
        "bounds": bounds,
        "unknown": _by_name(unknown, mathopt.Variable, name_of),
        "objective": _dense(model.objective.linear_coefficients, ids),
        "constant": model.objective.offset,
        "maximize": model.objective.maximize,
        "names": names,
    }


def _big_m(indicator: Any, ids: Any, lower: Floats, upper: Floats) -> Iterable[tuple[Any, float, float]]:
    """An indicator constraint as plain rows. The search catches whatever slips through a big M."""
    if not indicator.HasField("indicator_id"):
        return
    switch = np.searchsorted(ids, indicator.indicator_id)
    for sign, limit in (1, indicator.upper_bound), (-1, -indicator.lower_bound):
        if limit == math.inf:
            continue
        row = sign * _dense(indicator.expression, ids)
        excess = row[row != 0] @ np.where(row > 0, upper, lower)[row != 0] - limit
        if excess == math.inf:
            raise ValueError(
                f"model needs bounds on the variables of indicator constraint {indicator.name!r}"
            )
        row[switch] += -excess if indicator.activate_on_zero else excess
        yield sparse.csr_array([row]), -math.inf, limit if indicator.activate_on_zero else limit + excess


def _dense(terms: Any, ids: Any) -> Floats:
    vector = np.zeros(len(ids))
    vector[np.searchsorted(ids, terms.ids)] = terms.values
    return vector


def _distinct(names: list[str]) -> list[str]:
    """Models allow missing and repeated names. Those get the variable's position: "x#3"."""
    if not names:
        raise ValueError("model has no variables")
    counts = Counter(names)
    return [name if name and counts[name] == 1 else f"{name}#{place}" for place, name in enumerate(names)]


def _by_name(unknown: Any, kind: type, name_of: Callable[[Any], str | None]) -> Any:
    """`unknown`, with names in place of the model's own variables."""
    if isinstance(unknown, str | set | frozenset) or not isinstance(unknown, Iterable):
        return unknown
    listed = list(unknown)
    for place, each in enumerate(listed):
        if isinstance(each, kind):
            listed[place] = name_of(each)
            if listed[place] is None:
                raise ValueError(f"unknown has the variable {each}, which is not in this model")
        elif isinstance(each, sat.LinearExpr | mathopt.LinearBase):
            raise TypeError(f"unknown must list the model's variables, not the expression {each}")
    return listed
