import enum
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Subset
from tests.conftest import at_release
from tests.study.helpers import TASKS, WORKERS, by_name, contents, roster

HEADER = "worker 1,task 1,worker 2,task 2,total\n"
ROWS = ["ann,sales,bob,billing,2\n", "cy,sales,dee,repairs,0\n", "ann,sales,bob,billing,2\n"]


@pytest.fixture
def study(path):
    return cpm.Study(path, roster(), seed=0)


@pytest.fixture
def log(tmp_path):
    def write(*rows, header=HEADER):
        (file := tmp_path / "log.csv").write_text(header + "".join(rows))
        return file

    return write


def test_a_log_is_learned_summed_up_and_safe_to_repeat(path, study, log):
    summary = study.import_log(log(*ROWS))
    assert (summary.added, summary.repeated, summary.covered, len(summary.uncovered)) == (3, 0, 4, 8)
    assert "covers 4 of 12 outcomes" in str(summary)
    assert by_name(study)["ann", "sales"] > 0.5 > by_name(study)["dee", "repairs"]
    before = contents(path)
    assert cpm.Study(path).import_log(pd.read_csv(log(*ROWS[::-1]))).repeated == 3
    assert contents(path) == before
    assert cpm.Study(path).estimate.tolist() == study.estimate.tolist()
    assert study.history()["predicted"].isna().all()


def test_a_longer_version_adds_only_its_new_rows_even_after_an_update(study, log):
    study.import_log(log(*ROWS))
    study.update(roster(WORKERS[:0:-1]))
    summary = study.import_log(log(*ROWS, ROWS[0], "bob,billing,ann,sales,2.0\n"))
    assert (summary.added, summary.repeated, len(study.history())) == (2, 3, 5)


def test_an_overlap_that_may_be_a_coincidence_needs_a_source(study, log):
    study.import_log(log(*ROWS))
    other = log(ROWS[1], "ann,repairs,cy,billing,1\n")
    with pytest.raises(ValueError, match="coincidence"):
        study.import_log(other)
    assert [study.import_log(other, source="May").added for _ in range(2)] == [2, 0]


def test_dates_tell_records_apart_however_they_are_spelled(study, log):
    def dated(days):
        return log(*(f"2025-01-{day:02},{ROWS[day % 3]}" for day in days), header="date," + HEADER)

    assert study.import_log(dated(range(1, 13))).added == 12
    assert study.import_log(dated(range(10, 16))).added == 3
    assert study.import_log(pd.read_csv(dated(range(1, 17))).replace("-", "/", regex=True)).added == 1
    with pytest.raises(ValueError, match="imported before, but their ids, dates"):
        study.import_log(pd.read_csv(dated(range(1, 17))).drop(columns="date"))


def audits(days, spelled="{:%Y-%m-%d}"):
    dates = [spelled.format(pd.Timestamp(2026, 1, day, 9, 30, 15)) for day in days]
    scores = [day % 3 / 3 for day in days]
    return pd.DataFrame(
        {"date": dates, "worker": "ann", "task": "sales", "y": scores, "site": "north", "lot": 7}
    )


@pytest.mark.parametrize("days", [5, 20], ids=["doubtful dates", "clear dates"])
@pytest.mark.parametrize("spelled", ["{0.month}/{0.day}/{0.year}", "{:%d/%m/%y}", "{:%d %b %Y}"])
def test_a_log_that_a_spreadsheet_saved_again_counts_once(study, tmp_path, days, spelled):
    study.import_log(audits(range(1, days)))
    again = audits(range(1, days + 2), spelled).assign(
        worker="Ann ", site="NORTH", lot="7,00", Remarks="seen"
    )
    again[::-1].to_csv(file := tmp_path / "log.csv", sep=";", decimal=",", float_format="%.9f")
    dayfirst = spelled.startswith("{:%d") if days == 5 else None
    assert [study.import_log(file, dayfirst=dayfirst).added for _ in range(2)] == [2, 0]
    assert study.import_log(audits(range(1, days + 3))).added == 1


def test_seconds_that_a_spreadsheet_drops_make_no_new_record(study):
    study.import_log(audits([13, 14], "{}"))
    assert study.import_log(audits([13, 14], "{:%m/%d/%Y %H:%M}")).added == 0


