"""Bipartite matchings: the `Assignment` oracle and its back ends."""

from ._jit._loading import compile_ahead
from ._oracle import Assignment

__all__ = ["Assignment", "compile_ahead"]
