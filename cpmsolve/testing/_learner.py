"""The promises that every learner keeps, and that simulations and studies rely on."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from .._learners import BaseLearner, built
from .._problem import Action, AuditedSum, Game, History, SemiBandit, Step, require_game, told
from .._study._storage._codec import Codec
from ..oracles import Assignment, SolverError, Subset
from ..oracles._toolkit import Floats, as_count
from ._claims import require


def check_learner(
    learner: Callable[..., BaseLearner], game: Game | None = None, *, steps: int = 40, seed: int = 0
) -> None:
    """Check that a learner keeps the promises of `BaseLearner`.

    It plays several times over, with feedback that is late, out of order or lost.

    Args:
        learner: A class or a function of the game, as `compare` takes.
        game: The game to play. By default there are two small ones.
        steps: The length of each run.
        seed: That of the learner and of its feedback.

    Raises:
        AssertionError: If it breaks a promise, which the message names.
    """
    if game is not None:
        require_game(game)
    samples = (
        Game(Assignment(3, 3), AuditedSum(2)),
        Game(Subset(4, 2, maximize=False), SemiBandit(), (10, 30)),
    )
    for each in samples if game is None else [game]:
        trial = _Trial(learner, each, as_count(steps, "steps"), seed)
        expected = trial.play(lambda learner: learner)
        disturbances: dict[str, Callable[[BaseLearner], BaseLearner]] = {
            "the same seed and feedback give the same actions: draw random numbers from self.rng": copy.copy,
            "reading estimate, intervals() or recommend() changes no action": trial.looked_at,
            "a new learner that restores the state goes on as the old one does": trial.restored,
            "an ask that fails in the oracle changes nothing": trial.interrupted,
        }
        for promise, before_each_step in disturbances.items():
            _require(trial.play(before_each_step) == expected, promise)
        trial.check_the_rest()


class _Trial:
    def __init__(self, factory: Callable[..., BaseLearner], game: Game, steps: int, seed: int) -> None:
        self._oracle = copy.copy(game.oracle)  # so that its methods can be made to fail
        self._factory, self._steps, self._seed = factory, steps, seed
        self._game = game.replace(oracle=self._oracle)

    def new(self) -> BaseLearner:
        learner = built(self._factory, self._game, self._steps, self._seed)
        _require(isinstance(learner, BaseLearner), "a learner is a subclass of BaseLearner")
        assert isinstance(learner, BaseLearner)
        return learner

    def play(self, before_each_step: Callable[[BaseLearner], BaseLearner]) -> list[object]:
        """One run, whose actions come back in a form that can be compared."""
        rng, step = np.random.default_rng(self._seed), Step(self._game)
        self.learner, self.told = self.new(), []
        actions: list[object] = []
        middle = step.outcomes.middle
        low, high = (
            np.where(np.isfinite(end), end, middle + side)
            for end, side in zip(self._game.bounds, (-1, 1), strict=True)
        )
        for _ in range(self._steps):
            self.learner = learner = before_each_step(self.learner)
            action = learner.ask()
            self._check_action(action, step)
            actions.append((action.solution, action.observed, action.exploring))
            while (waiting := learner.pending()) and rng.random() < 0.7:
                action = waiting[rng.integers(len(waiting))]
                if rng.random() < 0.1:
                    learner.cancel(action, used=True)
                    continue
                y = action.rows @ rng.uniform(low, high)
                self.told.append(told(learner.ledger.find(action).asked, lambda: self._game, y))
                learner.tell(action, y)
        return actions

    def looked_at(self, learner: BaseLearner) -> BaseLearner:
        estimate, (low, high) = learner.estimate, learner.intervals()
        is_flat = isinstance(estimate, np.ndarray) and estimate.shape == (self._game.n,)
        _require(is_flat, "estimate has one number for each outcome, in a numpy array")
        _require(np.isfinite(estimate).all() and (low <= high).all(), "estimates and intervals are numbers")
        recommended = learner.recommend().solution
        _require(self._is_solution(recommended.x), "a recommendation is a solution of the game")
        return learner

    def restored(self, learner: BaseLearner) -> BaseLearner:
        codec, twin = Codec(self._game.oracle.labels, bytearray()), self.new()
        try:
            twin.restore(codec.loads(codec.dumps(learner.state())))
        except TypeError as error:
            raise AssertionError(f"a broken promise: the state is plain values. But {error}") from None
        twin.ledger.pending.update(learner.ledger.pending)
        return twin

    def interrupted(self, learner: BaseLearner) -> BaseLearner:
        """Let each solve of the next ask fail in turn, up to the third."""
        for solves in range(3):
            tried = self.restored(learner)
            with self._failing_after(solves), suppress(_Failure):
                tried.ask()
                break
            learner = tried
        return learner

    def check_the_rest(self) -> None:
        """A learner may refuse these with a `ValueError`, but must not ignore them."""
        learner, heir = self.learner, self.new()
        best = learner.recommend()
        _require(
            best.gap_bound(0.5) <= best.gap_bound(0.99), "a gap bound does not fall as the confidence rises"
        )
        for absent in learner.recommend().solution.items[:1]:
            with suppress(ValueError):
                items = learner.ask(unavailable=[absent]).solution.items
                _require(absent not in items, "an action leaves out what is unavailable: use step.solve")
        heir.relearn(History(self.told))
        self.looked_at(heir)

    def _check_action(self, action: Action, step: Step) -> None:
        _require(self._is_solution(action.solution.x), "an action is a solution of the game")
        solution, rows, n, size = action.solution, action.rows, self._game.n, step.view.audit_size
        audit = np.intersect1d(rows.indices, solution.indices)
        fits = size is None or len(audit) == size or len(solution.indices) <= size
        on_offer = fits and np.array_equal(step.play(solution, audit=audit).rows.dense(n), rows.dense(n))
        _require(on_offer, "an action asks only for the feedback that the game gives")

    def _is_solution(self, x: Floats) -> bool:
        with suppress(ValueError):
            return bool(self._oracle.solution(x))
        return False

    @contextmanager
    def _failing_after(self, solves: int) -> Iterator[None]:
        left = iter(range(solves))

        def failing(solve: Callable[..., object]) -> Callable[..., object]:
            def call(*arguments: object, **options: object) -> object:
                if next(left, None) is None:
                    raise _Failure
                return solve(*arguments, **options)

            return call

        methods = {name: failing(getattr(self._oracle, name)) for name in ("best", "top", "best_many")}
        vars(self._oracle).update(methods)
        try:
            yield
        finally:
            for name in methods:
                delattr(self._oracle, name)


class _Failure(SolverError):
    """A solver's failure, made on purpose."""


def _require(kept: object, promise: str) -> None:
    require(kept, f"a broken promise: {promise}")
