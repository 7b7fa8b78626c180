"""A game, a learner and its options, as a study stores them and knows them again."""

from __future__ import annotations

import inspect
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

from ..._learners import BaseLearner, RoundLearner
from ..._model import (
    Game,
    require_game,
)
from ...observers import ObserverSet
from ...observers._set import Round, round_of
from ...oracles import Oracle
from ...oracles._oracle import description_of, rebuilt
from ._codec import Codec, dumps, loads
from ._probes import answers_alike, steady_probes

# All that a file can name, and the public module that has it.
_LEARNERS = ("Learner", "Thompson", "GCB", "PEGE", "PEGE2", "BestSearch")
_OWN = "your class "
_PARTS = {
    "learner": ("...", _LEARNERS),
    "feedback": ("...", ("AuditedItems", "AuditedSum", "GroupSums", "SemiBandit", "TopItems", "TotalReward")),
    "oracle": (
        "...oracles",
        ("Assignment", "Explicit", "MILP", "Matching", "Ranking", "ShortestPath", "SpanningTree", "Subset"),
    ),
}


@dataclass(frozen=True, eq=False)
class Setup:
    game: Game
    learner: type[BaseLearner]
    options: dict[str, Any]
    observers: ObserverSet | None
    """Stored, as finding them can take thousands of solves, and a later release might find others."""

    @classmethod
    def checked(cls, game: Any, learner: Any, options: Any) -> Setup:
        """What a user gave, as it will be read back: a new study then behaves as a reopened one."""
        require_game(game)
        name, options = learner_name(learner), given_options(options)
        if "seed" in options:
            raise ValueError("give the seed to the study, not in options")
        try:
            inspect.signature(learner).bind(game, seed=0, **options)
        except TypeError as error:
            raise TypeError(f"options do not fit {name}: {error}") from None
        columns = {"learner": name, "options": _options_text(options), **_game_columns(game)}
        if loads(columns["labels"]) != game.oracle.labels:
            raise ValueError("a study cannot store these labels exactly: is one of them NaN?")
        trial = learner(game, seed=0, **options)
        Codec(buffer=bytearray()).dumps(trial.state())
        observers = trial.observers if isinstance(trial, RoundLearner) else None
        return cls.read(columns | {"observers": _observers_text(observers)}, game, learner)

    @classmethod
    def read(cls, stored: Mapping[str, Any], game: Game | None, learner: Any) -> Setup:
        """`game` and `learner` serve only where the stored ones hold a user's code."""
        if self_contained(stored):
            game = Game(_oracle(stored), _feedback(stored), loads(stored["bounds"]))
        elif game is None:
            raise ValueError("this study's game holds a function, which a file cannot: pass the game again")
        observers = _observers_from(stored["observers"], game) if stored["observers"] else None
        return cls(game, learner_class(stored["learner"], learner), loads(stored["options"]), observers)

    @cached_property
    def columns(self) -> dict[str, Any]:
        """Its row in the table `games`."""
        columns = _game_columns(self.game)
        return columns | {
            "probes": None if self_contained(columns) else dumps(steady_probes(self.game)),
            "learner": learner_name(self.learner),
            "options": _options_text(self.options),
            "observers": _observers_text(self.observers),
        }

    def new_learner(self, seed: int) -> BaseLearner:
        observers = {} if self.observers is None else {"observers": self.observers}
        return self.learner(self.game, seed=seed, **self.options, **observers)


def learner_class(name: str, offered: Any = None) -> type[BaseLearner]:
    learner: type[BaseLearner] = offered if name.startswith(_OWN) else _part("learner", name)
    if learner is None or learner_name(learner) != name:
        raise ValueError(f"this study runs {name}, which a file cannot hold: pass the learner again")
    return learner


