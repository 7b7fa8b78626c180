import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Custom, Ranking, SpanningTree, Subset
from tests.study.games import best_of
from tests.study.helpers import (
    TASKS,
    WORKERS,
    by_name,
    contents,
    exact,
    play,
    roster,
    skill,
    skills,
    sql,
    teach,
)


def items(*names):
    return cpm.Game(Subset(list(names), 2), cpm.AuditedSum(2))


def test_estimates_follow_names_when_workers_join_and_the_order_changes(path):
    study = cpm.Study(path, roster(), seed=0)
    teach(study, {(pair,): skill(pair) for pair in study.game.oracle.labels})
    before = by_name(study)
    study.update(roster(["eve", *WORKERS[::-1]], TASKS[::-1], capacity=2))
    after = by_name(cpm.Study(path))
    assert [after[pair] for pair in before] == pytest.approx(list(before.values()), abs=0.02)
    assert study.explain(("ann", "sales")).observed == 40
    assert study.explain(("eve", "sales")).observed == 0


def test_a_sum_still_speaks_of_those_who_stay_and_in_full_once_the_leaver_is_back(path):
    study = cpm.Study(path, items(*"abcd"), seed=0)
    teach(study, {"a": 0.2, "ab": 1.1, "ac": 0.5})
    study.update(items(*"dcb"))
    assert by_name(study)["b"] == pytest.approx(0.9, abs=0.05)
    assert by_name(study)["c"] == pytest.approx(0.3, abs=0.05)
    study.observe(["a", "d"], 1)  # late news of the leaver
    study.update(items(*"bad"))
    assert by_name(study)["a"] == pytest.approx(0.2, abs=0.05)
    assert study.history()["observed"].iloc[-1] == [["a", "d"]]


def test_an_action_asked_before_an_update_is_told_after_it(path):
    study = cpm.Study(path, items(*"ab"), seed=0)
    actions = [study.ask(day) for day in range(21)]
    study.update(cpm.Game(Subset(list("xyb"), 2), cpm.SemiBandit(), (0, 5)))
    assert [action.solution.items for action in cpm.Study(path).pending()] == [["a", "b"]] * 21
    with pytest.raises(ValueError, match="0 to 2"):
        study.tell(0, 3)
    study.cancel(actions.pop())
    for action in actions:
        study.tell(action, 1.5)
    assert by_name(study)["b"] == pytest.approx(1, abs=0.3)
    assert cpm.Study(path).estimate.tolist() == study.estimate.tolist()
    assert study.ask(3).solution.items == ["a", "b"]
    assert study.ask().id == 21


def test_an_undirected_edge_is_known_from_either_end(path):
    def trees(*edges):
        return cpm.Game(SpanningTree(nx.Graph(edges)), cpm.SemiBandit())

    study = cpm.Study(path, trees("ab", "bc", "ac"), seed=0)
    teach(study, {(("a", "b"),): 0.9, (("a", "b"), ("b", "c")): 1.0})
    study.update(trees("cb", "ba", "ca"))
    assert by_name(study)["b", "a"] == pytest.approx(0.9, abs=0.05)
    study.update(trees("cb", "ca"))
    assert by_name(study)["c", "b"] == pytest.approx(0.1, abs=0.05)


@pytest.mark.parametrize("learner", [cpm.GCB, cpm.PEGE])
def test_fixed_observers_keep_the_estimate_but_prove_nothing_until_a_new_round(path, learner):
    study = cpm.Study(path, roster(), learner=learner)
    play(study, 30)
    late = [study.ask() for _ in range(4)]
    study.update(game := roster(["eve", "cy", "bob", "ann"]))
    for action in late:
        study.tell(action, exact(action))
    study = cpm.Study(path)
    kept = {pair: mean for pair, mean in by_name(study).items() if pair[0] != "eve"}
    assert list(kept.values()) == pytest.approx([skill(pair) for pair in kept], abs=1e-6)
    assert study.learner.rounds == 0
    assert (study.intervals()[1] == 1).all()
    play(study, 12)
    assert study.learner.rounds >= 1
    assert study.estimate == pytest.approx(skills(game), abs=1e-6)


def test_gcb_keeps_the_rounds_of_unchanged_observers_and_asks_only_for_the_new_ones(path):
    study = cpm.Study(path, roster(s=1), learner=cpm.GCB)
    play(study, 36)
    study.update(roster(s=1, capacity=2))
    assert study.learner.rounds == 3
    study.update(roster(["eve", *WORKERS], s=1))
    assert {action.observed[0][0][0] for action in play(study, 9)} == {"eve"}
    assert study.learner.rounds == 3


