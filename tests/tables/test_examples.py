import runpy
import sys

import pytest
from scipy.optimize import linear_sum_assignment

import cpmsolve as cpm
from tests.conftest import ROOT

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize(("name", "best", "lead"), [("57x16", 14.9321, 0.0071), ("6x6", 4.1221, 0.0115)])
def test_the_example_tables_have_the_known_best_and_second_best_matchings(name, best, lead):
    scores = cpm.read_table(EXAMPLES / f"skills_{name}.csv").to_numpy()

    def optimum(banned):
        table = scores.copy()
        table[banned] = -99
        return table[linear_sum_assignment(table, maximize=True)].sum()

    pairs = linear_sum_assignment(scores, maximize=True)
    assert scores[pairs].sum() == pytest.approx(best, abs=5e-5)
    assert scores[pairs].sum() - max(map(optimum, zip(*pairs, strict=True))) == pytest.approx(lead, abs=5e-5)


def test_the_example_tables_are_what_their_script_computes(data, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["make_skill_tables.py", str(data / "people"), str(tmp_path)])
    runpy.run_path(str(EXAMPLES / "make_skill_tables.py"))
    for name in "skills_57x16.csv", "skills_6x6.csv":
        assert (tmp_path / name).read_text() == (EXAMPLES / name).read_text()
