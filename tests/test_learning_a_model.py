"""A model with shared outcomes and an objective of its own, from end to end."""

from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import MILP, Assignment, Ranking, ShortestPath, Subset

WARDS, DAYS = ["icu", "er"], range(3)
SKILL = {("ida", "icu"): 0.9, ("ida", "er"): 0.2, ("lev", "icu"): 0.3, ("lev", "er"): 0.6}
SKILL |= {("noa", "icu"): 0.4, ("noa", "er"): 0.3, ("oli", "icu"): 0.2, ("oli", "er"): 0.95}
each_learner = pytest.mark.parametrize("learner_class", [cpm.Learner, cpm.Thompson])


def roster(nurses=("ida", "lev", "noa"), days=DAYS):
    """One nurse on each ward and day, and each on one ward at most."""
    shifts = list(product(nurses, WARDS, days))
    covered = [[shift[1:] == slot for shift in shifts] for slot in product(WARDS, days)]
    busy = [[shift[::2] == slot for shift in shifts] for slot in product(nurses, days)]
    return MILP([(covered, 1, 1), (busy, 0, 1)], names=shifts)


def week(feedback=None, **options):
    return cpm.Game(roster(), feedback or cpm.SemiBandit(), outcome_of=lambda shift: shift[:2], **options)


def pairs_of(solution):
    return {shift[:2] for shift in solution.items}


@pytest.mark.parametrize("feedback", [cpm.SemiBandit(), cpm.GroupSums(lambda shift: shift[1])])
def test_what_is_learned_carries_over_to_new_days_and_finds_a_newcomer(feedback):
    standing, rng = week(feedback), np.random.default_rng(0)
    learner = cpm.Learner(standing, horizon=40, seed=0)
    for number in range(40):
        nurses = ["ida", "lev", "noa", "oli"][: 3 + (number >= 15)]
        game = standing.replace(oracle=roster(nurses, range(3 * number, 3 * number + 3)))
        action = learner.ask(game=game)
        means = np.array([SKILL[shift[:2]] for shift in game.oracle.labels])
        learner.tell(action, action.matrix @ (rng.binomial(5, means) / 5), count=5)
    assert pairs_of(learner.recommend(game=game).solution) == {("ida", "icu"), ("oli", "er")}


@each_learner
@pytest.mark.parametrize(
    "oracle",
    [roster(), Assignment(3, 3), Subset(6, 2), Ranking(5), ShortestPath(nx.cycle_graph(6), 0, 3)],
    ids=lambda oracle: type(oracle).__name__,
)
def test_items_of_any_oracle_share_a_mean_and_one_without_an_outcome_has_none(learner_class, oracle):
    names = {label: [None, "a", "b"][place % 3] for place, label in enumerate(oracle.labels)}
    learner = learner_class(cpm.Game(oracle, cpm.SemiBandit(), outcome_of=names), seed=0)
    learner.observe(["a"], 0.8, count=500)
    learner.observe([oracle.labels[2]], 0.3, count=500)
    assert learner.estimate == pytest.approx(np.resize([0, 0.8, 0.3], oracle.n), abs=0.03)
    action = learner.ask()
    learner.tell(action, action.matrix @ learner.estimate)


def test_pins_absences_and_limits_on_change_count_the_variables():
    start = [(nurse, ward, day) for nurse, ward in [("lev", "icu"), ("noa", "er")] for day in DAYS]
    learner = cpm.Learner(
        week(prior={pair: SKILL[pair] for pair in SKILL}, max_changes=2), baseline=start, seed=0
    )
    items = learner.ask(pin=[("ida", "er", 0)], unavailable=[("lev", "icu", 2)]).solution.items
    assert set(items) - set(start) == {("ida", "er", 0), ("ida", "icu", 2)}


@pytest.mark.filterwarnings("ignore:the horizon of 200 steps is too short")
@pytest.mark.parametrize("learner_class", [cpm.GCB, cpm.PEGE, cpm.Learner])
def test_a_simulation_takes_means_by_outcome_name(learner_class):
    game = cpm.Game(Subset(6, 2), cpm.SemiBandit(), outcome_of=lambda item: f"kind {item // 2}")
    learner = learner_class(game, seed=0)
    cpm.simulate(learner, cpm.Bernoulli({"kind 0": 0.1, "kind 1": 0.9, "kind 2": 0.4}), 200, seed=0)
    assert learner.recommend().solution.items == [2, 3]


