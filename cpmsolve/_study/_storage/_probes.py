"""The fingerprint of a game that holds a user's function: its answers to a few fixed weights."""

import math

import numpy as np

from ..._problem import Game, Step
from ...oracles._toolkit import Floats
from ._codec import Json

_PROBES = 4


def steady_probes(game: Game) -> list[list[Json]]:
    """The number and the answer of each probe that repeats. A heuristic's may not, and would lock its user out."""
    answers = [(number, _probe(game, number), _probe(game, number)) for number in range(_PROBES)]
    return [[number, first] for number, first, again in answers if first and again and _agree(first, again)]


def answers_alike(game: Game, probes: list[list[Json]]) -> bool:
    return all((now := _probe(game, number)) is None or _agree(now, answer) for number, answer in probes)


def _probe(game: Game, number: int) -> list[float] | None:
    """The best value under some fixed weights, and what that solution would show of them."""
    step, (low, high) = Step(game), game.bounds
    # An open end is put one unit from the other.
    low = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high - 1, 0))
    high = np.where(np.isfinite(high), high, low + 1)
    weights = low + (high - low) * _scattered(game.n, number)
    solution = step.best(weights)
    return [solution.value, *(step.view.rows(solution) @ weights).tolist()] if solution.optimal else None


def _scattered(n: int, number: int) -> Floats:
    """Fixed numbers from 0 to 1. They are part of the file format, and numpy's random streams may change."""
    position = np.arange(1.0, n + 1)
    fractions: Floats = np.sqrt(position + math.sqrt(2 + number)) * 9973 % 1
    return fractions


def _agree(first: list[float], second: list[float]) -> bool:
    return len(first) == len(second) and np.allclose(first, second, rtol=1e-6, atol=0)
