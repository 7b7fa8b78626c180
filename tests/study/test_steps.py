"""Each step brings its own problem, and feedback is taken as it comes."""

import os
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import MILP, Assignment, Custom, ShortestPath, Subset
from tests.conftest import ROOT
from tests.learners.test_reports import ANN, BO, CY, QUEUES, STAFF, Listener, game
from tests.study.games import GAMES
from tests.study.helpers import contents, exact, roster, seen, skill, sql

CITY = nx.grid_2d_graph(6, 6)
FIRST_DAY = date(2026, 3, 2)


def tickets(day):
    rng, names = np.random.default_rng(day), [f"{day}-{place}" for place in range(3 + day % 2)]
    kinds = pd.Categorical(rng.choice(["bug", "bill", None], len(names)), ["bug", "bill"])
    table = pd.DataFrame({"size": rng.random(len(names)), "kind": kinds}, names)
    oracle = Assignment(names, ["ann", "bo"], demand=2)
    return cpm.Game(oracle, cpm.AuditedItems(2), row_features=table, known={"ann": 0.1 * day, "bo": 0})


def trips(day):
    oracle = ShortestPath(CITY, (day % 3, 0), (5, day % 6))
    return cpm.Game(oracle, cpm.SemiBandit(), (0, None))


def rosters(day):
    oracle = Assignment([*STAFF, f"temp {day // 4}"], QUEUES)
    return cpm.Game(
        oracle, cpm.AuditedItems(2), volume={"x": 1 + day % 3, "y": 2}, change_cost=0.1, max_changes=1
    )


def functions(day):
    oracle = Custom(lambda w: w >= np.sort(w)[-1 - day % 3], 5, labels=[day + place for place in range(5)])
    return cpm.Game(oracle, cpm.SemiBandit())


STREAMS = pytest.mark.parametrize("stream", [tickets, trips, rosters, functions])


def month(learner_at, stream, days=10):
    """Feedback comes a day late, by label, in part and with counts."""
    actions = []
    for day in range(days):
        actions.append(learner_at().ask(game=stream(day)))
        if day % 5 == 2:
            learner_at().observe(
                {actions[-1].solution.items[0]: 2}, 0.5, count=3, time=FIRST_DAY + timedelta(2 * day)
            )
        if day:
            items = actions[-2].solution.items[: 1 + day % 2]
            ran = items if day % 4 == 0 else None
            learner_at().tell(actions[-2].id, {item: skill(item) for item in items}, count=day, ran=ran)
    return [*map(seen, actions)], learner_at().predict(stream(days)).tolist()


@STREAMS
@pytest.mark.parametrize("learner", [cpm.Learner, cpm.Thompson])
@pytest.mark.release
def test_a_study_reopened_before_every_call_with_other_games_acts_as_a_learner_in_memory(
    path, tmp_path, stream, learner
):
    kept, plain = (
        cpm.Study(tmp_path / "open.db", stream(0), learner=learner, seed=1),
        learner(stream(0), seed=1),
    )
    expected = month(lambda: plain, stream)
    assert month(lambda: cpm.Study(path, stream(0), learner=learner, seed=1), stream) == expected
    assert month(lambda: kept, stream) == expected


@pytest.mark.release
@pytest.mark.parametrize("name", GAMES)
def test_a_step_of_each_kind_of_game_is_replayed_from_what_was_stored(file, name):
    standing, plain = GAMES[name](), cpm.Thompson(GAMES[name](), seed=0)
    study = cpm.Study(file, standing, learner=cpm.Thompson, seed=0)
    for learner in study, plain:
        for volume in 2, np.arange(standing.n):
            action = learner.ask(game=standing.replace(volume=volume))
            learner.tell(action, exact(action))
    assert seen(cpm.Study(file).ask()) == seen(plain.ask())


