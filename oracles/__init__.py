"""Exact optimisation oracles: the best, the second best and the top k solutions under given weights."""

from ._assignment import Assignment
from ._custom import Custom
from ._errors import Infeasible, SolverError, TimeLimit, Unbounded
from ._explicit import Explicit
from ._graphs import Matching, ShortestPath, SpanningTree
from ._milp import MILP
from ._oracle import Oracle
from ._ranking import Ranking
from ._solution import Solution
from ._subset import Subset

__all__ = [
    "MILP",
    "Assignment",
    "Custom",
    "Explicit",
    "Infeasible",
    "Matching",
    "Oracle",
    "Ranking",
    "ShortestPath",
    "Solution",
    "SolverError",
    "SpanningTree",
    "Subset",
    "TimeLimit",
    "Unbounded",
]
