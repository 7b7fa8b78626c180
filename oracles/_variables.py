"""A model's variables in the user's own terms: the objects of a modelling library, and index tuples."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ._arrays import Floats
from ._checks import listing
from ._labels import Labels

# By package and class, so that no library is imported.
_VARIABLES = {
    ("highspy", "highs_var"),
    ("ortools", "IntVar"),
    ("ortools", "Variable"),
    ("pulp", "LpVariable"),
    ("pyomo", "VarData"),
}
_WORD = re.compile(r"[^\W_]+")


def plain_name(given: Any) -> Any:
    """The name of a modelling library's variable. Anything else comes back as it is."""
    if type(given) in (str, tuple, int) or _VARIABLES.isdisjoint(_classes(given)):
        return given
    if name := _attribute(given, "name"):
        return name
    if not hasattr(given, "index"):
        raise TypeError(f"the variable {given} has no name: give it one in the model")
    return f"#{_attribute(given, 'index')}"


def variables_in(given: Any) -> list[object] | None:
    """The variables of a Pyomo `Var`, which itself iterates over indices, or of a slice. Else None."""
    if type(given) in (str, tuple, int, list):
        return None
    classes = _classes(given)
    if ("pyomo", "Var") in classes:
        return list(given.values())
    return list(given) if ("pyomo", "IndexedComponent_slice") in classes else None


def _classes(given: object) -> list[tuple[str, str]]:
    return [(kind.__module__.partition(".")[0], kind.__name__) for kind in type(given).__mro__]


def _attribute(variable: object, name: str) -> object:
    """pywraplp has methods where the others have properties."""
    value = getattr(variable, name)
    return value() if callable(value) else value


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
        text = ",".join(map(str, index if isinstance(index, tuple) else [index]))
        return self._names.get(_unquoted(text)) or self._names.get(tuple(_WORD.findall(text)), [])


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


class Values(Mapping[Any, float]):
    """A solution's variables by name. It also looks up a model's own variable, a label or an index."""

    def __init__(self, by_name: Mapping[Any, float], labels: Labels, x: Floats) -> None:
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
        return Subscripts(self._by_name)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        return repr(self._by_name)
