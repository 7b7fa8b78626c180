"""The user's own model, as `Learner(estimator=)` or `Game(prior=)`: what it is given, and how far it is trusted."""

import copy
import os
import pickle
import subprocess
import sys
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import cpmsolve as cpm
from cpmsolve._models import Additive
from cpmsolve._models._catalogue import Catalogue
from cpmsolve._models._estimator import Forecaster
from cpmsolve._problem import Observation, Rows, Step
from cpmsolve.oracles import Assignment, Subset
from tests.conftest import ROOT

pytestmark = pytest.mark.filterwarnings("error:the estimator failed")

HANDLERS = ["a", "b"]


class Spy(RegressorMixin, BaseEstimator):
    """It forecasts the mean, and notes the calls of all its clones."""

    fits: ClassVar[list] = []
    forecasts: ClassVar[list] = []

    def fit(self, x, y, sample_weight=None):
        self.fits.append((x, y, sample_weight))
        self.mean_ = np.average(y, weights=sample_weight)
        return self

    def predict(self, x):
        self.forecasts.append(x)
        return np.full(x.shape[0], self.mean_)


class Broken(RegressorMixin, BaseEstimator):
    def __init__(self, fault):
        self.fault = fault

    def fit(self, x, y):
        if self.fault == "fit":
            raise RuntimeError("no licence")
        return self

    def predict(self, x):
        if self.fault == "predict":
            raise KeyError("topic")
        return np.ones((len(x), 2)) if self.fault == "shape" else np.full(len(x), self.fault)


class Noise(RegressorMixin, BaseEstimator):
    def fit(self, x, y):
        return self

    def predict(self, x):
        return 1.0 * (np.sin(1e4 * np.asarray(x)[:, 0]) > 0)


class Unweighted(ClassifierMixin, BaseEstimator):
    def fit(self, x, y):
        self.share_ = y.mean()
        return self

    def predict(self, x):
        raise AssertionError("probabilities say more")

    def predict_proba(self, x):
        return np.tile([1 - self.share_, self.share_], (len(x), 1))


@pytest.fixture
def spy():
    Spy.fits.clear()
    Spy.forecasts.clear()
    return Spy()


def routing(table, handlers=HANDLERS, **options):
    names = table.index if isinstance(table, pd.DataFrame) else table.shape[0]
    oracle = Assignment(handlers, names, capacity=table.shape[0])
    return cpm.Game(oracle, cpm.SemiBandit(), col_features=table, **options)


def requests(seed, size=8):
    numbers = np.random.default_rng(seed).uniform(-1, 1, (size, 2))
    return pd.DataFrame(numbers, [f"{seed}.{place}" for place in range(size)], ["z", "x"])


def stripes(table):
    """Too fine for a kernel to learn from a few hundred reports."""
    return 1.0 * (np.sin(40 * table[["x"]]) > 0)


def truth(table):
    """By item: "a" succeeds on the stripes, and "b" between them."""
    on = stripes(table).to_numpy().ravel()
    return np.concatenate([on, 1 - on])


def seen(game, y, items=None, count=1):
    items = np.arange(game.n) if items is None else np.asarray(items)
    ones = np.ones(len(items))
    return Observation(game.outcomes, Rows.each(items), np.asarray(y, float), count * ones, 0 * ones)


def run(learner, steps, outcomes=truth, start=0, read=False):
    """The total outcome of each step."""
    totals = []
    for step in range(start, start + steps):
        table = requests(step + 1)
        action = learner.ask(game=routing(table))
        if read:
            learner.predict(routing(requests(1000 + step, 3)))
        totals.append((y := outcomes(table)[action.solution.indices]).sum())
        learner.tell(action, y)
    return np.array(totals)


class Trained:
    """A forecaster alone, without the model that weighs its forecasts."""

    def __init__(self, estimator, game, *observations):
        self.forecaster, self.catalogue = Forecaster(estimator, game.outcomes, None), Catalogue(game.outcomes)
        for observation in observations:
            self.learn(observation)

    def learn(self, *observations):
        reports = self.forecaster.learn(observations, self.catalogue.describe)
        return np.concatenate([each.items.forecast for each in reports])

    def forecast(self, game):
        return self.forecaster.forecast(game.outcomes, self.catalogue.describe(game.outcomes)).forecast


