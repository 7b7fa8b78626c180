"""Learn the best combinatorial decision from a little linear feedback."""

from . import oracles
from .oracles import Infeasible, SolverError, TimeLimit, Unbounded

__all__ = ["Infeasible", "SolverError", "TimeLimit", "Unbounded", "oracles"]
