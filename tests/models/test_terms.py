"""Each term, against the law that its data were drawn from."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.special import expit

import cpmsolve as cpm
from cpmsolve._models import Additive
from cpmsolve._models._catalogue import Catalogue
from cpmsolve._models._items import OWN, ROW
from cpmsolve._models._terms import Effect, LowRank, OwnEffect, Term, default_terms
from cpmsolve._models._terms._nystrom import Nystrom
from cpmsolve._problem import Step
from cpmsolve.oracles import Assignment
from tests.conftest import at_release
from tests.models.data import SOLVERS, belief, items, observation, table, taught

FREE = None, None


def in_turns(game, sums, y, turns=8, **options):
    count = options.pop("count", 1)
    model = Additive(game.outcomes, **options)
    for part in np.array_split(np.arange(len(y)), turns):
        model.learn(observation(game, sums[part], y[part], count=count))
    return model


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("row_size", "own_size"), [(2, 0.3), (0.2, 1.5)])
def test_effects_give_the_best_linear_unbiased_predictions_of_the_true_mixed_model(
    solver, row_size, own_size
):
    rng, game, row = np.random.default_rng(0), table(60, 6, FREE), np.arange(360) // 6
    means, seen = (
        row_size * rng.normal(size=60)[row] + own_size * rng.normal(size=360),
        rng.integers(360, size=700),
    )
    y = rng.normal(means[seen])

    def terms(standing, **_):
        return OwnEffect(size=1), Effect(size=1), Effect(size=1, side=ROW)

    posterior = belief(in_turns(game, seen, y, terms=terms, dense_limit=SOLVERS[solver]), game)
    prior = 1 + row_size**2 * (row[:, None] == row) + own_size**2 * np.eye(360)
    gain = np.linalg.solve(prior[seen][:, seen] + np.eye(700), prior[seen]).T
    deviations = np.sqrt((prior - gain @ prior[seen]).diagonal())
    assert np.std((posterior.mean - gain @ y) / deviations) < 1 / 3
    assert np.sqrt(posterior.variance).mean() == pytest.approx(deviations.mean(), rel=0.2)


def test_a_new_linear_term_is_a_basis_and_a_line():
    @dataclass(frozen=True, eq=False, kw_only=True)
    class Parity(Term):
        def basis(self, items, calibration):
            return items.place % 2, np.array([[-1.0], [1.0]])

    def terms(standing, **options):
        return *default_terms(standing, **options), Parity(size=1)

    game, seen = items(42), np.arange(40)
    model = taught(game, seen, 0.2 + 0.6 * (seen % 2), count=100, terms=terms)
    assert belief(model, game).mean[40:] == pytest.approx([0.2, 0.8], abs=0.03)


def hidden_traits(rank, rng, size=40):
    left, right = rng.normal(size=(2, size, rank))
    return expit((left @ right.T).ravel() / max(rank, 1) ** 0.5 + rng.normal(0, 0.1 if rank else 1, size**2))


def without_low_rank(standing, **options):
    return tuple(term for term in default_terms(standing, **options) if not isinstance(term, LowRank))


@pytest.mark.parametrize(("rank", "sum_size", "most"), [(2, 1, 0.45), (2, 3, 0.6), (0, 1, 1.04)])
def test_hidden_traits_predict_unseen_pairs_and_cost_nothing_where_there_are_none(rank, sum_size, most):
    rng, game = np.random.default_rng(0), table(40, 40)
    means, unseen = hidden_traits(rank, rng), rng.random(1600) < 0.4
    sums = rng.choice(np.flatnonzero(~unseen), (1500, sum_size))
    y = rng.binomial(20, means[sums]).sum(axis=1) / 20
    ours, plain = (
        belief(in_turns(game, sums, y, 15, count=20, dense_limit=0, terms=terms), game)
        for terms in (default_terms, without_low_rank)
    )
    assert np.std((ours.mean - means)[unseen]) < most * np.std((plain.mean - means)[unseen])
    low, high = ours.interval(1.96)
    assert 0.92 <= np.mean((low <= means) & (means <= high)) <= 0.995


def test_a_newcomer_is_placed_among_the_traits_by_a_few_reports():
    rng, everyone, first = np.random.default_rng(1), table(40, 40), table(39, 40)
    means = expit(np.outer(np.append(rng.normal(size=39), 1.5), rng.normal(size=40))).ravel()
    seen = rng.integers(39 * 40, size=1500)
    model = in_turns(first, seen, rng.binomial(20, means[seen]) / 20, count=20, dense_limit=0)
    before, new = belief(model, everyone), 39 * 40 + np.arange(40)
    for part in np.array_split(np.tile(new[:10], 6), 6):
        model.learn(observation(everyone, part, means[part].round(2), count=100))
    after = belief(model, everyone)
    assert before.variance[new].mean() > 3 * before.variance[:-40].mean()
    assert np.std((after.mean - means)[new[10:]]) < 0.6 * np.std((before.mean - means)[new[10:]])
    rows, cols = model.likeness(Step(everyone))
    assert abs(np.corrcoef((rows @ cols.T).ravel(), means)[0, 1]) > 0.85


@pytest.mark.parametrize(("most", "error"), [(200, 0.002), (30, 0.02)])
def test_the_basis_gives_the_rational_quadratic_kernel_on_ranks(most, error):
    from scipy.spatial.distance import cdist
    from scipy.stats import rankdata

    features = np.random.default_rng(0).random((500, 3))
    standing = Catalogue(items(500, features=features).outcomes).standing
    row, basis = Nystrom.of((OWN,), standing, standing, np.ones(3), most).at(standing)
    ranks = rankdata(features, axis=0)
    distances = cdist(ranks, ranks, "sqeuclidean") / ranks.var(axis=0).sum()
    exact = 0.8 / (1 + distances / 2) + 0.2 / (1 + 20 * distances)
    assert np.abs(basis[row] @ basis[row].T - exact).mean() < error + 0.015  # the ranks are a sample's


@pytest.mark.release
def test_fifty_noise_columns_do_little_harm():
    rng, seen = np.random.default_rng(0), np.arange(600)
    features = rng.random((800, 52))
    means = np.sin(5 * features[:, 0]) + features[:, 1] ** 2
    y, errors = rng.normal(means[seen], 0.3), []
    for game in items(800, FREE, features=features[:, :2]), items(800, FREE, features=features):
        errors.append(np.std((belief(in_turns(game, seen, y, 20), game).mean - means)[600:]))
    assert errors[1] < min(2.5 * errors[0], 0.3 * means.std())


def jobs(names, features):
    return cpm.Game(
        Assignment(["ann", "bo"], names, capacity=len(names)), cpm.SemiBandit(), col_features=features
    )


def test_each_row_has_its_own_curved_response_to_features_which_new_names_inherit():
    def game(names, sizes, kinds):
        return jobs(names, pd.DataFrame({"size": sizes, "kind": kinds}, index=names))

    rng = np.random.default_rng(0)
    sizes, kinds = rng.uniform(0, 1e6, 300), rng.choice(["x", "y"], 300)
    means = np.append(0.9 - 0.8 * np.abs(sizes / 5e5 - 1), np.where(kinds == "x", 0.2, 0.8))
    sizes[::20] = np.nan
    model = taught(game(list(range(300)), sizes, kinds), np.arange(600), rng.normal(means, 0.03).clip(0, 1))
    predicted = belief(model, game(["a", "b", "c"], [1e5, 5e5, 9e5], ["x", "y", "y"])).mean
    assert predicted == pytest.approx([0.26, 0.9, 0.26, 0.2, 0.8, 0.8], abs=0.12)


@pytest.mark.release
def test_families_of_jobs_are_told_apart_where_no_smooth_curve_would():
    rng = np.random.default_rng(0)
    homes, suits_ann = rng.normal(size=(80, 2)), rng.random(80) < 0.5

    def game(families, tag):
        return jobs([(tag, job) for job in range(len(families))], rng.normal(homes[families], 0.005))

    families = np.arange(80).repeat(5)
    solved = 1.0 * np.append(suits_ann[families], ~suits_ann[families])
    model = taught(game(families, "old"), np.arange(800), solved)
    ann, bo = belief(model, game(range(80), "new")).mean.reshape(2, 80)
    assert np.mean((ann > bo) == suits_ann) > 0.8


@pytest.mark.parametrize("sign", [-1, *at_release(1)])
def test_one_handlers_results_tell_of_anothers_once_they_are_seen_to_be_alike_or_opposite(sign):
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 200)
    ann, game = 0.5 + 0.3 * np.sin(25 * x), jobs(list(range(200)), x[:, None])
    means, seen = np.append(ann, 0.5 + sign * (ann - 0.5)), rng.permutation(340)  # bo never gets the last 60
    predicted = belief(in_turns(game, seen, rng.normal(means[seen], 0.02)), game).mean
    assert np.corrcoef(predicted[340:], means[340:])[0, 1] > 0.8


@pytest.mark.parametrize("form", ["vectors", *at_release("columns", "sparse")])
def test_embeddings_teach_in_any_form(form):
    rng, kinds = np.random.default_rng(0), np.arange(80) % 2
    width = 30_000 if form == "sparse" else 1000
    vectors = (rng.random((2, width)) < 20 / width)[kinds] * rng.random((80, width)) + (
        rng.random((80, width)) < 20 / width
    )
    forms = {"columns": np.asarray, "sparse": csr_array, "vectors": lambda v: pd.DataFrame({"text": list(v)})}
    game = items(80, features=forms[form](vectors))
    predicted = belief(taught(game, np.arange(60), 0.2 + 0.6 * kinds[:60], count=10), game).mean[60:]
    assert predicted[1::2].min() > predicted[::2].max() + 0.1


def test_a_prior_is_followed_as_far_as_it_has_earned():
    rng, seen = np.random.default_rng(0), np.arange(150)
    means, y = (means := rng.uniform(0.1, 0.9, 300)), rng.binomial(10, means[:150]) / 10
    for prior, expected in (means, means), (1 - means, means), (rng.permutation(means), np.full(300, 0.5)):
        game = items(300, prior=prior)
        predicted = belief(in_turns(game, seen, y, count=10), game).mean
        assert np.abs(predicted - expected)[150:].mean() < 0.04


def test_a_baseline_only_tilts_the_prior():
    game = cpm.Game(Assignment(["a", "b"], ["x"], maximize=False), cpm.SemiBandit(), (0, None))
    mine, other = cpm.Learner(game, prior=[4, 4], baseline=[("a", "x")]).estimate
    assert 3 < mine < 4 < other < 5


def test_equal_times_are_one_name_whatever_their_type():
    noon = datetime(2020, 1, 1, 12, tzinfo=UTC)
    for first, second in (noon, pd.Timestamp(noon).tz_convert("Asia/Tokyo")), (noon, pd.Timestamp(noon)):
        learner = cpm.Learner(table(["ann"], [first, "other"]))
        learner.observe([("ann", first)], 0.9, count=1000)
        assert learner.predict(table(["ann"], ["other", second]))[1] == pytest.approx(0.9, abs=0.01)
