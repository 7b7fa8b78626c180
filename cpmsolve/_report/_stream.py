"""A stream: each step brings other jobs, or a trip with other ends, so there is no standing plan."""

from __future__ import annotations

from .._problem import FEATURES, Features, Game
from ..oracles import ShortestPath, Solution

_MOSTLY_ALIKE = 0.75  # of the values of features


def is_stream(standing: Game, game: Game, played: Solution, *, has_baseline: bool) -> bool:
    """Whether a study is a stream, by its latest step's `game` and the solution that was `played` in it."""
    if isinstance(game.oracle, ShortestPath) and isinstance(standing.oracle, ShortestPath):
        return (game.oracle.source, game.oracle.target) != (standing.oracle.source, standing.oracle.target)
    if 2 * sum(item in standing.oracle.labels for item in played.items) < len(played.items):
        return True
    names_last = has_baseline or game.change_cost or game.max_changes is not None
    return not names_last and any(_renumbered(standing, game, argument) for argument in FEATURES)


def job_side(standing: Game, game: Game) -> int:
    """0 if the job is the first of each pair and 1 if the second: the newer side, or else the longer."""
    today, usual = game.outcomes.lines, standing.outcomes.lines
    if today is None or usual is None:
        return 0

    def novelty(side: int) -> tuple[float, bool, int]:
        names, known = (today.rows, today.cols)[side], (usual.rows, usual.cols)[side]
        new = sum(name not in known for name in names) / max(len(names), 1)
        return new, _renumbered(standing, game, FEATURES[1 + side]), len(names)

    return int(novelty(1) > novelty(0))


def _renumbered(standing: Game, game: Game, argument: str) -> bool:
    """Jobs may be numbered afresh each day. Then many of their features differ under the same names."""
    import pandas as pd

    tables: list[Features | None] = [getattr(each.outcomes, argument) for each in (standing, game)]
    frames = [
        pd.DataFrame(each.numbers, columns=each.names).assign(**each.categories) for each in tables if each
    ]
    if len(frames) < 2 or game.oracle.labels != standing.oracle.labels:
        return False
    old, new = frames[0].align(frames[1], join="inner", axis=1)
    known = (old.notna() & new.notna()).to_numpy()
    return bool((old == new).to_numpy()[known].sum() < _MOSTLY_ALIKE * known.sum())
