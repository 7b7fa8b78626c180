import numpy as np
import pandas as pd
import pytest

import cpmsolve as cpm

SCORES = {"NA": {"007": 0.5, "café": 0.25}, "Bo Li": {"007": 0.125, "café": None}}


def as_dict(table):
    return table.astype(object).where(table.notna(), None).to_dict("index")


@pytest.mark.parametrize(
    "text",
    [
        "worker,007,café\nNA,0.5,0.25\nBo Li,0.125,\n",
        "\ufeffworker;007;café\r\nNA;0,5;0,25\r\nBo Li;0,125;\r\n",
        "worker;007;café\nNA;0.5;0.25\nBo Li;0.125;",
        "\t007\tcafé\rNA\t0,5\t,25\rBo Li\t1,25E-1\t\r",
        '\n,,,\n worker , "007" ,café,\n\nNA,\xa00.5 ,0.25,\n,,,\n Bo Li,0.125, ,\n',
        '"worker","007","café"\n"NA","0,5","0,25"\n"Bo Li","0,125",""\n',
        ",worker,007,café\n,NA,50%,25 %\n,Bo Li,12.5%,\n",
        "worker,007,cafe\u0301\nNA,0.5,0.25\nBo\xa0Li,0.125,\n",
        "worker,task,score\nNA,007,0.5\nNA,café,0.25\nBo Li,007,0.125\n",
        "Score,Task,Note,Worker\n0.5,007,,NA\n0.25,café,new,NA\n0.125,007,,Bo Li\n",
        "worker|task|score\nNA|007|0,5\nNA|café|0,25\nBo Li|007|0,125\nBo Li|café|\n",
    ],
)
def test_a_file_as_a_spreadsheet_saves_it_needs_no_option(file, text):
    assert as_dict(cpm.read_table(file(text))) == SCORES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("worker,a,b\n", "no rows of data"),
        ("worker,a,b\nv,1,2\nw,1\nx,1,2\n", "line 3: 2 cells"),
        ("worker,a,b\nv,0,5,0,25\n", "line 2: 5 cells"),
        ("worker,a,b\nv,1,2\n\nw,1,ill\n", "line 4: 'ill' under 'b' is not a number"),
        ("worker,a,b\nv,1,inf\n", "'inf'"),
        ("worker,a,b\nv,1,1e999\n", "'1e999'"),
        ("worker;a;b\nv;0,5;0.25\n", "'0.25'.*one mark"),
        ("worker;a;b\nv;1.234;12\n", "decimals or thousands.*decimal="),
        ('worker,a,b\nv,"1,234",12\n', "decimals or thousands"),
        ("0.1,0.2\n0.3,0.4\n", "layout='matrix'"),
        ("v,0.1,0.2\nw,0.3,0.4\n", "where names belong"),
        ("a,b\n0.1,0.2\n0.3,0.4\n", "where names belong"),
        ("worker,a,b\n,1,2\nw,3,4\n", "line 2: column 1 needs a name"),
        ("worker,a,b\nv,1,2\n,3,4\n", "line 3: column 1 needs a name"),
        ("worker,a,,c\nv,1,2,3\n", "line 1: column 3 has no name"),
        ("who,a,b\nv,ill,away\nw,1,2\n", "line 2: 'ill'"),
        ("who,a,b\nv,1,12 kg\nw,1,5 kg\n", "line 2: '12 kg'"),
        ("who,a,b,c\nv,1,USD 3.50,2\nw,1,12 minutes,2\n", "line 2: 'USD 3.50'"),
        ("who,a,b\nv,1,2\n#REF!,3,4\n", "line 3: column 1 needs a name"),
        ('worker,task,score\nv,a,1\n"""",b,2\n', "line 3: column 1 needs a name"),
        ("name,a,b,,name,c\nv,1,2,,w,5\nw,3,4,,v,6\n", "column 5 stand between values"),
        ("worker,a,a\nv,1,2\n", "'a' twice"),
        ("worker,a,b\nv,1,2\nv ,3,4\n", "line 3: 'v' has a second row"),
        ("worker,task,score\nv,a,1\nv,a,2\n", r"line 3: the pair \('v', 'a'\)"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused_with_the_cause(file, text, message):
    with pytest.raises(ValueError, match=message):
        cpm.read_table(file(text))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Skills\n\nworker;7\nv;1234\n", {"skip_rows": 1}),
        ("worker;7\nv;1.234\n", {"decimal": ","}),
        ('worker,7\nv,"1,234"\n', {"decimal": "."}),
        ("worker 7\nv 1234\n", {"sep": " "}),
        ("worker,task,score\nv,7,1234\n", {"layout": "long"}),
        ("note,score,task,who\nok,1234,7,v\n", {"columns": ["who", "task", "score"]}),
    ],
)
def test_an_option_settles_the_doubt(file, text, options):
    assert as_dict(cpm.read_table(file(text), **options)) == {"v": {"7": 1234}}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_until_it_is_named(file, encoding):
    path = file("worker,café\nv,1\n", encoding)
    with pytest.raises(ValueError, match="encoding="):
        cpm.read_table(path)
    assert as_dict(cpm.read_table(path, encoding=encoding)) == {"v": {"café": 1}}


