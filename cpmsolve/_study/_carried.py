"""The options that speak of a game's outcomes, for the game that follows it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._model import Game, as_features, checked_means, positions_in


def carried(options: Mapping[str, Any], old: Game, new: Game) -> dict[str, Any]:
    options = dict(options)
    readers = {"prior": lambda means, game: checked_means(game, means, "prior"), "features": as_features}
    for name in sorted(options.keys() & readers):
        source = positions_in(old.oracle.labels, new.oracle.labels)
        if (source < 0).any():
            label = new.oracle.labels[source.argmin()]
            raise ValueError(f"{name} has no entry for {label!r}: give it anew in options, or as None")
        options[name] = readers[name](options[name], old)[source]
    return options
