"""MPS files, free or fixed.

The format is a plain table, in many dialects. The readers of HiGHS, SCIP and OR-Tools each misread some of
them in silence and refuse others, so the table is read here, and whatever is not understood is an error.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Container
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from .._source import Source
from ._ambiguities import negative_upper_bound, warn_of_strays
from ._records import NOT_LINEAR, Record, as_number, fixed_fields, free_fields, records

_INTEGER, _SEMI = 1, 2  # the bits of `integrality`
_VALUED = {"UP", "LO", "FX", "LI", "UI", "SC", "SI"}
_FLAGS = {"FR": (-math.inf, math.inf), "MI": (-math.inf, None), "PL": (None, math.inf), "BV": (None, None)}


def read_mps(text: str) -> Source:
    """A file is free, unless only fixed columns make sense of it: there, names may hold spaces."""
    lines = text.split("\n")
    if not any(line.strip().upper() == "ENDATA" for line in lines):
        raise ValueError("the file is truncated, or is not in MPS format: it has no ENDATA line")
    faults = []
    for fields_of in free_fields, fixed_fields:
        model, line = _Model(), 0
        try:
            for record in records(lines):
                line = record.line
                model.take(record, fields_of)
        except ValueError as error:
            faults.append((line, f"line {line}: {error}"))
        else:
            return model.source()
    raise ValueError(max(faults, key=lambda fault: fault[0])[1])


@dataclass
class _Column:
    kind: int
    lower: float | None = None
    upper: float | None = None
    binary: bool = False
    entries: dict[str, float] = field(default_factory=dict)


class _Model:
    def __init__(self) -> None:
        self._rows: dict[str, str] = {}  # the type of each
        self._columns: dict[str, _Column] = {}
        self._sides: dict[str, dict[str, float]] = {"RHS": {}, "RANGES": {}}
        self._sets: dict[str, str] = {}  # the name of each section's vector
        self._header: dict[str, str] = {}
        self._strays: list[str] = []
        self._marked = 0

    def take(self, record: Record, fields_of: Callable[[Record, Container[str]], list[str]]) -> None:
        match section := record.section:
            case "OBJSENSE" | "SENSE" if record.text.strip().upper()[:3] not in ("MAX", "MIN"):
                raise ValueError(f"the direction must be MAX or MIN, not {record.text.strip()!r}")
            case "NAME" | "OBJSENSE" | "SENSE" | "OBJNAME" if section not in self._header:
                self._header[section] = record.text.strip()
            case "ROWS" | "LAZYCONS" | "USERCUTS":
                self._row(fields_of(record, self._rows), cut=section == "USERCUTS")
            case "COLUMNS" if "'MARKER'" in record.text.upper():
                self._marker(record.text.split()[-1].upper())
            case "COLUMNS":
                name, *pairs = fields_of(record, self._rows)
                self._fill(self._columns.setdefault(name, _Column(self._marked)).entries, pairs, repr(name))
            case "RHS" | "RANGES":
                fields = fields_of(record, self._rows)
                self._fill(self._sides[section], self._in_set(section, fields, len(fields) % 2 == 1), section)
            case "BOUNDS":
                self._bound(*fields_of(record, self._rows))
            case _ if section in NOT_LINEAR:
                raise ValueError(f"the model must be linear, but has {NOT_LINEAR[section]}")
            case _:
                raise ValueError(f"expected a heading such as NAME or ROWS, not {record.text.strip()[:40]!r}")

    def source(self) -> Source:
        if not (columns := self._columns):
            raise ValueError("it has no variables")
        free = [name for name, kind in self._rows.items() if kind == "N"]
        goal = self._header.get("OBJNAME", free[0] if free else "")
        if "OBJNAME" in self._header and goal not in free:
            raise ValueError(f"OBJNAME is {goal!r}, which is no N row")
        warn_of_strays(self._strays)
        rows = [name for name, kind in self._rows.items() if kind in ("L", "G", "E")]
        places = {name: place for place, name in enumerate(rows)}
        entries = [
            (places[row], place, value)
            for place, column in enumerate(columns.values())
            for row, value in column.entries.items()
            if row in places
        ]
        down, across, values = np.reshape(entries, (-1, 3)).T
        matrix = sparse.csc_array((values, (down.astype(int), across.astype(int))), (len(rows), len(columns)))
        sense = self._header.get("OBJSENSE", self._header.get("SENSE", "MIN"))
        arguments = {
            "constraints": (matrix, *np.reshape([self._limits(row) for row in rows], (-1, 2)).T),
            "integrality": np.array([column.kind for column in columns.values()]),
            "bounds": tuple(np.array([_bounds(name, column) for name, column in columns.items()]).T),
            "objective": np.array([column.entries.get(goal, 0.0) for column in columns.values()]),
            "constant": 0.0 - self._sides["RHS"].get(goal, 0.0),
            "maximize": sense.upper().startswith("MAX"),
            "names": list(columns),
        }
        return Source(arguments, rows)

    def _row(self, fields: list[str], *, cut: bool) -> None:
        kind = fields[0].upper()
        if kind == "N" and len(fields) == 6:
            raise ValueError("the model has several objectives, with priorities")
        if len(fields) != 2 or kind not in ("N", "L", "G", "E"):
            raise ValueError(f"expected N, L, G or E and the name of a row, not {' '.join(fields)!r}")
        if fields[1] in self._rows:
            raise ValueError(f"two rows have the same name, {fields[1]!r}")
        self._rows[fields[1]] = "cut" if cut else kind  # a cut is a hint, and no part of the model

    def _marker(self, word: str) -> None:
        if word not in ("'INTORG'", "'INTEND'"):
            raise ValueError(f"the model must be linear, but has the marker {word}")
        self._marked = _INTEGER * (word == "'INTORG'")

    def _fill(self, entries: dict[str, float], pairs: list[str], owner: str) -> None:
        if not pairs or len(pairs) % 2:
            raise ValueError(f"expected pairs of a row and a number for {owner}, not {' '.join(pairs)!r}")
        for row, number in zip(pairs[::2], pairs[1::2], strict=True):
            if row not in self._rows:
                raise ValueError(f"the row {row!r} is not declared in ROWS")
            if row in entries:
                raise ValueError(f"{owner} has two entries under the same name, {row!r}")
            entries[row] = as_number(number)

    def _in_set(self, section: str, fields: list[str], named: bool) -> list[str]:
        """The fields after the vector's name, which may be left out."""
        if named and self._sets.setdefault(section, fields[0]) != fields[0]:
            raise ValueError(
                f"{section} has two sets, {self._sets[section]!r} and {fields[0]!r}, which is ambiguous: some "
                "solvers read only the first. Keep one name"
            )
        return fields[named:]

    def _bound(self, kind: str, *given: str) -> None:
        kind, fields = kind.upper(), list(given)
        if kind not in _VALUED and kind not in _FLAGS:
            raise ValueError(f"{kind!r} is no type of bound")
        named = len(fields) > 1
        if len(fields) == 2:  # a set and a variable, or a variable and a number
            named = kind in _FLAGS and (fields[1] in self._columns or fields[0] not in self._columns)
        fields = self._in_set("BOUNDS", fields, named)
        if not 1 + (kind in _VALUED) <= len(fields) <= 2:
            raise ValueError(f"expected a variable and a number after {kind}, not {' '.join(given)!r}")
        name = fields[0]
        if name not in self._columns:
            self._strays.append(name)
        column = self._columns.setdefault(name, _Column(0))
        value = as_number(fields[1]) if len(fields) == 2 else 0.0
        if kind in _FLAGS:
            lower, upper = _FLAGS[kind]
        elif kind in ("SC", "SI"):
            lower, upper = None, value or math.inf
        else:
            lower = value if kind in ("LO", "LI", "FX") else None
            upper = value if kind not in ("LO", "LI") else None
        for old, new in (column.lower, lower), (column.upper, upper):
            if old is not None and new is not None and old != new and math.isfinite(old):
                raise ValueError(f"{name!r} has two bounds on the same side, {old:g} and {new:g}")
        if lower is not None:
            column.lower = lower
        if upper is not None:
            column.upper = upper
        column.binary |= kind == "BV"
        column.kind |= _INTEGER * (kind in ("LI", "UI", "BV", "SI")) | _SEMI * (kind in ("SC", "SI"))

    def _limits(self, row: str) -> tuple[float, float]:
        kind, side, width = self._rows[row], self._sides["RHS"].get(row, 0.0), self._sides["RANGES"].get(row)
        if width is None:
            width = 0.0 if kind == "E" else math.inf
        if kind == "L" or (kind == "E" and width < 0):
            return -math.inf if math.isinf(width) else side - abs(width), side
        return side, math.inf if math.isinf(width) else side + abs(width)


def _bounds(name: str, column: _Column) -> tuple[float, float]:
    if column.binary:
        return max(column.lower or 0.0, 0.0), 1.0 if column.upper is None else min(column.upper, 1.0)
    if column.lower is None and column.upper is None:
        return 0.0, 1.0 if column.kind else math.inf
    if column.lower is None and column.upper is not None and column.upper < 0:
        raise negative_upper_bound(name, column.upper)
    return column.lower or 0.0, math.inf if column.upper is None else column.upper
