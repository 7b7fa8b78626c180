import math

import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Ranking, Subset
from tests.study.helpers import play, roster, skill, skills, teach


@pytest.mark.parametrize("maximize", [True, False])
def test_the_margin_is_the_loss_against_the_best_enumerated_alternative(path, maximize):
    study = cpm.Study(path, game := roster(s=1, maximize=maximize), learner=cpm.GCB)
    play(study, 24)
    ranked = game.oracle.top(skills(game), 24)
    for pair in game.oracle.labels:
        chosen = pair in ranked[0].items
        rival = next(each for each in ranked if (pair in each.items) != chosen)
        told = study.explain(pair)
        assert (told.chosen, told.observed, told.proved) == (chosen, 2, True)
        assert (told.estimate, told.margin) == pytest.approx(
            (skill(pair), abs(ranked[0].value - rival.value))
        )
        assert all(repr(item) in str(told) for item in set(rival.items) ^ set(ranked[0].items))


def test_an_item_that_every_solution_has_is_explained_so(path):
    told = cpm.Study(path, cpm.Game(Subset(2, 2), cpm.SemiBandit())).explain(0)
    assert told.margin == math.inf
    assert "every solution has it" in told.reason
    assert "belief" in str(told)


def test_the_plan_of_a_ranking_comes_in_rank_order(path):
    study = cpm.Study(path, cpm.Game(Ranking(list("abc")), cpm.TopItems(1)))
    teach(study, {"a": 0.2, "b": 0.9, "c": 0.5}, times=20)
    assert study.plan()["item"].tolist() == list("bca")
    assert study.plan()["amount"].tolist() == pytest.approx([1, 1 / math.log2(3), 0.5])
    assert "place 2 of 3" in study.explain("c").reason


def test_the_tables_agree_with_the_estimate_and_the_recommendation(path):
    study = cpm.Study(path, roster(), seed=0)
    play(study, 10)
    table, plan = study.estimates(), study.plan()
    assert list(zip(table["row"], table["col"], strict=True)) == study.game.oracle.labels
    assert table["estimate"].tolist() == study.estimate.tolist()
    assert table["estimate"].between(table["low"], table["high"]).all()
    assert table["observed"].sum() == 20
    assert list(zip(plan["row"], plan["col"], strict=True)) == study.recommend().solution.items
    assert table[table["chosen"]]["estimate"].tolist() == plan["estimate"].tolist()
