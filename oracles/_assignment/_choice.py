"""The back ends by name."""

from ._automatic import automatic
from ._backend import Backend, Empty
from ._jit._loading import LOADER
from ._problem import Problem
from ._scipy import Scipy, table_size

_NAMES = "auto", "hungarian", "ortools", "scipy"
_LIMITS = {"scipy": 250_000_000, "ortools": 50_000_000}  # each takes about 8 GB


def check_backend(name: str, problem: Problem) -> None:
    if name not in _NAMES:
        raise ValueError(f"backend must be one of {', '.join(map(repr, _NAMES))}, not {name!r}")
    if name in _LIMITS:
        size = table_size(problem) if name == "scipy" else len(problem.grid)
        if size > _LIMITS[name]:
            raise ValueError(
                f"backend={name!r} is limited to {_LIMITS[name]:,} entries, and this problem needs "
                f"{size:,}: use backend='hungarian'"
            )


def new_backend(name: str, problem: Problem, maximize: bool) -> Backend:
    if not len(problem.grid):
        return Empty(problem, maximize)
    if name == "ortools":
        from ._ortools import OrTools

        return OrTools(problem, maximize)
    if name == "scipy":
        return Scipy(problem, maximize)
    if name == "hungarian":
        LOADER.load()
    return automatic(problem, maximize)
