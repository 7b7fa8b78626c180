import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cpmsolve as cpm
from cpmsolve._simulation._draws import Draws
from cpmsolve._simulation._environments import law_of
from cpmsolve.oracles import Assignment, Custom, Subset
from tests.conftest import at_release
from tests.reference import play

MEANS = np.array([[0.8, 0.3], [0.4, 0.7]])
LEARNERS = {
    "GCB": lambda game: cpm.GCB(game, alpha=8),
    "PEGE": lambda game: cpm.PEGE(game, schedule="instance_dependent", rate=0.4),
    "PEGE2": lambda game: cpm.PEGE2(game, horizon=1501),
    "BestSearch": lambda game: cpm.BestSearch(game, epsilon=0.1),
}


def game(**options):
    return cpm.Game(Assignment(2, 2, **options), cpm.AuditedSum(1))


@pytest.mark.parametrize("name", [*list(LEARNERS)[:2], *at_release(*list(LEARNERS)[2:])])
@pytest.mark.parametrize("maximize", [False, *at_release(True)])
def test_jumping_gives_the_curve_of_stepping_by_hand(name, maximize):
    """With no noise, the two must agree at every point."""
    jumping, stepping = (LEARNERS[name](game(maximize=maximize)) for _ in range(2))
    result = cpm.simulate(jumping, cpm.Replay([MEANS]), 1501)
    actions = play(stepping, [MEANS.ravel()] * 1501)
    regrets = np.cumsum([abs(a.solution.x @ MEANS.ravel() - (1.5 if maximize else 0.7)) for a in actions])
    assert not all(action.exploring for action in actions)
    assert result.curve.regret.to_numpy() == pytest.approx(regrets[result.curve.step - 1])
    assert (result.regret, result.curve.step.iloc[-1]) == (pytest.approx(regrets[-1]), 1501)
    assert len(result.curve) <= 1000
    assert (jumping.rounds, jumping.ask()) == (stepping.rounds, stepping.ask())


@pytest.mark.release
def test_jumping_has_the_law_of_stepping():
    shared = cpm.Game(Subset(2, 1), cpm.SemiBandit())

    class Stepping(cpm.GCB):
        def ask(self):  # a simulation skips no step of a learner that has its own
            return super().ask()

    def regrets(learner, seeds):
        world = cpm.Bernoulli([0.85, 0.15])
        runs = [cpm.simulate(learner(shared, alpha=3), world, 160, seed=seed) for seed in seeds]
        return np.round([run.regret for run in runs], 6)

    assert stats.ks_2samp(regrets(cpm.GCB, range(100)), regrets(Stepping, range(100, 150))).pvalue > 0.01


def test_a_budget_by_the_calendar_is_known_not_to_renew():
    learner = cpm.Learner(cpm.Game(Subset(2, 1), cpm.SemiBandit()), budget=cpm.Budget(9, period="week"))
    with pytest.warns(UserWarning, match="share one week's budget"):
        cpm.simulate(learner, cpm.Bernoulli([0.2, 0.8]), 2)


def test_a_seed_fixes_the_run():
    first, again, other = (
        cpm.simulate(LEARNERS["GCB"](game()), cpm.Beta(MEANS, 1), 10**5, seed=seed).regret
        for seed in (1, 1, 2)
    )
    assert first == again != other


SAMPLES = np.array([[10, 30], [30, 10], [30, 10], [30, 10]])


@pytest.mark.parametrize(
    ("environment", "variance", "correlation"),
    [
        (cpm.Bernoulli([25, 15]), 75, 0),
        (cpm.Beta([25, 15], 4), 15, 0),
        (cpm.Noisy([25, 15], 3), 9, 0),
        (cpm.Replay(SAMPLES), 75, -1),
    ],
)
def test_single_and_bulk_draws_have_the_stated_moments(environment, variance, correlation):
    law = law_of(environment, cpm.Game(Subset(2, 2), cpm.SemiBandit(), (10, 30)), 0)
    draws, steps, outcomes = Draws(np.random.default_rng(0)), np.arange(4000).repeat(2), np.tile([0, 1], 4000)
    for plays, values in (
        (1, law.once(draws, 2 * steps, outcomes)),
        (9, law.totals(draws.rng, steps, outcomes, 9)),
    ):
        pairs = values.reshape(-1, 2)
        assert 10 * plays <= values.min() <= values.max() <= 30 * plays
        assert pairs.mean(axis=0) / plays == pytest.approx([25, 15], abs=0.5)
        assert pairs.var(axis=0) / plays == pytest.approx([variance] * 2, rel=0.1)
        assert np.corrcoef(pairs.T)[0, 1] == pytest.approx(correlation, abs=0.06)
        assert np.corrcoef(pairs[1:, 0], pairs[:-1, 0])[0, 1] == pytest.approx(0, abs=0.06)


def test_it_warns_when_gcb_would_never_exploit():
    with pytest.warns(UserWarning, match="too short for GCB"):
        cpm.simulate(cpm.GCB(game()), cpm.Bernoulli(MEANS), 100)