@STREAMS
def test_relearning_keeps_the_times_the_clock_and_the_solution_in_force(path, stream):
    study = cpm.Study(path, stream(0), learner=Listener)
    month(lambda: study, stream)
    (last,) = study.pending()
    study.tell(last, {}, ran=last.solution.items[:1])
    study.ask(FIRST_DAY + timedelta(30), game=stream(10))
    before = study.learner
    study.amend(0, {item: 0 for (item,) in study.history()["observed"].iloc[0]})
    sql(path, "DELETE FROM snapshot")
    for after in study.learner, cpm.Study(path, stream(0), learner=Listener).learner:
        assert after.times == before.times
        assert after.ledger.state() == before.ledger.state()
    assert before.ledger.clock.now >= 30


def test_relearning_keeps_what_the_features_of_past_games_taught(path):
    def jobs(day):
        sizes = pd.DataFrame(
            {"size": np.random.default_rng(day).random(4)}, [(day, "job", job) for job in range(4)]
        )
        return cpm.Game(Subset(list(sizes.index), 3), cpm.SemiBandit(), features=sizes)

    study = cpm.Study(path, jobs(0), seed=0)
    for day in range(1, 16):
        action = study.ask(game=jobs(day))
        study.tell(action, action.matrix @ (0.1 + 0.8 * jobs(day).features["size"]), count=20)
    study.amend(action, {})
    assert cpm.Study(path).predict(jobs(99)) == pytest.approx(
        0.1 + 0.8 * jobs(99).features["size"].to_numpy(), abs=0.12
    )


def test_the_gain_so_far_survives_relearning(path):
    standing = game(cpm.AuditedItems(2), known={"ann": 0, "bo": 0.2, "cy": 0.5}, change_cost=0.05)
    study = cpm.Study(path, standing, options={"baseline": [ANN, BO], "half_life": np.inf}, seed=0)
    for day in range(9):
        today = standing.replace(volume={"x": 1 + day, "y": 2}) if day % 2 else None
        action = study.ask(game=today, unavailable=STAFF[day % 4 :][:1])
        if day == 4:
            study.cancel(action, used=False)
        elif day < 8:
            exact = {item: skill(item) for item in standing.oracle.labels}
            study.tell(action, exact, count=10**6, ran=[ANN, CY] if day == 3 else None)
    before = study.gain().so_far.estimate
    study.amend(0, exact, count=10**6 + 1)
    assert cpm.Study(path).gain().so_far.estimate == pytest.approx(before, abs=0.01)
    assert abs(before) > 0.1


def test_the_gain_of_the_latest_step_keeps_its_pins(path):
    standing = cpm.Game(Subset(4, 2), cpm.SemiBandit(), ([0, 1, 2, 4], [0, 1, 2, 4]))
    study = cpm.Study(path, standing)
    study.ask(baseline=[0, 1], pin=[0])
    assert study.gain().estimate == 4 - 1


def test_the_gain_is_of_the_game_that_is_given_and_otherwise_of_the_latest_step(path):
    def trip(*edges, volume=1):
        oracle = ShortestPath(nx.Graph(edges), "a", "b")
        costs = [3 if "c" in edge else 1 for edge in oracle.labels]
        return cpm.Game(oracle, cpm.SemiBandit(), (costs, costs), volume=volume)

    study = cpm.Study(path, standing := trip("ab", "ac", "cb"))
    study.ask(game=trip("ab", "ac", "cb", volume=2), baseline=[("a", "c"), ("c", "b")])
    assert (study.gain().estimate, study.gain(game=standing).estimate) == (10, 5)
    assert cpm.Study(path, trip("cb", "ac", "ab")).gain().estimate == 10


def test_unanswered_asks_do_not_put_their_games_into_the_snapshot(file):
    def snapshot_size(answered):
        town = nx.grid_2d_graph(12, 12)
        standing = cpm.Game(ShortestPath(town, (0, 0), (0, 1)), cpm.SemiBandit(), volume=2)
        file.unlink(missing_ok=True)
        with cpm.Study(file, standing, learner=cpm.Thompson, seed=0) as study:
            for _ in range(10):
                action = study.ask(game=standing.replace(oracle=ShortestPath(town, (1, 0), (1, 1))))
                if answered:
                    study.cancel(action)
        return sql(file, "SELECT length(content) FROM snapshot")[0][0]

    assert snapshot_size(answered=False) - snapshot_size(answered=True) < 10 * 1000


