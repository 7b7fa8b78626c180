import time

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import cpmsolve as cpm
from cpmsolve._problem import Step
from cpmsolve.observers import rank_greedy
from cpmsolve.observers._beta import squared_beta
from cpmsolve.observers._probe import Prober
from cpmsolve.observers._set import Round
from cpmsolve.observers._span import SpanSearch
from cpmsolve.observers._stopwatch import Stopwatch
from cpmsolve.oracles import (
    Assignment,
    Custom,
    Explicit,
    Matching,
    Ranking,
    ShortestPath,
    SpanningTree,
    Subset,
    TimeLimit,
)
from tests.reference import enumerated_beta, matchings

rank = np.linalg.matrix_rank


def separates(matrix, solutions):
    """Every difference of solutions lies in the row space."""
    return rank(np.vstack([matrix, solutions - solutions[0]])) == (rank(matrix) if len(matrix) else 0)


def all_rows_on_offer(game, solutions):
    """Where audits can be chosen, rows that span all the choices."""
    s, rows = Step(game).view.audit_size, [np.zeros((0, game.n))]
    for x in solutions:
        if s is not None and x.sum() > s:
            rows.append(np.diag(x))
        else:
            rows.append(Step(game).view.rows(game.oracle.solution(x)).dense(game.n))
    return np.vstack(rows)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(2, 4), st.booleans(), st.integers(0, 8))
def test_matchings_are_told_apart_exactly_when_their_feedback_allows(seed, rows, cols, partial, kind):
    allowed = np.random.default_rng(seed).random((rows, cols)) < 0.75
    solutions = matchings(rows, cols, partial=partial, allowed=allowed)
    assume(len(solutions) > 1 and (kind < 3 or solutions.sum(1).max() >= kind % 3 + 1))
    feedback = [cpm.TotalReward(), cpm.SemiBandit(), cpm.GroupSums({"a": [0], "b": [1, rows - 1]})]
    feedback += [audit(s) for audit in (cpm.AuditedSum, cpm.AuditedItems) for s in (1, 2, 3)]
    game = cpm.Game(Assignment(rows, cols, allowed=allowed, partial=partial), feedback[kind])
    if not separates(all_rows_on_offer(game, solutions), solutions):
        with pytest.raises(cpm.Unobservable):
            rank_greedy(game)
        return
    observers = rank_greedy(game)
    assert separates(observers.matrix.toarray(), solutions)
    assert observers.rank == rank(observers.matrix.toarray()) >= len(observers)
    for action in observers.actions:
        assert (solutions == action.solution.x).all(1).any()
        assert (action.matrix.toarray() <= action.solution.x).all()


@pytest.mark.parametrize("size", [2, 3, 6, 13])
def test_totals_of_complete_matchings_span_what_the_formula_says(size):
    observers = rank_greedy(cpm.Game(Assignment(size, size), cpm.TotalReward()))
    assert len(observers) == rank(observers.matrix.toarray()) == (size - 1) ** 2 + 1


SMALL_GAMES = {
    "totals": lambda: cpm.Game(Assignment(3, 3), cpm.TotalReward()),
    "partial totals": lambda: cpm.Game(Assignment(2, 4, partial=True), cpm.TotalReward()),
    "whole audits": lambda: cpm.Game(Assignment(3, 3), cpm.AuditedSum(3)),
    "forbidden pairs": lambda: cpm.Game(
        Assignment(3, 3, allowed=np.arange(9).reshape(3, 3) > 0), cpm.AuditedSum(2)
    ),
    "semi-bandit": lambda: cpm.Game(Subset(5, 2), cpm.SemiBandit()),
    "subset audits": lambda: cpm.Game(Subset(9, 4), cpm.AuditedSum(3)),
    "overlapping groups": lambda: cpm.Game(Subset(4, 2), cpm.GroupSums({1: [0, 1, 2], 2: [1, 2, 3]})),
    "top item": lambda: cpm.Game(Ranking(4), cpm.TopItems(1)),
    "ranking totals": lambda: cpm.Game(Ranking(4), cpm.TotalReward()),
    "signed": lambda: cpm.Game(Explicit([[1, -2, 0], [0, 3, 1], [2, 2, -1]]), cpm.TotalReward()),
}


