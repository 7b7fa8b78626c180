import numpy as np
import pandas as pd
import pytest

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
    ("text", "message"),
    [
        ("worker,task,score\nNA,0,1\n", "y="),
        ("day,worker,task,y\n1,NA,0,1\n1,007,1,1\n", "id=.*items="),
        ("Audits,May,2025,draft\nid,worker,task,y\na,NA,0,1\n", "skip_rows=1"),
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
