from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm
from cpmsolve._tables import read_log
from cpmsolve.oracles import Assignment, Subset

PAIRS = Assignment(["007", "NA"], 2)
RECORDS = [([("007", 0), ("NA", 1)], 1.5, "a"), ([("NA", 0)], 0.0, "b")]


def read(source, oracle=PAIRS, **options):
    return [record[:3] for record in read_log(source, oracle.labels, **options).records]


@pytest.mark.parametrize(
    "text",
    [
        "id,worker1,task1,worker2,task2,y\na,007,0,NA,1,1.5\nb,NA,0,,,0\n",
        "\ufeffRecord;worker;task;Total\r\na;007;0;1,5\r\nb;NA;0;0\r\na;NA;1;1,5\r\n",
        "y,Task 1,Task 2,Worker 1,Worker 2,note,id\n1.5,0,1,007,NA,late,a\n0,0,,NA,,,b\n",
        "id,worker 1,worker 2,task 2,task 1,y\na,007,NA,1,0,1.5\nb,NA,,,0,0\n",
        "id,worker,task,worker.1,task.1,y\na,007,0,NA,1,1.5\nb,NA,0,,,0\n",
        "id,worker,task,sum\na,007,0,\na,NA,1,1.5\nb,NA,0,0\n",
    ],
)
def test_wide_and_long_logs_give_the_same_records_in_the_oracles_labels(file, text):
    assert read(file(text)) == RECORDS


def test_columns_can_be_named(file):
    path = file("day,task,note,worker,passed\na,0,,007,1.5\na,1,late,NA,1.5\nb,0,,NA,0\n")
    assert read(path, id="day", y="passed", items=["worker", "task"]) == RECORDS


def test_a_dataframe_may_hold_lists_of_labels_or_columns_with_gaps():
    assert read(pd.DataFrame(RECORDS, columns=["items", "y", "id"])) == RECORDS
    wide = {"w1": ["007", "NA"], "t1": [0, 0], "w2": ["NA", None], "t2": [1, None], "y": [1.5, 0]}
    assert read(pd.DataFrame(wide, index=pd.Index(["a", "b"], name="id"))) == RECORDS


@pytest.mark.parametrize("kind", [tuple, set, lambda pairs: np.array(pairs, dtype=object)])
def test_any_collection_will_do_for_a_list_of_labels(kind):
    frame = pd.DataFrame({"items": [kind([("NA", 0)])], "y": 0})
    assert read(frame, Assignment(["NA"], 2)) == [([("NA", 0)], 0, None)]


@pytest.mark.parametrize(("label", "written"), [("Zoë", "Zoe\u0308"), ("Zoe\u0308", "Zoë")])
def test_a_name_is_found_however_its_accents_are_encoded(file, label, written):
    assert read(file(f"item,y\n{written},1\n"), Subset([label], 1)) == [([label], 1, None)]


def test_a_date_is_kept_beside_its_record(file):
    (record,) = read_log(file("Date,w1,t1,w2,t2,total\n2026-01-05,007,0,NA,1,2\n"), PAIRS.labels).records
    assert (record.items, record.notes) == (RECORDS[0][0], ("2026-01-05",))


def test_without_ids_each_row_is_a_record(file):
    assert read(file("first,second,y\n0,2,1\n0,2,1\n"), Subset(3, 2)) == [([0, 2], 1.0, None)] * 2


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("Audits,May,2025,draft\nid,worker,task,y\na,NA,0,1\n", "Audits"),
        ("Who,,,Result\nid,worker,task,y\n,,,-\na,NA,0,1\nTotal,,,1\n", "line 5: left out 'Total'"),
        ("id,worker,task,y\na,NA,0,1\nTotal,-,-,1\n", "line 3: left out 'Total'"),
        ("id,worker,task,y\na,na,0.0,TRUE\nMade by HR,,,\n", "Made by HR"),
        ("#,id,who,what,who,what,Remarks,y\n1,a,NA,0,n/a,n/a,late,1\n", "Remarks"),
    ],
)
def test_what_is_no_record_is_left_out_and_listed(file, text, told):
    records, left_out, _ = read_log(file(text), PAIRS.labels)
    assert [record[:3] for record in records] == [([("NA", 0)], 1, "a")]
    assert told in " ".join(left_out)


