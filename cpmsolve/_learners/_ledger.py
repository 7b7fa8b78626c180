"""The books of a learner: its actions, those that wait for feedback, the solution in force and the time."""

from __future__ import annotations

import uuid
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

import numpy as np

from .._problem import Action, Asked, Choice, Game, Items, Step, as_amounts, positions_in, require_alike
from .._state import State, Stateful
from ..oracles import Solution
from ..oracles._toolkit import Ints, Labels, Names, as_count, listing, restrictions_of
from ._baseline import as_played
from ._clock import Clock

InForce = Solution | list[Hashable]
"""A solution, or the labels of its items."""


class Client(Protocol):
    """The learner whose books a ledger keeps."""

    rng: np.random.Generator

    def choose(self, step: Step) -> Choice: ...


class Pending(NamedTuple):
    asked: Asked
    action: Action
    game: Game | None = None
    """A study, which can read it from its database, leaves it out."""


class Ledger(Stateful):
    """Every ask, tell and cancellation passes through it, in memory and in a study alike.

    An ask has two halves. `plan` decides, and leaves the books as they are. `record` makes it a fact.
    """

    _remembered = ("issuer", "seed", "next_id", "steps", "clock", "_settled", "_settled_at")

    def __init__(self, seed: int = 0) -> None:
        self.issuer = uuid.uuid4().hex  # tells its actions from others of the same id
        self.seed = seed  # with an ask's id, it fixes that ask's random numbers
        self.next_id = 0
        self.steps = 0  # asks, less those that were cancelled and are not known to have been used
        self.clock = Clock()
        self.has_budget = False  # if so, a cancellation must say whether the solution was used
        self.pending: dict[int, Pending] = {}  # oldest first; a study keeps these apart from the state
        # The latest solution that can no longer be withdrawn, and the id of its ask.
        self._settled: InForce | None = None
        self._settled_at = -1

    def state(self) -> State:
        return super().state() | {"_settled": _labels_in(self._settled)}

    @property
    def in_force(self) -> InForce | None:
        """The solution from which changes count: the last one that was asked for, and not withdrawn."""
        if self.pending and (latest := next(reversed(self.pending))) > self._settled_at:
            return self.pending[latest].action.solution
        return self._settled

    @in_force.setter
    def in_force(self, solution: InForce | None) -> None:
        self._settled, self._settled_at = solution, self.next_id - 1

    @property
    def items_in_force(self) -> list[Hashable] | None:
        return _labels_in(self.in_force)

    def step(
        self,
        standing: Game,
        game: Game | None,
        unavailable: Names,
        pin: Iterable[Hashable],
        previous: Items | None = None,
        baseline: Items | None = None,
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
        elif counts_changes(game) and (in_force := self.in_force) is not None:
            kept = _positions_of(in_force, labels)
        if kept is not None and game.max_changes is not None:
            restrictions = replace(restrictions, previous=kept, max_changes=game.max_changes)
        step = Step(game, restrictions, kept, self.clock.now)
        step.moment = datetime.now(UTC)
        if baseline is not None:
            step.baseline = as_played(baseline, game, "baseline")
        return step

    def plan(self, learner: Client, step: Step, stream: Sequence[int] = ()) -> Choice:
        """Let the learner choose the next ask. Asks that race for one id draw from different `stream`s."""
        bits = learner.rng.bit_generator
        own = bits.state
        bits.state = type(bits)([self.seed, self.next_id, *stream]).state
        try:
            choice = learner.choose(step)
        finally:
            bits.state = own
        if not isinstance(choice, Choice):
            raise TypeError(f"choose must return step.play(solution), not {choice!r}")
        return choice

    def record(self, pending: Pending, previous: InForce | None = None) -> None:
        """Enter the next ask. `previous` is what its user said was in force."""
        if previous is not None:
            self.in_force = previous
        self.pending[pending.asked.id] = pending
        self.skip(1)

    def close(self, number: int, solution: Solution | None) -> None:
        """End an ask. `solution` is what it leaves in force, or None if it is withdrawn."""
        self.pending.pop(number, None)
        if solution is not None and number > self._settled_at:
            self._settled, self._settled_at = solution, number

    def cancel(self, action: Action, used: bool | None) -> None:
        """Where `used` is not said, the solution stays in force but does not count as a step."""
        self.close(action.id, None if used is False else action.solution)
        if not used:
            self.steps -= 1

    def release(self, before: int, *, keep_drafts: bool) -> None:
        """Drop the open asks before an id, as if their solutions were used.

        With `keep_drafts`, those after the last settled ask stay: withdrawing them changes what is in force.
        """
        while self.pending and (oldest := next(iter(self.pending))) < before:
            if keep_drafts and oldest > self._settled_at:
                return
            self.close(oldest, self.pending[oldest].action.solution)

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

    @contextmanager
    def undone_on_failure(self, learner: Client) -> Iterator[None]:
        """If an ask or some feedback fails, the clock and the learner's random numbers go back."""
        random, time = learner.rng.bit_generator.state, self.clock.state()
        try:
            yield
        except BaseException:
            learner.rng.bit_generator.state = random
            self.clock.restore(time)
            raise

    def _known_items(self, previous: Items, *labels: Labels) -> list[Hashable]:
        """The names in `previous`. Each must be among the labels or in force, as someone who has left may be."""
        names = as_amounts(previous, "previous")[0]
        if isinstance(previous, Solution):
            return names
        unknown = {name for name in names if not any(name in each for each in labels)}
        if slips := unknown.difference(self.items_in_force or ()):
            raise ValueError(f"previous has unknown names: {listing(slips, len(slips))}")
        return names


def counts_changes(game: Game) -> bool:
    """Whether the game limits changes, or puts a price on them."""
    return bool(game.change_cost) or game.max_changes is not None


def as_used(used: object, number: int, counts_changes: bool, has_budget: bool) -> bool | None:
    """The `used` of a cancellation, which must be said where later asks depend on it."""
    if isinstance(used, bool | np.bool_):
        return bool(used)
    if used is not None:
        raise TypeError(f"used must be True or False, not {used!r}")
    if counts_changes or has_budget:
        effect = "stays in force, and changes count from it" if counts_changes else "has spent its budget"
        raise ValueError(
            f"to cancel action {number}, say whether its solution was put to use: with used=True it {effect}, "
            "and with used=False it is a discarded draft"
        )
    return None


def as_previous(previous: Items | None) -> InForce | None:
    """A user's `previous`, in a form that can be read twice."""
    if previous is None or isinstance(previous, Solution):
        return previous
    return as_amounts(previous, "previous")[0]


def action_id(action: Action | int, issuer: str, owner: str) -> int:
    if not isinstance(action, Action):
        return as_count(action, "action (an Action, or its id)", least=0)
    if action.issuer != issuer:
        raise ValueError(f"unknown action {action.id}: it did not come from this {owner}'s ask()")
    return action.id


def _labels_in(used: InForce | None) -> list[Hashable] | None:
    return used.items if isinstance(used, Solution) else used


def _positions_of(used: InForce, labels: Labels) -> Ints:
    """Sorted, of those of its items that these labels have."""
    if isinstance(used, Solution) and used.labels is labels:
        return used.indices
    positions = np.unique(positions_in(labels, _labels_in(used) or ()))
    return positions[positions >= 0]
