"""highspy models."""

from __future__ import annotations

from highspy import Highs, highs_linear_expression, highs_var

from .._source import Source, from_highs
from ._unknown import Variables, with_unknown


def read(model: Highs, unknown: object) -> Source:
    if model.getNumLinearObjectives():
        raise ValueError("model must have one objective, but has several, from addLinearObjective")

    def column_of(variable: highs_var) -> int | None:
        try:
            ours = variable.highs == model
        except ReferenceError:  # its own model is gone
            return None
        return variable.index if ours and 0 <= variable.index < model.getNumCol() else None

    return with_unknown(from_highs(model), unknown, Variables(highs_var, highs_linear_expression, column_of))