STANDING, FRESH = routing(requests(0)), routing(requests(999, 50))
KNOWING = make_pipeline(FunctionTransformer(stripes), LinearRegression())


def test_a_good_estimator_finds_what_the_kernel_cannot():
    alone, helped = (run(cpm.Learner(STANDING, seed=0, estimator=each), 20) for each in (None, KNOWING))
    assert alone[10:].mean() < 6
    assert helped[10:].mean() > 7.5


def test_a_good_prior_is_followed_from_the_first_request():
    table = requests(1)
    game = routing(table, prior=0.3 + 0.4 * truth(table))
    action = cpm.Learner(STANDING, seed=0, horizon=20).ask(game=game)
    assert action.solution.x @ truth(table) >= 7


def test_a_useless_prior_is_soon_ignored():
    rng, model = np.random.default_rng(0), Additive(STANDING.outcomes)
    for step in range(10):
        model.learn(seen(routing(requests(step + 1), prior=rng.random(16)), rng.random(16) < 0.5))
    low, high = (model.posterior(Step(FRESH.replace(prior=np.full(100, each)))).mean for each in (0.1, 0.9))
    assert abs(high.mean() - low.mean()) < 0.25


def test_an_estimator_of_noise_is_not_trusted():
    tables = [requests(step + 1) for step in range(20)]
    log = [seen(routing(table), np.concatenate([table.x > 0, table.x < 0])) for table in tables]
    errors = []
    for estimator in None, Noise():
        model = Additive(STANDING.outcomes, estimator=estimator)
        model.relearn(log)
        x = FRESH.col_features.x
        errors.append(np.abs(model.posterior(Step(FRESH)).mean - np.concatenate([x > 0, x < 0])).mean())
    assert errors[1] < errors[0] + 0.02


def test_trust_is_earned_from_a_log():
    model = Additive(STANDING.outcomes, estimator=KNOWING)
    model.relearn([seen(routing(requests(step + 1)), truth(requests(step + 1))) for step in range(15)])
    assert np.abs(model.posterior(Step(FRESH)).mean - truth(FRESH.col_features)).mean() < 0.1


@pytest.mark.parametrize("pieces", [1, 6, 60])
def test_no_forecast_has_seen_its_own_outcome(pieces):
    """One neighbour would give any outcome that it was trained on back exactly."""
    game, y = routing(requests(1, 300)), np.random.default_rng(0).random(600)
    order = np.random.default_rng(1).permutation(600)
    trained = Trained(KNeighborsRegressor(1), game)
    observations = [seen(game, y[items], items) for items in np.split(order, pieces)]
    if pieces == 60:
        forecasts = np.concatenate([trained.learn(each) for each in observations])
    else:
        forecasts = trained.learn(*observations)
    assert np.isfinite(forecasts[50:]).all()
    assert not (forecasts == y[order]).any()
    assert (trained.forecast(game) == y).mean() > 0.7


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("fit", "RuntimeError: no licence"),
        ("predict", "KeyError: 'topic'"),
        ("shape", "cannot reshape"),
        (np.nan, "forecasts nan"),
        (np.inf, "forecasts inf"),
        (40.0, "forecasts 40, far outside"),
    ],
)
def test_a_broken_estimator_changes_nothing_and_is_named_once(fault, cause):
    plain, learner = (cpm.Learner(STANDING, seed=0, estimator=each) for each in (None, Broken(fault)))
    with pytest.warns(UserWarning, match=cause) as caught:
        totals = run(learner, 4)
    assert len(caught) == 1
    assert totals.tolist() == run(plain, 4).tolist()
    assert learner.predict(FRESH).tolist() == plain.predict(FRESH).tolist()


def test_no_report_is_lost_where_warnings_are_errors():
    plain, model = (Additive(STANDING.outcomes, estimator=each) for each in (None, Broken("fit")))
    for each in plain, model:
        each.learn(seen(STANDING, truth(STANDING.col_features)))
    with pytest.raises(UserWarning, match="no licence"):
        model.posterior(Step(FRESH))
    assert model.posterior(Step(FRESH)).mean.tolist() == plain.posterior(Step(FRESH)).mean.tolist()