def test_the_gap_bound_of_a_carried_estimate_holds_for_a_non_linear_reward(path):
    def game(names):
        oracle = Custom(
            lambda w: np.arange(len(w)) == w.argmax(),
            len(names),
            labels=names,
            reward=lambda x, means: (x @ means) ** 2,
            lipschitz=2,
        )
        return cpm.Game(oracle, cpm.Linear(lambda solution: solution.x, observers=np.eye(len(names))))

    study = cpm.Study(path, game(["a", "b"]), learner=cpm.PEGE)
    play(study, 8)
    study.update(larger := game(["a", "b", "c"]))
    chosen = study.recommend().solution
    assert study.estimate[:2] == pytest.approx([skill("a"), skill("b")])
    assert study.recommend().gap_bound() >= 1 - larger.oracle.value(chosen, skills(larger))


def test_another_learner_takes_over_the_feedback(path):
    study = cpm.Study(path, roster(s=1), learner=cpm.GCB, options={"alpha": 3})
    play(study, 48)
    study.update(study.game, learner=cpm.Learner)
    assert cpm.Study(path, learner=cpm.Learner).estimate == pytest.approx(skills(study.game), abs=0.2)
    with pytest.raises(ValueError, match="only its own observers"):
        study.update(study.game, learner=cpm.GCB)


def test_options_per_outcome_follow_names_and_a_new_name_needs_no_entry(path):
    table = pd.DataFrame({"size": [1, 2, None], "kind": pd.cut([1, np.nan, 9], 2)}, list("abc"))
    options = {"prior": [0.1, 0.5, 0.9], "features": table, "horizon": 50}
    study = cpm.Study(path, items(*"abc"), options=options)
    assert (
        cpm.Study(path, options=options).estimate.tolist()
        == cpm.Learner(study.game, **options).estimate.tolist()
    )
    study.update(game := items(*"cax"))
    expected = cpm.Learner(game, prior={"a": 0.1, "c": 0.9}, features=table.reindex(list("cax")))
    assert cpm.Study(path).estimate == pytest.approx(expected.estimate)
    study.update(game, options={"prior": [0.9, 0.1, 0.3], "features": None})
    assert cpm.Study(path).estimate == pytest.approx([0.9, 0.1, 0.3])
    assert study.learner.horizon == 50


def test_a_baseline_is_stored_in_any_form_and_keeps_those_who_stay(path):
    baseline = roster().oracle.best(np.eye(4, 3))
    study = cpm.Study(path, roster(), options={"baseline": baseline})
    assert cpm.Study(path, options={"baseline": baseline.items}).learner.baseline == baseline
    study.update(roster(["eve", "cy", "bob"]))
    assert set(cpm.Study(path).learner.baseline.items) == {("eve", "billing"), *baseline.items[1:]}


def test_a_ranking_that_is_the_baseline_keeps_its_order(path):
    study = cpm.Study(
        path, cpm.Game(Ranking(list("abcd")), cpm.TopItems(1)), options={"baseline": list("dbca")}
    )
    study.update(cpm.Game(Ranking(list("xabd")), cpm.TopItems(1)))
    assert study.learner.baseline.items == list("dbax")


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_a_prior_by_name_is_stored_and_carried_by_name(path, kind):
    cpm.Study(path, items(*"abc"), options={"prior": kind({"c": 0.9, "a": 0.1, "b": 0.5})})
    assert cpm.Study(path).estimate == pytest.approx([0.1, 0.5, 0.9])
    assert cpm.Study(path, items(*"ca"), update=True).estimate == pytest.approx([0.9, 0.1])


def test_a_late_report_on_an_exploiting_step_of_an_old_game_is_replayed(path):
    study = cpm.Study(path, roster(s=1), learner=cpm.PEGE, seed=0)
    play(study, 12)
    late = study.ask()
    assert not late.exploring
    study.update(roster(["eve", *WORKERS], s=1))
    play(study, 3)
    study.tell(late, 1)
    assert cpm.Study(path).estimate.tolist() == study.estimate.tolist()
    assert cpm.Study(path).ask().id == 16


def test_a_prior_keeps_the_names_that_are_still_to_come(path):
    study = cpm.Study(path, roster(), options={"prior": {("ann", "sales"): 0.2, ("zed", "sales"): 0.9}})
    study.update(roster(WORKERS[:3]))
    study.update(roster([*WORKERS, "zed"]))
    assert by_name(study)["zed", "sales"] == pytest.approx(0.9, abs=0.02)


