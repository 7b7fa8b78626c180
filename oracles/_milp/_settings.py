"""The solver, and how much work it may spend."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Self

from .._checks import as_count, as_number, as_time_limit
from .._types import Description

SOLVERS = ("auto", "cpsat", "scip", "highs")


@dataclass(frozen=True)
class Settings:
    time_limit: float | None = None
    solver: str = "auto"
    gap: float = 0.0
    threads: int = 1

    @classmethod
    def checked(cls, time_limit: float | None, solver: str, gap: float, threads: int) -> Self:
        if not isinstance(solver, str) or solver not in SOLVERS:
            raise ValueError(f"solver must be one of {', '.join(map(repr, SOLVERS))}, not {solver!r}")
        if (gap := as_number(gap, "gap", zero=True)) >= 1:
            raise ValueError(f"gap must be a fraction below 1, such as 0.02 for 2%, not {gap:g}")
        return cls(as_time_limit(time_limit), solver, gap, as_count(threads, "threads"))

    @classmethod
    def rebuild(cls, description: Description) -> Self:
        return cls(**{field.name: description.get(field.name, field.default) for field in fields(cls)})

    def describe(self) -> Description:
        """The arguments that differ from their defaults."""
        values = {field: getattr(self, field.name) for field in fields(self)}
        return {field.name: value for field, value in values.items() if value != field.default}
