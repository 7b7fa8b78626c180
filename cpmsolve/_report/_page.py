"""The report: the answers first, then the results over time, the plan, and the detail."""

from __future__ import annotations

import math
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from .._problem import TotalReward
from .._wording import count, decimals, name_of
from ..oracles import Solution
from ..oracles._toolkit import in_order
from ._chart import chart
from ._facts import Facts
from ._findings import Finding, findings_of
from ._html import Markup, document, download, image, section, table, tag
from ._levels import item_mean
from ._plan import plan_section
from ._source import Source, Status
from ._words import key_name

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_RECENT = 15
_MOST_DOWNLOAD_ROWS = 20_000
_OTHER_FORMATS = ".pdf", ".docx", ".xlsx", ".csv", ".png"


def write_report(study: Source, status: Status, path: str | os.PathLike[str]) -> None:
    path = Path(path)
    if isinstance(study.path, Path) and path.exists() and path.samefile(study.path):
        raise ValueError(f"{path} is the study itself: give the report another name")
    if path.suffix.lower() in _OTHER_FORMATS:
        raise ValueError(f"the report is a web page, so end {path} in .html. A browser can print it as a PDF")
    facts, name = Facts(study, status), name_of(status.name)
    page = document(
        f"{name}: report",
        tag("header", tag("h1", name), tag("p", f"Written {datetime.now(UTC):%Y-%m-%d %H:%M} UTC")),
        tag("div", *map(_answer, findings_of(facts)), class_="answers"),
        *_over_time(facts),
        *([] if facts.plan is None else [plan_section(facts, facts.plan)]),
        *_latest_results(facts),
        *_awaited(facts),
        tag("details", tag("summary", "For analysts"), *_figures(facts), _downloads(study, facts)),
    )
    path.write_text(page, encoding="utf-8")


def _answer(finding: Finding) -> Markup:
    points = [tag("ul", *(tag("li", point) for point in finding.points))] if finding.points else []
    note = [tag("p", finding.note)] if finding.note else []
    heading, answer = tag("h2", finding.question), tag("strong", finding.answer)
    return tag("section", heading, answer, *points, *note, class_=finding.tone)


def _over_time(facts: Facts) -> list[Markup]:
    words, periods = facts.words, facts.valued or facts.reported
    if not periods:
        return []
    length = words.steps(periods[-1].decisions)
    if facts.valued:
        title = f"How good its {words.plan}s were"
        later = f"The first point is its first {words.plan}, and each later one"
        lately = f": it was {facts.average(facts.reported[-1].mean)} lately" if facts.reported else ""
        note = (
            f"{'Each point' if facts.stream else later} averages about {length}. These are estimates from all "
            "the results so far. The audits go where there is most to learn, so their own average can be "
            f"different{lately}."
        )
    else:
        title, what = "Results over time", "result" if facts.per_item else "total"
        note = f"Each point is the average {what} of about {length}, and its bar is the margin of error."
    drawn = chart(periods, facts.average, _old_level(facts))
    caption = tag("p", f"{'Higher' if facts.step.sign > 0 else 'Lower'} is better. {note}")
    return [section(title, "", drawn, caption)]


def _old_level(facts: Facts) -> tuple[str, float] | None:
    """What the baseline, or else chance, would have shown, where the results can be set against it."""
    baseline, game = facts.baseline, facts.game
    if (facts.stream or baseline is None) and facts.per_item and facts.against_random:
        return "at random", facts.against_random[1]
    if baseline is None or facts.stream or not all(item in game.oracle.labels for item in baseline.items):
        return None
    level = item_mean(game, facts.means, baseline)
    if not facts.per_item:
        level *= float(baseline.amounts @ game.volume[facts.step.named_alike(baseline).indices])
    whole = facts.valued or facts.step.view.itemised or isinstance(game.feedback, TotalReward)
    return (f"old {facts.words.plan}", level) if whole and not math.isnan(level) else None


def _latest_results(facts: Facts) -> list[Markup]:
    results, words = facts.results, facts.words
    if results.empty:
        return []
    latest = results.tail(_MOST_RECENT).iloc[::-1]
    style = decimals(latest["y"].abs().max(), 3)

    def number(value: float, weight: float) -> str:
        if math.isnan(value):
            return ""
        if words.percent and weight == 1:
            return words.result(value)
        return f"{value:{style}}" if value % 1 else f"{value:,.0f}"

    rows = []
    for row in latest.itertuples():
        name = row.name + {"import": " (imported)", "observe": " (extra)"}.get(row.kind, "")
        about = words.items(row.observed) if row.observed else ""
        reported = number(row.y, row.weight)
        if words.percent and row.weight > 1 and row.weight % 1 == 0:
            reported += f" of {row.weight:.0f}"
        rows.append((name, about, number(row.predicted, row.weight), reported))
    note = f"The last {len(rows)} of {count(len(results), 'result')}." if len(results) > len(rows) else ""
    listed = table([words.step, "about", "expected", "reported"], "=<>>", rows)
    return [section("Latest results", note, listed)]


def _awaited(facts: Facts) -> list[Markup]:
    if not facts.pending:
        return []
    rows = []
    for action in facts.pending[:_MOST_RECENT]:
        items = [item for row in action.observed for item in row]
        rows.append((key_name(action.key, action.id), facts.words.items(items) if items else ""))
    note = f"The oldest {len(rows)} of {len(facts.pending):,}." if len(facts.pending) > len(rows) else ""
    return [section("Results still awaited", note, table([facts.words.step, "about"], "=<", rows))]


def _figures(facts: Facts) -> list[Markup]:
    from .._plots import _estimates, _feedback

    figures = []
    if facts.advice is not None and not facts.history.empty:
        low, high = facts.intervals
        note = ""
        if ((facts.means < low) | (facts.means > high)).any():
            note = "An estimate can lie outside its interval where results reveal a plan's total but not each item."
        figure = _estimates.draw(
            facts.learner, facts.game, facts.means, (low, high), facts.advice, 0.95, None
        )
        figures.append(section("What is known", note, image(figure, "Estimates and their uncertainty")))
    if facts.history["predicted"].notna().any():
        picture = image(_feedback.draw(facts.history, None), "Predicted against reported feedback")
        note = "Each expectation was noted before its result."
        figures.append(section("Expected against reported", note, picture))
    return figures


def _downloads(study: Source, facts: Facts) -> Markup:
    frames = {} if facts.plan is None else {"plan.csv": _plan_frame(facts, facts.plan)}
    if facts.learner.game.n <= _MOST_DOWNLOAD_ROWS and facts.solves_quickly:
        frames["estimates.csv"] = study.estimates()
    frames["history.csv"] = facts.history
    links = [download(frame, name) for name, frame in frames.items() if len(frame) <= _MOST_DOWNLOAD_ROWS]
    complete = len(links) == 3 or facts.stream
    note = "" if complete else "Tables that are very long, or slow to work out, are left out."
    return section("Data", note, tag("p", *links))


def _plan_frame(facts: Facts, plan: Solution) -> DataFrame:
    import pandas as pd

    order, (low, high) = in_order(plan), facts.intervals
    if facts.words.pairs:
        names = pd.DataFrame(plan.items, columns=["row", "col"])
    else:
        names = pd.DataFrame({"item": plan.items})
    return names.assign(estimate=facts.means[order], low=low[order], high=high[order], amount=plan.x[order])