def test_a_change_of_direction_must_be_asked_for(path):
    study = cpm.Study(path, roster(maximize=False))
    for call in lambda: study.update(roster()), lambda: cpm.Study(path, roster(), update=True):
        with pytest.raises(ValueError, match=r"seeks the lowest.*new_direction=True"):
            call()
    study.update(roster(), new_direction=True)
    assert cpm.Study(path).game.oracle.maximize


def test_another_learner_keeps_the_options_that_it_shares_and_drops_no_promise_unasked(path):
    baseline = list(zip(WORKERS, TASKS, strict=False))
    study = cpm.Study(path, roster(), options={"baseline": baseline, "max_loss": 3, "horizon": 9})
    with pytest.raises(ValueError, match="Thompson takes no max_loss"):
        study.update(roster(), learner=cpm.Thompson)
    with pytest.raises(TypeError, match="no 'maxloss' to remove"):
        study.update(roster(), options={"maxloss": None})
    study.update(roster(), learner=cpm.Thompson, options={"max_loss": None})
    assert cpm.Study(path).learner.baseline.items == baseline


def test_a_refused_or_empty_update_changes_nothing(path):
    study = cpm.Study(path, roster(), learner=cpm.GCB)
    study.tell(study.ask(), 2)
    before = contents(path)
    study.update(roster())
    for game, message in [
        (roster(4, 3), "none of the old names"),
        (roster(bounds=(0, 0.5)), "rule out earlier feedback"),
        (cpm.Game(roster().oracle, cpm.GroupSums({"one": ["ann"]})), "never seen|observ"),
    ]:
        with pytest.raises(ValueError, match=message):
            study.update(game)
    assert contents(path) == before
    assert study.game.oracle.labels == roster().oracle.labels
    assert study.ask().id == 1


def test_the_same_bounds_on_other_names_must_allow_earlier_feedback(path):
    def game(names):
        return cpm.Game(Subset(list(names), 1), cpm.SemiBandit(), (0, [1, 10]))

    study = cpm.Study(path, game("ab"))
    study.observe(["b"], 9)
    with pytest.raises(ValueError, match="rule out earlier feedback"):
        study.update(game("ba"))


def test_an_open_study_is_told_again_once_an_update_to_another_function_is_taken_back(path):
    mine, other = (cpm.Study(path, best_of(1)) for _ in range(2))
    action = mine.ask()
    other.update(best_of(2))
    with pytest.raises(ValueError, match="moved on"):
        mine.tell(action, 1)
    assert "Learner" in repr(mine)
    other.update(best_of(1))
    mine.tell(action, 1)
    assert not other.pending()


def test_another_open_study_follows_an_update(path):
    first, second = cpm.Study(path, roster()), cpm.Study(path)
    first.update(roster(WORKERS[:3]))
    assert {worker for worker, _ in second.ask().solution.items} == set(WORKERS[:3])


def test_an_update_takes_a_new_function_even_if_it_answers_the_probes_alike(path):
    calls = []

    def game(name):
        return cpm.Game(Custom(lambda w: calls.append(name) or w >= w.max(), 3), cpm.SemiBandit())

    study = cpm.Study(path, game("old"), learner=cpm.Thompson)
    study.update(game("new"))
    calls.clear()
    study.ask()
    assert set(calls) == {"new"}


def test_opening_with_update_moves_on_even_if_the_old_function_is_gone(path):
    def game(names):
        return cpm.Game(
            Custom(lambda w: w >= np.sort(w)[-2], len(names), labels=list(names)), cpm.TotalReward()
        )

    stale = cpm.Study(path, game("abc"), seed=0)
    teach(stale, {"a": 0.2, "ab": 1.1})
    for _ in range(2):
        assert by_name(cpm.Study(path, game("bcd"), update=True))["b"] == pytest.approx(0.9, abs=0.05)
    assert sql(path, "SELECT count(*) FROM games") == [(2,)]
    with pytest.raises(ValueError, match="moved on to another game"):
        stale.ask()


def test_after_an_update_no_solution_of_the_old_rules_is_played(tmp_path):
    means = np.array([0.9, 0.8, 0.7, 0.1, 0.1])
    with cpm.Study(tmp_path / "s.db", cpm.Game(Subset(5, 3), cpm.AuditedItems(1)), seed=0) as study:
        for _ in range(12):
            action = study.ask()
            study.tell(action, action.matrix @ means)
        study.update(cpm.Game(Subset(5, 2), cpm.AuditedItems(1)))
        assert {len(study.ask().solution.items) for _ in range(5)} == {2}
