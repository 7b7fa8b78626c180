"""CPLEX LP files, as people write them and as Gurobi, HiGHS, OR-Tools, PuLP and Pyomo do.

No solver's reader takes the names that all of these write, so the grammar is here. Whatever it does not
understand is an error that gives the line.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from typing import NoReturn

import numpy as np

from ..._arrays import Floats
from .._source import RowList, Source
from ._ambiguities import negative_upper_bound, warn_of_strays
from ._lp_sections import Section, Writer, sections, writer_of
from ._lp_tokens import NUMBER, Tokens

_TYPES = {"generals": 1, "binaries": 1, "semis": 2}  # the bits of `integrality`
_INFINITY = "inf", "infinity"
_SENSES = {"<=": "<", "=<": "<", "<": "<", ">=": ">", "=>": ">", ">": ">", "=": "=", "==": "="}
_MIRRORED = {"<": ">", ">": "<", "=": "="}
_PREFIX = re.compile(rf"{NUMBER.pattern}\*?|.*:")  # a coefficient, or the name of a row

Terms = list[tuple[int, float]]
"""Columns and their coefficients."""


def read_lp(text: str) -> Source:
    writer = writer_of(text)
    return _Reader(text, writer, sections(text, writer)).source()


class _Reader:
    """Variables are numbered as they first appear."""

    def __init__(self, text: str, writer: Writer | None, parts: list[Section]) -> None:
        self._text, self._writer = text, writer
        self._columns: dict[str, int] = {}
        self._rows, self._costs, self._constant = RowList(), Terms(), 0.0
        self._lower: dict[int, float] = {}
        self._upper: dict[int, float] = {}
        self._typed: dict[str, list[int]] = {kind: [] for kind in _TYPES}
        self._unused: Counter[str] = Counter()  # mentions of the variables that no row or objective has
        self._multiplied: set[str] = set()  # the names that follow a coefficient somewhere
        self._declared = {
            word for part in parts if part.kind in _TYPES for line in part.lines for word in line.words
        }
        _require_supported(parts)
        if number := next(filter(NUMBER.fullmatch, sorted(self._declared)), None):
            raise ValueError(f"the variable {number!r} cannot be told from a number: rename it")
        self._maximize = parts[0].kind == "maximize"
        for part in parts:
            self._read(part)

    def source(self) -> Source:
        if not (names := list(self._columns)):
            raise ValueError("it has no variables")
        self._require_plain_names(names)
        # A program gives an unused integer variable both a bound and a type. A person has more likely mistyped.
        warn_of_strays([name for name, mentions in self._unused.items() if mentions == 1 or not self._writer])
        costs, integrality = np.zeros(len(names)), np.zeros(len(names), int)
        for column, cost in self._costs:
            costs[column] += cost
        for kind, columns in self._typed.items():
            integrality[columns] |= _TYPES[kind]
        bounds = self._bounds(names)
        # Unless asked for symbolic labels, Pyomo numbers its stand-in for constants like any variable.
        first = next(iter(self._lower), None)
        is_one = first is not None and bounds[0][first] == bounds[1][first] == 1
        if self._writer == "pyomo" and first is not None and is_one and re.fullmatch(r"x\d+", names[first]):
            names[first] = "ONE_VAR_CONSTANT"
        matrix, row_lower, row_upper = self._rows.constraints(len(names))
        arguments = {
            "constraints": (matrix, np.array(row_lower), np.array(row_upper)),
            "integrality": integrality,
            "bounds": bounds,
            "objective": costs,
            "constant": self._constant,
            "maximize": self._maximize,
            "names": names,
        }
        return Source(arguments, self._rows.names)

    def _read(self, part: Section) -> None:
        tokens = self._tokens = Tokens(part.lines, self._writer, self._declared)
        if part.kind in ("maximize", "minimize"):
            tokens.take("label")
            self._costs, self._constant = self._expression()
            if tokens:
                self._expected("a sign or a section's heading")
        while tokens:
            if part.kind == "constraints":
                self._row(self._rows)
            elif part.kind == "cuts":  # hints for a solver, which rule out no solution
                self._row(RowList())
            elif part.kind == "bounds":
                self._bound()
            else:
                self._typed[part.kind].append(self._described_variable())

    def _row(self, rows: RowList) -> None:
        """`terms <= 4`, or a range: `1 <= terms <= 4`."""
        tokens, limits = self._tokens, {"<": math.inf, ">": -math.inf}
        name, sides = tokens.take("label"), []
        if self._limit_comes_first(signs_variables=True):
            limit = self._number()
            sides.append((_MIRRORED[self._sense()], limit))
        terms, constant = self._expression()
        if terms and constant:
            self._fail("a constant on the left of a constraint is read differently by different solvers")
        if not sides or tokens.peek().kind not in ("label", "end"):
            sides.append((self._sense(), self._number()))
            self._require_end_of_row()
        if len(sides) == 2 and {sense for sense, _ in sides} != {"<", ">"}:
            self._fail("a range needs <= on both sides, or >= on both", ahead=-1)
        for sense, limit in sides:
            for side in "<>" if sense == "=" else sense:
                limits[side] = limit - constant
        columns, coefficients = [column for column, _ in terms], [weight for _, weight in terms]
        rows.add(name, columns, coefficients, limits[">"], limits["<"])

    def _require_end_of_row(self) -> None:
        tokens, following = self._tokens, self._tokens.peek()
        if following.kind == "arrow":
            self._fail("indicator constraints are not supported")
        if following.kind not in ("label", "end") and tokens.line() == tokens.line(-1):
            self._fail("only one number may stand on the right of a constraint")

    def _bound(self) -> None:
        """`x <= 4`, `1 <= x`, `1 <= x <= 4` or `x free`."""
        tokens, sides = self._tokens, []
        if self._limit_comes_first(signs_variables=False):
            limit = self._number()
            sides.append((_MIRRORED[self._sense()], limit))
        column = self._described_variable()
        if not sides and tokens.peek().text.lower() == "free":
            tokens.take("name")
            sides = [(">", -math.inf), ("<", math.inf)]
        elif not sides or tokens.peek().kind == "sense":
            sides.append((self._sense(), self._number()))
        for sense, limit in sides:
            if sense != "<":
                self._lower[column] = limit
            if sense != ">":
                self._upper[column] = limit

    def _expression(self) -> tuple[Terms, float]:
        """A sum of terms and constants, which may be empty."""
        tokens, terms, constant = self._tokens, Terms(), 0.0
        more = tokens.peek().kind in ("sign", "number", "name")
        while more:
            coefficient, number = self._sign(), tokens.take("number")
            if number is not None:
                coefficient *= float(number)
                if tokens.peek().text == "*" and tokens.peek(1).kind == "name":
                    tokens.take("other")
            if (name := tokens.take("name")) is not None:
                terms.append((self._columns.setdefault(name, len(self._columns)), coefficient))
                if number is not None:
                    self._multiplied.add(name)
            elif number is not None:
                constant += coefficient
            else:
                self._expected("a number or a variable")
            more = tokens.peek().kind == "sign"
        return terms, constant

    def _limit_comes_first(self, *, signs_variables: bool) -> bool:
        """A variable may be called inf. Where no variable takes a sign, -inf is a limit all the same."""
        tokens = self._tokens
        signed = tokens.peek().kind == "sign"
        first, second = tokens.peek(signed), tokens.peek(signed + 1)
        is_variable = first.text in self._columns and (signs_variables or not signed)
        is_infinite = first.text.lower() in _INFINITY and not is_variable
        return (first.kind == "number" or is_infinite) and second.kind == "sense"

    def _described_variable(self) -> int:
        """The column of a variable that is given a bound or a type."""
        if (name := self._tokens.take("name")) is None:
            self._expected("a variable")
        if name not in self._columns or name in self._unused:
            self._unused[name] += 1
        return self._columns.setdefault(name, len(self._columns))

    def _sign(self) -> float:
        sign = 1.0
        while (text := self._tokens.take("sign")) is not None:
            if text == "-":
                sign = -sign
        return sign

    def _number(self) -> float:
        sign, tokens = self._sign(), self._tokens
        if tokens.peek().text.lower() in _INFINITY and tokens.take("name"):
            return sign * math.inf
        if (text := tokens.take("number")) is None:
            self._expected("a number")
        return sign * float(text)

    def _sense(self) -> str:
        if (text := self._tokens.take("sense")) is None:
            self._expected("a sign, <=, >= or =")
        return _SENSES[text]

    def _expected(self, what: str) -> NoReturn:
        token = self._tokens.peek()
        if token.text in ("[", "^", "*"):
            self._fail("the model must be linear, but has a quadratic term")
        if token.text.isspace():
            self._fail(f"the format has only plain spaces, not {token.text!r}")
        found = "the end of the section" if token.kind == "end" else repr(token.text)
        self._fail(f"expected {what}, not {found}")

    def _fail(self, cause: str, ahead: int = 0) -> NoReturn:
        number = self._tokens.line(ahead)
        line = self._text.split("\n")[number - 1].strip()
        raise ValueError(f"line {number}: {cause}, in {line[:60]!r}")

    def _bounds(self, names: list[str]) -> tuple[Floats, Floats]:
        lower, upper = np.zeros(len(names)), np.full(len(names), math.inf)
        lower[list(self._lower)], upper[list(self._upper)] = (
            list(self._lower.values()),
            list(self._upper.values()),
        )
        for column in self._upper.keys() - self._lower.keys():
            if self._writer == "ortools":  # it spells out 0, and leaves out minus infinity
                lower[column] = -math.inf
            elif upper[column] < 0:
                raise negative_upper_bound(names[column], upper[column])
        binary = self._typed["binaries"]
        lower[binary], upper[binary] = np.maximum(lower[binary], 0), np.minimum(upper[binary], 1)
        return lower, upper

    def _require_plain_names(self, names: list[str]) -> None:
        """The format allows nearly any name, so a slip can pass for a new variable."""
        for name in names:
            if self._writer is None and (name.count("(") != name.count(")") or name != name.strip(",;")):
                raise ValueError(
                    f"{name!r} would be the name of a variable: the format has no parentheses around sums, "
                    "and no commas between names or in numbers"
                )
            # Programs write names such as 3x, which someone who edits their files may mean as 3 times x.
            prefix = None if name in self._declared or name in self._multiplied else _PREFIX.match(name)
            if prefix and (rest := name[prefix.end() :]) in self._columns:
                raise ValueError(
                    f"{name!r} may be a variable, or lack a space before {rest!r}: add one, or rename it"
                )


def _require_supported(parts: list[Section]) -> None:
    objectives = [part for part in parts if part.kind in ("maximize", "minimize")]
    if not objectives or parts[0] is not objectives[0]:
        raise ValueError("it must start with Maximize or Minimize")
    if len(objectives) > 1 or any(line.words == ["multi-objectives"] for line in objectives[0].lines[:1]):
        raise ValueError("the model must have one objective, but has several")
    for part in parts:
        if part.kind == "unsupported" and part.lines:
            raise ValueError(f"the model must be linear, but has {part.heading}")
