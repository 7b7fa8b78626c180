"""A model's variables in the user's own terms: the objects of a modelling library, and index tuples."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property
from typing import Any

from ._arrays import Floats
from ._checks import listing
from ._labels import Labels
from ._types import Label

# By package and class, so that no library is imported.
_VARIABLES = {
    ("highspy", "highs_var"),
    ("ortools", "IntVar"),
    ("ortools", "Variable"),
    ("pulp", "LpVariable"),
    ("pyomo", "VarData"),
}
_WORD = re.compile(r"[^\W_]+")
_STEM = re.compile(r"[^(_[]+[(_[]")  # a name up to where its index starts
_BRACKETS = re.compile(r"\[([^][]*)\]")
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]*")


def is_variable(given: object) -> bool:
    """Whether it is a variable of a modelling library."""
    return type(given) not in (str, tuple, int) and not _VARIABLES.isdisjoint(_classes(given))


def plain_name(given: Label) -> Label:
    """The name of a modelling library's variable. Anything else comes back as it is."""
    if not is_variable(given):
        return given
    if name := _attribute(given, "name"):
        return name
    if not hasattr(given, "index"):
        raise TypeError(f"the variable {given} has no name: give it one in the model")
    return f"#{_attribute(given, 'index')}"


def variables_in(given: Any) -> list[object] | None:
    """The members of a Pyomo `Var`, of a slice of one, or of another collection of variables. Else None."""
    if type(given) in (str, int):
        return None
    classes = _classes(given)
    if ("pyomo", "Var") in classes:  # it iterates over its indices
        return list(given.values())
    if ("pyomo", "IndexedComponent_slice") in classes:
        return list(given)
    if isinstance(given, list | tuple | ValuesView) and given and all(map(is_variable, given)):
        return list(given)
    return None


def _classes(given: object) -> list[tuple[str, str]]:
    return [(kind.__module__.partition(".")[0], kind.__name__) for kind in type(given).__mro__]


def _attribute(variable: object, name: str) -> object:
    """pywraplp has methods where the others have properties."""
    value = getattr(variable, name)
    return value() if callable(value) else value


class VariableLabels(Labels):
    """The labels of a model's unknown variables. They also answer to the variables, and to their names."""

    def __init__(self, labels: Sequence[Hashable], names: Labels) -> None:
        super().__init__(labels)
        self._variables = names

    def find(self, name: Hashable) -> int | None:
        name = plain_name(name)
        position = super().find(name)
        return self._variables.find(name) if position is None else position

    def named_otherwise_in(self, other: VariableLabels) -> tuple[Label, Label] | None:
        """A variable that goes by its index here and by its name in `other`, as those two labels."""
        pairs = zip(self, self._variables, strict=True)
        names = set(other)
        return next(((label, name) for label, name in pairs if label != name and name in names), None)

    def require_no_bare_index(self, names: Iterable[Hashable], argument: str) -> None:
        """Refuse "ann" for the label "x[ann]", where a name that is no label would be passed over."""
        subscripts = Subscripts(self)
        for name in names:
            if meant := subscripts.names_with(name):
                raise ValueError(
                    f"{argument} has {name!r}, which is no label: give the variable itself, or its name, "
                    f"such as {meant[0]!r}"
                )

    def require_no_slices(self, results: Sequence[Hashable], argument: str) -> None:
        """Refuse a function such as `lambda index: index[:2]` where the labels are names, and no indices."""
        if results and all(map(_is_slice_of_stem, results, self)):
            raise ValueError(
                f"{argument} gives {results[0]!r} for {self[0]!r}. These labels are the variables' names, and "
                "not their indices, so the function must read the name. A mapping will do too"
            )


def _is_slice_of_stem(part: Hashable, name: Hashable) -> bool:
    """As "x[" and "[" are of "x[ann,icu]". The stem itself, "x", is a fair name for a group."""
    stem = _STEM.match(name) if isinstance(name, str) else None
    return stem is not None and isinstance(part, str) and part in stem[0] and part != stem[0][:-1]


class Subscripts:
    """Finds variables by the index that a library wrote into their names: `y[ann,2]`, `y_('ann',_2)`, `y_ann_2`."""

    def __init__(self, names: Iterable[Hashable]) -> None:
        self._names: dict[Hashable, list[str]] = {}
        for name in names:
            if isinstance(name, str):
                for subscript in _subscripts(name):
                    self._names.setdefault(subscript, []).append(name)

    def names_with(self, index: Hashable) -> list[str]:
        """The variables that have this index, which is a tuple or a single part."""
        text = _as_text(index)
        return self._names.get(_unquoted(text)) or self._names.get(tuple(_WORD.findall(text)), [])


def bracketed(name: str) -> tuple[Hashable, ...]:
    """The parts in a name's square brackets: `b[ann].x[icu,2]` has ("ann", "icu", 2)."""
    parts = [part.strip("' ") for group in _BRACKETS.findall(name) for part in group.split(",")]
    return tuple(int(part) if _WHOLE_NUMBER.fullmatch(part) else part for part in parts)


def mentions(name: str, index: Hashable) -> bool:
    """Whether the words of an index stand anywhere after the first word of a name."""
    words = " ".join(_WORD.findall(_as_text(index)))
    return f" {words} " in " ".join([*_WORD.findall(name), ""])


def _as_text(index: Hashable) -> str:
    return ",".join(map(str, index)) if isinstance(index, tuple) else str(index)


def _subscripts(name: str) -> list[Hashable]:
    """Square brackets keep an index as it was. Elsewhere only its words survive, and its start may be unmarked."""
    if name.endswith("]"):
        return [_unquoted(name.partition("[")[2][:-1].replace("][", ","))]
    if name.endswith(")"):
        return [tuple(_WORD.findall(name.partition("(")[2]))]
    words = _WORD.findall(name)
    return [tuple(words[start:]) for start in range(1, len(words))]


def _unquoted(text: str) -> str:
    return text.replace("'", "").replace(" ", "")


def ambiguous(argument: str, index: Hashable, names: Sequence[Hashable]) -> str:
    return f"{argument} has {index!r}, which is the index of {listing(names, len(names))}: give the variable itself"


class Values(Mapping[Label, float]):
    """A solution's variables by name. It also looks up a model's own variable, a label or an index."""

    def __init__(self, by_name: Mapping[Label, float], labels: Labels, x: Floats) -> None:
        self._by_name, self._labels, self._x = by_name, labels, x

    def __getitem__(self, variable: object) -> float:
        name = plain_name(variable)
        if name in self._by_name:
            return self._by_name[name]
        if (item := self._labels.find(name)) is not None:
            return float(self._x[item])
        names = self._subscripts.names_with(name) if name is variable else []
        if len(names) > 1:
            raise KeyError(ambiguous("variables", name, names))
        if not names:
            raise KeyError(name)
        return self._by_name[names[0]]

    @cached_property
    def _subscripts(self) -> Subscripts:
        """Of the variables whose labels do not say their indices."""
        indexed = {item for item, label in enumerate(self._labels) if isinstance(label, tuple)}
        return Subscripts(name for name in self._by_name if self._labels.find(name) not in indexed)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        return repr(self._by_name)