def test_an_item_called_total_is_no_summary(file):
    assert read(file("item,y\nmean,1\nTotal,1\n"), Subset(["mean", "total"], 1))[1][0] == ["total"]


@pytest.mark.parametrize(
    ("columns", "options", "y", "count"),
    [
        ({"correct": 41, "total": 50}, {}, 0.82, 50),
        ({"Trials": 50, "n_correct": 41}, {}, 0.82, 50),
        ({"correct": 41, "size": 50}, {"y": "correct", "count": "size"}, 0.82, 50),
        ({"fine": 41, "size": 50}, {"correct": "fine", "count": "size"}, 0.82, 50),
        ({"y": 0.82, "total": 50}, {"count": "total"}, 0.82, 50),
        ({"y": 0.82, "count": 50}, {}, 0.82, 50),
        ({"y": 0.82, "count": 50}, {"y": "y"}, 0.82, 1),
        ({"score": 41, "total": 50}, {}, 0.82, 50),
        ({"score": 41, "attempts": 50}, {}, 0.82, 50),
        ({"score": 0.82, "Out of": 50}, {}, 0.82, 50),
        ({"score": 8, "total": 10}, {"most": 10}, 8, 1),
        ({"score": 8, "n": 20}, {"most": 10}, 8, 20),
        ({"correct": "82%", "total": 50}, {}, 0.82, 50),
        ({"score": "41/50"}, {}, 0.82, 50),
        ({"correct": "41 of 50", "count": 1}, {}, 0.82, 50),
        ({"score": pd.Timedelta(days=1, seconds=5)}, {}, 86405, 1),
        ({"score": "2:30"}, {}, 150, 1),
        ({"total": 2, "passed": "mostly"}, {}, 2, 1),
    ],
)
def test_a_total_is_a_count_beside_a_number_correct_and_else_the_score(columns, options, y, count):
    frame = pd.DataFrame({"worker": ["NA"], "task": 0, **columns})
    (record,) = read_log(frame, PAIRS.labels, **options).records
    assert (record.y, record.count) == (y, count)


def dated(file, *dates, **options):
    rows = "".join(f'"{date}",NA,0,{y}\n' for y, date in enumerate(dates))
    return read_log(file(f"Audit date,worker,task,y\n{rows}"), PAIRS.labels, **options)


@pytest.mark.parametrize(
    "dates",
    [
        ("2026-02-01", "2026/02/13"),
        ("01/02/2026", "13/02/2026"),
        ("2/1/26", "2/13/26 0:00"),
        ("1.2.2026", "13.2.2026"),
        ("1-Feb-26", "February 13, 2026"),
        ("46054", "46066"),
    ],
)
def test_a_column_of_dates_gives_the_times(file, dates):
    records, left_out, _ = dated(file, *dates)
    assert [record.time for record in records] == [datetime(2026, 2, 1), datetime(2026, 2, 13)]
    assert not left_out


def test_doubtful_dates_are_refused_until_their_order_is_given(file):
    with pytest.raises(ValueError, match=r"line 2: '01/02/2026'.*dayfirst="):
        dated(file, "01/02/2026")
    assert dated(file, "01/02/2026", dayfirst=True).records[0].time == datetime(2026, 2, 1)
    assert dated(file, "01/02/2026", dayfirst=False).records[0].time == datetime(2026, 1, 2)
    assert dated(file, "01/02/2026", time=False).records[0].time is None


@pytest.mark.parametrize(
    ("date", "message"),
    [
        ("soon", "'soon'.*not a date"),
        ("March 2026", "not a date"),
        ("26-03-02", "may have its year first"),
        ("2026010509", "not a date"),
        ("2026-03-02 9:15 CET+1", "CET.*zone="),
        ("5 Jan", "not a date"),
        ("2026-02-30", "not a date"),
        ("", "the date is empty"),
        ("02/14/2026", "does not have its day first"),
        ("2026-01-12 21:30 PST", "PST.*zone="),
    ],
)
def test_a_date_that_cannot_be_read_is_refused(file, date, message):
    with pytest.raises(ValueError, match=f"line 4: .*{message}"):
        dated(file, "13/02/2026", "15/02/2026", date)


