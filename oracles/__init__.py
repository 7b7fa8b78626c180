"""Exact optimisation oracles: the best, the second best and the top k solutions under given weights."""

from ._errors import Infeasible, SolverError, TimeLimit, Unbounded
from ._milp import MILP
from ._oracle import Oracle
from ._solution import Solution

__all__ = [
    "MILP",
    "Infeasible",
    "Oracle",
    "Solution",
    "SolverError",
    "TimeLimit",
    "Unbounded",
]
