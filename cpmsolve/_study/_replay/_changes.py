"""What a learner's `choose` changed in its state, as a patch that can be stored with the ask and applied again.

A patch is ["set", value], ["keys", patches by key, keys that are gone], ["tail", kept length, new items] for a
list, or ["cells", flat positions, values] for an array. So it is about as large as the change.
"""

from __future__ import annotations

import copy

import numpy as np

from ..._learners import BaseLearner, is_saved
from ..._state import State
from ...oracles._toolkit import is_frame, is_series, is_sparse
from .._storage._codec import Plain, dumps

Patch = list[Plain]


def copied(value: Plain) -> Plain:
    """A deep copy, which shares only what cannot change, such as a solution."""
    if isinstance(value, dict):
        twin = copy.copy(value)
        dict.update(twin, {key: copied(each) for key, each in value.items()})
        return twin
    if type(value) in (list, tuple):
        return type(value)(map(copied, value))
    if isinstance(value, set | np.ndarray) or _is_table(value):
        return value.copy()
    return value


def patch_between(old: Plain, new: Plain) -> Patch | None:
    """The patch that turns `old` into `new`, or None if they are the same."""
    if old is new:
        return None
    if type(old) is not type(new):
        return ["set", new]
    if isinstance(new, dict):
        return _between_dicts(old, new)
    if isinstance(new, list):
        differing = (place for place, pair in enumerate(zip(old, new, strict=False)) if patch_between(*pair))
        kept = next(differing, min(len(old), len(new)))
        return None if kept == len(old) == len(new) else ["tail", kept, new[kept:]]
    if isinstance(new, np.ndarray) and (old.shape, old.dtype) == (new.shape, new.dtype):
        cells = np.flatnonzero((old != new) & ((old == old) | (new == new)))  # NaN stays NaN
        if 2 * len(cells) <= new.size:
            return ["cells", cells, new.flat[cells]] if len(cells) else None
    return None if _are_equal(old, new) else ["set", new]


def patch_since(before: State, learner: BaseLearner) -> Patch | None:
    """An attribute that has become a game or a function is not gone. It keeps its last value that can be saved."""
    after, attributes = learner.state(), vars(learner)
    if unsaved := {name for name in before.keys() - after.keys() if not is_saved(attributes.get(name))}:
        after = {name: value for name, value in before.items() if name in unsaved or name in after} | after
    return patch_between(before, after)


def apply(learner: BaseLearner, patch: Patch) -> None:
    old = learner.state()
    new = _patched(old, patch)
    learner.restore(new)
    for name in old.keys() - new.keys():
        vars(learner).pop(name, None)


def _are_equal(old: Plain, new: Plain) -> bool:
    if isinstance(new, tuple):
        return patch_between(list(old), list(new)) is None
    if _is_table(new):
        return dumps(old) == dumps(new)
    return isinstance(new, str | bytes | int | float | set | frozenset | np.generic) and bool(old == new)


def _is_table(value: object) -> bool:
    return is_frame(value) or is_series(value) or is_sparse(value)


def _between_dicts(old: dict[object, object], new: dict[object, object]) -> Patch | None:
    gone, added = [key for key in old if key not in new], [key for key in new if key not in old]
    if [*(key for key in old if key in new), *added] != list(new):  # a patch would lose the new order
        return ["set", new]
    patches = {
        key: patch_between(old[key], value) if key in old else ["set", value] for key, value in new.items()
    }
    changed = {key: patch for key, patch in patches.items() if patch}
    return ["keys", changed, gone] if changed or gone else None


def _patched(old: Plain, patch: Patch) -> Plain:
    """The new value. It leaves `old` as it is, and shares with it all that did not change."""
    match patch:
        case ["keys", changed, gone]:
            new = copy.copy(old)
            for key in gone:
                del new[key]
            for key, inner in changed.items():
                new[key] = _patched(old.get(key), inner)
            return new
        case ["tail", kept, items]:
            return old[:kept] + items
        case ["cells", cells, values]:
            new = old.copy("K")
            new.flat[cells] = values
            return new
    return patch[1]
