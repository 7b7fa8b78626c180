"""Bipartite matchings: the `Assignment` oracle and its back ends."""

from ._oracle import Assignment

__all__ = ["Assignment"]
