"""Which back end serves a problem. Each is imported on first use."""

from ._backend import Backend
from ._problem import Problem

_NAMES = "auto", "hungarian", "ortools", "scipy"


def choose_backend(name: str, problem: Problem) -> str:
    if name not in _NAMES:
        raise ValueError(f"backend must be one of {', '.join(map(repr, _NAMES))}, not {name!r}")
    if name in ("auto", "hungarian"):
        return "ortools" if problem.many_to_many else "scipy"
    return name


def load_backend(name: str) -> type[Backend]:
    if name == "scipy":
        from ._scipy import Scipy

        return Scipy
    from ._ortools import OrTools

    return OrTools
