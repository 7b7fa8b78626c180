"""The ways in which a solve can end without a solution."""


class Infeasible(ValueError):
    """No solution meets the constraints."""


class SolverError(RuntimeError):
    """A solver failed, or gave an answer that did not pass our checks."""


class Unbounded(SolverError):
    """The objective has no finite optimum."""


class NotFinite(Exception):
    """A solver met a weight that is not finite. `Oracle` catches it, and takes its slower way."""


class TimeLimit(SolverError):
    """Time ran out before any solution was found. One may still exist."""
