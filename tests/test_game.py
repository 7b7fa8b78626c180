import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Solution, Subset


@pytest.mark.parametrize(
    "bounds", [([0, 1, 2], [5, 6, 7]), [(0, 5), (1, 6), (2, 7)], np.array([[0, 1, 2], [5, 6, 7]])]
)
def test_bounds_may_be_given_per_outcome(bounds):
    assert np.array_equal(cpm.Game(Subset(3, 1), cpm.SemiBandit(), bounds).bounds, [[0, 1, 2], [5, 6, 7]])


def test_an_end_may_be_open_and_two_ends_may_be_equal():
    game = cpm.Game(Subset(3, 1), cpm.SemiBandit(), [(0, None), (None, np.inf), (2, 2)])
    assert np.array_equal(game.bounds, [[0, -np.inf, 2], [np.inf, np.inf, 2]])


def test_bounds_of_an_assignment_may_be_a_table():
    game = cpm.Game(Assignment(2, 2), cpm.SemiBandit(), (0, [[1, 2], [3, 4]]))
    assert np.array_equal(cpm.GCB(game).estimate, [0.5, 1, 1.5, 2])


@pytest.mark.parametrize(
    "bounds", [(1, 0), (np.inf, np.inf), (0, -np.inf), (np.nan, 1), 1, (0, 1, 2), (0, [1, 2]), "ab"]
)
def test_bad_bounds_are_refused(bounds):
    with pytest.raises((ValueError, TypeError), match="bounds"):
        cpm.Game(Subset(3, 1), cpm.SemiBandit(), bounds)


class LargestOfThree:
    """The least that an oracle needs. It breaks ties by how often it was called."""

    n = 3

    def __init__(self, calls):
        self.calls = calls

    def best(self, weights):
        self.calls += 1
        tied = np.flatnonzero(weights == np.max(weights))
        x = np.eye(3)[tied[self.calls % len(tied)]]
        return Solution(x, x @ weights)


def test_a_learners_actions_do_not_depend_on_how_its_oracle_breaks_ties():
    def actions(earlier_calls):
        learner = cpm.GCB(cpm.Game(LargestOfThree(earlier_calls), cpm.SemiBandit()), alpha=0.01, tolerance=1)
        played = []
        for _ in range(30):
            played.append(learner.ask())
            learner.tell(played[-1], 1)
        return played

    assert not actions(0)[-1].exploring
    assert actions(0) == actions(1) == actions(2)


@pytest.mark.parametrize("bounds", [([0, 1], [5, 6]), [(0, 5), (1, 6)], ({1: 1, 0: 0}, [5, 6])])
def test_two_outcomes_take_bounds_in_the_same_forms(bounds):
    assert np.array_equal(cpm.Game(Subset(2, 1), cpm.SemiBandit(), bounds).bounds, [[0, 1], [5, 6]])


def test_replace_keeps_the_tables_as_they_were_when_the_game_was_made():
    volume, jobs = {"x": 1, "y": 2}, pd.DataFrame({"words": [10.0, 20.0]}, ["x", "y"])
    game = cpm.Game(Assignment(["ann"], jobs.index), cpm.SemiBandit(), volume=volume, col_features=jobs)
    volume["y"], jobs.loc["y", "words"] = 9, 99
    today = game.replace(known=1)
    assert (today.volume.tolist(), today.col_features["words"].tolist()) == ([1, 2], [10, 20])
