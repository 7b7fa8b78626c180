"""Model files as programs and people write them. Each optimum can be worked out from the text."""

import highspy
import numpy as np
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import MILP

# Minimise -x - 2 y with x + y <= 9.
MPS = "NAME t\nROWS\n N obj\n L c\nCOLUMNS\n x obj -1 c 1\n y obj -2 c 1\nRHS\n r c 9\nENDATA\n"
LP = "Maximize\n obj: 3 x + 2 y\nSubject To\n c: x + y <= 4.5\nEnd\n"
MARKED = MPS.replace(" y obj -2 c 1\n", " M 'MARKER' 'INTORG'\n y obj -2 c 1\n M 'MARKER' 'INTEND'\n")
FIXED = """\
NAME          my model
ROWS
 N  my obj
 L  row 1
COLUMNS
    x 1       my obj              -1   row 1                1           00000060
    y 1       my obj              -2   row 1                1
RHS
              row 1              9.5
BOUNDS
 UI my set    y 1                  4
 UP my set    x 1                  3   $ a remark
ENDATA
"""


def ending(text, more):
    head, _, last = text.rstrip().rpartition("\n")
    return f"{head}\n{more}\n{last}\n"


def with_row(heading, limit):
    """With y <= limit, declared under this heading."""
    text = MPS.replace("COLUMNS", f"{heading}\n L z\nCOLUMNS").replace("RHS", " y z 1\nRHS")
    return text.replace("r c 9", f"r c 9 z {limit}")


