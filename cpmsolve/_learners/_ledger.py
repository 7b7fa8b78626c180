"""The books of a learner: its actions, those that wait for feedback, the solution in force and the time."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._problem import Action, Asked, Choice, Game, Observation, Step, as_amounts, positions_in, require_alike
from .._state import Stateful
from ..oracles import Solution
from ..oracles._toolkit import Ints, Labels, as_count, listing, restrictions_of
from ._clock import Clock


class Policy(Protocol):
    game: Game
    rng: np.random.Generator

    def choose(self, step: Step) -> Choice: ...
    def learn(self, observation: Observation) -> None: ...
    def forget(self, asked: Asked) -> None: ...


class Pending(NamedTuple):
    asked: Asked
    action: Action
    game: Game | None = None
    """A study, which can read it from its file, may leave it out."""


class Books(NamedTuple):
    asks: int
    steps: int
    clock: dict[str, Any]
    """Its state."""
    in_force: Solution | None
    """None leaves it as it is."""
    pending: list[Pending]


class Ledger(Stateful):
    """Every ask, tell and cancellation passes through it, in memory and in a study alike."""

    _remembered = ("issuer", "next_id", "steps", "clock", "in_force")

    def __init__(self) -> None:
        self.issuer = uuid.uuid4().hex  # tells its actions from others of the same id
        self.next_id = 0
        self.steps = 0  # asks that were not cancelled
        self.clock = Clock()
        self.in_force: Solution | list[Any] | None = None  # or its items
        self.pending: dict[int, Pending] = {}  # oldest first; a study keeps these apart from the state

    def state(self) -> dict[str, Any]:
        return super().state() | {"in_force": self.items_in_force}

    @property
    def items_in_force(self) -> list[Any] | None:
        return self.in_force.items if isinstance(self.in_force, Solution) else self.in_force

    def resume(self, issuer: str, books: Books) -> None:
        """Go on from books that a study has worked out from its log."""
        self.issuer, self.next_id, self.steps = issuer, books.asks, books.steps
        self.clock.restore(books.clock)
        self.in_force = books.in_force or self.in_force
        self.wait_for(books.pending)

    def wait_for(self, pending: Iterable[Pending]) -> None:
        """Put back the open asks, which `state` leaves out."""
        self.pending = {each.asked.id: each for each in pending}

    def step(
        self, standing: Game, game: Game | None, unavailable: Any, pin: Any, previous: Any = None
    ) -> Step:
        """The problem that these arguments of a user pose now."""
        if game is None:
            game = standing
        elif game is not standing:
            game = require_alike(standing, game)
        restrictions, labels = restrictions_of(game.oracle, unavailable, pin), game.oracle.labels
        kept = None
        if previous is not None:
            kept = _positions_of(self._known_items(previous, labels, standing.oracle.labels), labels)
        elif self.in_force is not None and (game.change_cost or game.max_changes is not None):
            kept = _positions_of(self.in_force, labels)
        if kept is not None and game.max_changes is not None:
            restrictions = replace(restrictions, previous=kept, max_changes=game.max_changes)
        return Step(game, restrictions, kept, self.clock.now)

    def ask(self, policy: Policy, step: Step, key: Any = None, today: date | None = None) -> Pending:
        with self._undone_on_failure(policy):
            step.time = self.clock.read(today)
            choice = policy.choose(step)
            if not isinstance(choice, Choice):
                raise TypeError(f"choose must return step.play(solution), not {choice!r}")
        asked = Asked(self.next_id, choice.rows, choice.observer, step.outcomes, step.time)
        action = Action(asked.id, choice.solution, bool(choice.exploring), choice.rows, self.issuer, key)
        pending = self.pending[asked.id] = Pending(asked, action, step.game)
        self.in_force = choice.solution
        self.skip(1)
        return pending

    def tell(self, policy: Policy, observation: Observation, ran: Solution | None = None) -> None:
        """`ran` comes into force if it stood in for the last action."""
        policy.learn(observation if ran is None else replace(observation, ran=ran))
        if observation.asked is not None:
            self.pending.pop(observation.asked.id, None)
            if ran is not None and observation.asked.id == self.next_id - 1:
                self.in_force = ran

    @contextmanager
    def dating(self, policy: Policy, times: list[Any]) -> Iterator[list[float]]:
        """Gives the user's times on the clock, which goes back if the feedback is then refused."""
        with self._undone_on_failure(policy):
            yield self.clock.times(times)

    def cancel(self, policy: Policy, asked: Asked) -> None:
        policy.forget(asked)
        self.pending.pop(asked.id, None)
        self.steps -= 1

    def skip(self, steps: int) -> None:
        self.next_id += steps
        self.steps += steps
        self.clock.tick(steps)

    def find(self, action: Action | int) -> Pending:
        number = action_id(action, self.issuer, "learner")
        if number not in self.pending:
            cause = "it was already told or cancelled" if number < self.next_id else "it was never asked"
            raise ValueError(f"unknown action {number}: {cause}")
        return self.pending[number]

    def _known_items(self, previous: Any, *labels: Labels) -> list[Any]:
        """Someone who has left since may be among them, but a name that nothing knows is a slip."""
        names = as_amounts(previous, "previous")[0]
        if isinstance(previous, Solution):
            return names
        unknown = {name for name in names if not any(name in each for each in labels)}
        if slips := unknown.difference(self.items_in_force or ()):
            raise ValueError(f"previous has unknown names: {listing(slips, len(slips))}")
        return names

    @contextmanager
    def _undone_on_failure(self, policy: Policy) -> Iterator[None]:
        random, time = policy.rng.bit_generator.state, vars(self.clock).copy()
        try:
            yield
        except BaseException:
            policy.rng.bit_generator.state = random
            vars(self.clock).update(time)
            raise


def _positions_of(used: Solution | list[Any], labels: Labels) -> Ints:
    """Sorted, of those of its items that these labels have."""
    if isinstance(used, Solution) and used.labels is labels:
        return used.indices
    positions = np.unique(positions_in(labels, used.items if isinstance(used, Solution) else used))
    return positions[positions >= 0]


def action_id(action: Action | int, issuer: str, owner: str) -> int:
    if not isinstance(action, Action):
        return as_count(action, "action (an Action, or its id)", least=0)
    if action.issuer != issuer:
        raise ValueError(f"unknown action {action.id}: it did not come from this {owner}'s ask()")
    return action.id