@pytest.mark.parametrize(
    ("environment", "horizon", "message"),
    [
        (cpm.Bernoulli(2 * MEANS), 10, r"1.6 for \(0, 0\), outside the game's bounds"),
        (cpm.Bernoulli([0.5]), 10, "shape"),
        (cpm.Replay([MEANS, -MEANS]), 10, "samples"),
        (MEANS, 10, "environment must be"),
        (cpm.Bernoulli(MEANS), 0, "horizon"),
        (cpm.Bernoulli(MEANS), 10**18, "at most"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(environment, horizon, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cpm.simulate(cpm.PEGE(game()), environment, horizon)


def test_late_steps_of_a_large_game_still_have_draws():
    draws = Draws(np.random.default_rng(0))
    draws.advance(10**15 * 10**6)
    assert draws.uniform(np.arange(10_000)).mean() == pytest.approx(0.5, abs=0.02)


def test_replayed_columns_are_read_by_label():
    learner = cpm.PEGE(cpm.Game(Subset(["a", "b", "c"], 1), cpm.SemiBandit()))
    result = cpm.simulate(learner, cpm.Replay(pd.DataFrame({"c": [1, 0.8], "a": [0, 0.1], "b": [0, 0]})), 50)
    assert result.best.items == learner.recommend().solution.items == ["c"]


def test_samples_with_labels_go_by_label_or_are_refused():
    named = cpm.Game(Subset(["a", "b"], 1), cpm.SemiBandit())
    shuffled = cpm.Replay([pd.Series({"a": 0.0, "b": 1}), pd.Series({"b": 0.8, "a": 0.2})])
    assert cpm.simulate(cpm.PEGE(named), shuffled, 1).best.value == pytest.approx(0.9)
    mistyped = cpm.Replay(pd.DataFrame({"B": [1], "A": [0]}))
    with pytest.raises(ValueError, match="unknown names: 'B'"):
        cpm.simulate(cpm.PEGE(named), mistyped, 1)
    assert cpm.simulate(cpm.PEGE(cpm.Game(Subset(2, 1), cpm.SemiBandit())), mistyped, 1).best.items == [0]


def test_noisy_outcomes_keep_their_moments_within_any_bounds():
    low, high = [None, 2, None, 0, 5, 0], [None, None, 8, 10, 5, 10]
    law = law_of(cpm.Noisy([5] * 6, [2] * 5 + [0]), cpm.Game(Subset(6, 1), cpm.SemiBandit(), (low, high)), 0)
    starts, outcomes = 6 * np.arange(20_000).repeat(6), np.tile(np.arange(6), 20_000)
    values = law.once(Draws(np.random.default_rng(0)), starts, outcomes).reshape(-1, 6)
    assert values.mean(axis=0) == pytest.approx([5] * 6, abs=0.06)
    assert values.std(axis=0) == pytest.approx([2, 2, 2, 2, 0, 0], rel=0.05)
    assert ((law.low <= values) & (values <= law.high)).all()


@pytest.mark.parametrize("kind", [cpm.Bernoulli, cpm.Beta])
def test_drawing_between_bounds_takes_known_outcomes_and_refuses_open_ones(kind):
    learner = cpm.PEGE(cpm.Game(Subset(2, 1), cpm.SemiBandit(), ([0, 0.4], [1, 0.4])))
    cpm.simulate(learner, kind([0.9, 0.4]), 300, seed=0)
    assert learner.estimate == pytest.approx([0.9, 0.4], abs=0.15)
    with pytest.raises(ValueError, match="those of 1 are open: use Noisy"):
        law_of(kind([0.5, 3]), cpm.Game(Subset(2, 1), cpm.SemiBandit(), (0, [1, None])), 0)


def test_simulate_goes_through_an_overridden_ask():
    class Counting(cpm.GCB):
        asks = 0

        def ask(self, **options):
            self.asks += 1
            return super().ask(**options)

    learner = Counting(game(), alpha=0.1)
    cpm.simulate(learner, cpm.Bernoulli(MEANS), 300, seed=0)
    assert learner.asks == 300


def test_skipped_steps_count_volumes_and_known_parts():
    weighed = game().replace(volume=[[1, 5], [1, 1]], known=[[0, 0], [0.25, 0]])
    jumping, stepping = (cpm.GCB(weighed, alpha=8) for _ in range(2))
    result = cpm.simulate(jumping, cpm.Replay([MEANS]), 1501)
    diagonals = sum((0, 0) in action.solution.items for action in play(stepping, [MEANS.ravel()] * 1501))
    assert (result.best.items, result.best.value) == ([(0, 1), (1, 0)], pytest.approx(2.15))
    assert 0 < diagonals < 700
    assert result.regret == pytest.approx(diagonals * (2.15 - 1.5))


def test_regret_against_an_unproved_best_is_said_to_be_so():
    heuristic = cpm.Game(Custom(lambda w: np.eye(2)[w.argmax()], 2, exact=False), cpm.SemiBandit())
    with pytest.warns(UserWarning, match="did not prove"):
        assert not cpm.simulate(cpm.Thompson(heuristic), cpm.Bernoulli([0.1, 0.9]), 3).proved
    with pytest.warns(UserWarning, match="did not prove"):
        assert "did not prove" in str(cpm.compare([cpm.Thompson], heuristic, cpm.Beta([0.1, 0.9]), 3, runs=1))
    assert cpm.simulate(cpm.PEGE(game()), cpm.Bernoulli(MEANS), 3).proved