@pytest.mark.parametrize("name", SMALL_GAMES)
def test_beta_is_never_below_the_enumerated_one(name):
    observers = rank_greedy(SMALL_GAMES[name]())
    enumerated = enumerated_beta(observers)
    assert (
        enumerated * (1 - 1e-9) <= observers.beta <= enumerated * (1 + 1e-9 if observers.beta_is_exact else 2)
    )


@pytest.mark.parametrize("shape", [(3, 3), (4, 6), (7, 5), (6, 8)])
def test_the_bound_on_a_blocks_beta_is_within_twice_the_enumerated_one(shape):
    for block in np.random.default_rng(0).integers(0, 3, (10, *shape)).astype(float):
        inverse = np.linalg.pinv(block)
        exact, is_exact = squared_beta(block, inverse, inverse @ block)
        bound, _ = squared_beta(block, inverse, inverse @ block, most_signs=0)
        assert is_exact
        assert exact * (1 - 1e-9) <= bound <= 4 * exact


@pytest.mark.release
def test_swapping_lowers_beta():
    ratios = []
    for size in range(9, 13):
        game = cpm.Game(Assignment(size, size), cpm.TotalReward())
        search = SpanSearch(Prober(game, Stopwatch()))
        search.run()
        ratios.append(rank_greedy(game).beta / Round.of(game, search.observers, proved=True).beta)
    assert np.mean(ratios) < 0.7


@pytest.mark.parametrize("feedback", [cpm.AuditedSum(3), cpm.SemiBandit()])
def test_sparse_problems_with_capacities_are_estimated_exactly_from_noiseless_feedback(feedback):
    rng = np.random.default_rng(0)
    allowed = scipy.sparse.coo_array(rng.random((60, 20)) < 0.2)
    game = cpm.Game(Assignment(60, 20, allowed=allowed, demand=2, partial=True), feedback)
    learner, means = cpm.GCB(game), rng.random(game.n)
    while not learner.rounds:
        action = learner.ask()
        learner.tell(action, action.matrix @ means)
    assert learner.estimate == pytest.approx(means)


def only_single_pairs_report(solution):
    return solution.x[None] if len(solution.indices) == 1 else []


@pytest.mark.parametrize("hints", [None, np.eye(9)])
def test_rare_informative_solutions_are_found(hints):
    game = cpm.Game(Assignment(3, 3, partial=True), cpm.Linear(only_single_pairs_report, observers=hints))
    assert rank(rank_greedy(game).matrix.toarray()) == 9


def test_an_informative_solution_that_is_never_best_is_found():
    feedback = cpm.Linear(lambda s: np.eye(2) if s.x[0] == 0.4 else [])
    (action,) = rank_greedy(cpm.Game(Explicit([[1, 0], [0, 1], [0, 0], [0.4, 0.4]]), feedback)).actions
    assert list(action.solution.x) == [0.4, 0.4]


def test_an_unobservable_game_names_what_is_never_seen():
    game = cpm.Game(Assignment(["ann", "bo", "cy"], ["a", "b", "c"]), cpm.GroupSums({"team": ["ann"]}))
    with pytest.raises(cpm.Unobservable, match=r"never seen: \('(bo|cy)', "):
        cpm.GCB(game)


def test_a_stalled_search_asks_for_observers():
    with pytest.raises(cpm.Unobservable, match=r"observers=.*never seen: 'b'"):
        rank_greedy(cpm.Game(Subset(["a", "b"], 1), cpm.Linear(lambda s: [1, 0])))


def test_a_listed_observer_must_be_a_solution():
    with pytest.raises(ValueError, match=r"observers has.*not a solution"):
        rank_greedy(cpm.Game(Subset(3, 1), cpm.Linear(lambda s: s.x, observers=[[1, 1, 0]])))


def test_a_non_linear_reward_needs_full_rank():
    solutions = matchings(3, 3)

    def bottleneck(x, means):
        return means[x > 0].min()

    oracle = Custom(
        lambda w: max(solutions, key=lambda x: bottleneck(x, w)), 9, reward=bottleneck, lipschitz=1
    )
    assert rank_greedy(cpm.Game(oracle, cpm.AuditedSum(2))).rank == 9
    with pytest.raises(cpm.Unobservable):
        rank_greedy(cpm.Game(oracle, cpm.TotalReward()))


