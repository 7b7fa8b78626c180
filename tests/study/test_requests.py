"""A study that serves an application's requests: features, forecasts, models of the user's, a budget, an old rule."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import cpmsolve as cpm
from cpmsolve.oracles import MILP, Assignment, Subset
from tests.study.helpers import contents, exact, play, roster, seen

PROVIDERS = ["small", "large"]


def table(number):
    rng = np.random.default_rng(number)
    columns = {
        "size": rng.random(2),
        "kind": ["text", None],
        "due": pd.to_datetime(["2026-03-02", "2026-03-09"]),
        "embedding": list(rng.random((2, 20))),
    }
    return pd.DataFrame(columns, [f"request {number}a", f"request {number}b"])


def request(number, features=None, **arguments):
    oracle = Assignment(PROVIDERS, list(table(number).index), capacity=2)
    features = table(number) if features is None else features
    return cpm.Game(oracle, cpm.SemiBandit(), col_features=features, **arguments)


def priced(number):
    return request(number, spend={"small": 1, "large": 4}, prior=[0.3, 0.4, 0.8, np.nan])


def serve(learner_at, steps):
    actions = []
    for number in range(1, steps):
        game = priced(number)
        old_rule = [("small", name) for name in game.oracle.labels.cols]
        actions.append(learner_at().ask(game=game, baseline=old_rule))
        if number % 5 == 0:
            learner_at().cancel(actions[-1].id, used=number % 10 == 0)
        else:
            learner_at().tell(actions[-1].id, exact(actions[-1]), ran=old_rule if number % 7 == 0 else None)
    learner = learner_at()
    return [(*seen(it), it.holdout) for it in actions], learner.gain(), learner.predict(priced(99)).tolist()


OPTIONS = {"budget": cpm.Budget(40, steps=10), "holdout": 0.3, "max_loss": 5}


@pytest.mark.release
def test_a_study_reopened_before_every_call_serves_as_a_learner_in_memory(path):
    plain = cpm.Learner(priced(0), seed=2, **OPTIONS)
    expected = serve(lambda: plain, 15)
    assert {holdout for *_, holdout in expected[0]} == {False, True}
    assert serve(lambda: cpm.Study(path, priced(0), options=OPTIONS, seed=2), 15) == expected
    study = cpm.Study(path)
    study.update(priced(0), options={"horizon": 500})  # which relearns
    assert study.learner.spending() == plain.spending()
    assert study.gain().so_far.proved


@pytest.mark.release
def test_a_second_handle_serves_as_a_learner_in_memory(path):
    plain = cpm.Learner(priced(0), seed=2, **OPTIONS)
    studies = itertools.cycle([cpm.Study(path, priced(0), options=OPTIONS, seed=2) for _ in range(2)])
    assert serve(lambda: next(studies), 8) == serve(lambda: plain, 8)


def test_a_key_that_is_a_date_spends_the_budget_of_its_month(path):
    game = cpm.Game(Subset(["only"], 1), cpm.SemiBandit(), spend=1)
    study = cpm.Study(path, game, options={"budget": cpm.Budget(2, period="month")})
    for key in "2026-03-02", "2026-04-01", "2026-03-31":
        study.ask(key)
    with pytest.raises(ValueError, match="budget"):
        cpm.Study(path).ask("2026-03-15")
    with pytest.raises(ValueError, match="used="):
        study.expire(keep=0)
    study.cancel(0, used=False)
    assert cpm.Study(path).ask("2026-03-15").id == 3


class Collector(cpm.BaseLearner):
    def __init__(self, game, *, seed=None):
        super().__init__(game, seed=seed)
        self.tables = []

    def choose(self, step):
        return step.play(step.solve(self.predict(step.game)))

    def learn(self, observation):
        self.tables.append(observation.col_features)

    def predict(self, game):
        assert type(game.col_features) is type(self.game.col_features)
        return np.zeros(game.n)


FORMS = {
    "frame": table,
    "array": lambda number: np.random.default_rng(number).random((2, 12)),
    "sparse": lambda number: sparse.csr_array(np.eye(2, 500, number)),
}


def cells(features):
    if isinstance(features, pd.DataFrame):
        return features.map(lambda cell: str(None if cell is np.nan else cell)).to_csv()
    return features.toarray().tolist() if sparse.issparse(features) else features.tolist()


@pytest.mark.parametrize("form", FORMS)
def test_observations_carry_the_user_s_features_live_on_a_second_handle_and_after_an_amendment(path, form):
    games = [request(number, FORMS[form](number)) for number in range(3)]
    first, second = cpm.Study(path, games[0], learner=Collector), cpm.Study(path, learner=Collector)
    plain = Collector(games[0])
    for asker, teller in (first, second), (plain, plain):
        for game in games[1:]:
            action = asker.ask(game=game)
            teller.tell(action.id, {action.solution.items[0]: 1})
    expected = [cells(FORMS[form](number)) for number in (1, 2)]
    for learner in plain, first.learner, second.learner:
        assert [*map(cells, learner.tables)] == expected
    first.amend(0, {("small", "request 1a"): 0})
    assert [*map(cells, second.learner.tables)] == expected


def test_functions_are_stored_as_the_mappings_that_they_give(path):
    def week(days):
        items = [(nurse, ward, day) for nurse in ("ann", "bo") for ward in ("icu", "er") for day in days]
        totals = cpm.GroupSums(lambda item: item[1])
        return cpm.Game(
            Subset(items, 3), totals, outcome_of=lambda item: item[:2], prior={("ann", "icu"): 0.8}
        )

    plain, first = cpm.Learner(week("mt"), seed=0), cpm.Study(path, week("mt"), seed=0)
    assert first.game.replace(oracle=week("wf").oracle).n == 8
    for asker, teller in (plain, plain), (first, cpm.Study(path)):
        action = asker.ask(game=week("wf"))
        teller.tell(action.id, dict(zip(["icu", "er"], exact(action), strict=True)))
    study = cpm.Study(path)
    assert study.estimate.tolist() == plain.estimate.tolist()
    assert seen(study.ask()) == seen(plain.ask())
    with pytest.raises(ValueError, match="outcome_of differs"):
        cpm.Study(path, week("mt").replace(outcome_of=lambda item: (item[0], "icu")))


@pytest.mark.parametrize("amounts", [False, True])
@pytest.mark.parametrize("known", [None, 0])
def test_a_model_keeps_its_amounts_and_whether_its_objective_is_a_guess(path, amounts, known):
    oracle = MILP(([[1, 1]], -np.inf, 3), bounds=(0, 2), objective=[0.9, 0.2])
    game = cpm.Game(oracle, cpm.GroupSums({"all": list(oracle.labels)}, amounts=amounts), known=known)
    cpm.Study(path, game, seed=0)
    study, plain = cpm.Study(path), cpm.Learner(game, seed=0)
    assert study.estimate.tolist() == plain.estimate.tolist()
    assert (study.ask().matrix != plain.ask().matrix).nnz == 0
    study.update(other := game.replace(known=0 if known is None else None))
    assert study.estimate.tolist() == cpm.Learner(other).estimate.tolist() != plain.estimate.tolist()


class Pooled(cpm.Model):
    def __init__(self):
        self.total, self.draws = 0.5, 1.0

    def learn(self, observation):
        self.total += observation.y.sum()
        self.draws += observation.matrix.sum()

    def posterior(self, step):
        return cpm.Posterior(np.full(step.game.n, self.total / self.draws), 1 / self.draws, 0.25)


def test_a_model_is_passed_again_and_is_never_changed(path):
    model = Pooled()
    plain = cpm.Thompson(roster(), model=Pooled(), seed=0)
    with cpm.Study(path, roster(), learner=cpm.Thompson, options={"model": model}, seed=0) as study:
        assert [*map(seen, play(study, 6))] == [*map(seen, play(plain, 6))]
    with pytest.raises(ValueError, match="pass the model again"):
        cpm.Study(path)
    study = cpm.Study(path, options={"model": model})
    assert (seen(study.ask()), model.draws) == (seen(plain.ask()), 1)
    study.update(roster(s=1))
    assert study.estimate == pytest.approx(plain.estimate)


@pytest.mark.release
def test_an_estimator_is_passed_again_and_all_but_ask_works_without_it(path, tmp_path):
    tree = pytest.importorskip("sklearn.tree").DecisionTreeRegressor(random_state=0)
    options = {"estimator": tree, "horizon": 99}
    games = [request(number, table(number)[["size"]]) for number in range(40)]
    plain = cpm.Learner(games[0], seed=0, **options)
    with cpm.Study(path, games[0], options=options, seed=0) as study:
        for learner in plain, study:
            for game in games[1:-1]:
                action = learner.ask(game=game)
                learner.tell(action, exact(action))
            last = learner.ask(game=games[1])
    assert b"sklearn" not in repr(contents(path)).encode()

    with cpm.Study(path) as bare:
        bare.tell(last, [1, 1]), plain.tell(last.id, [1, 1])
        bare.report(tmp_path / "report.html")
        with pytest.raises(ValueError, match=r"DecisionTreeRegressor.*pass the estimator again"):
            bare.ask()
    study = cpm.Study(path, options={"estimator": tree})
    assert study.predict(games[-1]).tolist() == plain.predict(games[-1]).tolist()
    assert seen(study.ask(game=games[-1])) == seen(plain.ask(game=games[-1]))
    assert not hasattr(tree, "tree_")
