"""`outcome_of`, priors and spending: what a game makes of the layouts that users have."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve._problem import FeatureTable, Guesses
from cpmsolve.oracles import MILP, Assignment, Subset

NAN = np.nan


def shifts(nurses=("ida", "lev"), days=(0, 1), **options):
    labels = list(product(nurses, ["icu", "er"], days))
    return MILP((np.ones(len(labels)), 2, 2), names=labels, **options)


def week(feedback=None, oracle=None, **options):
    options = {"outcome_of": lambda label: label[:2]} | options
    return cpm.Game(oracle or shifts(), feedback or cpm.SemiBandit(), **options)


PAIRS = list(product(["ida", "lev"], ["icu", "er"]))
TABLE = pd.DataFrame([[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]], ["ida", "lev", "oli"], ["icu", "er"])


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_a_mapping_and_a_function_name_the_same_outcomes(form):
    by_mapping = week(outcome_of=form({label: label[:2] for label in shifts(days=range(3)).labels}))
    for outcomes in by_mapping.outcomes, week().outcomes:
        assert (outcomes.named.labels, outcomes.named.kind) == (PAIRS, "pairs")
        assert outcomes.name_of_item.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


def test_an_item_that_the_mapping_lacks_is_named():
    game = week(outcome_of={label: label[:2] for label in shifts().labels})
    with pytest.raises(ValueError, match=r"outcome_of lacks .*oli"):
        game.replace(oracle=shifts(["ida", "oli"]))


def test_an_item_with_no_outcome_is_bounded_at_zero_and_keeps_its_coefficient():
    oracle = MILP(([1, 1, 1], 1, 2), names=["a", "b", "fee"], objective=[0.2, 0.4, -30])
    game = cpm.Game(oracle, cpm.SemiBandit(), outcome_of={"a": "x", "b": "x", "fee": None})
    assert [end.tolist() for end in game.bounds] == [[0, 0, 0], [1, 1, 0]]
    assert game.known.tolist() == [0, 0, -30]
    assert game.outcomes.named.objective == pytest.approx([0.3])


@pytest.mark.parametrize(
    "given", [TABLE, TABLE.stack(), TABLE.stack().to_dict(), np.repeat([0.1, 0.2, 0.3, 0.4], 2)]
)
def test_every_argument_may_go_by_outcome_name(given):
    game = week(prior=given, known=given, spend=given, volume=given, bounds=(0, given))
    by_item = np.repeat([0.1, 0.2, 0.3, 0.4], 2)
    for flat in game.known, game.spend, game.volume, game.bounds[1]:
        assert flat.tolist() == by_item.tolist()
    assert game.outcomes.named.prior.tolist() == game.outcomes.named.high.tolist() == [0.1, 0.2, 0.3, 0.4]


def test_arguments_by_name_follow_a_newcomer():
    wages = {"ida": 1, "lev": 2, "oli": 3}
    game = week(prior=TABLE, known=TABLE, spend=wages, bounds=(0, TABLE), row_features=TABLE)
    later = game.replace(oracle=shifts(["lev"], [5])).replace(oracle=shifts(["oli", "ida"], [7]))
    assert later.known.tolist() == later.bounds[1].tolist() == [0.5, 0.6, 0.1, 0.2]
    assert later.outcomes.named.prior.tolist() == [0.5, 0.6, 0.1, 0.2]
    assert later.spend.tolist() == [3, 3, 1, 1]
    assert later.outcomes.named.row_features.numbers.tolist() == [[0.6, 0.5], [0.2, 0.1]]


def test_a_name_that_is_both_means_the_item():
    game = cpm.Game(Subset(["a", "b"], 1), cpm.SemiBandit(), outcome_of=lambda _: "a", known={"a": 1, "b": 2})
    assert game.known.tolist() == [1, 2]
    with pytest.raises(ValueError, match="known has no number for 'b'"):
        game.replace(known={"a": 1})


def test_a_prior_by_position_does_not_slip_onto_other_names():
    game = cpm.Game(Assignment(["p", "q"], ["r1"]), cpm.SemiBandit(), prior=[[0.2], [0.9]])
    assert np.isnan(game.replace(oracle=Assignment(["p", "q"], ["r2"])).outcomes.prior).all()
    later = game.replace(oracle=Assignment(["q", "p"], ["r2", "r1"]))
    np.testing.assert_equal(later.outcomes.prior, [NAN, 0.9, NAN, 0.2])


def test_a_learners_guesses_and_features_reach_names_that_come_later():
    game, later = week(), week(oracle=shifts(["oli", "ida", "noa"], [9])).outcomes
    guesses = Guesses({("ida", "er", 0): 0.7, ("oli", "icu"): 0.1}, game.oracle, game.outcomes)
    np.testing.assert_equal(guesses.over(later), [0.1, NAN, NAN, 0.7, NAN, NAN])
    features = FeatureTable(TABLE.stack(), game.outcomes).over(later)
    np.testing.assert_equal(features.numbers[:, 0], [0.5, 0.6, 0.1, 0.2, NAN, NAN])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": {"ida": 0.5}}, "prior has unknown names: 'ida'"),
        ({"prior": {("ida", "er"): 2}}, "outside the game's bounds"),
        ({"spend": -1}, "spend must not be negative"),
        ({"features": np.arange(8.0)}, "features differ between items"),
        ({"outcome_of": lambda label: None}, "nothing to learn"),
        ({"outcome_of": list}, "one name"),
        ({"outcome_of": PAIRS}, "a mapping or a function"),
    ],
)
def test_refusals_name_the_cause(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        week(**options)


def test_the_objective_is_a_guess_unless_it_is_known_or_out_of_bounds():
    oracle = MILP(([1, 1], 1, 1), objective=[100, 0])
    assert cpm.Game(oracle, cpm.SemiBandit(), (0, 200)).outcomes.objective.tolist() == [100, 0]
    np.testing.assert_equal(cpm.Game(oracle, cpm.SemiBandit(), (1, 200)).outcomes.objective, [100, NAN])
    for said in {"known": oracle.weights}, {"known": 0}, {"prior": [0.5, 0.5]}:
        game = cpm.Game(oracle, cpm.SemiBandit(), **said)
        game.require_usable_objective()
        assert game.outcomes.objective is None
    with pytest.raises(ValueError, match=r"objective has 100 for 0.*prior.*known"):
        cpm.Game(oracle, cpm.SemiBandit()).require_usable_objective()


class Listener(cpm.BaseLearner):
    """Plays the items with the highest weights, and keeps what it is told."""

    def __init__(self, game, weights=(0, 1, 0, 0, 0, 0, 1, 0)):
        super().__init__(game)
        self.weights, self.heard = np.array(weights, float), []

    def predict(self, game):
        return self.weights

    def choose(self, step):
        return step.play(step.solve(self.weights))

    def learn(self, observation):
        self.heard += zip(observation.observed, observation.y, observation.count, strict=True)


def test_feedback_by_outcome_name_goes_to_an_item_that_was_played():
    learner = Listener(week())
    y = {("ida", "icu"): 0.5, ("lev", "icu"): 0.2, ("lev", "er", 0): 1}
    learner.tell(learner.ask(), y, count={("ida", "icu"): 2, ("lev", "er"): 3})
    assert learner.heard == [
        ([("lev", "er", 0)], 1, 3),
        ([("ida", "icu", 1)], 0.5, 2),
        ([("lev", "icu", 0)], 0.2, 1),
    ]


def test_each_mention_of_an_outcome_in_a_sum_is_a_use():
    learner = Listener(week())
    learner.observe([("ida", "er"), ("ida", "er", 0), ("lev", "icu")], 2)
    assert learner.heard == [([("ida", "er", 0), ("ida", "er", 1), ("lev", "icu", 0)], 2, 1)]
    with pytest.raises(ValueError, match="more often"):
        learner.observe([("ida", "er")] * 3, 2)


def test_a_step_that_forgets_outcome_of_is_refused():
    learner = cpm.Learner(week())
    with pytest.raises(ValueError, match="no outcome_of"):
        learner.ask(game=cpm.Game(shifts(), cpm.SemiBandit()))
    assert len(learner.predict(cpm.Game(Assignment(["ida"], ["icu", "er"]), cpm.SemiBandit()))) == 2


@pytest.mark.parametrize(
    "groups",
    [lambda label: label[1], {"icu": [("ida", "icu"), ("lev", "icu"), ("oli", "icu")], "er": PAIRS[1::2]}],
)
def test_groups_go_by_a_function_or_by_outcome_name(groups):
    game = week(cpm.GroupSums(groups))
    for each in game, game.replace(feedback=game.view.groups):
        assert Listener(each).ask().observed == [[("ida", "icu", 1)], [("lev", "er", 0)]]


def test_a_newcomer_is_counted_or_named():
    later = shifts(["ida", "lev", "oli"])
    listed = week(cpm.GroupSums({"icu": [("ida", "icu"), ("lev", "icu")]}))
    with pytest.raises(ValueError, match=r"do not know .*oli"):
        listed.replace(oracle=later)
    with pytest.raises(ValueError, match=r"do not know .*oli"):
        Listener(listed).ask(game=week(listed.feedback, later))
    by_ward = week(cpm.GroupSums(lambda label: label[1] if label[1] == "icu" else None)).replace(oracle=later)
    assert Listener(by_ward, [0] * 9 + [1, 1, 0]).ask().observed == [[("oli", "icu", 1)]]


def test_a_new_row_is_named_but_a_new_column_is_not():
    game = cpm.Game(Assignment(["ida", "lev"], ["a"]), cpm.GroupSums({"team": ["ida"]}))
    assert game.replace(oracle=Assignment(["ida", "lev"], ["a", "b"])).n == 4
    with pytest.raises(ValueError, match=r"do not know .*oli"):
        game.replace(oracle=Assignment(["ida", "lev", "oli"], ["a"]))


def test_amounts_must_be_said_and_then_weigh_a_total():
    oracle = MILP((np.eye(2), [5, 3], [5, 3]), bounds=(0, 20))
    for amounts, row in (True, [5, 3]), (False, [1, 1]):
        game = cpm.Game(oracle, cpm.GroupSums({"ward": [0, 1]}, amounts=amounts))
        assert Listener(game, [1, 1]).ask().matrix.toarray().tolist() == [row]
    with pytest.raises(ValueError, match="needs `amounts`"):
        cpm.Game(oracle, cpm.GroupSums({"ward": [0, 1]}))


def test_an_objective_that_is_known_follows_the_model_and_any_other_known_part_stays():
    first, second = (MILP(([1, 1], 1, 1), objective=prices) for prices in ([5, 6], [7, 4]))
    for known, later in (first.weights, [7, 4]), ([1, 2], [1, 2]):
        assert cpm.Game(first, cpm.SemiBandit(), known=known).replace(oracle=second).known.tolist() == later