READ = {
    "fixed columns with spaces.mps": (FIXED, -11),
    **{
        f"a column called {name}.mps": (MPS.replace(" y ", f" {name} "), -18)
        for name in ("name", "objsense", "RHS", "$y", "é名")
    },
    "a row called $c.mps": (MPS.replace(" c", " $c"), -18),
    "small letters.mps": (MPS.lower(), -18),
    "tabs.mps": (MPS.replace(" ", "\t"), -18),
    "no indentation.mps": (MPS.replace("\n ", "\n").replace("r c", "RHS c"), -18),
    "no name.mps": (MPS.removeprefix("NAME t\n"), -18),
    "no right-hand side.mps": (MPS.replace("RHS\n r c 9\n", ""), 0),
    "unnamed sets.mps": (ending(MPS.replace(" r c", " c"), "BOUNDS\n UP y 4\n FR x"), -13),
    "comments.mps": (
        MPS.replace("c 1\n y", "c 1 $ first\n* Mod\udce8le\n\n unused c 0 $no entries\n y"),
        -18,
    ),
    "a constant.mps": (MPS.replace("c 9", "c 9 obj 5"), -23),
    "Fortran.mps": (MPS.replace("c 9", "c 0.9D+01"), -18),
    "a column in two parts.mps": (MPS.replace("-1 c 1", "-1").replace("RHS", " x c 1\nRHS"), -18),
    "the objective by name.mps": (MPS.replace("ROWS\n", "OBJNAME\n obj\nROWS\n N other\n"), -18),
    "the direction last.mps": (ending(MPS.replace("-", ""), "OBJSENSE\n MAXIMIZE"), 18),
    "a range below.mps": (ending(MPS.replace("-", "").replace(" L", " E"), "RANGES\n g c -2"), 7),
    "a range above.mps": (ending(MPS.replace(" L", " G"), "RANGES\n g c -2"), -22),
    "lazy constraints.mps": (with_row("LAZYCONS", 4), -13),
    "user cuts.mps": (with_row("USERCUTS", 40), -18),
    "an integer with no bound.mps": (MARKED, -10),
    "an integer with a lower bound.mps": (ending(MARKED, "BOUNDS\n LO b y 0"), -18),
    "semi-integer.mps": (ending(MARKED, "BOUNDS\n LO b y 2\n SC b y 4.5"), -13),
    "semi-continuous.mps": (ending(MPS, "BOUNDS\n SC b y 14\n LO b y 12"), -9),
    "a fixed binary.mps": (ending(MPS, "BOUNDS\n BV b y\n FX b y 0"), -9),
    "free, then bounded.mps": (ending(MPS, "BOUNDS\n FR b y\n UP b y -4"), -5),
    "brackets with no spaces.lp": (
        LP.replace(" x", " x[0]").replace(" + y", "+x[1]").replace(" y", " x[1]"),
        13.5,
    ),
    **{
        f"the name {name}.lp": (LP.replace(" x", f" {name}"), 13.5)
        for name in ("x[New York]", "x[-1][a[2]]", "x(1,2)", "bin", "info", "é")
    },
    "brackets in a row's name.lp": (LP.replace(" c:", " c[1,2]:"), 13.5),
    "an accent in a comment.lp": ("\\ Mod\udce8le\n" + LP, 13.5),
    "terse.lp": ("max\n3x+2y\nst\nx+y<=4.5\nend", 13.5),
    **{
        f"a row called {name}.lp": (LP.replace(" c:", f" {name}:"), 13.5)
        for name in ("one-of-two", "1st_shift", "at_10:00", "bounds", "c ")
    },
    "no space after a row's name.lp": (LP.replace("c: x + y", "c:x+y"), 13.5),
    "a range.lp": (ending(LP, " d: -3 <= x - y <= -0.5"), 11),
    "a falling range.lp": (ending(LP, " -0.5 >= x - y >= -inf"), 11),
    "a limit first.lp": (ending(LP, " d: 2 <= y\n e: x >= 0"), 11.5),
    "rows with no names.lp": (ending(LP, " - y <= -2\n x >= 0"), 11.5),
    "an empty row.lp": (ending(LP, " d: >= -1"), 13.5),
    "a product sign.lp": (LP.replace("3 x", "3 * x").replace("2 y", "2*y"), 13.5),
    "a tiny coefficient.lp": (ending(LP, " d: 1e-13 x <= 1e-13"), 10),
    "lazy constraints with a level.lp": (ending(LP, "Lazy Constraints 2\n d: x <= 1"), 10),
    "lazy constraints with a level.mps": (with_row("LAZYCONS 2", 4), -13),
    "user cuts.lp": (ending(LP, "User Cuts\n d: x <= 40"), 13.5),
    "a declared name with a hyphen.lp": (ending(LP.replace(" x", " x-ray"), "General\n x-ray"), 13),
    **{
        f"a binary called {name}.lp": (
            ending(LP.replace(" x", f" {name}"), f"Bounds\n {name} <= 7\nBinary\n {name}"),
            10,
        )
        for name in ("seminar", "semi", "end", "inf", "free")
    },
    "a repeated term.lp": (LP.replace("c: x", "c: x + x"), 9),
    "a binary with wide bounds.lp": (ending(LP, "Bounds\n x <= 7\nBinary\n x"), 10),
    "a fixed binary.lp": (ending(LP, "Bounds\n x = 0\nBinary\n x"), 9),
    "semi-integer.lp": (ending(LP, "Bounds\n 2 <= x <= 9\nGeneral\n x\nSemi-Continuous\n x"), 13),
}
REFUSED = {
    "a negative upper bound.mps": (ending(MPS, "BOUNDS\n UP b y -4"), "'y' .* ambiguous"),
    "a negative upper bound.lp": (ending(LP, "Bounds\n y <= -4"), "'y' .* ambiguous"),
    "two right-hand sides.mps": (ending(MPS, " other c 4"), "line 10: .*'r' and 'other'"),
    "two upper bounds.mps": (ending(MPS, "BOUNDS\n UP b y 4\n UP b y 2"), "line 12: 'y' has two bounds"),
    "a mistyped heading.mps": (ending(MPS, "BONDS\n UP b y 4"), "line 10"),
    "a mistyped bound.mps": (ending(MPS, "BOUNDS\n UB b y 4"), "'UB' is no type"),
    "a mistyped direction.mps": (ending(MPS, "OBJSENSE\n MOST"), "MAX or MIN"),
    "an objective that is no row.mps": (ending(MPS, "OBJNAME profit"), "'profit'"),
    "priorities.mps": (MPS.replace(" N obj", " N obj 2 1 0 0"), "several objectives"),
    "indicators.mps": (ending(MPS, "INDICATORS\n IF c y 1"), "indicator"),
    "a quadratic row.mps": (ending(MPS, "QCMATRIX c\n y y 1"), "quadratic"),
    "a marked set.mps": (MPS.replace(" x obj", " S1 s 'MARKER' 'SOSORG'\n x obj"), "SOS"),
    "a name in Latin-1.mps": (MPS.replace(" y ", " \udce9 "), "UTF-8"),
    "a slip in fixed columns.mps": (FIXED.replace("    y 1  ", "   y 1   "), "line 7: .*fixed columns"),
    "a variable on the right.lp": (ending(LP, " d: x <= 2 y"), "line 5: .*d: x <= 2 y"),
    "a lopsided range.lp": (ending(LP, " d: 1 <= x >= 2"), "line 5: a range needs"),
    "a fraction.lp": (ending(LP, " d: x/2 <= 1"), "line 5"),
    "a missing sign.lp": (LP.replace("+ 2 y", "2 y"), "line 2: expected a sign"),
    "a row with no limit.lp": (ending(LP, " d: x + y"), "line 5: expected"),
    "a variable called 1.lp": (ending(LP, "Binary\n 1"), "'1' cannot be told from a number"),
    "two objectives.lp": (LP.replace("Subject", "Minimize\n x\nSubject"), "one objective"),
    "an ordered set.lp": (ending(LP, "SOS\n s: S1:: x:1 y:2"), "SOS"),
    "parentheses.lp": (ending(LP, " d: 2 (x + y) <= 2"), "parentheses"),
    "commas between names.lp": (ending(LP, "General\n x, y"), "commas"),
    "a space that does not break.lp": (LP.replace("3 x", "3\xa0x"), "plain spaces"),
    "a decimal comma.lp": (LP.replace("4.5", "4,5"), "line 4"),
    "a square beside a name.lp": (ending(LP, " d: y+[x^2] <= 2"), "quadratic"),
}


