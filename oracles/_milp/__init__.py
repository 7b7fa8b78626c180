"""Mixed-integer linear programs as oracles."""

from ._oracle import MILP

__all__ = ["MILP"]
