"""What a study stores of a learner between calls."""

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

State = dict[str, Any]
"""The changing attributes of an object, by name, as plain values."""

STATE_VERSION = 7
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
        for name, value in state.items():
            current = getattr(self, name, None)
            if isinstance(current, np.random.Generator):
                current.bit_generator.state = value
            elif isinstance(current, Stateful):
                current.restore(value)
            elif isinstance(current, dict) and type(current) is not dict:  # a Counter stays one
                kept = current.copy()
                kept.clear()
                dict.update(kept, value)
                setattr(self, name, kept)
            else:
                setattr(self, name, value)

    def _changing(self) -> Iterable[str]:
        return self._remembered
