"""The three kinds of model in OR-Tools: CP-SAT, MathOpt and pywraplp."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from ortools.linear_solver import linear_solver_pb2, pywraplp
from ortools.math_opt.python import mathopt
from ortools.sat.python import cp_model_helper as sat
from scipy import sparse

from ..._arrays import Floats, Ints
from .._source import RowList, Source, distinct
from ._unknown import Variables, with_unknown

if TYPE_CHECKING:
    from ortools.math_opt import model_pb2, sparse_containers_pb2


def read_cp_sat(built: sat.CpBaseModel, unknown: object) -> Source:
    original = built.proto
    if problem := sat.CpSatHelper.validate_model(original):
        raise ValueError(f"model is invalid: {problem}")
    model = sat.CpModelProto()
    model.copy_from(original)
    domains = [list(variable.domain) for variable in model.variables]
    given = [variable.name for variable in model.variables]
    names = distinct(given)
    objective, constant, maximize = _take_objective(model)
    model.clear_solution_hint()
    if unknown is None:  # all but the constants that CP-SAT adds for itself
        unknown = [bool(name) or domain[0] < domain[-1] for name, domain in zip(given, domains, strict=True)]

    def column_of(variable: sat.IntVar) -> int | None:
        return variable.index if variable.model_proto is original else None

    arguments = {
        "constraints": None,
        "bounds": ([domain[0] for domain in domains], [domain[-1] for domain in domains]),
        "objective": objective,
        "constant": constant,
        "maximize": maximize,
        "names": names,
    }
    ours = Variables(sat.IntVar, sat.LinearExpr, column_of)
    return with_unknown(Source(arguments, logic=str(model)), unknown, ours)


def _take_objective(model: sat.CpModelProto) -> tuple[Floats, float, bool]:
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
            sign = 1 if reference >= 0 else -1
            coefficients[max(reference, ~reference)] += sign * factor * coefficient
        constant, maximize = factor * goal.offset, factor < 0
        if len(goal.domain):
            row = model.constraints.add().linear
            for field in "vars", "coeffs", "domain":
                getattr(row, field).extend(list(getattr(goal, field)))
    model.clear_objective()
    model.clear_floating_point_objective()
    return coefficients, constant, maximize


def read_math_opt(original: mathopt.Model, unknown: object) -> Source:
    model = original.export_model()
    linear = {"name", "variables", "objective", "linear_constraints", "linear_constraint_matrix"}
    beyond = {field.name for field, _ in model.ListFields()} - linear - {"indicator_constraints"}
    if model.objective.quadratic_coefficients.row_ids:
        beyond.add("a quadratic objective")
    if beyond:
        raise ValueError(f"model must be linear, but has {' and '.join(sorted(beyond)).replace('_', ' ')}")
    variables, rows, entries = model.variables, model.linear_constraints, model.linear_constraint_matrix
    ids = np.array(variables.ids)  # deletions leave gaps
    names = distinct(list(variables.names))
    places = np.searchsorted(rows.ids, entries.row_ids), np.searchsorted(ids, entries.column_ids)
    matrix = sparse.coo_array((list(entries.coefficients), places), shape=(len(rows.ids), len(ids)))
    bounds = np.array(variables.lower_bounds), np.array(variables.upper_bounds)
    conditional = [
        (each.name, row)
        for _, each in sorted(model.indicator_constraints.items())
        for row in _big_m(each, ids, *bounds)
    ]

    def column_of(variable: mathopt.Variable) -> int | None:
        ours = original.has_variable(variable.id) and original.get_variable(variable.id) == variable
        return int(np.searchsorted(ids, variable.id)) if ours else None

    arguments = {
        "constraints": [
            (matrix, list(rows.lower_bounds), list(rows.upper_bounds)),
            *(row for _, row in conditional),
        ],
        "integrality": list(variables.integers),
        "bounds": bounds,
        "objective": _dense(model.objective.linear_coefficients, ids),
        "constant": model.objective.offset,
        "maximize": model.objective.maximize,
        "names": names,
    }
    source = Source(arguments, [*(rows.names or [""] * len(rows.ids)), *(name for name, _ in conditional)])
    return with_unknown(source, unknown, Variables(mathopt.Variable, mathopt.LinearBase, column_of))


def _big_m(
    indicator: model_pb2.IndicatorConstraintProto, ids: Ints, lower: Floats, upper: Floats
) -> Iterable[tuple[sparse.csr_array, float, float]]:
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


def _dense(terms: sparse_containers_pb2.SparseDoubleVectorProto, ids: Ints) -> Floats:
    vector = np.zeros(len(ids))
    vector[np.searchsorted(ids, terms.ids)] = terms.values
    return vector


def read_pywraplp(original: pywraplp.Solver, unknown: object) -> Source:
    model, rows = linear_solver_pb2.MPModelProto(), RowList()
    original.ExportModelToProto(model)
    if model.general_constraint:
        kind = model.general_constraint[0].WhichOneof("general_constraint").replace("_", " ")
        raise ValueError(f"model must be linear, but has the {kind} {model.general_constraint[0].name!r}")
    for row in model.constraint:
        name = None if row.name.startswith("auto_c_") else row.name
        rows.add(name, row.var_index, row.coefficient, row.lower_bound, row.upper_bound)
    variables = model.variable
    arguments = {
        "constraints": rows.constraints(len(variables)),
        "integrality": [each.is_integer for each in variables],
        "bounds": ([each.lower_bound for each in variables], [each.upper_bound for each in variables]),
        "objective": [each.objective_coefficient for each in variables],
        "constant": model.objective_offset,
        "maximize": model.maximize,
        "names": distinct([each.name for each in variables]),
    }

    def column_of(variable: pywraplp.Variable) -> int | None:
        column = variable.index()
        ours = 0 <= column < len(variables) and original.variable(column).this == variable.this
        return column if ours else None

    ours = Variables(pywraplp.Variable, pywraplp.LinearExpr, column_of)
    return with_unknown(Source(arguments, rows.names), unknown, ours)
