import pickle
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Subset
from tests.conftest import at_release
from tests.study.helpers import WORKERS, contents, exact, play, roster, seen, sql


@pytest.fixture
def study(path):
    return cpm.Study(path, roster(), seed=0)


@pytest.mark.parametrize("key", ["monday", 0, date(2025, 3, 1), ("site", 2)])
def test_a_key_gives_the_same_action_before_and_after_its_feedback(path, study, key):
    action = study.ask(key)
    assert study.ask(str(key) + "!").id == 1
    assert seen(study.ask(key)) == seen(action)
    study.tell(action, 1)
    assert seen(cpm.Study(path).ask(key=key)) == seen(action)
    assert study.history()["key"].tolist() == [key]


@pytest.mark.parametrize(
    ("key", "equal"),
    [
        (3, np.int64(3)),
        (("day", 3), ["day", 3.0]),
        ({"site": "a", "day": 3}, {"day": 3, "site": "a"}),
        (date(2025, 1, 2), np.datetime64("2025-01-02")),
        (datetime(2025, 1, 2, 9), np.datetime64("2025-01-02T09", "ns")),
        (datetime(2025, 1, 2, 9, tzinfo=UTC), datetime.fromisoformat("2025-01-02T10:00+01:00")),
    ],
)
def test_equal_keys_are_one_key(study, key, equal):
    assert study.ask(key) == study.ask(equal)


@pytest.mark.parametrize("key", [np.nan, pd.NaT, ("day", np.datetime64("NaT", "D"))])
def test_a_missing_value_is_no_key(study, key):
    with pytest.raises(ValueError, match="key holds the missing value"):
        study.ask(key)


def test_a_key_is_refused_only_if_its_action_uses_someone_newly_absent(study):
    action = study.ask("monday")
    at_work = [worker for worker, _ in action.solution.items]
    assert study.ask("monday", unavailable=set(WORKERS) - set(at_work)) == action
    with pytest.raises(ValueError, match=f"uses '{at_work[0]}'"):
        study.ask("monday", unavailable=at_work[:1])


def test_what_is_unavailable_is_left_out_of_one_decision(study):
    items = study.ask(unavailable=iter(["ann", "bob"])).solution.items
    assert sorted(worker for worker, _ in items) == ["cy", "dee"]
    assert all(task != "sales" for _, task in study.ask(unavailable={"cols": ["sales"]}).solution.items)
    assert len(study.ask().solution.items) == 3


@pytest.mark.parametrize("learner", [cpm.GCB, cpm.PEGE])
def test_fixed_observers_refuse_absences_and_unasked_feedback_with_the_reason(path, learner):
    study = cpm.Study(path, roster(), learner=learner)
    for call in (
        lambda: study.ask(unavailable=["ann"]),
        lambda: study.observe([("ann", "sales")], 1),
        lambda: study.import_log("log.csv"),
    ):
        with pytest.raises(ValueError, match="fixed set of observers"):
            call()


def test_the_same_value_twice_does_nothing_and_another_points_to_amend(path, study):
    action = study.ask()
    study.tell(action, 0.3)
    before = contents(path)
    study.tell(action.id, [0.1 + 0.2])
    with pytest.raises(ValueError, match=r"already told 0.3, not 2.0.*amend"):
        study.tell(action, 2)
    assert contents(path) == before


@pytest.mark.parametrize("name", ["Learner", *at_release("GCB", "PEGE")])
def test_an_amended_study_has_forgotten_the_wrong_value(path, tmp_path, name):
    game = roster(bounds=(0, 10))
    options = {"half_life": np.inf} if name == "Learner" else {}
    study = cpm.Study(path, game, learner=getattr(cpm, name), options=options, seed=0)
    first = study.ask()
    study.tell(first, 20)
    actions = [first, *play(study, 25)]
    right = cpm.Study(tmp_path / "right.db", game, learner=getattr(cpm, name), options=options)
    if name == "Learner":
        for each in actions:
            right.observe(*each.observed, *exact(each), time=each.id)
        right.observe(first.observed[0], 0)
        right.retract(right.history().index[-1:])  # so that it too learns from all of it at once
    else:
        play(right, 26)
    assert study.estimate != pytest.approx(right.estimate, abs=0.1)
    study.amend(first, exact(first))
    assert cpm.Study(path).estimate == pytest.approx(right.estimate, abs=1e-9)
    assert study.history()["amended"].tolist() == [True] + [False] * 25
    assert sql(path, "SELECT detail FROM events WHERE kind = 'amend'") == [('{"was":[20.0]}',)]


def test_amending_keeps_the_place_in_the_schedule_of_pege(path):
    study, plain = cpm.Study(path, roster(s=1), learner=cpm.PEGE), cpm.PEGE(roster(s=1))
    play(study, 40), play(plain, 40)
    study.amend(0, 1)
    assert [each.exploring for each in play(study, 30)] == [each.exploring for each in play(plain, 30)]


