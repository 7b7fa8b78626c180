import io
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse

import cpmsolve as cpm
from cpmsolve._plots import _feedback
from cpmsolve.oracles import Assignment, Subset
from tests.learners.bayesian import Stubborn

MEANS = 0.1 + 0.8 * np.eye(3)
NOT_MATHS = r"$\nonsense^$"  # drawing fails if this is parsed


def trained(oracle, steps=20, kind=cpm.Thompson):
    learner = kind(cpm.Game(oracle, cpm.SemiBandit()), seed=0)
    cpm.simulate(learner, cpm.Bernoulli(np.linspace(0.1, 0.9, oracle.n)), steps, seed=0)
    return learner


def test_a_simulation_draws_its_curve_and_leaves_matplotlib_alone(tmp_path):
    settings, had_pyplot = matplotlib.rcParams.copy(), "matplotlib.pyplot" in sys.modules
    result = cpm.simulate(cpm.PEGE(cpm.Game(Assignment(3, 3), cpm.AuditedSum(1))), cpm.Bernoulli(MEANS), 50)
    (line,) = result.plot(tmp_path / "regret.png").axes[0].lines
    assert np.array_equal(line.get_xydata(), result.curve.to_numpy())
    assert (tmp_path / "regret.png").read_bytes().startswith(b"\x89PNG")
    assert dict.items(matplotlib.rcParams) == dict.items(settings)
    assert ("matplotlib.pyplot" in sys.modules) == had_pyplot
    ax = Figure().add_subplot()
    assert result.plot(ax=ax) is ax.figure
    with pytest.raises(ValueError, match="do not cover PEGE"):
        result.plot(bounds=True)


@pytest.mark.filterwarnings("ignore:the horizon")
@pytest.mark.parametrize(("means", "theorems"), [(MEANS, 2), (np.full((3, 3), 0.5), 1)])
def test_the_theorems_that_apply_are_drawn_on_log_axes(means, theorems):
    learner = cpm.GCB(cpm.Game(Assignment(3, 3, partial=True), cpm.AuditedSum(1)))
    ax = cpm.simulate(learner, cpm.Bernoulli(means), 1000, seed=0).plot(bounds=True).axes[0]
    ends = [line.get_ydata()[-1] for line in ax.lines if "proved" in line.get_label()]
    assert ends == [learner.regret_bound(1000, given) for given in (None, means)[:theorems]]
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")


def test_a_comparison_draws_means_in_bands_under_literal_names():
    game, names = cpm.Game(Assignment(3, 3), cpm.AuditedSum(1)), [NOT_MATHS, "_old"]
    result = cpm.compare(dict.fromkeys(names, cpm.PEGE), game, cpm.Bernoulli(MEANS), 99, runs=3, seed=0)
    ax = result.plot(io.BytesIO()).axes[0]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == names
    assert ax.lines[1].get_ydata()[-1] == pytest.approx(result.summary().regret["_old"])
    assert len(ax.collections) == 2


def test_a_heat_map_puts_estimates_and_marks_on_their_pairs():
    allowed = np.array([[1, 1, 0], [1, 1, 1]], dtype=bool)
    learner = trained(Assignment([NOT_MATHS, "b"], 3, allowed=allowed))
    left, right = cpm.plot_estimates(learner, io.BytesIO()).axes[:2]
    low, high = learner.intervals()
    assert np.array_equal(left.images[0].get_array().mask, ~allowed)
    assert np.allclose(left.images[0].get_array()[allowed], learner.estimate)
    assert np.allclose(right.images[0].get_array()[allowed], high - low)
    centres = [box.vertices[:4].mean(axis=0).tolist() for box in left.collections[0].get_paths()]
    assert [([NOT_MATHS, "b"][int(y)], x) for x, y in centres] == learner.recommend().solution.items
    assert "belief" in right.get_title("left")


def test_a_large_sparse_heat_map_has_few_pixels_and_every_mark():
    allowed = sparse.eye_array(300) + sparse.eye_array(300, k=1)
    ax = cpm.plot_estimates(trained(Assignment(300, 300, allowed=allowed, backend="scipy"), 2)).axes[0]
    assert ax.images[0].get_array().shape == (250, 250)
    assert len(ax.collections[0].get_offsets()) == 300


def test_other_games_get_intervals_with_the_recommended_items_first():
    learner = trained(Subset([*range(59), NOT_MATHS], 30), 9, cpm.PEGE)
    ax = cpm.plot_estimates(learner, io.BytesIO()).axes[0]
    shown = [label.get_text() for label in ax.get_yticklabels()]
    assert set(shown[:30]) == set(map(str, learner.recommend().solution.items))
    assert ax.get_title("left") == "Estimate and 95% interval (proved): the first 40 of 60 items"


def test_feedback_is_averaged_in_groups_of_like_predictions():
    predicted = [2.0, 1.0] * 10 + [np.nan]
    history = pd.DataFrame({"predicted": predicted, "y": [3, 0, 2, 1] * 5 + [9]})
    means = _feedback.draw(history, None).axes[0].containers[0].lines[0]
    assert means.get_xydata().tolist() == [[1, 0.5], [2, 2.5]]


def test_a_large_heat_map_puts_like_rows_and_like_columns_side_by_side():
    kinds = np.resize([1.0, -1.0], 80)

    class TwoKinds(Stubborn):
        def likeness(self, step):
            return kinds[:, None], kinds[:, None]

    model = TwoKinds(0.5 + 0.4 * np.outer(kinds, kinds).ravel())
    figure = cpm.plot_estimates(cpm.Learner(cpm.Game(Assignment(80, 80), cpm.SemiBandit()), model=model))
    blocks = np.kron([[0.9, 0.1], [0.1, 0.9]], np.ones((40, 40)))
    assert np.allclose(figure.axes[0].images[0].get_array(), blocks)
