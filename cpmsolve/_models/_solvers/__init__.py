"""Two solvers of the same Bayesian linear regression: an exact dense one, and an iterative sparse one."""

from ._base import Regression, Solver
from ._dense import DenseSolver
from ._sparse import SparseSolver

__all__ = ["DenseSolver", "Regression", "Solver", "SparseSolver"]
