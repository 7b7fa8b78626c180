import base64
import csv
import io
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, Ranking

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

    def card(self, caption):
        return next(value for value, text in zip(self.texts, self.texts[1:], strict=False) if caption in text)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    game = cpm.Game(Assignment(NAMES, ["a", "b", "c"]), cpm.AuditedSum(2))
    with cpm.Study(tmp_path_factory.mktemp("report") / "audits.db", game, seed=0) as study:
        for day in range(20):
            study.tell(study.ask(), day % 3)
        study.ask()
        yield study


@pytest.fixture(scope="module")
def page(study):
    study.report(study.path.with_suffix(".html"))
    return Page(study.path.with_suffix(".html"))


def test_the_page_gives_the_studys_figures_and_calls_a_belief_a_belief(study, page):
    assert (page.card("numbers reported"), page.card("awaiting feedback")) == ("20", "1")
    gap = page.card("the model's belief, not a guarantee")
    assert float(gap) == pytest.approx(study.recommend().gap_bound(), abs=0.005)
    for worker, task in study.recommend().solution.items:
        assert page.texts[page.texts.index(worker) + 1] == task
    assert "Predicted against reported feedback" in page.files


def test_names_stay_text_in_the_page_its_plots_and_its_tables(page):
    assert "script" not in page.tags
    assert set(NAMES) <= set(page.texts)
    assert set(NAMES) <= set(ElementTree.fromstring(page.files["Estimates and their uncertainty"]).itertext())
    plan = csv.DictReader(io.StringIO(page.files["plan.csv"].decode("utf-8-sig")))
    assert [row["row"] for row in plan] == [NAMES[0], "'=1+1", NAMES[2]]


def test_the_feedback_plot_has_a_dot_per_report(study):
    dots = cpm.plot_feedback(study).axes[0].collections[0].get_offsets()
    assert dots.tolist() == study.history()[["predicted", "y"]].to_numpy().tolist()


def test_a_report_never_overwrites_its_study(study):
    with pytest.raises(ValueError, match="the study itself"):
        study.report(study.path)


def test_a_study_with_no_feedback_and_no_grid_has_a_report(tmp_path):
    with cpm.Study(tmp_path / "s.db", cpm.Game(Ranking(3), cpm.TopItems(1)), learner=cpm.GCB) as study:
        study.report(tmp_path / "s.html")
    page = Page(tmp_path / "s.html")
    assert {"None has been reported yet.", "The intervals are proved.", "amount"} <= set(page.texts)