def test_a_matrix_is_numbered_from_zero(file):
    assert as_dict(cpm.read_table(file("1,−2\n3,\n"), layout="matrix")) == {
        0: {0: 1, 1: -2},
        1: {0: 3, 1: None},
    }


def test_dataframes_of_every_layout_give_the_same_table():
    wide = pd.DataFrame(SCORES).T.astype(float)
    long = wide.stack().dropna()
    for frame in wide, wide.reset_index(), long.reset_index(), long.to_frame():
        assert as_dict(cpm.read_table(frame)) == SCORES
    assert as_dict(cpm.read_table(pd.DataFrame(np.eye(2)))) == {0: {0: 1, 1: 0}, 1: {0: 0, 1: 1}}


@pytest.mark.parametrize(
    "text",
    [
        "worker,a,b\nv,1,1\nw,0,1\n",
        "worker;a;b\nv;x;YES\nw;;True\n",
        "worker,task\nv,a\nv,b\nw,b\n",
        "worker,task,allowed\nv,a,yes\nv,b,yes\nw,a,no\nw,b,yes\n",
    ],
)
def test_allowed_pairs_come_wide_or_long(file, text):
    allowed = cpm.read_allowed(file(text))
    assert allowed.to_dict("index") == {"v": {"a": True, "b": True}, "w": {"a": False, "b": True}}
    assert cpm.read_allowed(allowed).equals(allowed)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("worker,a,b\nv,1,0.7\n", r"\('v', 'b'\) has 0.7"),
        ("worker,task,ok\nv,a,ja\nv,b,nein\n", "line 2: 'ja'"),
    ],
)
def test_a_score_or_another_word_is_no_answer_to_whether_a_pair_is_allowed(file, text, message):
    with pytest.raises(ValueError, match=message):
        cpm.read_allowed(file(text))


def test_a_dataframe_is_never_trimmed():
    frame = pd.DataFrame({"a": [1.0, 3, 4], "Average": [1.0, 3, 4]}, index=["v", "w", "Total"])
    assert cpm.read_table(frame).equals(frame)
    with pytest.raises(ValueError, match="'late' under 'Remarks'"):
        cpm.read_table(frame.assign(Remarks="late"))
    with pytest.warns(UserWarning, match="'A' is kept apart from 'a'"):
        assert cpm.read_table(pd.DataFrame({"worker": "v", "task": ["a", "A"], "y": 1})).shape == (1, 2)


def test_a_long_dataframe_may_have_dates_for_workers():
    frame = pd.DataFrame({"day": pd.Timestamp("2026-01-05"), "slot": ["T1", "T2"], "cost": [1, 2]})
    assert cpm.read_table(frame).to_numpy().tolist() == [[1, 2]]
