"""What the report says."""

from __future__ import annotations

import math
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from .._learners import BaseLearner
from .._model import Action, outcomes_of
from .._plots import _feedback as feedback_plot
from .._plots import plot_estimates
from .._wording import count, decimals, name_of
from ._html import Markup, document, download, image, table, tag

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_PLAN_ROWS = 200
_MOST_RECENT = 15
_MOST_NAMES = 8  # in one cell
_MOST_DOWNLOAD_ROWS = 20_000


class Source(Protocol):
    """What the report reads of a study."""

    path: Path

    @property
    def learner(self) -> BaseLearner: ...
    def history(self, *, split: bool) -> DataFrame: ...
    def pending(self) -> list[Action]: ...
    def plan(self) -> DataFrame: ...
    def estimates(self) -> DataFrame: ...


def write_report(study: Source, path: str | os.PathLike[str]) -> None:
    path = Path(path)
    if path.exists() and path.samefile(study.path):
        raise ValueError(f"{path} is the study itself: give the report another name")
    learner, history, pending = study.learner, study.history(split=True), study.pending()
    plan, estimates = study.plan(), study.estimates()
    recommendation = learner.recommend()
    basis = "proved" if recommendation.proved else "the model's belief, not a guarantee"
    total = recommendation.solution.value
    style = decimals(max(abs(total), outcomes_of(learner.game).scale), 3)
    cards = {
        f"estimated total of the recommended {'plan' if recommendation.solution.optimal else 'plan (unproved)'}": (
            f"{total:{style}}"
        ),
        f"or less from the best plan, with 95% confidence: {basis}": f"{recommendation.gap_bound():{style}}",
        "numbers reported": f"{len(history):,}",
        "awaiting feedback": f"{len(pending):,}",
    }
    page = document(
        f"{study.path.name}: study report",
        tag("h1", study.path.name),
        tag("p", _setting(learner)),
        tag(
            "div", *(tag("div", tag("strong", value), text) for text, value in cards.items()), class_="cards"
        ),
        _section(
            "Recommended plan",
            f"The intervals are {basis}.{_cut(len(plan), _MOST_PLAN_ROWS, 'first')}",
            _plan(plan.head(_MOST_PLAN_ROWS), learner),
        ),
        _section(
            "What is known",
            _caveat(estimates),
            image(plot_estimates(learner), "Estimates and their uncertainty"),
        ),
        *_feedback(history),
        *_pending(pending),
        _downloads({"plan.csv": plan, "estimates.csv": estimates, "history.csv": history}),
    )
    path.write_text(page, encoding="utf-8")


def _setting(learner: BaseLearner) -> str:
    game = learner.game
    size = count(game.n, "outcome")
    if (grid := game.oracle.grid) is not None:
        size = f"{grid.shape[0]:,} × {grid.shape[1]:,}, {count(game.n, 'allowed pair')}"
    return (
        f"{type(learner).__name__} on {type(game.oracle).__name__} ({size}), "
        f"{'maximising' if game.oracle.maximize else 'minimising'}, with {type(game.feedback).__name__} "
        f"feedback. Written {datetime.now(UTC):%Y-%m-%d %H:%M} UTC."
    )


def _section(title: str, note: str, content: Markup) -> Markup:
    return tag("section", tag("h2", title), *([tag("p", note)] if note else []), content)


def _caveat(estimates: DataFrame) -> str:
    if estimates["estimate"].between(estimates["low"], estimates["high"]).all():
        return ""
    return "An estimate can lie outside its interval where the feedback reveals a plan's total but not each item."


def _cut(total: int, most: int, which: str) -> str:
    return f" These are the {which} {most} of {total:,}." if total > most else ""


def _plan(plan: DataFrame, learner: BaseLearner) -> Markup:
    style = decimals(outcomes_of(learner.game).scale, 3)
    names = ["row", "col"] if "row" in plan else ["item"]
    columns = {name.replace("col", "column"): map(name_of, plan[name]) for name in names}
    if not learner.game.oracle.binary:
        columns["amount"] = map("{:.4g}".format, plan["amount"])
    numbers = {
        "estimate": [f"{estimate:{style}}" for estimate in plan["estimate"]],
        "95% interval": [f"{row.low:{style}} to {row.high:{style}}" for row in plan.itertuples()],
        "times observed": [f"{times:,}" for times in plan["observed"]],
    }
    cells = {**columns, **numbers}
    return table(
        list(cells), "<" * len(names) + ">" * (len(cells) - len(names)), zip(*cells.values(), strict=True)
    )


def _feedback(history: DataFrame) -> list[Markup]:
    if history.empty:
        return [_section("Feedback", "", tag("p", "None has been reported yet."))]
    style = decimals(history["y"].abs().max(), 3)
    rows = [
        (
            f"{row.time:%Y-%m-%d %H:%M}",
            f"action {row.id}" if row.kind == "tell" else row.kind,
            _names(row.observed),
            "" if math.isnan(row.predicted) else f"{row.predicted:{style}}",
            f"{row.y:.6g}",
        )
        for row in history.tail(_MOST_RECENT).iloc[::-1].itertuples()
    ]
    latest = _section(
        "Latest feedback",
        _cut(len(history), _MOST_RECENT, "last"),
        table(["time (UTC)", "source", "sum over", "predicted", "reported"], "==<>>", rows),
    )
    if history["predicted"].isna().all():
        return [latest]
    picture = image(feedback_plot.draw(history, None), "Predicted against reported feedback")
    return [
        _section("Predicted against reported", "Each prediction was made before its report.", picture),
        latest,
    ]


def _pending(pending: list[Any]) -> list[Markup]:
    rows = [
        (action.id, _names([item for row in action.observed for item in row]))
        for action in pending[:_MOST_RECENT]
    ]
    note = _cut(len(pending), _MOST_RECENT, "oldest")
    return [_section("Awaiting feedback", note, table(["action", "observes"], "=<", rows))] if rows else []


def _downloads(frames: dict[str, DataFrame]) -> Markup:
    links = [download(frame, name) for name, frame in frames.items() if len(frame) <= _MOST_DOWNLOAD_ROWS]
    note = "" if len(links) == len(frames) else f"Tables of over {_MOST_DOWNLOAD_ROWS:,} rows are left out."
    return _section("Data", note, tag("p", *links))


def _names(items: list[Any]) -> str:
    shown = "; ".join(map(name_of, items[:_MOST_NAMES]))
    return shown if len(items) <= _MOST_NAMES else f"{shown} and {len(items) - _MOST_NAMES:,} more"
