from pathlib import Path

import cpmsolve as cpm
from cpmsolve.oracles import Custom, Subset


def test_the_page_is_written_beside_a_study_that_stays_as_it_was(run):
    cpm.Study("s.db", cpm.Game(Subset(["tea", "coffee"], 1), cpm.SemiBandit())).close()
    before = Path("s.db").read_bytes()
    assert run("report s.db") == (0, "Saved s.html\n", "")
    assert "<td>tea</td>" in Path("s.html").read_text(encoding="utf-8")
    assert run("report s.db --output s.db").refused("is the input file")
    assert run("report s.db --output s.pdf").refused("web page")
    assert not Path("s.pdf").exists()
    assert Path("s.db").read_bytes() == before


def test_what_cannot_be_opened_is_one_line(run):
    cpm.Study("own.db", cpm.Game(Custom(lambda weights: weights > 0, 2), cpm.SemiBandit())).close()
    assert run("report own.db").refused(".report(page) in Python")
    assert run("report t.csv").refused("not a cpmsolve study")
    assert run("report gone.db").refused("gone.db: No such file")
    assert not Path("gone.db").exists()
