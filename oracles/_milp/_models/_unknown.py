"""`unknown`, where it holds a model's own variables."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, ValuesView
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from ..._labelled import is_frame, is_mapping, is_series
from .._source import Index, Source


@dataclass(frozen=True)
class Variables:
    """What one library's variables are."""

    kind: type
    expressions: type
    column_of: Callable[[Any], int | None]
    """None for a variable that is not in the model."""
    opened: Callable[[object], object] = lambda container: container
    """A container of the library's own, as a list or a dict."""
    are_numbered: bool = True
    """Whether the library shows users each variable's position."""


def with_unknown(source: Source, unknown: object, variables: Variables) -> Source:
    """Put names in place of the variables. One that a dict or an array holds under a pair keeps the pair."""
    if isinstance(unknown, Iterator):
        unknown = list(unknown)
    _refuse_lists_by_name(unknown, variables)
    members = [] if isinstance(unknown, set | frozenset) else list(_members(unknown, (), variables))
    for _, member in members:
        if isinstance(member, variables.expressions) and not isinstance(member, variables.kind):
            raise TypeError(f"unknown must list the model's variables, not the expression {member}")
        if isinstance(member, Integral) and not isinstance(member, bool) and not variables.are_numbered:
            raise TypeError(
                f"unknown has the number {member}, but this library does not number its variables: "
                "give the variables or their names, and not their indices"
            )
    if not any(isinstance(member, variables.kind) for _, member in members):
        return replace(source, arguments=source.arguments | {"unknown": unknown})
    names, indices, listed = source.arguments["names"], {}, []
    for index, member in members:
        if isinstance(member, variables.kind):
            if (column := variables.column_of(member)) is None:
                raise ValueError(f"unknown has the variable {member}, which is not in this model")
            if len(index) > 1:
                indices[column] = tuple(key.item() if isinstance(key, np.generic) else key for key in index)
            member = names[column]
        listed.append(member)
    return replace(source, arguments=source.arguments | {"unknown": listed}, indices=indices | source.indices)


def _refuse_lists_by_name(unknown: object, variables: Variables) -> None:
    """A list under a name may be a row of outcomes, or the variables that share one."""
    if not is_mapping(unknown) and not is_series(unknown):
        return
    for name, held in unknown.items():
        held = variables.opened(held)
        _refuse_lists_by_name(held, variables)
        if isinstance(held, list | tuple | set | np.ndarray | Iterator | ValuesView):
            raise ValueError(
                f"unknown has a list of variables under {name!r}. If they share one outcome, pass the variables "
                "alone as unknown, and say so with Game(outcome_of={variable.name: name, ...}) or a function of "
                "their labels. If each has its own, put each under a key of its own"
            )


def _members(held: Any, index: Index, variables: Variables) -> Iterator[tuple[Index, object]]:
    """The contents of nested containers, each with the keys that lead to it."""
    held = variables.opened(held)
    parts: Iterable[tuple[Hashable, object]]
    single: bool = isinstance(held, (str, variables.kind, variables.expressions)) or not np.iterable(held)
    if single:
        yield index, held
        return
    if is_mapping(held):
        parts = held.items()
    elif is_frame(held):
        parts = held.to_dict("index").items()
    elif isinstance(held, np.ndarray) and held.ndim > 1:
        parts = np.ndenumerate(held)
    elif index and not is_series(held):
        parts = enumerate(held)
    else:
        parts = (((), each) for each in held)
    for key, part in parts:
        yield from _members(part, index + (key if isinstance(key, tuple) else (key,)), variables)
