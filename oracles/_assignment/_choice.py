"""Which back end serves a problem. Each is imported on first use."""

import math

from ._backend import Backend
from ._problem import Problem

_NAMES = "auto", "hungarian", "ortools", "scipy"
_SMALL = {"scipy": 40_000, "ortools": 4_096}  # up to these sizes, nobody should wait for a compiler
_LIMITS = {"scipy": 250_000_000, "ortools": 50_000_000}  # each takes about 8 GB


def choose_backend(name: str, problem: Problem) -> str:
    if name not in _NAMES:
        raise ValueError(f"backend must be one of {', '.join(map(repr, _NAMES))}, not {name!r}")
    if name == "auto":
        options = ["ortools"] if problem.many_to_many else ["scipy", "ortools"]
        return next((option for option in options if _size(option, problem) <= _SMALL[option]), "hungarian")
    if name in _LIMITS and _size(name, problem) > _LIMITS[name]:
        raise ValueError(
            f"backend={name!r} is limited to {_LIMITS[name]:,} entries, and this problem needs "
            f"{_size(name, problem):,}: use backend='hungarian'"
        )
    return name


def ranks_slowly(name: str, problem: Problem, k: int) -> bool:
    """Whether the top k, at one solve for each pair of each, would take longer than compiling does."""
    if name == "hungarian":
        return False
    seconds_a_solve = 5e-5 + _size(name, problem) * (2e-8 if name == "scipy" else 1e-6)
    if (k - 1) * problem.size * seconds_a_solve <= 10:
        return False
    return problem.log_size + math.log(problem.size * seconds_a_solve) > math.log(10)  # there may be few


def _size(name: str, problem: Problem) -> int:
    """The arcs of OR-Tools' flow, or the entries of scipy's largest table."""
    pairs = len(problem.grid)
    if name == "ortools":
        return pairs
    copies = [int(room.sum()) + pairs * problem.many_to_many for room in problem.room]
    return max(math.prod(copies), math.prod(problem.grid.shape))


def load_backend(name: str) -> type[Backend]:
    if name == "scipy":
        from ._scipy import Scipy

        return Scipy
    if name == "hungarian":
        from ._hungarian import Hungarian

        return Hungarian
    from ._ortools import OrTools

    return OrTools