@pytest.fixture
def read(tmp_path):
    def from_text(name, text):
        path = tmp_path / f"model.{name.rpartition('.')[2]}"
        path.write_bytes(text.encode(errors="surrogateescape"))
        return MILP.from_file(path)

    return from_text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", READ)
def test_a_file_has_its_optimum(read, name):
    oracle = read(name, READ[name][0])
    assert oracle.best(oracle.weights).value == pytest.approx(READ[name][1])


@pytest.mark.parametrize("name", REFUSED)
def test_a_doubtful_file_is_refused_with_the_cause(read, name):
    with pytest.raises(ValueError, match=REFUSED[name][1]):
        read(name, REFUSED[name][0])


@pytest.mark.parametrize(
    ("name", "text"), [("mps", ending(MPS, "BOUNDS\n UP b yy 4")), ("lp", ending(LP, "General\n yy"))]
)
def test_a_name_that_only_has_a_bound_or_a_type_gets_a_warning(read, name, text):
    with pytest.warns(UserWarning, match="'yy'.*mistyped"):
        read(name, text)


def test_names_keep_their_spaces_and_brackets(read):
    assert read("mps", FIXED).labels == ["x 1", "y 1"]
    assert read("lp", READ["brackets with no spaces.lp"][0]).labels == ["x[0]", "x[1]"]


@pytest.mark.parametrize("name", ["p0033", "gt2", "rgn", "egout", "flugpl", "p0282"])
def test_miplib_files_give_the_model_that_highs_reads(data, name):
    path, highs = data / "milp" / f"{name}.mps", highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    np.testing.assert_equal(MILP.from_file(path).describe(), MILP.from_model(highs).describe())


def test_a_study_that_was_stored_without_row_names_knows_its_file_again(read, tmp_path):
    unnamed = MILP(([1, 1], -np.inf, 4.5), integrality=0, bounds=(0, 9), objective=[3, 2], names=["x", "y"])
    cpm.Study(tmp_path / "s.db", cpm.Game(unnamed, cpm.TotalReward(), (0, 9))).close()
    named = read("lp", ending(LP, "Bounds\n x <= 9\n y <= 9"))
    with cpm.Study(tmp_path / "s.db", cpm.Game(named, cpm.TotalReward(), (0, 9))) as study:
        assert study.game.oracle.labels == ["x", "y"]


@pytest.mark.parametrize(
    ("objective", "message"),
    [(r"x \* was 2 x *\ + 5 y", "what follows"), ("1,5x + y", "no commas between names or in numbers")],
)
def test_a_slip_that_would_give_another_objective_is_refused(tmp_path, objective, message):
    (path := tmp_path / "model.lp").write_text(f"max\n {objective}\nst\n x + y <= 1\nend\n")
    with pytest.raises(ValueError, match=message):
        MILP.from_file(path)


def test_a_name_that_a_person_mistyped_twice_gets_a_warning(tmp_path):
    (path := tmp_path / "model.lp").write_text("max\n x\nst\n 2 x <= 3\nbounds\n X <= 5\ngeneral\n X\nend\n")
    with pytest.warns(UserWarning, match="'X'.*mistyped"):
        MILP.from_file(path)