@pytest.mark.parametrize(
    ("stamp", "zone"),
    [
        ("2026/03/02 9:15:00 AM GMT+9", None),
        ("2026-03-01 19:15 UTC-05:00", None),
        ("Mon Mar 02 2026 09:15:00 GMT+0900 (Japan Standard Time)", None),
        ("Mon, 02 Mar 2026 00:15:00 GMT", None),
        ("Mon Mar  2 00:15:00 UTC 2026", None),
        ("1772410500", None),
        ("1772410500000", None),
        ("1772410500000000000", None),
        ("2026-03-01 16:15 PST", "America/Los_Angeles"),
        ("2026-03-02 01:15", "Europe/Berlin"),
    ],
)
def test_one_moment_is_read_in_each_of_its_spellings(file, stamp, zone):
    (record,) = dated(file, stamp, zone=zone).records
    assert record.time == datetime(2026, 3, 2, 0, 15, tzinfo=UTC)


@pytest.mark.parametrize("heading", ["timestamp", "created_at", "Datum"])
def test_dates_are_found_under_any_heading(file, heading):
    (record,) = read_log(file(f"who,what,y,{heading}\nNA,0,1,2026-01-05\n"), PAIRS.labels).records
    assert record.time == datetime(2026, 1, 5)


@pytest.mark.parametrize("cells", ["correct,total\nNA,0,0,0\nNA,1,3,4", "score\nNA,0,0/0\nNA,1,3/4"])
def test_none_of_none_is_left_out(file, cells):
    assert read(file(f"worker,task,{cells}\n")) == [([("NA", 1)], 0.75, None)]


def test_a_log_may_have_its_tasks_first(file):
    assert read(file("desk,name,y\n1,NA,1\n")) == [([("NA", 1)], 1, None)]


REQUESTS = pd.DataFrame({"Words": [5.0, 9], "Language": ["DE", "FR"]}, index=["r1", "r2"])


@pytest.mark.parametrize("source", [str, pd.read_csv])
@pytest.mark.parametrize(
    ("header", "names"), [("request", ["q1", "q2"]), ("id", ["q1", "q2"]), ("Remarks", None)]
)
def test_past_requests_come_with_their_features(file, source, header, names):
    game = cpm.Game(Assignment(["big", "small"], REQUESTS.index), cpm.SemiBandit(), col_features=REQUESTS)
    log = source(file(f"language,{header},provider,score,words\nFR,q1,big,1,120\nES,q2,small,0,\n"))
    records, _, features = read_log(
        log, game.oracle.labels, described={"col_features": game.outcomes.col_features}
    )
    providers, requests = zip(*(record.items[0] for record in records), strict=True)
    assert providers == ("big", "small")
    assert [*requests] == names or (names is None and len(set(requests)) == 2)
    assert [record.rows for record in records] == [(0,), (1,)]
    assert features["col_features"].categories == {"Language": ["FR", "ES"]}
    np.testing.assert_equal(features["col_features"].numbers, [[120], [np.nan]])


def read_requests(log, requests=REQUESTS, **options):
    game = cpm.Game(Assignment(["big", "small"], requests.index), cpm.SemiBandit(), col_features=requests)
    return read(log, game.oracle, described={"col_features": game.outcomes.col_features}, **options)


PAST = pd.DataFrame({"provider": "big", "Words": [7, 8], "Language": "DE", "y": 1})


@pytest.mark.parametrize("requests", [REQUESTS, REQUESTS.reset_index(drop=True)], ids=["named", "numbered"])
def test_a_price_beside_the_handlers_is_not_taken_for_the_requests_names(requests):
    log = PAST.assign(cost=1)
    with pytest.raises(ValueError, match=r"same 'cost' .* use items=\['provider'\]"):
        read_requests(log, requests)
    first, second = read_requests(log, requests, items=["provider"])
    assert first[0] != second[0]
    first, second = read_requests(log, requests, items=["provider", "cost"])
    assert first[0] == second[0] == [("big", 1)]


@pytest.mark.parametrize("column", [{"queue": "r1"}, {"task": "new"}])
def test_a_name_may_come_again_with_other_features(column):
    assert [items for items, _, _ in read_requests(PAST.assign(**column))] == [
        [("big", *column.values())]
    ] * 2


def test_a_log_of_requests_that_lacks_a_feature_is_told_which_it_needs():
    with pytest.raises(ValueError, match=r"all of \['Words', 'Language'\]"):
        read_requests(PAST.drop(columns="Words"), items=["provider"])


