"""The truth of a simulation, step by step, and what a solution loses in it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import count, repeat
from typing import Any, TypeGuard

import numpy as np

from .._learners import Ledger
from .._problem import Game, Step, require_alike
from ..oracles import Solution
from ..oracles._toolkit import as_names, as_pins, restrictions_of
from ._draws import Draws
from ._environments import Environment, law_of

Scenario = Environment | Callable[[np.random.Generator], object]
"""An environment, or a function of a random generator that returns one, or yields one for each step."""

_ENVIRONMENTS = "Bernoulli, Beta, Noisy or Replay"


class Situation:
    """One step: the arguments of its `ask`, the law of its outcomes, and the best that it allows."""

    def __init__(
        self, standing: Game, environment: Environment, arguments: dict[str, Any], number: int
    ) -> None:
        self.arguments, game = arguments, arguments.get("game", standing)
        if game is not standing:
            require_alike(standing, game)
        unavailable, pin = arguments.get("unavailable", ()), arguments.get("pin", ())
        restrictions = restrictions_of(game.oracle, unavailable, pin)
        self.step = Step(game, restrictions)  # with no solution in force, so changes are free and unlimited
        self.law = law_of(environment, game, number)

    @cached_property
    def best(self) -> Solution:
        return self.step.oracle.best(self.step.weights(self.law.means))

    @property
    def optimum(self) -> float:
        return self.best.value if self.best.bound is None else self.best.bound

    def gap(self, solution: Solution) -> float:
        return max(self.step.sign * (self.optimum - self.step.value(solution, self.law.means)), 0.0)


class World:
    """One run of a scenario. `now` is the situation of the step that was last begun, or of the first."""

    def __init__(self, scenario: Scenario, game: Game, rng: np.random.Generator) -> None:
        self.draws = Draws(rng.spawn(1)[0])
        drawn: object = scenario(self.draws.generator()) if is_function(scenario) else scenario
        self.fixed = isinstance(drawn, Environment) and not callable(drawn.means)
        if isinstance(drawn, Environment):
            drawn = repeat(drawn)
        elif drawn is scenario:
            hint = ": pass the function itself, and do not call it" if isinstance(drawn, Iterator) else ""
            raise TypeError(
                f"environment must be {_ENVIRONMENTS}, or a function that yields one for each step, "
                f"not {type(scenario).__name__}{hint}"
            )
        elif not isinstance(drawn, Iterable):
            raise TypeError(f"the environment's function must yield each step, but it gave {drawn!r:.60}")
        self._situations = _situations(game, iter(drawn))
        self.now, self._begun = next(self._situations), False

    def begin_step(self) -> Situation:
        if self._begun and not self.fixed:
            self.now = next(self._situations)
        self._begun = True
        return self.now


def is_function(scenario: object) -> TypeGuard[Callable[[np.random.Generator], object]]:
    return callable(scenario) and not isinstance(scenario, type)


def _situations(standing: Game, steps: Iterator[object]) -> Iterator[Situation]:
    for number in count():
        try:
            given = next(steps)
        except StopIteration:
            raise ValueError(f"the environment ends after {number:,} steps, before the horizon") from None
        environment, arguments = given if isinstance(given, tuple) and len(given) == 2 else (given, {})
        if not isinstance(environment, Environment) or not isinstance(arguments, Mapping):
            raise TypeError(
                f"each step must be {_ENVIRONMENTS}, alone or in a pair with a dict of arguments for ask, "
                f"but step {number:,} is {given!r:.80}"
            )
        try:
            situation = Situation(standing, environment, _checked(arguments), number)
        except (TypeError, ValueError) as error:
            if number:
                error.add_note(f"That was at step {number:,} of the environment.")
            raise
        yield situation


def _checked(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Names are listed, as both the world and the learner read them."""
    if unknown := arguments.keys() - {"game", "unavailable", "pin", "baseline"}:
        raise TypeError(f"a step may set game, unavailable, pin and baseline, not {unknown.pop()!r}")
    checked = {name: arguments[name] for name in ("game", "baseline") if arguments.get(name) is not None}
    if unavailable := as_names(arguments.get("unavailable", ()), "unavailable"):
        checked["unavailable"] = unavailable
    if pin := as_pins(arguments.get("pin", ())):
        checked["pin"] = pin
    return checked


class Account:
    """The regret of solutions that are played one after another, with the price of the changes between them."""

    def __init__(self, in_force: Solution | list[Hashable] | None) -> None:
        self._ledger = Ledger()
        self._ledger.in_force = in_force

    def charge(self, now: Situation, solution: Solution) -> float:
        game, regret = now.step.game, now.gap(solution)
        if game.change_cost:
            regret += game.change_cost * self._ledger.step(game, None, (), ()).changes(solution)
        self._ledger.in_force = solution
        return regret
