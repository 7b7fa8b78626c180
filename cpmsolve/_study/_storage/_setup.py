"""A standing game, a learner and its options, as a study stores them and knows them again."""

from __future__ import annotations

import copy
import inspect
import json
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass, is_dataclass
from functools import cached_property, partial

from ..._learners import BaseLearner, BayesianLearner, Options, RoundLearner
from ..._problem import Game, as_amounts
from ...observers import ObserverSet
from ...observers._set import Round
from ...oracles import Solution
from ...oracles._toolkit import altered, is_series
from .._database import Row
from ._classes import LEARNERS, class_named, is_built_in
from ._codec import Codec, Omitted, Plain, dumps, loads
from ._games import Description, described, description_in, game_columns, game_from, self_contained
from ._probes import steady_probes

_OWN = "your class "


@dataclass(frozen=True, eq=False)
class Setup:
    """One version of a study's standing game and learner."""

    row: Row
    """In the table `games`."""
    game: Game
    learner: type[BaseLearner]
    options: Options
    observers: ObserverSet | None
    """Stored, as finding them can take thousands of solves, and a later release might find others."""

    @classmethod
    def checked(cls, version: int, game: Game, learner: type[BaseLearner], options: Options | None) -> Setup:
        """What a user gave, as it will be read back: a new study then behaves as a reopened one."""
        name, options = learner_name(learner), given_options(options)
        if "seed" in options:
            raise ValueError("give the seed to the study, not in options")
        options = {option: value for option, value in options.items() if value is not None}
        try:
            inspect.signature(learner).bind(game, seed=0, **options)
        except TypeError as error:
            raise TypeError(f"options do not fit {name}: {error}") from None
        row = {"version": version, "learner": name, "options": _options_text(options), **game_columns(game)}
        trial = cls(row, game, learner, options, None).new_learner(0)
        Codec(game.oracle.labels, bytearray()).dumps(trial.state())
        description = description_in(row)
        row["observers"] = _observers_text(trial.observers) if isinstance(trial, RoundLearner) else None
        if self_contained(description):
            game = game_from(description)
        else:
            row["probes"] = dumps(steady_probes(game))
        return cls.read(row, game, learner, objects_in(options))

    @classmethod
    def read(cls, row: Row, game: Game, learner: type[BaseLearner], objects: Options) -> Setup:
        """The setup in a row. `objects` are the options that the user has passed again."""
        observers, options = None, loads(row["options"])
        if row["observers"]:
            observers = ObserverSet(Round(game, **Codec(game.oracle.labels).loads(row["observers"])))
        options |= {name: each for name, each in objects.items() if options.get(name) == _omitted(each)}
        return cls(row, game, learner, options, observers)

    @property
    def version(self) -> int:
        return int(self.row["version"])

    @cached_property
    def description(self) -> Description:
        return described(self.game)

    @cached_property
    def lacks(self) -> list[str]:
        """The options whose objects have not been passed again."""
        return [name for name, value in self.options.items() if isinstance(value, Omitted)]

    @property
    def may_refuse_feedback(self) -> bool:
        """Whether the learner may refuse feedback, and so must take it in before it is stored."""
        return is_own(self.row["learner"]) or self.observers is not None or "model" in self.options

    def require_objects(self, *, needs_estimator: bool) -> None:
        """A built-in learner can be read and told without its estimator, which is one term of its model."""
        for name in self.lacks:
            if name != "estimator" or needs_estimator or is_own(self.row["learner"]):
                raise ValueError(
                    f"this study's {name} is a {self.options[name].type_name}, which a file cannot hold: pass "
                    f"the {name} again, as options={{{name!r}: ...}}"
                )

    def new_learner(self, seed: int) -> BaseLearner:
        options = {name: value for name, value in self.options.items() if name not in self.lacks}
        if not issubclass(self.learner, BayesianLearner):  # which makes its own copies
            options |= copy.deepcopy(objects_in(options))
        if self.observers is not None:
            options["observers"] = self.observers
        return self.learner(self.game, seed=seed, **options)


def objects_in(options: Options | None) -> Options:
    """The options that hold a user's code. They are never stored."""
    return {
        name: value
        for name, value in given_options(options).items()
        if name in ("model", "estimator") and not isinstance(value, str | Omitted | None)
    }


def _omitted(value: object) -> Omitted:
    return Omitted(type(value).__name__)


def is_own(name: str) -> bool:
    """Whether a stored learner is a user's class."""
    return name.startswith(_OWN)


def learner_class(name: str, offered: type[BaseLearner] | None = None) -> type[BaseLearner]:
    learner: type[BaseLearner] | None = offered if is_own(name) else class_named("learner", name)
    if learner is None or learner_name(learner) != name:
        raise ValueError(f"this study runs {name}, which a file cannot hold: pass the learner again")
    return learner


def learner_name(learner: object) -> str:
    if not isinstance(learner, type) or not issubclass(learner, BaseLearner):
        raise TypeError(
            f"learner must be one of the classes {', '.join(LEARNERS)} or another subclass of BaseLearner, "
            f"with its arguments in options, not {learner!r}"
        )
    return learner.__name__ if is_built_in("learner", learner) else _OWN + learner.__name__


def warn_of_overrides(learner: type[BaseLearner] | None) -> None:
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


def given_options(options: Options | None) -> Options:
    """A user's options, in the form in which they are stored."""
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options must map the learner's argument names to values, not {options!r}")
    options = dict(options or {})
    if is_series(baseline := options.get("baseline")) or isinstance(baseline, Solution):
        # One form for equal baselines, which needs neither pandas nor the old game's labels.
        names, amounts = as_amounts(baseline, "baseline")
        options["baseline"] = names if (amounts == 1).all() else dict(zip(names, amounts, strict=True))
    if is_dataclass(budget := options.get("budget")) and not isinstance(budget, type):
        options["budget"] = asdict(budget)
    return options


def same_options(options: Options | None, row: Row) -> bool:
    """Whether these are the row's options. Objects may be passed again alone, or be left out."""
    options, stored = given_options(options), loads(row["options"])
    observers = options.get("observers")
    as_stored = isinstance(observers, ObserverSet) and _observers_text(observers) == row["observers"]
    if observers is not None and not as_stored:
        return False
    if options and options.keys() == objects_in(options).keys():
        options = stored | options
    options = {name: value for name, value in stored.items() if isinstance(value, Omitted)} | options
    values = partial(json.loads, object_hook=_axes_listed)  # so that 1 equals 1.0
    return bool(values(_options_text(options)) == values(_options_text(stored)))


def _axes_listed(plain: dict[str, Plain]) -> dict[str, Plain]:
    """A table whose rows are numbered equals one that lists the same numbers."""
    if plain.get("$") in ("table", "series"):
        plain["is"] = [list(range(part)) if isinstance(part, int) else part for part in plain["is"]]
    return plain


def _options_text(options: Options) -> str:
    options = options | {name: _omitted(value) for name, value in objects_in(options).items()}
    return dumps(
        {name: options[name] for name in sorted(options.keys() - {"observers"}) if options[name] is not None}
    )


def _observers_text(observers: ObserverSet) -> str:
    one_round, codec = observers.round, Codec(observers.round.oracle.labels)
    parts = {name: getattr(one_round, name) for name in ("plays", "rows", "starts")}
    parts |= {} if observers.proved else {"proved": False}
    parts["solutions"] = [altered(each, labels=codec.labels) for each in one_round.solutions]
    return codec.dumps(parts)