@pytest.mark.parametrize(
    ("text", "advice", "options", "sizes"),
    [
        ("day,worker,task,y\n1,NA,0,1\n1,007,1,1\n", "id='day'", {"id": "day"}, [2]),
        ("day,worker,task,y\n1,NA,0,1\n1,007,1,1\n", "items=", {"items": ["worker", "task"]}, [1, 1]),
        ("worker,task,points\nNA,0,1\n", "y=", {"y": "points"}, [1]),
        ("worker,task,y,sum\nNA,0,1,7\n", "y=", {"y": "y"}, [1]),
        ("worker,task,y\nNA,0,\nNA,1,1\n", "skip_blank=True", {"skip_blank": True}, [1]),
        ("site,who,what,y\nx,NA,0,1\n", "items=", {"items": ["who", "what"]}, [1]),
    ],
)
def test_following_the_advice_reads_the_log(file, text, advice, options, sizes):
    with pytest.raises(ValueError, match=advice):
        read(file(text))
    assert [(len(items), y) for items, y, _ in read(file(text), **options)] == [(size, 1) for size in sizes]


def test_a_mistyped_option_is_refused():
    with pytest.raises(TypeError, match="cuont"):
        read(pd.DataFrame(RECORDS, columns=["items", "y", "id"]), cuont="n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("worker,task,correct,total\nNA,0,1,0\n", "line 2: the count must be above 0"),
        ("worker,task,correct,total\nNA,0,,1\n", "the sum is empty"),
        ("worker,task,correct,total\nNA,0,0.8,10\n", "'0.8' under 'correct' may be a share"),
        ("worker,task,passed,failed\nNA,0,1,3\n", "needs a column 'total'"),
        ("worker,task,y,timestamp\nNA,0,1,yesterday\n", "'yesterday'"),
        ("worker,task,score,count\nNA,0,3/4,5\n", "another count"),
        ("worker,task,score,total\nNA,0,7.5,10\n", "correct='score'"),
        ("worker,task,score\nNA,0,1:00:00\nNA,1,5\n", "line 3: '5'.*unit"),
        ("id,worker,task,other worker,other task,y\na,NA,0,007,1,1\n", "more pairs.*items="),
        ('id,worker,task,y,note\na,NA,0,1,"late\nb,NA,1,1,\n', "line 2: .*quote left open"),
        ("site,who,what,y\nx,NA,0,1\n", "takes 2 columns.*items="),
        ("id,worker,task,y\na,NA,0,1\na,007,1,0\n", "line 3: record 'a' has one sum"),
        ("id,worker,task,y\na,NA,0,\n", "line 2: the sum is empty"),
        ("id,worker,task,y\na,NA,0,1\n,007,1,1\n", "line 3: the id is empty"),
        ("id,w,t,w,t,y\na,NA,0,007,1,1\na,NA,1,007,0,1\n", "line 3: the id 'a' was used before"),
        ("w,t,w,t,y\nNA,0,007,,1\n", "line 2: the item .* lacks a name"),
    ],
)
def test_a_doubtful_log_is_refused_with_the_cause(file, text, message):
    with pytest.raises(ValueError, match=message):
        read(file(text))


def times_of(path, **options):
    return [record.time for record in read_log(path, PAIRS.labels, **options).records]


@pytest.mark.parametrize("date", ["10:30 Jan 2026", "10am Jan 2026", "5 Mon 2026"])
def test_no_part_of_a_date_is_taken_from_today(file, date):
    with pytest.raises(ValueError, match="not a date with a year, a month and a day"):
        times_of(file(f"date,worker,task,y\n{date},NA,0,1\n"))


def test_day_and_month_are_told_apart_wherever_the_date_stands(file):
    path = file(
        "date,worker,task,y\n10:30 01/02/2026,NA,0,1\n10:30 13/02/2026,NA,0,1\nMon 2026-01-05,NA,0,1\n"
    )
    assert [(time.month, time.day) for time in times_of(path)] == [(2, 1), (2, 13), (1, 5)]


def test_yes_and_no_count_as_successes_beside_their_total(file):
    path = file("worker,task,passed,total\n007,0,yes,1\nNA,1,no,1\n")
    assert [y for _, y, _ in read(path)] == [1, 0]