def test_each_use_of_an_outcome_is_a_draw_of_its_own():
    totals = []

    class Listener(cpm.Thompson):
        def learn(self, observation):
            totals.extend(observation.y)

    game = cpm.Game(Subset(2, 2), cpm.TotalReward(), outcome_of=lambda item: "coin")
    cpm.simulate(Listener(game, seed=0), cpm.Bernoulli({"coin": 0.5}), 40, seed=0)
    assert set(totals) == {0, 1, 2}


def test_a_study_stores_functions_as_mappings_and_imports_a_log_by_outcome_name(tmp_path):
    game = week(cpm.GroupSums(lambda shift: shift[1]))
    log = pd.DataFrame([(*pair, mean, 200) for pair, mean in SKILL.items() if pair[0] != "oli"])
    with cpm.Study(tmp_path / "s.db", game, seed=0) as study:
        study.import_log(
            log.set_axis(["nurse", "ward", "y", "count"], axis=1), items=["nurse", "ward"], count="count"
        )
        study.ask("week 1", game=game.replace(oracle=roster(["ida", "oli"])))
    with cpm.Study(tmp_path / "s.db") as study:
        study.tell(study.action("week 1"), {"icu": 2, ("oli", "er"): 1})
        assert pairs_of(study.recommend().solution) == {("ida", "icu"), ("lev", "er")}
        assert [len(group) for group in study.ask().observed] == [3, 3]
        with pytest.raises(ValueError, match="oli"):
            study.game.replace(oracle=roster(["ida", "oli"]))


def delivery(courier, post):
    return MILP(([1, 1], 1, 1), names=["courier", "post"], objective=[courier, post], maximize=False)


@each_learner
def test_the_objective_is_the_first_guess_and_comes_after_any_prior(learner_class):
    def first_plan(game, **options):
        return learner_class(game, seed=0, **options).recommend().solution.items

    for costs, cheap, dear in ((70, 30), "post", "courier"), ((30, 70), "courier", "post"):
        game, reversed_guess = cpm.Game(delivery(*costs), cpm.SemiBandit(), bounds=(0, 100)), costs[::-1]
        assert learner_class(game).estimate == pytest.approx(costs, abs=3)
        assert first_plan(game) == [cheap]
        assert first_plan(game, prior=reversed_guess) == [dear]
        assert first_plan(game.replace(prior=costs), prior=reversed_guess) == [cheap]


@pytest.mark.parametrize("learner_class", [cpm.Learner, cpm.Thompson, cpm.GCB])
def test_an_objective_outside_the_bounds_is_refused_until_it_is_explained(learner_class):
    game = cpm.Game(delivery(100, 0), cpm.SemiBandit())
    with pytest.raises(ValueError, match=r"objective has 100 for 'courier'.*prior.*known"):
        learner_class(game)
    assert learner_class(game.replace(known=game.oracle.weights)).recommend().solution.items == ["post"]


def test_a_steps_own_objective_is_checked_too_unless_the_learner_has_a_prior():
    game = cpm.Game(delivery(0.7, 0.3), cpm.SemiBandit())
    with pytest.raises(ValueError, match="objective has 100"):
        cpm.Learner(game).ask(game=game.replace(oracle=delivery(100, 0)))
    learner = cpm.Learner(game.replace(oracle=delivery(100, 0)), prior=[0.1, 0.9])
    assert learner.recommend().solution.items == ["courier"]


def test_known_prices_follow_the_next_model_to_and_from_a_week_with_none():
    priced, free = delivery(5, 1), delivery(0, 0)
    game = cpm.Game(free, cpm.SemiBandit(), known=free.weights)
    for oracle in priced, free, priced:
        game = game.replace(oracle=oracle)
        assert game.known.tolist() == oracle.weights.tolist()
    assert not cpm.Game(free, cpm.SemiBandit(), known=0).replace(oracle=priced).known.any()