def test_equal_records_of_other_days_sites_or_counts_all_count(study):
    logs = [audits([1]).assign(date=date) for date in ("01/02/2026", "02/01/2026", "03/01/2026")]
    logs += [audits([20]), audits([20]).assign(site="south")]
    assert [study.import_log(log, dayfirst=True).added for log in logs] == [1] * 5
    counted = [audits([21]).assign(n=n) for n in (3, 6)]
    assert [study.import_log(log, count="n").added for log in counted] == [1, 1]


def requests(sizes, name):
    features = pd.DataFrame({"size": sizes, "kind": "text"}, [f"{name} {n}" for n in range(len(sizes))])
    oracle = Assignment(["small", "large"], list(features.index), capacity=len(sizes))
    return cpm.Game(oracle, cpm.SemiBandit(), col_features=features)


@pytest.mark.parametrize("names", [None, "own", *at_release("same")])
def test_past_requests_teach_by_their_feature_columns(path, names):
    rng, study = np.random.default_rng(0), cpm.Study(path, requests([0.5], "first"), seed=0)
    log = pd.DataFrame({"worker": rng.choice(["small", "large"], 80), "size": rng.random(80), "kind": "text"})
    log["score"] = np.where(log["worker"] == "large", log["size"], 1 - log["size"])
    if names:
        log.insert(1, "task", [f"old {n}" for n in range(80)] if names == "own" else "first 0")
    assert [study.import_log(log).added for _ in range(2)] == [80, 0]
    for each in study, cpm.Study(path):
        assert each.predict(requests([0.1, 0.9], "new")) == pytest.approx([0.9, 0.1, 0.1, 0.9], abs=0.2)
    assert study.import_log(log[log["worker"] == "small"]).uncovered == [("large", "first 0")]
    with pytest.raises(ValueError, match=r"larg.*skip_unknown"):
        study.import_log(log.replace("large", "larg"), source="typed")


def test_a_log_may_name_the_outcomes_that_items_share(path):
    items = [(nurse, "icu", day) for nurse in ("ann", "bo") for day in ("mon", "tue")]
    study = cpm.Study(path, cpm.Game(Subset(items, 2), cpm.SemiBandit(), outcome_of=lambda item: item[:2]))
    by_outcome = pd.DataFrame({"nurse": ["ann"], "ward": "icu", "score": 1})
    assert study.import_log(by_outcome).uncovered == [("bo", "icu")]
    by_item = pd.DataFrame({"nurse": ["bo"], "ward": "icu", "shift": "tue", "score": 0})
    assert study.import_log(by_item).added == 1
    assert study.estimates()["observed"].tolist() == [1] * 4
    assert study.estimate[0] == study.estimate[1] > study.estimate[2] == study.estimate[3]


def test_an_id_that_comes_again_on_another_day_is_not_lost(study):
    study.import_log(audits([15]).assign(id="007"))
    assert study.import_log(audits([15], "{:%d.%m.%Y}").assign(id=7)).added == 0
    with pytest.raises(ValueError, match="a different record with the id '7'"):
        study.import_log(audits([18]).assign(id=7))


def dated_frame():
    frame = pd.DataFrame([row.split(",") for row in ROWS], columns=HEADER.strip().split(","))
    return frame.assign(date=pd.date_range("2025-01-01", periods=3), site="north")


def test_a_retracted_record_stays_out_until_it_comes_under_another_source(study):
    study.import_log(audits([13, 14]))
    study.retract([1])
    summary = study.import_log(audits([13, 14, 15]))
    assert (summary.added, summary.repeated) == (1, 2)
    assert "1 retracted record" in str(summary)
    assert study.history()["time"].dt.day.tolist() == [14, 15]
    assert study.import_log(audits([13]), source="checked again").added == 1