def learner_name(learner: Any) -> str:
    if not isinstance(learner, type) or not issubclass(learner, BaseLearner):
        raise TypeError(
            f"learner must be one of the classes {', '.join(_LEARNERS)} or another subclass of BaseLearner, "
            f"with its arguments in options, not {learner!r}"
        )
    return learner.__name__ if _built_in("learner", learner) else _OWN + learner.__name__


def given_options(options: Any) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options must map the learner's argument names to values, not {options!r}")
    return dict(options or {})


def same_options(options: Any, stored: Mapping[str, Any]) -> bool:
    options = given_options(options)
    if (observers := options.get("observers")) is not None and not (
        isinstance(observers, ObserverSet) and _observers_text(observers) == stored["observers"]
    ):
        return False
    return bool(json.loads(_options_text(options)) == json.loads(stored["options"]))  # so that 1 equals 1.0


def self_contained(stored: Mapping[str, Any]) -> bool:
    return stored["oracle"] is not None and stored["feedback"] is not None


def difference(stored: Mapping[str, Any], game: Game) -> str | None:
    """What tells `game` from the stored one, if anything does."""
    given = _game_columns(game)
    # Both sides are described by this version of the code, as a later one may describe more.
    expected = {
        "labels": stored["labels"],
        "bounds": stored["bounds"],
        "feedback": stored["feedback"] and _described("feedback", _feedback(stored)),
        "oracle": stored["oracle"] and _described("oracle", _oracle(stored)),
    }
    for part, text in expected.items():
        if given[part] != text and (part != "oracle" or _unworded(given[part]) != _unworded(text)):
            return f"its {part} {'differ' if part.endswith('s') else 'differs'}"
    return (
        None if answers_alike(game, loads(stored["probes"] or "[]")) else "its function answers differently"
    )


def _unworded(description: str | None) -> Any:
    """Names that serve only an oracle's messages, which older studies lack, do not make it another oracle."""
    plain = json.loads(description or "{}")
    plain.get("arguments", {}).pop("wording", None)
    return plain


def _part(role: str, name: str) -> Any:
    module, names = _PARTS[role]
    if name not in names:
        raise ValueError(f"the study's {role} is {name!r}, which this cpmsolve does not have: upgrade it")
    return getattr(import_module(module, __package__), name)


def _built_in(role: str, kind: Any) -> bool:
    name = getattr(kind, "__name__", None)
    return name in _PARTS[role][1] and kind is _part(role, name)


def _described(role: str, part: Any) -> str | None:
    if not _built_in(role, type(part)):
        return None
    arguments = description_of(part) if role == "oracle" else vars(part)
    return None if arguments is None else dumps({"type": type(part).__name__, "arguments": arguments})


def _oracle(stored: Mapping[str, Any]) -> Oracle:
    description = loads(stored["oracle"])
    return rebuilt(_part("oracle", description["type"]), description["arguments"])


def _feedback(stored: Mapping[str, Any]) -> Any:
    description = loads(stored["feedback"])
    return _part("feedback", description["type"])(**description["arguments"])


def _game_columns(game: Game) -> dict[str, Any]:
    return {
        "labels": dumps(game.oracle.labels),
        "bounds": dumps([end[0] if (end == end[0]).all() else end.tolist() for end in game.bounds]),
        "oracle": _described("oracle", game.oracle),
        "feedback": _described("feedback", game.feedback),
    }


def _options_text(options: dict[str, Any]) -> str:
    given = {name: options[name] for name in sorted(options.keys() - {"observers"})}
    return dumps({name: value for name, value in given.items() if value is not None})


def _observers_text(observers: ObserverSet | None) -> str | None:
    if observers is None:
        return None
    parts = {name: getattr(round_of(observers), name) for name in ("plays", "rows", "starts")}
    parts |= {} if observers.proved else {"proved": False}
    return dumps(parts | {"solutions": list(round_of(observers).solutions)})


def _observers_from(text: str, game: Game) -> ObserverSet:
    parts = Codec(game.oracle.labels).loads(text)
    return ObserverSet(Round(game, **parts))
