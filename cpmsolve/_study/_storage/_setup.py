"""A standing game, a learner and its options, as a study stores them and knows them again."""

from __future__ import annotations

import inspect
import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from ..._learners import BaseLearner, RoundLearner
from ..._problem import Game, as_amounts, require_game
from ...observers import ObserverSet
from ...observers._set import Round
from ...oracles import Solution
from ...oracles._toolkit import Labels, altered, is_series
from .._database import Row
from ._classes import LEARNERS, class_named, is_built_in
from ._codec import Codec, dumps, loads
from ._games import Description, described, description_in, game_columns, game_from, self_contained
from ._probes import steady_probes

_OWN = "your class "


@dataclass(frozen=True, eq=False)
class Setup:
    row: Row
    """In the table `games`."""
    game: Game
    learner: type[BaseLearner]
    options: dict[str, Any]
    observers: ObserverSet | None
    """Stored, as finding them can take thousands of solves, and a later release might find others."""

    @classmethod
    def checked(cls, version: int, game: Any, learner: Any, options: Any) -> Setup:
        """What a user gave, as it will be read back: a new study then behaves as a reopened one."""
        require_game(game)
        name, options = learner_name(learner), given_options(options)
        if "seed" in options:
            raise ValueError("give the seed to the study, not in options")
        try:
            inspect.signature(learner).bind(game, seed=0, **options)
        except TypeError as error:
            raise TypeError(f"options do not fit {name}: {error}") from None
        row = {"version": version, "learner": name, "options": _options_text(options), **game_columns(game)}
        trial = learner(game, seed=0, **options)
        Codec(game.oracle.labels, bytearray()).dumps(trial.state())
        description = description_in(row)
        row |= {
            "observers": _observers_text(trial.observers) if isinstance(trial, RoundLearner) else None,
            "probes": None if self_contained(description) else dumps(steady_probes(game)),
            "departed": "[]",
        }
        return cls.read(row, game_from(description) if self_contained(description) else game, learner)

    @classmethod
    def read(cls, row: Row, game: Game, learner: type[BaseLearner]) -> Setup:
        observers = None
        if row["observers"]:
            observers = ObserverSet(Round(game, **Codec(game.oracle.labels).loads(row["observers"])))
        return cls(row, game, learner, loads(row["options"]), observers)

    @property
    def version(self) -> int:
        return int(self.row["version"])

    @cached_property
    def description(self) -> Description:
        return described(self.game)

    def new_learner(self, seed: int) -> BaseLearner:
        observers = {} if self.observers is None else {"observers": self.observers}
        return self.learner(self.game, seed=seed, **self.options, **observers)


def is_own(name: str) -> bool:
    """Whether a stored learner is a user's class."""
    return name.startswith(_OWN)


def learner_class(name: str, offered: Any = None) -> type[BaseLearner]:
    learner: type[BaseLearner] = offered if is_own(name) else class_named("learner", name)
    if learner is None or learner_name(learner) != name:
        raise ValueError(f"this study runs {name}, which a file cannot hold: pass the learner again")
    return learner


def learner_name(learner: Any) -> str:
    if not isinstance(learner, type) or not issubclass(learner, BaseLearner):
        raise TypeError(
            f"learner must be one of the classes {', '.join(LEARNERS)} or another subclass of BaseLearner, "
            f"with its arguments in options, not {learner!r}"
        )
    return learner.__name__ if is_built_in("learner", learner) else _OWN + learner.__name__


def warn_of_overrides(learner: Any) -> None:
    if learner is None or not is_own(learner_name(learner)):
        return
    library = next(base for base in learner.__mro__ if base is BaseLearner or is_built_in("learner", base))
    calls = "ask", "tell", "cancel", "observe"
    if overridden := [call for call in calls if getattr(learner, call) is not getattr(library, call)]:
        warnings.warn(
            f"{learner.__name__} overrides {' and '.join(overridden)}, which a study does not call: move "
            "that code to choose or learn",
            stacklevel=3,
        )


def given_options(options: Any) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options must map the learner's argument names to values, not {options!r}")
    options = dict(options or {})
    if is_series(baseline := options.get("baseline")) or isinstance(baseline, Solution):
        # One form for equal baselines, which needs neither pandas nor the old game's labels.
        names, amounts = as_amounts(baseline, "baseline")
        options["baseline"] = names if (amounts == 1).all() else dict(zip(names, amounts, strict=True))
    return dict(options)


def same_options(options: Any, row: Row) -> bool:
    options = given_options(options)
    observers = options.get("observers")
    as_stored = isinstance(observers, ObserverSet) and _observers_text(observers) == row["observers"]
    if observers is not None and not as_stored:
        return False
    values = partial(json.loads, object_hook=_axes_listed)  # so that 1 equals 1.0
    return bool(values(_options_text(options)) == values(row["options"]))


def _axes_listed(plain: dict[str, Any]) -> dict[str, Any]:
    """Format 1 listed the row numbers of a table, where format 2 counts them."""
    if plain.get("$") in ("table", "series"):
        plain["is"] = [list(range(part)) if isinstance(part, int) else part for part in plain["is"]]
    return plain


def _options_text(options: dict[str, Any]) -> str:
    given = {name: options[name] for name in sorted(options.keys() - {"observers"})}
    return dumps({name: value for name, value in given.items() if value is not None})


def _observers_text(observers: ObserverSet) -> str:
    one_round, codec = observers.round, Codec(Labels([]))
    parts = {name: getattr(one_round, name) for name in ("plays", "rows", "starts")}
    parts |= {} if observers.proved else {"proved": False}
    parts["solutions"] = [altered(each, labels=codec.labels) for each in one_round.solutions]
    return codec.dumps(parts)