def test_an_unanswered_ask_of_a_larger_model_goes_into_the_snapshot(file):
    def model(size):
        return cpm.Game(MILP(([[1] * size], 1, 1), bounds=(0, 1), unknown=range(1, size)), cpm.SemiBandit())

    study = cpm.Study(file, model(2), learner=cpm.Thompson)
    study.ask(game=model(5), pin=[model(5).oracle.labels[-1]])
    assert len(study.learner.pending()) == 1


def test_the_observers_of_a_model_are_stored_with_their_variables(file):
    standing = GAMES["milp"]()
    cpm.Study(file, standing, learner=cpm.GCB).close()
    action, expected = cpm.Study(file).ask(), cpm.GCB(standing).ask()
    assert action == expected
    assert dict(action.solution.variables) == dict(expected.solution.variables) != {}


def test_a_clock_that_follows_the_calendar_is_replayed_exactly(path):
    study = cpm.Study(path, roster(), options={"half_life": timedelta(seconds=1)}, seed=0)
    for _ in range(4):
        study.tell(study.ask(), 2)
        study.observe([("ann", "sales")], 0)
    reopened = cpm.Study(path, options={"half_life": timedelta(seconds=1)})
    assert reopened.estimate.tolist() == study.estimate.tolist()
    before = study.learner.ledger.clock.state()
    study.amend(0, 1)
    assert study.learner.ledger.clock.state() == before
    assert 0 < before["now"] < 0.01


@pytest.mark.parametrize("spelled", [lambda day: day, date.isoformat])
def test_a_key_that_is_a_date_dates_the_ask(path, spelled):
    study = cpm.Study(path, game(cpm.AuditedSum(1)), learner=Listener)
    study.observe([ANN], 1, time=FIRST_DAY)
    study.tell(study.ask(spelled(FIRST_DAY + timedelta(40))), 1)
    study.observe([ANN], 1, time=FIRST_DAY + timedelta(300))  # a slip
    study.retract(study.history().index[-1:])
    study.tell(study.ask(), 1)
    assert study.learner.times == [0, 40, 41]


def test_a_network_is_stored_once(file):
    study = cpm.Study(file, trips(0), learner=Listener)
    for day in range(1, 6):
        study.ask(game=trips(day))
    assert sql(file, "SELECT count(*) FROM parts WHERE content LIKE '%tails%'") == [(1,)]
    assert sql(file, "SELECT count(DISTINCT step_game), count(DISTINCT step_outcomes) FROM actions") == [
        (5, 1)
    ]


def test_the_reopened_game_is_replaced_by_name_as_the_one_in_memory(path):
    people = pd.DataFrame(
        {
            "team": pd.Categorical([1, 2, None, 1]),
            "since": pd.date_range("2020", periods=4),
            "site": list("abab"),
        },
        [*STAFF, "zed"],
    )
    wages = pd.Series({"cy": 3, "zed": 9, "ann": 1, "bo": 2})
    standing = game(
        cpm.AuditedSum(1), volume={"y": 5, "x": 4}, known=-wages, row_features=people, max_changes=2
    )
    cpm.Study(path, standing, learner=Listener)
    reopened = cpm.Study(path, standing, learner=Listener).game
    today = reopened.replace(oracle=Assignment(["zed", "ann"], ["y"]))
    assert (today.volume.tolist(), today.known.tolist(), today.max_changes) == ([5, 5], [-9, -1], 2)
    assert today.row_features["team"].equals(people["team"])
    assert today.row_features["since"].tolist() == people["since"].tolist()
    with pytest.raises(ValueError, match="its volume differs"):
        cpm.Study(path, standing.replace(volume=2), learner=Listener)


def test_a_table_that_changed_after_the_game_was_made_does_not_change_the_study(path):
    standing = game(cpm.AuditedSum(1), known=(wages := {"ann": 1, "bo": 2, "cy": 3}))
    wages["ann"] = 7
    assert cpm.Study(path, standing, learner=Listener).game.known.tolist() == [1, 1, 2, 2, 3, 3]


