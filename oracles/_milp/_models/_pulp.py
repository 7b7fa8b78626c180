"""PuLP models."""

from __future__ import annotations

from collections.abc import Hashable

import pulp

from .._source import RowList, Source, distinct, open_ends
from ._unknown import Variables, with_unknown

_PULP_4 = int(pulp.__version__.split(".")[0]) >= 4


def _identity(variable: pulp.LpVariable) -> Hashable:
    """PuLP 4 makes a new object each time it hands out a variable. Before it, `==` would build a constraint."""
    return (variable.id, variable.name) if _PULP_4 else id(variable)


def read(model: pulp.LpProblem, unknown: object) -> Source:
    if _PULP_4 and model.has_sos():
        raise ValueError("model must be linear, but has an SOS constraint")  # whose name is not public
    if not _PULP_4 and (sets := [*model.sos1, *model.sos2]):
        raise ValueError(f"model must be linear, but has the SOS constraint {sets[0]!r}")
    used = model.exported_variables() if _PULP_4 else model.variables()
    variables = [each for each in used if each.name != "__dummy"]  # which a solve leaves behind
    columns = {_identity(each): column for column, each in enumerate(variables)}

    def column_of(variable: pulp.LpVariable) -> int | None:
        return columns.get(_identity(variable))

    def terms_of(expression: pulp.LpAffineExpression) -> dict[int, float]:
        return {
            column: value for each, value in expression.items() if (column := column_of(each)) is not None
        }

    rows, held = RowList(), model.constraints
    for row in held() if callable(held) else held.values():  # a dict before PuLP 3.3.1
        terms = terms_of(row)
        rows.add(row.name, terms.keys(), terms.values(), row.getLb(), row.getUb())
    goal = pulp.lpSum([] if model.objective is None else [model.objective])
    costs = terms_of(goal)
    bounds = [open_ends(each.lowBound, each.upBound) for each in variables]
    arguments = {
        "constraints": rows.constraints(len(variables)),
        "integrality": [each.cat != pulp.LpContinuous for each in variables],
        "bounds": ([low for low, _ in bounds], [high for _, high in bounds]),
        "objective": [costs.get(column, 0) for column in range(len(variables))],
        "constant": goal.constant,
        "maximize": model.sense == pulp.LpMaximize,
        "names": distinct([each.name for each in variables]),
    }
    ours = Variables(pulp.LpVariable, pulp.LpAffineExpression, column_of, are_numbered=False)
    return with_unknown(Source(arguments, rows.names), unknown, ours)
