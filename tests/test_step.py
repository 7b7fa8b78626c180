"""A step's copies."""

from datetime import UTC, datetime

import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve._problem import Step
from cpmsolve.oracles import Subset
from cpmsolve.oracles._toolkit import Restrictions


@pytest.mark.parametrize("maximize", [True, False])
def test_a_charge_makes_an_item_worse_in_either_direction(maximize):
    step = Step(cpm.Game(Subset(3, 1, maximize=maximize), cpm.SemiBandit()))
    means = np.array([0.9, 0.5, 0.1])
    charged = step.charged(np.array([0.5, 0, 0.5]))
    assert charged.solve(means).items == [1]
    assert charged.value(charged.solve(means), means) == 0.5
    assert step.solve(means).items != [1]


def test_copies_keep_the_baseline_the_moment_and_the_charge():
    game, moment = cpm.Game(Subset(3, 1), cpm.SemiBandit(), max_changes=0), datetime(2030, 1, 1, tzinfo=UTC)
    baseline = game.oracle.best([1, 0, 0])
    limit = Restrictions(previous=baseline.indices, max_changes=0)
    step = Step(game, limit, baseline.indices, baseline=baseline, moment=moment)
    copy = step.charged(np.array([0, 0, 2.0])).priced(0).unlimited()
    assert (copy.baseline, copy.moment) == (baseline, moment)
    assert copy.solve(np.array([0.1, 0.5, 0.9])).items == [1]