def test_a_key_gives_its_action_unless_that_fails_what_is_now_asked(path):
    study = cpm.Study(path, standing := game(cpm.AuditedSum(1), max_changes=1), learner=Listener)
    action = study.ask("monday", game=standing.replace(known=1), pin=[CY], previous=[ANN, CY])
    before = contents(path)
    study = cpm.Study(path, learner=Listener)
    assert (study.action("monday"), study.action("monday").key, action.key) == (action, "monday", "monday")
    assert study.ask("monday", game=standing.replace(known=2), pin=[ANN], unavailable=["bo"]) == action
    for changed, message in [
        ({"pin": [BO]}, r"lacks the pin \('bo', 'y'\)"),
        ({"unavailable": {"cols": ["y"]}}, "uses 'y', now unavailable"),
        ({"previous": [("bo", "x"), ("ann", "y")]}, "more than max_changes"),
        ({"game": standing.replace(oracle=Assignment(STAFF[:2], QUEUES))}, "this game lacks"),
        ({"game": standing.replace(oracle=Assignment(STAFF, QUEUES, demand=[2, 1]))}, "no solution"),
        ({"game": standing.replace(feedback=cpm.AuditedSum(2))}, "other feedback"),
    ]:
        with pytest.raises(ValueError, match=f"already has action 0, which .*{message}.*used=False"):
            study.ask("monday", **changed)
    with pytest.raises(KeyError, match="no action was asked with the key 'tuesday'"):
        study.action("tuesday")
    assert contents(path) == before


def test_a_keyed_retry_knows_an_edge_from_either_end_and_a_trip_by_its_ends(path):
    study = cpm.Study(path, trips(0))
    edge = study.ask(1, game=trips(1)).solution.items[0]
    with pytest.raises(ValueError, match="unavailable"):
        study.ask(1, game=trips(1), unavailable=[edge[::-1]])
    with pytest.raises(ValueError, match="no solution of this game"):
        study.ask(1, game=trips(0))


