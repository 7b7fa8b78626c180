"""The books of a learner: which actions were asked for, and which still wait for feedback."""

from __future__ import annotations

import uuid
from collections.abc import Iterable
from typing import Protocol

import numpy as np

from .._model import Action, Asked, Choice, Observation, Step, issuer_of
from .._state import Stateful
from ..oracles._checks import as_count


class Policy(Protocol):
    rng: np.random.Generator

    def choose(self, step: Step) -> Choice: ...
    def learn(self, observation: Observation) -> None: ...
    def forget(self, asked: Asked) -> None: ...


class Ledger(Stateful):
    """Every ask, tell and cancellation passes through it, in memory and in a study alike."""

    _remembered = ("issuer", "next_id", "steps")

    def __init__(self) -> None:
        self.issuer = uuid.uuid4().hex  # tells its actions from others of the same id
        self.next_id = 0
        self.steps = 0  # asks that were not cancelled
        self.pending: dict[
            int, tuple[Asked, Action]
        ] = {}  # oldest first; a study keeps these apart from the state

    def ask(self, policy: Policy, step: Step) -> tuple[Asked, Action]:
        before = policy.rng.bit_generator.state
        try:
            choice = policy.choose(step)
        except BaseException:
            policy.rng.bit_generator.state = before
            raise
        if not isinstance(choice, Choice):
            raise TypeError(f"choose must return step.play(solution), not {choice!r}")
        asked = Asked(self.next_id, choice.rows, choice.observer, step.outcomes)
        action = Action(asked.id, choice.solution, bool(choice.exploring), choice.rows, self.issuer)
        self.pending[asked.id] = asked, action
        self.skip(1)
        return asked, action

    def tell(self, policy: Policy, observation: Observation) -> None:
        policy.learn(observation)
        if observation.asked is not None:
            self.pending.pop(observation.asked.id, None)

    def cancel(self, policy: Policy, asked: Asked) -> None:
        policy.forget(asked)
        self.pending.pop(asked.id, None)
        self.steps -= 1

    def skip(self, steps: int) -> None:
        self.next_id += steps
        self.steps += steps

    def resume(self, issuer: str, next_id: int, steps: int, pending: Iterable[tuple[Asked, Action]]) -> None:
        """Go on from books that were kept elsewhere."""
        self.issuer, self.next_id, self.steps = issuer, next_id, steps
        self.pending = {asked.id: (asked, action) for asked, action in pending}

    def find(self, action: Action | int) -> Asked:
        number = action_id(action, self.issuer, "learner")
        if number not in self.pending:
            cause = "it was already told or cancelled" if number < self.next_id else "it was never asked"
            raise ValueError(f"unknown action {number}: {cause}")
        return self.pending[number][0]


def action_id(action: Action | int, issuer: str, owner: str) -> int:
    if not isinstance(action, Action):
        return as_count(action, "action (an Action, or its id)", least=0)
    if issuer_of(action) != issuer:
        raise ValueError(f"unknown action {action.id}: it did not come from this {owner}'s ask()")
    return action.id