@pytest.mark.parametrize("spelled", [lambda day: day, str, lambda day: datetime(*day.timetuple()[:3], 9)])
def test_a_told_score_does_not_count_again_from_a_log(path, spelled):
    study, rows = cpm.Study(path, cpm.Game(roster().oracle, cpm.AuditedItems(2)), seed=0), []
    for day in date(2026, 3, 2), date(2026, 3, 3):
        action = study.ask(spelled(day))
        study.tell(action, [0.5, 0.2], count=50)
        study.amend(action, [0.5, 0.8])
        rows += [(str(day), *pair, n, 50) for (pair,), n in zip(action.observed, (25, 10), strict=True)]
    study.observe([("cy", "sales")], 0.9, time=date(2026, 2, 1))
    rows += [("2026-02-01", "cy", "sales", 45, 50), ("2026-03-09", *rows[0][1:]), rows[0]]
    log = pd.DataFrame(rows, columns=["date", "worker", "task", "correct", "total"])
    summary = study.import_log(log, source="crm")
    assert (summary.added, summary.repeated) == (2, 5)
    assert "from tell or observe" in str(summary)
    assert study.import_log(log, source="crm").added == 0


def test_a_told_score_is_known_by_its_key_too(study):
    action = study.ask("ticket 7")
    study.tell(action, 1)
    log = pd.DataFrame({"id": ["Ticket 7", "ticket 8"], "items": [action.observed[0]] * 2, "y": 1})
    assert study.import_log(log).added == 1


def test_an_observation_with_a_key_counts_once(path, study):
    for each in study, study, cpm.Study(path):
        each.observe([("ann", "sales")], 1, count=2, key=("audit", 3))
    for change in {"y": 0}, {"count": 3}, {"time": 5}, {"items": [("bob", "sales")]}:
        with pytest.raises(ValueError, match="already observed with another value"):
            study.observe(**{"items": [("ann", "sales")], "y": 1, "count": 2, "key": ("audit", 3)} | change)
    study.retract(study.history().index)
    for y in 1, 0:
        study.observe([("ann", "sales")], y, count=2, key=("audit", 3))
    assert study.history()[["key", "y"]].to_numpy().tolist() == [[("audit", 3), 0]]


def test_a_mistyped_year_is_refused_wherever_it_is_given(path, study):
    before, log = contents(path), audits([13, 14, 15])
    log.loc[1, "date"] = "2602-01-14"
    calls = (
        lambda: study.import_log(log),
        lambda: study.observe([("ann", "sales")], 1, time=date(2602, 1, 14)),
        lambda: study.ask("2602-01-14"),
    )
    for call in calls:
        with pytest.raises(ValueError, match="2602-01-14"):
            call()
    assert contents(path) == before


def test_a_source_may_be_an_enum(study):
    study.import_log(audits([13]), source=enum.Enum("Feed", {"CRM": "crm"}, type=str).CRM)
    assert study.history()["source"].tolist() == ["crm"]


def test_a_dataframe_and_the_files_saved_from_it_are_one_log(study, tmp_path):
    study.import_log(frame := dated_frame())
    frame.to_csv(file := tmp_path / "log.csv")
    for again in file, pd.read_csv(file), frame.iloc[:, ::-1], frame.assign(comment=None):
        assert study.import_log(again).added == 0


@pytest.mark.parametrize(("column", "value"), [("total", "1"), ("worker 1", "ann"), ("site", "south")])
def test_an_edited_row_does_not_count_beside_its_original(study, column, value):
    study.import_log(frame := dated_frame())
    frame.loc[1, column] = value
    with pytest.raises(ValueError, match=r"row 1: .*changed copy"):
        study.import_log(frame)
    study.retract(study.history().index[[1]])
    assert (study.import_log(frame).added, len(study.history())) == (1, 3)