def test_a_report_is_safe_to_repeat_and_another_needs_amend(path):
    study = cpm.Study(path, game(cpm.AuditedItems(2), max_changes=0), learner=Listener)
    report = {"y": {ANN: 0.82, CY: 1}, "count": {ANN: 50}, "ran": [ANN, CY]}
    study.tell(study.ask(), **report)
    before = contents(path)
    study.tell(0, **report | {"y": pd.Series({CY: 1, ANN: 0.82})})
    for changed, message in [
        ({"y": {ANN: 0.82}}, "for other items"),
        ({"count": 50}, "with count"),
        ({"ran": None}, "other items ran"),
        ({"y": {("zed", "x"): 1}}, "unknown label"),
        ({"count": 0}, "count must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            study.tell(0, **report | changed)
    assert contents(path) == before
    assert study.recommend().solution.items == [ANN, CY]
    study.amend(0, {BO: 0.5}, count=4)
    assert study.learner.heard == [({BO: 1}, 0.5, 4)]
    assert study.recommend().solution.items == [ANN, CY]
    study.amend(0, {BO: 0.7}, ran=[ANN, BO])
    assert study.learner.heard == [({BO: 1}, 0.7, 4)]
    assert study.recommend().solution.items == [ANN, BO]


def test_amend_keeps_each_number_s_own_count(path):
    study = cpm.Study(path, game(cpm.AuditedItems(2)), learner=Listener)
    study.tell(study.ask(), {ANN: 0.28, BO: 1}, count={ANN: 50})
    with pytest.raises(ValueError, match="give count too"):
        study.amend(0, {CY: 1})
    study.amend(0, {ANN: 0.82})
    assert study.history()["count"].tolist() == [50]


def test_a_step_with_a_function_is_told_by_group_and_with_ran_after_the_function_is_gone(path):
    teams = cpm.GroupSums({"low": [1, 2], "high": [3, 4]})
    cpm.Study(path, functions(0), learner=Listener).ask(game=functions(1).replace(feedback=teams))
    study = cpm.Study(path, functions(0), learner=Listener)
    study.tell(0, {"high": 1.5}, ran=[3, 4])
    assert study.learner.heard == [({3: 1, 4: 1}, 1.5, 1)]


def test_a_learner_in_rounds_takes_its_own_game_and_refuses_a_partial_amendment(path):
    study = cpm.Study(path, standing := game(cpm.AuditedItems(2)), learner=cpm.GCB)
    study.tell(action := study.ask(game=standing), [1, 0])
    assert study.predict(standing).tolist() == study.estimate.tolist()
    for call in (
        lambda: study.amend(action, {action.observed[0][0]: 1}),
        lambda: study.ask(game=standing.replace(known=1)),
    ):
        with pytest.raises(ValueError, match="fixed set of observers"):
            call()
    with pytest.raises(ValueError, match="Learner or Thompson"):
        study.gain()


def test_history_has_the_counts_and_times_of_logs_and_observations(path, tmp_path):
    study = cpm.Study(path, game(cpm.AuditedSum(1)), learner=Listener)
    lines = "Audits", "date,worker,task,correct,total", "2026-03-02,ann,x,41,50", "2026-03-12,bo,y,1,4"
    (log := tmp_path / "log.csv").write_text("\n".join(lines))
    summary = study.import_log(log)
    assert summary.left_out
    assert summary.left_out[0] in str(summary)
    study.observe({ANN: 2, BO: 0.5}, 1, count=7, time=12)
    history = study.history()
    assert history[["y", "count", "weight"]].to_numpy().tolist() == [[0.82, 50, 1], [0.25, 4, 1], [1, 7, 2.5]]
    assert history["time"].tolist()[:2] == [datetime(2026, 3, day, tzinfo=UTC) for day in (2, 12)]
    assert (history["step"].iloc[2], history["time"].iloc[2]) == (12, history["recorded"].iloc[2])
    assert study.learner.times == [-10, 0, 12]


def test_an_action_from_before_a_restored_backup_is_refused(file):
    cpm.Study(file, roster(), seed=0).close()
    backup = file.read_bytes()
    lost = cpm.Study(file).ask("monday", unavailable=["ann"])
    file.write_bytes(backup)
    for _ in range(2):
        with pytest.raises(ValueError, match="restored from an older backup"):
            cpm.Study(file).tell(lost, 2)
        cpm.Study(file).ask("tuesday", unavailable=["bob"])


def test_a_graph_that_lists_its_edges_in_another_order_is_the_same_game_in_that_order(path):
    def trip(*edges):
        oracle = ShortestPath(nx.Graph(edges), "a", "d")
        return cpm.Game(oracle, cpm.SemiBandit(), known=[0.1 * ("c" in edge) for edge in oracle.labels])

    cpm.Study(path, trip("ab", "bd", "ac", "cd"), seed=0).observe([("a", "b")], 0.9, count=500)
    study = cpm.Study(path, again := trip("dc", "ca", "db", "ba"))
    place = again.oracle.labels.index(("a", "b"))
    assert study.estimate.argmax() == study.intervals()[0].argmax() == place
    action = study.ask()
    assert study.game.oracle.labels.take(action.solution.indices) == again.oracle.labels.take(
        action.matrix.indices
    )
    assert again.oracle.solution(action.solution.x) == action.solution
    with pytest.raises(ValueError, match="not the one"):
        cpm.Study(path, again.replace(known=0))


@pytest.mark.release
def test_a_study_on_a_subgraph_view_reopens_in_another_process(file):
    program = """
import sys, networkx as nx, cpmsolve as cpm
city = nx.DiGraph(["ab", "ac", "bd", "cd", "bc"])
nx.add_path(city, "defghijklm")
cpm.Study(sys.argv[1], cpm.Game(cpm.oracles.ShortestPath(city.subgraph("abcd"), "a", "d"), cpm.SemiBandit())).ask()
"""
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-c", program, file], cwd=ROOT, env=environment, check=True)


def test_a_class_that_overrides_tell_is_warned_that_a_study_does_not_call_it(file):
    class Logging(Listener):
        def tell(self, action, y):
            raise AssertionError

    with pytest.warns(UserWarning, match="Logging overrides tell"):
        cpm.Study(file, roster(), learner=Logging)
