"""What both formats leave in doubt."""

import warnings

from ..._checks import listing


def negative_upper_bound(name: str, upper: float) -> ValueError:
    return ValueError(
        f"{name!r} has the negative upper bound {upper:g} and no lower bound, which is ambiguous: some solvers "
        "then free it below, and others call the model infeasible. Give it a lower bound"
    )


def warn_of_strays(names: list[str]) -> None:
    """Some writers do list unused variables, so this is no error."""
    if names:
        warnings.warn(
            f"the model file gives a bound or a type to {listing(names, len(names))}, which no constraint or "
            "objective has: is the name mistyped?",
            stacklevel=2,
        )
