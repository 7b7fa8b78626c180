"""Mixed-integer linear programs as oracles, solved by OR-Tools."""

from ._oracle import MILP

__all__ = ["MILP"]
