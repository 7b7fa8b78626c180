"""The plan on the page: a roster by task, and anything else in its own order."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from .._wording import name_of
from ..oracles import ShortestPath, Solution
from ..oracles._toolkit import Label, in_order
from ._facts import Facts
from ._html import Markup, section, table, tag
from ._scale import Scale

_MOST_ITEMS = 200
_MOST_IN_GROUP = 25


def plan_section(facts: Facts, plan: Solution) -> Markup:
    words, oracle, places = facts.words, facts.game.oracle, in_order(plan).tolist()
    if isinstance(oracle, ShortestPath):
        content = [tag("p", tag("b", words.way(oracle.nodes(plan)))), _table(facts, plan, places, "stretch")]
    elif words.pairs:
        content = _groups(facts, plan)
    else:
        content = [_table(facts, plan, places, "item")]
    title = f"The {'latest' if facts.stream else 'recommended'} {words.plan}"
    return section(title, " ".join(_notes(facts, plan)), *content)


def _notes(facts: Facts, plan: Solution) -> list[str]:
    words, advice, scale = facts.words, facts.advice, Scale(facts, plan)
    if facts.history.empty:
        return ["With no results yet, this is only a first guess."]
    notes = [f"It should give about {scale.level(scale.total)}{'' if scale.shares else ' in all'}."]
    if advice is None:
        return notes
    if not plan.optimal:
        notes.append(f"The solver has not proved that no other {words.plan} looks better.")
    if (advice.proved or facts.solves_quickly) and (gap := advice.gap_bound()) < abs(scale.total):
        basis = "With 95% confidence, the" if advice.proved else "It is 95% likely that the"
        notes.append(f"{basis} best possible {words.plan} is better by at most {scale.amount(gap)}.")
    if advice.proved:
        return [*notes, "The ranges are proved, with 95% confidence."]
    return [*notes, "Ranges are estimates, not guarantees."]


def _groups(facts: Facts, plan: Solution) -> list[Markup]:
    """By task, or in a stream by whoever takes the jobs."""
    side = 1 - facts.job_side if facts.stream else 1
    labels = facts.game.oracle.labels
    members: dict[Label, list[int]] = defaultdict(list)
    for place, pair in zip(plan.indices.tolist(), labels.take(plan.indices), strict=True):
        members[pair[side]].append(place)
    lines, cards, shown = facts.step.outcomes.lines, [], 0
    names = lines[side] if lines else members
    if all(len(group) == 1 for group in members.values()) and len(members) > 4:
        in_turn = [members[name][0] for name in names if name in members]
        return [_table(facts, plan, in_turn, "task", side)]
    for name in names:
        if shown < _MOST_ITEMS:
            group = members[name]
            listed = _table(facts, plan, group, "", 1 - side, _MOST_IN_GROUP) if group else tag("p", "None")
            title = tag("h3", name_of(name), tag("span", f"{len(group):,} assigned"))
            cards.append(tag("section", title, listed))
            shown += min(len(group), _MOST_IN_GROUP) + 1
    return [tag("div", *cards, class_="groups"), *_rest(len(names) - len(cards))]


def _table(
    facts: Facts,
    plan: Solution,
    places: list[int],
    heading: str,
    side: int | None = None,
    most: int = _MOST_ITEMS,
) -> Markup:
    """With a `side`, an item goes by that name of its pair. Under a heading, the other name follows."""
    words, oracle, (low, high) = facts.words, facts.game.oracle, facts.intervals
    at = np.array(places[:most], dtype=np.intp)
    items, old = oracle.labels.take(at), {oracle.labels.find(item) for item in facts.in_force or ()}
    names = [[words.item(item) if side is None else name_of(item[side]) for item in items]]
    if side is not None and heading:
        names.append([name_of(item[1 - side]) for item in items])
    marks = facts.in_force is not None and not facts.stream and not facts.history.empty
    marked = [
        tag("span", name, tag("mark", "new")) if marks and place not in old else name
        for name, place in zip(names[-1], at.tolist(), strict=True)
    ]
    columns = {heading: marked}
    if len(names) > 1:
        columns = {heading: names[0], "done by": marked}
    texts = len(columns)
    if not oracle.binary and not oracle.ordered:
        columns["amount"] = [f"{amount:.4g}" for amount in plan.x[at]]
    if not facts.history.empty:
        columns["expected"] = list(map(words.result, facts.means[at]))
        if np.isfinite(high[at] - low[at]).any():
            columns["likely range"] = list(map(words.between, low[at], high[at]))
    rows = zip(*columns.values(), strict=True)
    align = "<" * texts + ">" * (len(columns) - texts)
    return tag("div", table(list(columns), align, rows), *_rest(len(places) - most))


def _rest(number: int) -> list[Markup]:
    return [tag("p", f"And {number:,} more.")] if number > 0 else []
