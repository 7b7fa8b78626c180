"""What a study stores of a learner between calls."""

import copy
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

State = dict[str, Any]
"""The changing attributes of an object, by name, as plain values."""

STATE_VERSION = 8
"""Raise it when the state of any built-in learner changes its layout or its meaning."""


class Stateful:
    """Something whose changing attributes, named in `_remembered`, can be saved and put back.

    They hold None, numbers, strings, arrays, `Solution`s, `Rows`, and lists, tuples and dicts of these;
    or, directly, a random generator or another `Stateful`, which the constructor has already made.
    """

    _remembered: ClassVar[tuple[str, ...]] = ()

    def state(self) -> State:
        """Give what has changed since the object was constructed.

        Returns:
            Plain values that `restore` takes. They are a view, not a copy.
        """
        state = {}
        for name in self._changing():
            value = getattr(self, name)
            if isinstance(value, np.random.Generator):
                value = value.bit_generator.state
            state[name] = value.state() if isinstance(value, Stateful) else value
        return state

    def restore(self, state: State) -> None:
        """Go on from a saved state.

        Args:
            state: What `state` gave, for an object that was constructed with the same arguments.
        """
        generators = []
        for name, value in state.items():
            current = getattr(self, name, None)
            if isinstance(current, np.random.Generator):
                generators.append((current, value))
            elif isinstance(current, Stateful):
                current.restore(value)
            else:
                setattr(self, name, _typed_like(current, value))
        for generator, value in generators:  # last, as a defaultdict's factory may have drawn from one
            generator.bit_generator.state = value

    def _changing(self) -> Iterable[str]:
        return self._remembered


def _typed_like(template: object, value: object) -> object:
    """Saved dicts come back plain. Give each the class, such as Counter, that the template has in its place."""
    if value is template:
        return value
    if isinstance(template, list) and isinstance(value, list):
        return [*map(_typed_like, template, value), *value[len(template) :]]
    if not isinstance(template, dict) or not isinstance(value, dict):
        return value
    typed, factory = copy.copy(template), getattr(template, "default_factory", None)
    typed.clear()
    for key, each in value.items():
        inner = template.get(key)
        if inner is None and factory is not None and isinstance(each, dict):
            inner = factory()
        typed[key] = _typed_like(inner, each)
    return typed