def test_each_handler_gets_a_fit_on_the_users_own_columns():
    table = requests(1, 12).assign(topic=["tax", "law", "tax"] * 4)
    game, y = routing(table), np.random.default_rng(0).random(24)
    by_name = make_column_transformer((OneHotEncoder(), ["topic"]), (StandardScaler(), ["x"]))
    pipeline = make_pipeline(by_name, Ridge())
    trained = Trained(pipeline, game, seen(game, y[:12], range(12)), seen(game, y[12:], range(12, 24)))
    assert not hasattr(pipeline[-1], "coef_")
    expected = [pipeline.fit(table, own).predict(table) for own in y.reshape(2, 12)]
    assert trained.forecast(game) == pytest.approx(np.concatenate(expected).clip(0, 1))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_arrays_and_sparse_matrices_stay_what_they_are(form):
    table, y = np.random.default_rng(0).random((12, 11)), np.linspace(0, 1, 12)
    game = routing(form(table), ["a"])
    kinds = []
    watching = FunctionTransformer(lambda x: kinds.append(sparse.issparse(x)) or x[:, [10]])
    trained = Trained(make_pipeline(watching, DecisionTreeRegressor()), game, seen(game, y))
    assert trained.forecast(game) == pytest.approx(y)
    assert set(kinds) == {form is not np.array}


def test_with_features_on_both_sides_one_fit_gets_them_side_by_side(spy):
    people = pd.DataFrame({"years": [1, 9], "z": [5, 6]}, HANDLERS)
    game = routing(requests(1, 4), row_features=people)
    Trained(spy, game, seen(game, np.linspace(0, 1, 8)))
    ((x, _, _),) = spy.fits
    assert list(x.columns) == ["years", "row_z", "col_z", "x"]
    assert x.years.tolist() == [1] * 4 + [9] * 4
    assert x.x.tolist() == 2 * game.col_features.x.tolist()


def test_the_learners_own_features_reach_it_by_the_names_of_shared_outcomes(spy):
    items = [f"{name}{use}" for name in "pqr" for use in (1, 2)]
    game = cpm.Game(Subset(items, 6), cpm.SemiBandit(), outcome_of=lambda item: item[0])
    learner = cpm.Learner(game, features=pd.DataFrame({"size": [3, 1, 2]}, list("rpq")), estimator=spy)
    learner.tell(learner.ask(), dict(zip(items, [0, 0, 0.5, 0.5, 1, 1], strict=True)))
    ((x, y, _),) = spy.fits
    assert (x["size"] == 1 + 2 * y).all()


def test_items_with_no_outcome_are_kept_from_it():
    names = [*range(60), None]
    game = cpm.Game(Subset(61, 61), cpm.SemiBandit(), outcome_of=names.__getitem__, features=np.arange(60))
    trained = Trained(LinearRegression(), game, seen(game, np.append(np.arange(60) / 60, 0)))
    assert trained.forecast(game)[:60] == pytest.approx(np.arange(60) / 60)


def test_counts_are_weights_and_sums_are_passed_over(spy):
    game = routing(requests(1, 8), ["a"], bounds=(0, 10))
    learner = cpm.Learner(game, estimator=make_pipeline(StandardScaler(), spy))
    items = list(game.oracle.labels)
    learner.observe(items[:2], 20)
    learner.observe({items[0]: 2}, 8, count=6)
    for item in items[1:5]:
        learner.observe([item], 1)
    ((_, y, weights),) = spy.fits
    assert y.tolist() == [4, 1, 1, 1, 1]
    assert weights.tolist() == [3, 0.5, 0.5, 0.5, 0.5]


@pytest.mark.parametrize(("classifier", "error"), [(LogisticRegression(), 0.01), (Unweighted(), 0.3)])
def test_a_classifier_learns_the_mean_of_ratings(classifier, error):
    game = routing(np.zeros((400, 1)), ["a"], bounds=(1, 5))
    trained = Trained(classifier, game, seen(game, np.tile([1, 2, 2, 3], 100)))
    assert trained.forecast(game) == pytest.approx(2, abs=error)