def test_a_dense_search_past_its_limit_is_refused():
    with pytest.raises(ValueError, match=r"at most 2,000 outcomes.*Learner"):
        rank_greedy(cpm.Game(Assignment(50, 50), cpm.TotalReward()))


def test_groups_that_show_the_same_sum_do_no_harm():
    feedback = cpm.GroupSums({"all": range(6), "also all": range(6)})
    assert rank_greedy(cpm.Game(Subset(6, 1), feedback)).rank == 6


def test_a_search_stalls_cleanly_on_an_oracle_that_knows_only_two_solutions():
    rows = np.array([[1, 0], [0, 2], [1, 1.5]])
    oracle = Custom(
        lambda w: rows[np.argmax(rows @ w)],
        2,
        binary=False,
        second_best=lambda w: rows[np.argsort(-rows @ w, kind="stable")[1]],
    )
    with pytest.raises(cpm.Unobservable, match="observers="):
        rank_greedy(cpm.Game(oracle, cpm.Linear(lambda s: [1, 0])))


def test_an_item_that_is_on_top_only_inside_the_hull_is_seen():
    oracle = Explicit([[3, 0, 2], [0, 3, 2.1], [1.5, 1.5, 2.05]])
    assert rank_greedy(cpm.Game(oracle, cpm.TopItems(1))).rank == 3


def test_rows_that_cannot_be_inverted_are_refused_and_not_dropped():
    with pytest.raises(ValueError, match="badly scaled"):
        rank_greedy(cpm.Game(Subset(2, 1), cpm.Linear(lambda s: [[1e7, 1e7], [1e-7, 0]])))


@pytest.mark.parametrize(
    ("built_on", "used_on", "message"),
    [
        (Subset(4, 2), Subset(4, 3), "not a solution"),
        (Assignment(3, 3), Assignment(3, 3, partial=True), "cannot tell"),
        (Assignment(3, 3), Assignment(3, 3, maximize=False), None),
    ],
)
def test_observers_serve_another_oracle_only_if_they_fit_its_solutions(built_on, used_on, message):
    observers = rank_greedy(cpm.Game(built_on, cpm.TotalReward()))
    game = cpm.Game(used_on, cpm.TotalReward())
    if message is None:
        assert cpm.GCB(game, observers=observers).ask().solution == observers.actions[0].solution
    else:
        with pytest.raises(ValueError, match=f"another game.*{message}"):
            cpm.GCB(game, observers=observers)


@pytest.mark.parametrize("build", [rank_greedy, cpm.observers.rotation])
def test_an_oracle_in_place_of_a_game_is_refused(build):
    with pytest.raises(TypeError, match="game must be"):
        build(Assignment(3, 3))


AUDITABLE = {
    "square": lambda: Assignment(6, 6),
    "wide": lambda: Assignment(4, 7),
    "capacities": lambda: Assignment(3, 7, capacity=3),
    "a pair left out": lambda: Assignment(4, 4).without([(1, 2)]),
    "subset": lambda: Subset(40, 7),
    "ranking": lambda: Ranking(8),
    "explicit": lambda: Explicit([[1, 1, 0, 0, 0], [0, 2, 1, 1, 1], [1, 0, 0, 0, 0]]),
    "tree": lambda: SpanningTree(nx.petersen_graph()),
    "matching": lambda: Matching(nx.petersen_graph()),
    "path": lambda: ShortestPath(nx.grid_2d_graph(4, 4), (0, 0), (3, 3)),
}


@pytest.mark.parametrize("name", AUDITABLE)
@pytest.mark.parametrize("kind", [cpm.GCB, cpm.PEGE])
def test_audited_items_take_few_observers_and_one_round_shows_every_mean(name, kind):
    oracle = AUDITABLE[name]()
    learner, means = kind(cpm.Game(oracle, cpm.AuditedItems(3))), np.random.default_rng(0).random(oracle.n)
    while not learner.rounds:
        action = learner.ask()
        assert oracle.solution(action.solution.x) == action.solution
        assert action.matrix.nnz == min(3, len(action.solution.indices))
        assert action.solution.x[action.matrix.indices].all()
        learner.tell(action, action.matrix @ means)
    used = np.array([oracle.extreme(np.eye(oracle.n)[item]).x[item] > 0 for item in range(oracle.n)])
    assert learner.estimate[used] == pytest.approx(means[used])
    assert len(learner.observers) <= 1.5 * oracle.n / 3 + 1