def test_a_refused_call_changes_neither_the_file_nor_the_next_action(path, study, tmp_path):
    told, cancelled, waiting = study.ask(), study.ask(), study.ask()
    study.tell(told, 1), study.cancel(cancelled), study.cancel(cancelled)
    foreign, before, expected = (
        cpm.Study(tmp_path / "other.db", roster()).ask(),
        contents(path),
        study.learner.ask(),
    )
    for call, message in [
        (lambda: study.tell(waiting, 2.5), "outside its possible range"),
        (lambda: study.tell(waiting, np.nan), "outside its possible range"),
        (lambda: study.tell(waiting, [1, 1]), "length 1"),
        (lambda: study.tell(waiting, None), "cancel the action"),
        (lambda: study.tell(99, 1), "never asked"),
        (lambda: study.tell(10**30, 1), "never asked"),
        (lambda: study.tell("0", 1), "whole number"),
        (lambda: study.tell(foreign, 1), "did not come from this study"),
        (lambda: study.tell(cancelled, 1), "was cancelled.*observe"),
        (lambda: study.amend(waiting, 1), "use tell"),
        (lambda: study.amend(told, -1), "outside its possible range"),
        (lambda: study.cancel(told), "already told"),
        (lambda: study.ask(unavailable=["zed"]), "zed"),
        (lambda: study.ask(unavailable="ann"), "list of names"),
        (lambda: study.ask(object()), "key"),
        (lambda: study.observe([("ann", "sales"), ("zed", "sales")], 1), "zed"),
        (lambda: study.observe([("ann", "sales")] * 2, 1), "more than once"),
        (lambda: study.observe([], 0), "empty"),
        (lambda: study.observe([("ann", "sales")], 2), "outside its possible range"),
        (lambda: study.expire(), "older_than, keep"),
        (lambda: study.expire(30), "timedelta"),
        (lambda: study.explain("ann"), "ann"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
    assert contents(path) == before
    assert seen(study.ask()) == seen(expected)


def test_actions_expire_by_count_by_age_and_by_time(path, study):
    for _ in range(6):
        study.ask()
    study.tell(1, 1)
    assert study.expire(keep=4) == [0]
    assert study.expire(timedelta(hours=1), keep=9) == []
    assert study.expire(timedelta.max) == []
    cutoff = datetime.now(UTC)
    study.ask()
    assert study.expire(cutoff) == [2, 3, 4, 5]
    assert [action.id for action in cpm.Study(path).pending()] == [6]
    assert study.expire(timedelta(0)) == [6]
    with pytest.raises(ValueError, match="expired"):
        study.tell(2, 1)


def test_an_expired_observer_is_asked_again(path):
    study = cpm.Study(path, roster(), learner=cpm.GCB)
    lost = study.ask()
    study.expire(keep=0)
    assert study.ask().observed == lost.observed


@pytest.mark.release
def test_unanswered_actions_leave_memory_but_can_still_be_told(path):
    study = cpm.Study(path, roster(), learner=cpm.GCB)
    actions = [study.ask() for _ in range(512)]
    assert study.learner.pending() == cpm.Study(path).learner.pending() == actions[12:]
    assert study.pending() == actions
    for action in actions[:12]:
        study.tell(action, exact(action))
    assert study.learner.rounds == 1


@pytest.mark.release
def test_what_was_in_force_outlasts_any_number_of_discarded_drafts(file):
    game = cpm.Game(Subset(4, 1), cpm.SemiBandit(), max_changes=0)
    study = cpm.Study(file, game, learner=cpm.Thompson, options={"baseline": [0]})
    study.ask(game=game.replace(max_changes=1), pin=[3])
    for _ in range(500):
        study.ask()
    study.expire(keep=0, used=False)
    assert study.ask().solution.items == [0]


def test_history_has_a_row_per_tell_or_per_number_with_the_prediction_made_before(path):
    study = cpm.Study(path, cpm.Game(Subset(list("abc"), 2), cpm.SemiBandit()), seed=0)
    assert len(study.history()) == len(study.history(split=True)) == 0
    study.observe(["a", "c"], 2)
    before, action = study.estimate, study.ask()
    study.observe(["b"], 0)
    study.tell(action, [1, 0])
    history, split = study.history(), study.history(split=True)
    assert history["id"].fillna(-1).tolist() == [-1, -1, 0]
    assert history["kind"].tolist() == ["observe", "observe", "tell"]
    assert history["y"].tolist() == [2, 0, [1, 0]]
    assert history["observed"].tolist() == [[["a", "c"]], [["b"]], action.observed]
    assert split["observed"].tolist() == [["a", "c"], ["b"], *action.observed]
    assert split["predicted"].tolist() == pytest.approx([1, before[1], *(action.matrix @ before)])


def test_a_closed_study_says_so(path):
    with cpm.Study(path, roster()) as study:
        action = study.ask()
    study.close()
    for call in study.ask, study.pending, study.recommend, lambda: study.tell(action, 1):
        with pytest.raises(ValueError, match="closed"):
            call()


def test_a_study_that_is_sent_to_another_process_says_what_to_send(study):
    with pytest.raises(TypeError, match="pass its path"):
        pickle.dumps(study)


def test_an_unknown_option_of_a_log_is_named_beside_the_known_ones(study):
    with pytest.raises(TypeError, match=r"import_log has no option 'score': it has id, y, .*sheet"):
        study.import_log(pd.DataFrame(), score="total")
