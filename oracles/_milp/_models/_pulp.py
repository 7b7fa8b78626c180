"""PuLP models."""

from __future__ import annotations

import math
from typing import Any

import pulp

from .._source import RowList, Source, distinct
from ._unknown import Variables, with_unknown


def read(model: Any, unknown: Any) -> Source:
    if sets := [*model.sos1, *model.sos2]:
        raise ValueError(f"model must be linear, but has the SOS constraint {sets[0]!r}")
    variables = [each for each in model.variables() if each.name != "__dummy"]  # which a solve leaves behind
    columns = {id(each): column for column, each in enumerate(variables)}  # `==` would build a constraint
    rows, held = RowList(), model.constraints
    for row in held() if callable(held) else held.values():  # a dict before PuLP 3.3.1
        terms = {columns[id(each)]: value for each, value in row.items() if id(each) in columns}
        rows.add(row.name, terms.keys(), terms.values(), row.getLb(), row.getUb())
    goal = pulp.LpAffineExpression(model.objective)
    arguments = {
        "constraints": rows.constraints(len(variables)),
        "integrality": [each.cat != pulp.LpContinuous for each in variables],
        "bounds": (
            [-math.inf if each.lowBound is None else each.lowBound for each in variables],
            [math.inf if each.upBound is None else each.upBound for each in variables],
        ),
        "objective": [goal.get(each, 0) for each in variables],
        "constant": goal.constant,
        "maximize": model.sense == pulp.LpMaximize,
        "names": distinct([each.name for each in variables]),
    }
    ours = Variables(pulp.LpVariable, pulp.LpAffineExpression, lambda each: columns.get(id(each)))
    return with_unknown(Source(arguments, rows.names), unknown, ours)