@pytest.mark.parametrize("classifier", [LogisticRegression(), RidgeClassifier(), KNeighborsClassifier()])
def test_a_handler_with_one_class_so_far_and_a_newcomer_get_their_means(classifier):
    x = STANDING.col_features.x
    trained = Trained(
        classifier, STANDING, seen(STANDING, x > 0, range(8)), seen(STANDING, 0 * x, range(8, 16))
    )
    a, b, newcomer = trained.forecast(routing(FRESH.col_features, [*HANDLERS, "c"])).reshape(3, -1)
    assert np.corrcoef(a, FRESH.col_features.x)[0, 1] > 0.3
    assert newcomer == pytest.approx((x > 0).mean() / 2)
    assert b == pytest.approx(newcomer / 9)


def test_an_estimator_that_refuses_gaps_does_without_those_rows():
    table = requests(1, 10)
    y, table.iloc[3, 0] = (table.x + 1) / 2, np.nan
    game = routing(table, ["a"])
    trained = Trained(LinearRegression(), game, seen(game, y))
    with pytest.warns(UserWarning, match="NaN"):
        forecasts = trained.forecast(game)
    assert np.delete(forecasts, 3) == pytest.approx(np.delete(y, 3))
    assert forecasts[3] == pytest.approx(y.mean())


def test_columns_that_were_empty_or_missing_are_gaps(spy):
    standing = routing(requests(0, 2).assign(topic=None), ["a"])
    older, bare = routing(requests(1, 2)[["x"]], ["a"]), cpm.Game(Assignment(["a"], 1), cpm.SemiBandit())
    later = routing(requests(2, 2).assign(topic=["tax", "law"]), ["a"])
    Trained(spy, standing, seen(standing, [0, 1]), seen(bare, [1]), seen(older, [0, 1]), seen(later, [0, 1]))
    ((x, _, _),) = spy.fits
    assert x.topic.fillna("-").tolist() == [*"----", "tax", "law"]
    assert x.z.isna().tolist() == [False, False, True, True, False, False]
    assert x.x.notna().all()


def test_refits_thin_out_and_take_turns(spy):
    game, rng = routing(requests(1, 4), list("abcd")), np.random.default_rng(0)
    trained, fits = Trained(spy, game), []
    for _ in range(200):
        trained.learn(seen(game, rng.random(16)))
        fits.append(len(spy.fits))
    assert np.diff(fits).max() == 1
    assert 4 <= fits[-1] - fits[99] <= 4 * 4  # a doubling is three times a quarter more
    assert min(len(y) for _, y, _ in spy.fits[-4:]) > 800 / 1.3


