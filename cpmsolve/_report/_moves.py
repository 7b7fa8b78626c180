"""The way from one solution to another, as instructions."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from .._problem import Game, positions_in
from .._wording import name_of
from ..oracles import ShortestPath, Solution
from ..oracles._toolkit import Floats, Label, in_order
from ._words import Words, some


def moves(game: Game, now: dict[Label, float], plan: Solution, means: Floats, words: Words) -> list[str]:
    """The instructions that turn the solution in force into the plan.

    `now` has the items in force, with their amounts, or NaN for one that is not on record. Some may have left.
    """
    oracle, labels = game.oracle, game.oracle.labels
    places = [labels.find(item) for item in now]
    kept = set(places) & set(plan.indices.tolist())
    added = [place for place in in_order(plan).tolist() if place not in kept]
    dropped = [item for item, place in zip(now, places, strict=True) if place not in kept]
    if isinstance(oracle, ShortestPath):
        return [f"Go by {words.way(oracle.nodes(plan))}"] if added or dropped else []
    if oracle.ordered:
        ranked = enumerate(in_order(plan).tolist())
        return [
            f"Put {words.item(labels[place])} in place {rank + 1}"
            for rank, place in ranked
            if places[rank : rank + 1] != [place]
        ]
    if words.pairs:
        return _reassignments(game, dropped, labels.take(np.array(added, dtype=np.intp)), means, words)
    drops = [f"Drop {words.item(item)}" for item in dropped]
    if not oracle.binary:
        amounts = zip(labels.take(plan.indices), plan.amounts, strict=True)
        changed = [(item, amount) for item, amount in amounts if not np.isclose(amount, now.get(item, 0))]
        return [f"Set {words.item(item)} to {amount:.4g}" for item, amount in changed] + drops
    return [f"Add {words.item(labels[at])} (about {words.result(means[at])})" for at in added] + drops


def _reassignments(
    game: Game, dropped: list[Label], added: list[Label], means: Floats, words: Words
) -> list[str]:
    """A line for each person: those who move, start and stop, in that order, each with the largest gain first."""
    labels = game.oracle.labels
    changes: dict[Label, tuple[list[Label], list[Label]]] = defaultdict(lambda: ([], []))
    for side, pairs in enumerate((dropped, added)):
        for person, task in pairs:
            changes[person][side].append(task)

    def named(person: Label, tasks: list[Label]) -> str:
        places = (labels.find((person, task)) for task in tasks)
        notes = ("" if place is None else f" ({words.result(means[place])})" for place in places)
        return some((name_of(task) + note for task, note in zip(tasks[:3], notes, strict=False)), len(tasks))

    def rank(person: Label) -> tuple[bool, bool, float]:
        old, new = (positions_in(labels, ((person, task) for task in tasks)) for tasks in changes[person])
        rise = means[new].sum() - means[old[old >= 0]].sum()
        return not len(new), not len(old), -rise if game.oracle.maximize else rise

    lines = []
    for person in sorted(changes, key=rank):
        old, new = changes[person]
        name = name_of(person)
        if old and new:
            lines.append(f"Move {name} from {named(person, old)} to {named(person, new)}")
        elif new:
            lines.append(f"Put {name} on {named(person, new)}")
        else:
            lines.append(f"Take {name} off {named(person, old)}")
    return lines
