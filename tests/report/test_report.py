import base64
import csv
import io
import re
import time
from datetime import date, timedelta
from html.parser import HTMLParser
from types import SimpleNamespace
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve._report._facts import Facts
from cpmsolve._report._findings import findings_of
from cpmsolve._study._views._status import status
from cpmsolve.oracles import Assignment, Custom, Explicit, Ranking, ShortestPath, Subset
from tests.conftest import at_release
from tests.simulation.scripted import Scripted

NAMES = ["<script>alert(1)</script>", "=1+1", r"$\x^$ 山"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.files = set(), [], {}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        given = dict(attributes)
        if address := given.get("src", given.get("href")):
            assert address.startswith("data:")
            self.files[given.get("download", given.get("alt"))] = base64.b64decode(address.split(",")[1])

    def handle_data(self, text):
        self.texts.append(text)


def found(study):
    return findings_of(Facts(study, status(study._handle)))


def page_of(study):
    study.report(path := study.path.with_suffix(".html"))
    return Page(path)


def day(number):
    return date(2026, 3, 1) + timedelta(number)


def play(study, means, days, *, start=0, count=1, **options):
    for number in range(start, start + days):
        action = study.ask(day(number), **options)
        study.tell(action, action.matrix @ np.ravel(means), count=count)


def numbers(text):
    return [float(number) for number in re.findall(r"\d+\.?\d*", text)]


STAFF, QUEUES = [*NAMES, "dee"], ["billing", "sales"]
SKILLS = np.array([[0.7, 0.84], [0.84, 0.7], [0.7, 0.7], [0.7, 0.7]])
OLD = list(zip(STAFF, QUEUES * 2, strict=True))  # 70%, where the best has 77%
ROSTER = cpm.Game(Assignment(STAFF, QUEUES, demand=2), cpm.AuditedItems(2))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "audits.db"
    with cpm.Study(path, ROSTER, options={"baseline": OLD, "half_life": np.inf}, seed=0) as study:
        play(study, SKILLS, 24, count=400)
        yield study


@pytest.fixture(scope="module")
def page(study):
    return page_of(study)


def test_a_rise_from_70_to_77_percent_is_stated_and_drawn_as_an_estimate(study, page):
    verdict, gain, _, problems = found(study)
    assert (verdict.answer, problems.answer) == ("Yes, very likely.", "Nothing found.")
    assert numbers(gain.answer) == pytest.approx([70, 77], abs=1)
    assert gain.answer.startswith("Up from about")
    believed = study.gain()
    assert f"{25 * believed.low:+.1f} to {25 * believed.high:+.1f}" in gain.note
    assert "not guarantees" in gain.note
    assert {gain.answer, "old roster: about 70%", "77%"} <= set(page.texts)


def test_a_clear_gain_so_far_keeps_the_verdict_when_the_old_roster_has_long_gone_unseen(tmp_path):
    with cpm.Study(tmp_path / "audits.db", ROSTER, options={"baseline": OLD}, seed=0) as study:
        play(study, SKILLS, 48, count=400)
        gain = study.gain()
        assert gain.low < 0 < gain.so_far.low
        assert found(study).verdict.answer == "Yes, very likely."


def test_the_page_speaks_of_tasks_and_keys_and_has_no_jargon(study, page):
    billing, sales, end = map(page.texts.index, ["billing", "sales", "Latest results"])
    groups = {"billing": page.texts[billing:sales], "sales": page.texts[sales:end]}
    listed = {(worker, task) for task, texts in groups.items() for worker in STAFF if worker in texts}
    assert listed == set(study.recommend().solution.items)
    assert "2026-03-24" in page.texts
    assert not re.findall(
        r"(?i)\b(?:rows?|columns?|oracle|Audited\w+|Learner|Assignment)\b",
        " ".join(page.texts[page.texts.index("Is it working?") :]),
    )


def test_names_stay_text_in_the_page_its_plots_and_its_tables(page):
    assert "script" not in page.tags
    assert set(NAMES) <= set(page.texts)
    assert set(NAMES) <= set(ElementTree.fromstring(page.files["Estimates and their uncertainty"]).itertext())
    plan = csv.DictReader(io.StringIO(page.files["plan.csv"].decode("utf-8-sig")))
    assert [row["row"] for row in plan] == [NAMES[0], "'=1+1", NAMES[2], "dee"]


def test_the_feedback_plot_has_a_dot_per_report(study):
    dots = cpm.plot_feedback(study).axes[0].collections[0].get_offsets()
    assert dots.tolist() == study.history(split=True)[["predicted", "y"]].to_numpy().tolist()


def test_a_report_never_overwrites_its_study(study):
    with pytest.raises(ValueError, match="the study itself"):
        study.report(study.path)


def test_the_moves_lead_from_the_roster_that_ran_to_the_recommended_one(tmp_path):
    game = cpm.Game(Assignment(["ann", "bo"], QUEUES), cpm.SemiBandit())
    with cpm.Study(tmp_path / "s.db", game, seed=0) as study:
        for pair, mean in zip(game.oracle.labels, [0.5, 0.9, 0.7, 0.6], strict=True):
            study.observe([pair], mean, count=100_000)
        study.tell(study.ask(), {}, ran=[("ann", "billing"), ("bo", "sales")])
        findings = found(study)
    assert [re.sub(r"\d+", "_", point) for point in findings.moves.points] == [
        "Move ann from billing (_%) to sales (_%)",
        "Move bo from sales (_%) to billing (_%)",
    ]
    assert numbers(" ".join(findings.moves.points)) == pytest.approx([50, 90, 60, 70], abs=2)
    assert "set your old roster as its baseline" in findings.gain.note


def test_an_uncovered_queue_and_missing_audits_are_named_but_a_closed_queue_is_not(tmp_path):
    with cpm.Study(tmp_path / "s.db", ROSTER, seed=0) as study:
        study.ask("lost")
        play(study, SKILLS, 3, unavailable=["sales"])
        assert found(study).problems.points == ("Results are overdue from 1 day: lost.",)
        study.ask("today", unavailable=["dee"], pin=[(NAMES[0], "sales"), (NAMES[1], "sales")])
        problems = found(study).problems
    assert problems.answer == "Yes: work is uncovered and audits are missing."
    assert problems.points[0] == "In the latest roster (today), billing has 1 of 2."


def test_after_an_update_the_moves_are_for_the_new_staff(tmp_path):
    with cpm.Study(tmp_path / "s.db", cpm.Game(Assignment(["ann"], ["sales"]), cpm.SemiBandit())) as study:
        play(study, [0.5], 1)
        study.update(study.game.replace(oracle=Assignment(["bo"], ["sales"])))
        points = found(study).moves.points
    assert [point.partition(" (")[0] for point in points] == ["Put bo on sales", "Take ann off sales"]


def test_a_fall_in_someones_results_is_a_problem(tmp_path):
    with cpm.Study(tmp_path / "s.db", cpm.Game(Subset(STAFF, 4), cpm.SemiBandit()), seed=0) as study:
        play(study, [0.8] * 4, 20, count=50)
        play(study, [0.8, 0.8, 0.8, 0.3], 20, start=20, count=50)
        (point,) = found(study).problems.points
    assert point.startswith("Results for dee seem to have got worse")
    assert numbers(point) == pytest.approx([20, 80, 30], abs=6)


@pytest.mark.parametrize(("dated", "age"), [(False, "3 weeks"), (True, "21 days")])
def test_the_age_of_a_shift_is_in_the_unit_of_the_learners_clock(tmp_path, monkeypatch, dated, age):
    study = cpm.Study(tmp_path / "s.db", cpm.Game(Assignment(["ann"], ["x"]), cpm.SemiBandit()), seed=0)
    if dated:
        study.observe([("ann", "x")], 1, time=day(0))
    for week in range(5):
        study.tell(study.ask(day(7 * week)), 1)
    then = 8 if dated else 2  # the clock stands at 29 days, or at 5 steps
    shift = SimpleNamespace(kind="row", name="ann", time=then, before=0.9, after=0.5)
    monkeypatch.setattr(cpm.Learner, "drift", lambda _: [shift])
    assert f"worse about {age} ago" in found(study).problems.points[0]


def test_the_gain_counts_the_latest_volumes_and_wages(tmp_path):
    standing = ROSTER.replace(known=-20)
    with cpm.Study(tmp_path / "s.db", standing, options={"baseline": OLD}, seed=0) as study:
        play(study, SKILLS, 12, count=400, game=standing.replace(volume=100))
        assert numbers(found(study).gain.answer) == pytest.approx([280 - 80, 308 - 80], abs=4)


def test_a_route_with_open_bounds_is_told_in_totals_and_stops(tmp_path):
    roads = ShortestPath(nx.Graph([("a", "b"), ("d", "b"), ("a", "c"), ("c", "d")]), "a", "d")
    minutes = [10 if "b" in road else 20 for road in roads.labels]
    game = cpm.Game(roads, cpm.TotalReward(), (0, None))
    with cpm.Study(tmp_path / "s.db", game, options={"baseline": [("a", "c"), ("c", "d")]}, seed=0) as study:
        play(study, minutes, 20, count=100)
        study.ask(previous=[("a", "c"), ("c", "d")], pin=[("a", "c")])
        findings, page = found(study), page_of(study)
        totals = [study.estimate[np.equal(minutes, each)].sum() for each in (20, 10)]
    assert numbers(findings.gain.answer) == pytest.approx(totals, abs=0.06)
    assert "down from" in findings.gain.answer.lower()
    assert findings.moves.points == ("Go by a → b → d",)
    assert page.texts.count("a → b → d") > 1


@pytest.mark.parametrize("renamed", [True, *at_release(False)])
def test_a_stream_of_jobs_is_set_against_chance_and_has_no_moves(tmp_path, renamed):
    def game(number):
        kinds = ["ann", "bo"][:: 1 if number % 2 else -1]
        jobs = pd.DataFrame({"kind": kinds}, [f"job {number * renamed}{letter}" for letter in "ab"])
        return cpm.Game(Assignment(jobs.index, ["ann", "bo"]), cpm.AuditedItems(2), row_features=jobs)

    with cpm.Study(tmp_path / "s.db", game(0), seed=0) as study:
        for number in range(1, 30):
            action = study.ask(number, game=(today := game(number)))
            skills = {
                (job, who): 0.9 if today.row_features.kind[job] == who else 0.5
                for job, who in today.oracle.labels
            }
            study.tell(action, skills, count=100)
        findings = found(study)
    assert numbers(findings.gain.answer) == pytest.approx([90, 70], abs=3)
    assert (findings.moves.answer, findings.problems.answer) == ("Nothing by hand.", "Nothing found.")


def described(kinds):
    queues = pd.DataFrame({"kind": kinds}, ["x", "y"])
    return cpm.Game(Assignment(["ann", "bo", "cy"], queues.index), cpm.SemiBandit(), col_features=queues)


@pytest.mark.parametrize(
    ("usual", "today", "baseline", "stream"),
    [
        (["a", "b"], [None, None], None, False),
        ([None, None], ["a", "b"], None, False),
        (["a", "b"], ["b", "a"], [("ann", "x"), ("bo", "y")], False),
        (["a", "b"], ["b", "a"], None, True),
    ],
)
def test_features_make_a_stream_only_where_they_differ_and_there_is_no_baseline(
    tmp_path, usual, today, baseline, stream
):
    study = cpm.Study(tmp_path / "s.db", described(usual), options={"baseline": baseline}, seed=0)
    play(study, np.full(6, 0.5), 2, game=described(today))
    findings = found(study)
    assert (findings.moves.answer == "Nothing by hand.") == stream
    assert findings.problems.answer == "Nothing found."  # someone with no task is no uncovered job


class Stubborn(Scripted):
    def __init__(self, game, seed=None):
        super().__init__(game, [np.arange(game.n, dtype=float)])


def test_a_learner_with_no_belief_is_judged_by_its_results_alone(tmp_path):
    game = cpm.Game(Explicit([[2, 0], [0, 3]], labels=["nuts", "bolts"]), cpm.TotalReward(), (0, None))
    with cpm.Study(tmp_path / "s.db", game, learner=Stubborn) as study:
        play(study, [1, 10], 6)
        play(study, [1, 5], 6, start=6)
        findings, page = found(study), page_of(study)
    assert (findings.verdict.answer, findings.gain.answer) == ("Results are getting worse.", "Not measured.")
    assert "30.0 at first and 15.0 lately" in findings.verdict.note
    assert "amount" in page.texts


def test_only_the_ranges_of_a_theorem_are_called_proved(tmp_path):
    with cpm.Study(tmp_path / "s.db", cpm.Game(Ranking(3), cpm.TopItems(1)), learner=cpm.GCB) as study:
        assert "No results have come in yet." in page_of(study).texts
        play(study, [0, 0.5, 1], 4)
        assert found(study).moves.answer == "Nothing yet: it is still testing."
        assert "The ranges are proved" in " ".join(page_of(study).texts)


def test_a_slow_oracle_is_solved_only_a_few_times(tmp_path):
    calls, seconds = [], 0

    def solve(weights):
        calls.append(weights)
        time.sleep(seconds)
        return weights == weights.max()

    with cpm.Study(tmp_path / "s.db", cpm.Game(Custom(solve, 3), cpm.SemiBandit()), seed=0) as study:
        play(study, [0.1, 0.5, 0.9], 2)
        calls, seconds = [], 0.03
        page_of(study)
    assert len(calls) <= 3


def test_the_report_says_what_is_spent_and_left(tmp_path):
    game = cpm.Game(Subset(2, 1), cpm.SemiBandit(), spend=3)
    with cpm.Study(tmp_path / "s.db", game, options={"budget": cpm.Budget(1000, steps=50)}) as study:
        play(study, [0.5, 0.5], 4)
        budget = found(study).budget
        assert (budget.answer, budget.note) == ("988.0.", "12.0 of 1,000.0 was spent in steps 1 to 50.")
        assert budget.note in page_of(study).texts


@pytest.mark.release
def test_the_gain_over_an_old_rule_is_called_proved_only_under_a_holdout(tmp_path):
    def request(number):
        return cpm.Game(Assignment(["new", "old"], [f"job {number}"]), cpm.SemiBandit())

    for holdout in 0, 0.4:
        with cpm.Study(tmp_path / f"{holdout}.db", request(0), options={"holdout": holdout}, seed=0) as study:
            for number in range(70):
                action = study.ask(game=request(number), baseline=[("old", f"job {number}")])
                study.tell(action, action.matrix @ [0.9, 0.1], count=50)
            findings, so_far = found(study), study.gain().so_far
            assert numbers(findings.gain.answer) == pytest.approx([abs(so_far.estimate)], abs=0.06)
            assert "ahead of the old rule" in findings.gain.answer
            assert ("proved" in findings.gain.note) == ("proved" in findings.verdict.answer) == bool(holdout)


def test_a_wild_result_is_listed_to_be_checked(tmp_path):
    game, rng = cpm.Game(Subset(["north", "south"], 2), cpm.SemiBandit(), (0, None)), np.random.default_rng(0)
    with cpm.Study(tmp_path / "s.db", game, seed=0) as study:
        for number in range(20):
            study.tell(study.ask(), [rng.normal(100, 5), 123_000 if number == 9 else rng.normal(120, 5)])
        [point] = found(study).problems.points
        assert "123,000 reported for south" in point
