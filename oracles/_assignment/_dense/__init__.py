"""Shortest augmenting paths that read whole rows: the quickest way for small problems, and for easy ones."""

from ._backend import Dense
from ._direct import assign_sparse, assign_tables

__all__ = ["Dense", "assign_sparse", "assign_tables"]