def test_ids_tell_records_apart_and_expose_a_changed_one(study, log):
    def numbered(**rows):
        return log(*(f"{day},{row}" for day, row in rows.items()), header="day," + HEADER)

    assert study.import_log(numbered(mon=ROWS[0], tue=ROWS[0]), id="day").added == 2
    assert study.import_log(numbered(tue=ROWS[0], wed=ROWS[0]), id="day").added == 1
    with pytest.raises(ValueError, match="line 2: a different record with the id 'wed'"):
        study.import_log(numbered(wed=ROWS[1]), id="day")
    study.retract(study.history().index[-1:])
    assert study.import_log(numbered(wed=ROWS[1]), id="day").added == 1
    assert study.history()["y"].tolist() == [2, 2, 0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("zed,sales,bob,billing,1\n", "zed.*skip_unknown"),
        ("ann,sales,bob,billing,3\n", "outside its possible range"),
        ("ann,sales,ann,sales,1\n", "more than once"),
        ("ann,sales,bob,billing,\n", "empty"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(path, study, log, row, message):
    before = contents(path)
    with pytest.raises(ValueError, match=f"line 5: .*{message}"):
        study.import_log(log(*ROWS, row))
    assert contents(path) == before
    assert (study.estimate == 0.5).all()


def test_unknown_names_can_be_skipped_and_come_in_once_they_are_known(study, log):
    file = log(*ROWS, "zed,sales,bob,billing,1\n")
    (skipped,) = study.import_log(file, skip_unknown=True).skipped
    assert "line 5" in skipped
    study.update(roster([*WORKERS, "zed"]))
    assert study.import_log(file).added == 1


def test_names_that_are_numbers_are_found_in_a_file_after_their_owner_has_left(path, log):
    study = cpm.Study(path, roster([1, 2, 3], [7, 8]))
    study.update(roster([2, 3], [7, 8]))
    assert study.import_log(log("1,7,2,8,2\n")).added == 1


def test_retracted_feedback_is_forgotten_but_an_answer_must_be_amended(path, study, log):
    study.import_log(log(*ROWS))
    study.observe([("ann", "repairs")], 1)
    study.retract(study.history().index)
    assert cpm.Study(path).history().empty
    assert (cpm.Study(path).estimate == 0.5).all()
    study.tell(study.ask(), 1)
    with pytest.raises(ValueError, match="use amend"):
        study.retract(study.history().index)
    with pytest.raises(ValueError, match="99"):
        study.retract([99])


def singles(**arguments):
    return cpm.Game(Assignment(WORKERS, TASKS), cpm.SemiBandit(), **arguments)


def log_of(action, scores):
    rows = [(action.key, *pair, score) for (pair,), score in zip(action.observed, scores, strict=True)]
    return pd.DataFrame(rows, columns=["date", "worker", "task", "score"])


@pytest.mark.parametrize("order", [1, -1], ids=["tasks are merged", "tasks are parted"])
def test_records_are_known_again_after_items_come_to_share_outcomes_in_another_way(file, order):
    first, second = [singles(), singles(outcome_of=lambda pair: (pair[0], "any task"))][::order]
    study = cpm.Study(file, first, seed=0)
    imported = pd.DataFrame({"date": "2026-01-05", "worker": WORKERS[:3], "task": TASKS, "score": [0, 1, 1]})
    study.import_log(imported)
    study.tell(action := study.ask("2026-02-01"), [0.1, 0.2, 0.3])
    study.update(second)
    assert study.import_log(imported).added == 0
    assert study.import_log(log_of(action, [0.1, 0.2, 0.3])).added == 0


def test_a_score_that_an_amendment_took_away_does_not_come_back_from_a_log(file):
    study = cpm.Study(file, singles(), seed=0)
    study.tell(action := study.ask("2026-02-01"), [0.1, 0.2, 0.3])
    study.amend(action, [0.4, 0.2, 0.3])
    study.amend(action, {action.solution.items[1]: 0.9})
    for scores in [0.1, 0.2, 0.3], [0.4, 0.9, 0.3]:
        assert study.import_log(log_of(action, scores)).added == 0


@pytest.mark.parametrize("described", [True, False], ids=["with features", "asked for"])
def test_a_log_of_past_requests_covers_the_outcomes_of_its_handlers(file, described):
    def requests(names):
        lengths = pd.DataFrame({"length": range(len(names))}, names)
        return cpm.Game(Assignment(WORKERS, names), cpm.SemiBandit(), col_features=lengths)

    study = cpm.Study(file, requests(["first"]), seed=0)
    log = pd.DataFrame({"worker": ["ann", "cy"], "task": ["r1", "r2"], "score": [1, 0]})
    if described:
        log["length"] = [5, 7]
    else:
        study.ask(game=requests(["r1", "r2"]))
    summary = study.import_log(log)
    assert (summary.added, summary.covered, summary.uncovered) == (2, 2, [("bob", "first"), ("dee", "first")])
    assert "covers 2 of 4 handlers, and not 'bob', 'dee'" in str(summary)