@pytest.mark.parametrize("volume", [[1e6, 1, 1, 1e-3, 2, 5], [0, 1, 2, 3, 4, 5]])
def test_totals_tell_apart_what_solutions_are_worth_at_their_volumes(volume):
    game = cpm.Game(Assignment(2, 3), cpm.TotalReward(), volume=volume)
    observers, solutions = rank_greedy(game), matchings(2, 3)
    rows = observers.matrix.toarray()
    assert (rows == [action.solution.x * volume for action in observers.actions]).all()
    assert separates(rows > 0, solutions * (np.array(volume) > 0))
    with pytest.raises(ValueError, match="its volumes differ"):
        cpm.GCB(game.replace(volume=1), observers=observers)


def test_an_item_of_no_volume_need_not_be_seen():
    game = cpm.Game(Subset(3, 1), cpm.GroupSums({"seen": [0, 1]}), volume=[1, 2, 0])
    assert rank_greedy(game).rank == 2
    with pytest.raises(cpm.Unobservable, match="never seen: 2"):
        rank_greedy(game.replace(volume=1))


def slow_after(calls, clock):
    """An oracle whose solves take no time at first, and then a minute each."""
    solutions, count = matchings(3, 3), iter(range(10**6))

    def solve(weights):
        clock[0] += 60 * (next(count) >= calls)
        return solutions[np.argmax(solutions @ weights)]

    return Custom(solve, 9)


def test_a_time_limit_ends_the_search_or_only_its_improvement(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    for feedback in cpm.TotalReward(), cpm.SemiBandit():
        with pytest.raises(TimeLimit, match="within time_limit=5 s"):
            rank_greedy(cpm.Game(slow_after(2, clock), feedback), time_limit=5)
    assert rank_greedy(cpm.Game(slow_after(20, clock), cpm.TotalReward()), time_limit=5).rank == 5
    with pytest.raises(ValueError, match="time_limit must be"):
        rank_greedy(cpm.Game(Subset(3, 1), cpm.SemiBandit()), time_limit=0)


@pytest.mark.parametrize("progress", [None, False, True])
def test_away_from_a_terminal_progress_shows_only_when_asked_for(progress, capsys):
    rank_greedy(cpm.Game(Assignment(3, 3), cpm.TotalReward()), progress=progress)
    assert ("finding observers" in capsys.readouterr().err) == bool(progress)


@pytest.mark.parametrize("feedback", [cpm.TotalReward(), cpm.SemiBandit(), cpm.AuditedItems(1)])
def test_a_heuristic_gets_the_observers_that_it_can_find_and_no_proof(feedback):
    solutions = np.array([[1, 1, 0, 0], [0, 1, 1, 0]])
    heuristic = Custom(lambda weights: solutions[np.argmax(solutions @ weights)], 4, exact=False)
    learner = cpm.PEGE(cpm.Game(heuristic, feedback))
    assert separates(learner.observers.matrix.toarray(), solutions)
    assert not learner.observers.proved
    assert not learner.recommend().proved


@pytest.mark.parametrize("oracle", [Subset(0, 0), Assignment(0, 3)])
def test_a_game_with_no_outcomes_is_refused_with_the_cause(oracle):
    with pytest.raises(ValueError, match="no outcomes"):
        cpm.GCB(cpm.Game(oracle, cpm.SemiBandit()))


def test_a_heuristic_with_unknown_amounts_is_observed_but_proves_no_gap():
    oracle = Custom(lambda weights: 2 * np.eye(3)[np.argmax(weights)], 3, binary=False, exact=False)
    learner = cpm.PEGE(cpm.Game(oracle, cpm.SemiBandit()))
    for _ in range(6):
        action = learner.ask()
        learner.tell(action, action.matrix @ [0.1, 0.8, 0.3])
    assert learner.recommend().solution.items == [1]
    assert learner.recommend().gap_bound() == np.inf
