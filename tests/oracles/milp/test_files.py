"""Model files. Each one in files/ was written by the tool in its name, from this model:

maximise 5 a + 4 b + 3 n - 2 y + 7, with 2 a + 3 b + n - y <= 4 and 1 <= a + b + n <= 4,
where a and b are 0 or 1, n is a whole number from 0 up, and 0 <= y <= 1.5.
"""

import gzip
from pathlib import Path

import pytest

from cpmsolve.oracles import MILP

FILES = Path(__file__).parent / "files"
NAMES = sorted(path.name for path in FILES.iterdir() if "numbered" not in path.name)


def summary(path, **options):
    oracle = MILP.from_file(path, **options)
    values = [each.value for each in oracle.top(oracle.weights, 3)]
    return oracle.maximize, dict(zip(oracle.labels, oracle.weights, strict=True)), pytest.approx(values)


@pytest.fixture
def edited(tmp_path):
    def edit(name, old, new):
        text = (FILES / name).read_text()
        assert old in text
        (tmp_path / name).write_text(text.replace(old, new))
        return tmp_path / name

    return edit


@pytest.mark.parametrize("name", NAMES)
def test_direction_and_constant_are_kept(name, capfd):
    constant = 0 if name.startswith("pulp") else 7  # PuLP does not write it
    values = [12 + constant, 12 + constant, 11 + constant]
    assert summary(FILES / name) == (True, {"a": 5, "b": 4, "n": 3, "y": -2}, values)
    assert capfd.readouterr() == ("", "")


def test_pyomos_numbered_stand_in_for_the_constant_is_no_variable():
    _, weights, values = summary(FILES / "pyomo_numbered.lp")
    assert (list(weights.values()), values) == ([5, 4, 3, -2], [19, 19, 18])


def test_options_choose_the_unknown_variables_and_the_direction():
    assert summary(FILES / "highs.lp", unknown=["b", "a"], maximize=False) == (
        False,
        {"b": 4, "a": 5},
        [7, 8, 9],
    )


@pytest.mark.parametrize("name", ["pulp.mps", "pyomo.lp"])
def test_gzip_capitals_and_windows_line_ends_change_nothing(name, tmp_path):
    path = tmp_path / f"{name}.gz".upper()
    path.write_bytes(gzip.compress((FILES / name).read_text().replace("\n", "\r\n").encode("utf-8-sig")))
    assert MILP.from_file(path).top([5, 4, 3, -2], 2) == MILP.from_file(FILES / name).top([5, 4, 3, -2], 2)


@pytest.mark.parametrize("sense", ["OBJSENSE MAXIMIZE", "OBJSENSE\n    MAXIMIZE", "OBJSENS\nmax"])
def test_every_spelling_of_the_direction_is_understood(edited, sense):
    assert MILP.from_file(edited("gurobi.mps", "OBJSENSE MAX", sense)).maximize


def test_a_stated_direction_beats_a_comment(edited):
    assert not MILP.from_file(edited("pulp.mps", "ROWS", "OBJSENSE\n MIN\nROWS")).maximize


def test_names_may_hold_brackets(edited):
    assert "x[0,up-1]" in MILP.from_file(edited("gurobi.lp", " a ", " x[0,up-1] ")).labels


def test_lazy_constraints_hold(edited):
    path = edited("gurobi.lp", " most:", "Lazy Constraints\n most:")
    assert summary(path)[2] == [19, 19, 18]


@pytest.mark.parametrize("name", NAMES)
def test_a_file_cut_anywhere_is_called_truncated(name, tmp_path):
    text = (FILES / name).read_text().rstrip()
    for end in range(1, len(text), 7):
        (tmp_path / name).write_text(text[:end])
        with pytest.raises(ValueError, match="truncated"):
            MILP.from_file(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.mps", b"", "empty"),
        ("model.lp", b" \n", "empty"),
        ("model.mps.gz", gzip.compress((FILES / "pulp.mps").read_bytes())[:-20], "truncated"),
        ("model.mps.gz", b"ROWS", "gzip"),
        ("model.lp", "max".encode("utf-16"), "UTF-8"),
        ("model.txt", b"max", r"\.mps or \.lp"),
        ("model.lp", b"max\nend", "no variables"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_the_cause(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        MILP.from_file(tmp_path / name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        MILP.from_file(tmp_path / "absent.mps")


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("gurobi.mps", "a         room", "a         rooom", "rooom"),
        ("gurobi.mps", "RHS1      room", "RHS1      rooom", "rooom"),
        ("gurobi.mps", "1.5", "1,5", "1,5"),
        ("gurobi.lp", "End", "End\nGenerals\n y", "after its End"),
        ("pulp.lp", "room: 2 a", "room: 2a", "'2a' may be a variable"),
        ("pulp.lp", "room: 2 a", "room:a", "'room:a' may be a variable"),
        ("gurobi.mps", "n         least", "a         least", "same name"),
        ("gurobi.mps", "ENDATA", "QUADOBJ\n a a 1\nENDATA", "quadratic"),
        ("gurobi.mps", "ENDATA", "SOS\n S1 s1\n  a 1\n  b 2\nENDATA", "SOS"),
        ("gurobi.mps", "ENDATA", "ENDATA\nNAME q\nQMATRIX\n a a 1\nENDATA", "quadratic"),
        ("gurobi.lp", "End", "General Constraints\n g: a = MAX ( b , 0 )\nEnd", "has General Constraints"),
        ("gurobi.lp", "n <= 4", "n + 1 <= 4", "line 7: a constant on the left"),
        ("gurobi.lp", "room: ", "room: a = 1 -> ", "line 6: indicator"),
        ("gurobi.lp", "Subject To", "Subjct To", "line 5: .*Subjct"),
    ],
)
def test_no_part_of_a_model_is_dropped_in_silence(edited, name, old, new, cause):
    with pytest.raises(ValueError, match=cause):
        MILP.from_file(edited(name, old, new))


def test_a_variable_that_is_spelled_like_a_heading_must_be_indented(tmp_path):
    text = "Maximize\n 2 bin + y\nSubject To\n c: bin + y <= 4.5\nGenerals\n y\n bin\nEnd\n"
    (path := tmp_path / "m.lp").write_text(text)
    assert MILP.from_file(path).best([2, 1]).value == 8
    path.write_text(text.replace("\n bin", "\nbin"))
    with pytest.raises(ValueError, match=r"'bin' starts a line.*rename"):
        MILP.from_file(path)


def test_or_tools_leaves_out_an_open_lower_bound_even_under_a_further_comment(edited):
    path = edited("ortools.lp", "0 <= y <= 1.5", "y <= 1.5")
    path.write_text("\n\\ My plan\n" + path.read_text())
    assert MILP.from_file(path).describe()["problem"]["lower"].tolist() == [0, 0, 0, float("-inf")]
