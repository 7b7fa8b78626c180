"""A game, a learner and its options, as a study stores them and knows them again."""

from __future__ import annotations

import inspect
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from .._game import Game
from .._learners._base import BaseLearner
from ..observers import ObserverSet
from ..oracles import Oracle
from ..oracles._arrays import Floats
from ._codec import Codec, dumps, loads

# All that a file can name, and the public module that has it.
_LEARNERS = ("Learner", "Thompson", "GCB", "PEGE", "PEGE2", "BestSearch")
_PARTS = {
    "learner": ("..", _LEARNERS),
    "feedback": ("..", ("AuditedSum", "GroupSums", "SemiBandit", "TopItems", "TotalReward")),
    "oracle": (
        "..oracles",
        ("Assignment", "Explicit", "MILP", "Matching", "Ranking", "ShortestPath", "SpanningTree", "Subset"),
    ),
}
_PROBES = 4


@dataclass(frozen=True, eq=False)
class Setup:
    game: Game
    learner: type[BaseLearner]
    options: dict[str, Any]

    @classmethod
    def checked(cls, game: Any, learner: Any, options: Any) -> Setup:
        """What a user gave, as it will be read back: a new study then behaves as a reopened one."""
        check_game(game)
        name = learner_name(learner)
        columns = {"learner": name, "options": options_text(options), **_game_columns(game)}
        if loads(columns["labels"]) != game.oracle.labels:
            raise ValueError("a study cannot store these labels exactly: is one of them NaN?")
        setup = cls.read(columns, game)
        if "seed" in setup.options:
            raise ValueError("give the seed to the study, not in options")
        try:
            inspect.signature(setup.learner).bind(game, **setup.options)
        except TypeError as error:
            raise TypeError(f"options do not fit {name}: {error}") from None
        return setup

    @classmethod
    def read(cls, stored: Mapping[str, Any], game: Game | None) -> Setup:
        """`game` serves only where the stored one holds a user's function."""
        if self_contained(stored):
            game = Game(_oracle(stored), _feedback(stored), loads(stored["bounds"]))
        elif game is None:
            raise ValueError("this study's game holds a function, which a file cannot: pass the game again")
        options = Codec(game.oracle.labels).loads(stored["options"])
        if options.get("observers") is not None:
            options["observers"] = ObserverSet(game, **options["observers"])
        return cls(game, learner_class(stored["learner"]), options)

    @cached_property
    def columns(self) -> dict[str, Any]:
        """Its row in the table `games`."""
        columns = _game_columns(self.game)
        columns["probes"] = None if self_contained(columns) else dumps(_steady_probes(self.game))
        return columns | {"learner": self.learner.__name__, "options": options_text(self.options)}

    def new_learner(self, seed: int) -> BaseLearner:
        return self.learner(self.game, seed=seed, **self.options)


def check_game(game: Any) -> None:
    if not isinstance(game, Game):
        raise TypeError(f"game must be a Game(oracle, feedback), not {type(game).__name__}")


def learner_class(name: str) -> type[BaseLearner]:
    learner: type[BaseLearner] = _part("learner", name)
    return learner


def learner_name(learner: Any) -> str:
    if not _built_in("learner", learner):
        raise TypeError(
            f"learner must be one of the classes {', '.join(_LEARNERS)}, with its arguments in options, "
            f"not {learner!r}"
        )
    return str(learner.__name__)


def given_options(options: Any) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options must map the learner's argument names to values, not {options!r}")
    return dict(options or {})


def options_text(options: Any) -> str:
    options = given_options(options)
    given = {name: options[name] for name in sorted(options) if options[name] is not None}
    if isinstance(observers := given.get("observers"), ObserverSet):
        parts = {name: getattr(observers, f"_{name}") for name in ("plays", "rows", "starts")}
        given["observers"] = parts | {"solutions": list(observers._solutions)}
    return dumps(given)


def same_options(options: Any, stored: Mapping[str, Any]) -> bool:
    return bool(json.loads(options_text(options)) == json.loads(stored["options"]))  # so that 1 equals 1.0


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
        if given[part] != text:
            return f"its {part} {'differ' if part.endswith('s') else 'differs'}"
    for number, answer in loads(stored["probes"] or "[]"):
        now = _probe(game, number)
        if now is not None and not _agree(now, answer):
            return "its function answers differently"
    return None


def _part(role: str, name: str) -> Any:
    module, names = _PARTS[role]
    if name not in names:
        raise ValueError(f"the study's {role} is {name!r}, which this cpmsolve does not have: upgrade it")
    return getattr(import_module(module, __package__), name)


def _built_in(role: str, kind: Any) -> bool:
    name = getattr(kind, "__name__", None)
    return name in _PARTS[role][1] and kind is _part(role, name)


def _described(role: str, part: Any) -> str | None:
    arguments = part._describe() if _built_in(role, type(part)) else None
    return None if arguments is None else dumps({"type": type(part).__name__, "arguments": arguments})


def _oracle(stored: Mapping[str, Any]) -> Oracle:
    description = loads(stored["oracle"])
    oracle: Oracle = _part("oracle", description["type"])._rebuild(description["arguments"])
    return oracle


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


def _steady_probes(game: Game) -> list[list[Any]]:
    """An answer that does not repeat, as a heuristic's may not, would lock users out of their own study."""
    answers = [(number, _probe(game, number), _probe(game, number)) for number in range(_PROBES)]
    return [[number, first] for number, first, again in answers if first and again and _agree(first, again)]


def _probe(game: Game, number: int) -> list[float] | None:
    """The best value under some fixed weights, and what that solution would show of them."""
    weights = game._low + (game._high - game._low) * _scattered(game.n, number)
    solution = game._greedy(weights)
    return [solution.value, *(game._view(solution) @ weights).tolist()] if solution.optimal else None


def _scattered(n: int, number: int) -> Floats:
    """Part of the file format, so not from numpy's generators, whose streams may change."""
    position = np.arange(1.0, n + 1)
    fractions: Floats = np.sqrt(position + math.sqrt(2 + number)) * 9973 % 1
    return fractions


def _agree(first: list[float], second: list[float]) -> bool:
    return len(first) == len(second) and np.allclose(first, second, rtol=1e-6, atol=0)
