"""One learner in one world, with its regret so far."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import numpy as np

from .._learners import GCB, BaseLearner, Recommendation, RoundLearner, skip_ahead
from .._problem import Action, Game
from ..observers._set import Round
from ..oracles import Solution
from ..oracles._toolkit import Floats, Ints, as_count
from ._world import Account, World

MAX_HORIZON = 10**15  # steps are counted in floats, which are exact to 2 ** 53
UNPROVED = (
    "the oracle did not prove its best solution, so regret is counted from its bound, which overstates it, "
    "or with no bound from the best that it found, which may understate it"
)
_CURVE_POINTS = 1000


class Player(Protocol):
    """What a simulation needs of a learner. A study or a user's wrapper has it too."""

    @property
    def game(self) -> Game: ...
    @property
    def ask(self) -> Callable[..., Action]: ...
    @property
    def tell(self) -> Callable[[Action, Floats], object]: ...
    @property
    def recommend(self) -> Callable[..., Recommendation]: ...


class Run:
    """One learner in one world.

    Attributes:
        curve: The regret at each of the `checkpoints` that has been passed.
        proved: Whether each step's best solution was proved optimal.
    """

    def __init__(
        self,
        learner: Player,
        world: World,
        checkpoints: Ints,
        in_force: Solution | list[Hashable] | None = None,
    ) -> None:
        self.learner, self.world, self.checkpoints = learner, world, checkpoints
        self.steps, self.regret, self.proved = 0, 0.0, True
        self.curve: list[float] = []
        if in_force is None and isinstance(learner, BaseLearner):
            in_force = learner.ledger.in_force
        self._account = Account(in_force)
        self._may_skip = world.fixed and not world.now.step.game.change_cost and _plays_plain_rounds(learner)
        self._round_regret: Floats | None = None

    def finish(self, progress: bool | None) -> None:
        horizon = int(self.checkpoints[-1])
        with progress_bar(progress, total=horizon, unit="step", unit_scale=True) as advance:
            while self.steps < horizon:
                advance(self.advance(horizon - self.steps))

    def advance(self, most: int) -> int:
        """Take one step, or as many as the learner can take at once."""
        now = self.world.begin_step()
        self.proved &= now.best.optimal
        skipped = None
        if self._may_skip and isinstance(self.learner, RoundLearner):
            skipped = skip_ahead(self.learner, most, self._play_rounds)
        played, steps = skipped or (self._play(), 1)
        cycle = self._cycle_regret(played)

        def regret_after(steps: int) -> float:
            cycles, rest = divmod(steps, len(cycle) - 1)
            return float(self.regret + cycles * cycle[-1] + cycle[rest])

        reached = self.checkpoints.searchsorted(self.steps + steps, "right")
        passed = self.checkpoints[len(self.curve) : reached]
        self.curve += [regret_after(int(each) - self.steps) for each in passed]
        self.regret = regret_after(steps)
        self.steps += steps
        self.world.draws.advance(int(steps) * now.step.game.n)
        return int(steps)

    def final_gap(self) -> float:
        """How far the learner's recommendation for the last step truly is from that step's best."""
        now = self.world.now
        arguments = {name: value for name, value in now.arguments.items() if name != "baseline"}
        return now.gap(self.learner.recommend(**arguments).solution)

    def _cycle_regret(self, played: Solution | Round) -> Sequence[float] | Floats:
        """The regret after 0, 1, 2, ... steps of what is played over and over."""
        now = self.world.now
        if isinstance(played, Solution):
            return 0.0, self._account.charge(now, played)
        if self._round_regret is None:
            self._round_regret = np.append(0.0, played.gaps(now.step, now.law.means, now.optimum).cumsum())
        return self._round_regret

    def _play(self) -> Solution:
        now = self.world.now
        action = self.learner.ask(**now.arguments)
        rows = action.rows
        self.learner.tell(action, rows.add_up(rows.data * now.law.once(self.world.draws, 0, rows.indices)))
        return action.solution

    def _play_rounds(self, observers: Round, rounds: int) -> Floats:
        (actions, outcomes, read), law, draws = observers.draws, self.world.now.law, self.world.draws
        if rounds == 1:
            totals = law.once(draws, actions * len(law.means), outcomes)
        else:
            totals = law.totals(draws.rng, actions, outcomes, rounds)
        return observers.rows.add_up(observers.rows.data * totals[read])


def _plays_plain_rounds(learner: Player) -> bool:
    """Skipping would pass by whatever a user has put in the place of these methods."""
    return isinstance(learner, RoundLearner) and all(
        getattr(getattr(learner, name), "__func__", None) is getattr(RoundLearner, name)
        for name in ("ask", "tell", "choose", "learn")
    )


def acts_as_learner(candidate: object, *also: str) -> bool:
    """A wrapper or a study will do, so this goes by what it has."""
    has_calls = all(callable(getattr(candidate, name, None)) for name in ("ask", "tell", *also))
    return has_calls and isinstance(getattr(candidate, "game", None), Game)


def checkpoints_to(horizon: int) -> Ints:
    """The steps of a regret curve, spaced for both linear and log axes."""
    if (horizon := as_count(horizon, "horizon")) > MAX_HORIZON:
        raise ValueError(f"horizon must be at most {MAX_HORIZON:.0e}, not {horizon:.3g}")
    if horizon <= _CURVE_POINTS:
        return np.arange(1, horizon + 1)
    spacings = [spacing(1, horizon, _CURVE_POINTS // 2) for spacing in (np.linspace, np.geomspace)]
    return np.unique(np.round(spacings).astype(np.intp))


def warn_if_unsuited(learner: Player, world: World, horizon: int, stacklevel: int) -> None:
    """Warn of settings under which a simulation would not show what its user most likely wants to see."""
    if period := getattr(getattr(learner, "budget", None), "period", None):
        warnings.warn(
            f"a simulation's steps all come at once, so they share one {period}'s budget: to let it renew, "
            f"use Budget(amount, steps=...) with the steps of a {period}",
            stacklevel=stacklevel + 1,
        )
    if isinstance(learner, GCB) and not learner.rounds and world.fixed:
        steps = learner.first_exploit(means=world.now.law.means)
        if steps > horizon:
            warnings.warn(
                f"the horizon of {horizon:,} steps is too short for GCB, which first exploits after about "
                f"{steps:.2g} steps here: use Learner, or a smaller alpha",
                stacklevel=stacklevel + 1,
            )


@contextmanager
def progress_bar(progress: bool | None, **style: object) -> Iterator[Callable[[int], object]]:
    """Gives the function that moves the bar on. By default, it shows on a terminal after two seconds."""
    if progress is False:  # even a disabled bar takes a lock, which an interrupted worker process leaks
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(delay=2, leave=False, disable=False if progress else None, **style) as bar:
        yield bar.update