def test_the_training_set_is_bounded_and_keeps_the_latest_and_some_of_every_age(spy):
    game = routing(np.zeros((1000, 1998)), ["a"], bounds=(0, None))
    Trained(spy, game, *(seen(game, np.arange(1000) + 1000 * block) for block in range(6)))
    y = spy.fits[-1][1]
    assert len(y) == 2000
    assert y[1000:].tolist() == list(range(5000, 6000))
    assert np.bincount(y[:1000].astype(int) // 1000).min() > 150


def test_handlers_that_never_come_back_are_forgotten(spy):
    trained, sizes = Trained(spy, STANDING), []
    for step in range(10):
        game = routing(requests(1, 1), [f"{step}.{place}" for place in range(50)])
        trained.learn(seen(game, np.ones(50)))
        sizes.append(len(trained.forecaster.state()["experts"]))
    assert sizes[0] < sizes[5] == sizes[9]


def test_a_tell_reuses_the_forecasts_of_its_ask(spy):
    learner = cpm.Learner(STANDING, seed=0, estimator=spy)
    run(learner, 4)
    spy.forecasts.clear()
    table = requests(77)
    learner.tell(learner.ask(game=routing(table)), np.ones(8))
    assert sum(x.x.tolist() == table.x.tolist() for x in spy.forecasts) == len(HANDLERS)


def test_runs_repeat_whatever_is_read_and_the_users_object_is_left_alone():
    forest = make_pipeline(StandardScaler(copy=False), ExtraTreesRegressor(2))
    before = pickle.dumps(forest)
    quiet, curious = (cpm.Learner(STANDING, seed=0, estimator=forest) for _ in range(2))
    assert run(quiet, 5).tolist() == run(curious, 5, read=True).tolist()
    assert quiet.predict(FRESH).tolist() == curious.predict(FRESH).tolist()
    assert pickle.dumps(forest) == before


def test_a_restored_learner_goes_on_exactly_as_the_first():
    first, second = (cpm.Learner(STANDING, seed=0, estimator=ExtraTreesRegressor(2)) for _ in range(2))
    run(first, 6)
    assert b"sklearn" not in pickle.dumps(first.state())
    second.restore(copy.deepcopy(first.state()))
    assert run(first, 3, start=6).tolist() == run(second, 3, start=6).tolist()
    assert first.predict(FRESH).tolist() == second.predict(FRESH).tolist()


def test_a_state_restored_without_its_estimator_keeps_what_the_reports_say():
    tables = [requests(step + 1) for step in range(10)]
    log = [seen(routing(table), np.concatenate([table.x > 0, table.x < 0])) for table in tables]
    model, bare = Additive(STANDING.outcomes, estimator=DecisionTreeRegressor()), Additive(STANDING.outcomes)
    model.relearn(log)
    bare.restore(model.state())
    never = Additive(STANDING.outcomes)
    never.relearn(log)
    assert bare.posterior(Step(FRESH)).mean == pytest.approx(never.posterior(Step(FRESH)).mean, abs=0.02)


def test_a_study_goes_on_with_the_estimator_passed_again_and_is_read_without(tmp_path):
    options = {"estimator": ExtraTreesRegressor(2)}
    with cpm.Study(tmp_path / "whole.db", STANDING, options=options, seed=0) as whole:
        totals, expected = run(whole, 8), whole.predict(FRESH)
    with cpm.Study(tmp_path / "parts.db", STANDING, options=options, seed=0) as study:
        run(study, 5)
    with cpm.Study(tmp_path / "parts.db", options=options) as study:
        assert run(study, 3, start=5).tolist() == totals[5:].tolist()
        assert study.predict(FRESH).tolist() == expected.tolist()
    with cpm.Study(tmp_path / "parts.db") as study:
        assert study.predict(FRESH).mean() == pytest.approx(0.5, abs=0.15)
        with pytest.raises(ValueError, match="pass the estimator again"):
            study.ask()


@pytest.mark.parametrize("feedback", [cpm.TotalReward(), cpm.AuditedSum(2), cpm.GroupSums({"all": HANDLERS})])
def test_feedback_of_sums_alone_is_refused(feedback):
    with pytest.raises(ValueError, match=f"single items, but {type(feedback).__name__}"):
        cpm.Learner(STANDING.replace(feedback=feedback), estimator=Ridge())


@pytest.mark.parametrize("feedback", [cpm.TotalReward(), cpm.AuditedSum(1), cpm.AuditedItems(1)])
def test_a_sum_of_one_item_trains_it(feedback, spy):
    game = cpm.Game(Subset(4, 1), feedback, features=np.eye(4))
    learner = cpm.Learner(game, estimator=spy, seed=0)
    for step in range(5):
        learner.tell(learner.ask(), [step % 2])
    assert spy.fits[0][1].tolist() == [0, 1, 0, 1, 0]


@pytest.mark.parametrize(
    ("game", "estimator", "error", "cause"),
    [
        (cpm.Game(Subset(4, 2), cpm.SemiBandit()), Ridge(), ValueError, "features, and there are none"),
        (STANDING.replace(bounds=(0, None)), LogisticRegression(), ValueError, "bounds are open"),
        (STANDING, Ridge, TypeError, "must be a scikit-learn"),
        (STANDING, StandardScaler(), TypeError, "must be a scikit-learn"),
        (
            routing(sparse.eye_array(3), row_features=pd.DataFrame({"team": ["x", "y"]}, HANDLERS)),
            Ridge(),
            ValueError,
            "can join a sparse matrix",
        ),
    ],
)
def test_what_can_never_work_is_refused_with_the_reason(game, estimator, error, cause):
    with pytest.raises(error, match=cause):
        cpm.Learner(game, estimator=estimator)


@pytest.mark.release
def test_scikit_learn_is_imported_only_for_an_estimator():
    code = (
        "import sys, cpmsolve as cpm;"
        "cpm.Learner(cpm.Game(cpm.oracles.Subset(3, 1), cpm.SemiBandit(), features=[1, 2, 3])).ask();"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
