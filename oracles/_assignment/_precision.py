"""Answers in which a huge penalty or bonus has not rounded the other weights away."""

import math

import numpy as np

from .._arrays import Floats, Ints, union
from ._backend import Backend, Matchings
from ._face import Face, face_of

_BLINDING = 2.0**33  # beside a weight this much larger, another keeps under 20 of its bits
_PENALTY = 2.0**30  # a weight this large may be one even if most chosen weights are alike
_GAP = 2.0**16  # penalties stand apart: weights that merely span many magnitudes have no such gap
_SMALL = 1024  # a matching with weights this much smaller than the best's is ranked on its own
_TIE = 1e-13
_ERROR = 2.0**-24  # of the largest chosen weight: more than any back end loses


def best_pairs(backend: Backend, weights: Floats, include: Ints, exclude: Ints) -> Ints:
    pairs = backend.pairs(weights, include, exclude)
    if face := _face(backend, weights, pairs, include, exclude):
        return best_pairs(backend.fresh(face.problem), backend.sign * face.costs, face.include, face.exclude)
    return pairs


def ranked_pairs(backend: Backend, weights: Floats, k: int, include: Ints, exclude: Ints) -> Matchings:
    """The first is `best_pairs`, even on a tie."""
    if k == 1:
        return [best_pairs(backend, weights, include, exclude)]
    found = backend.ranked(weights, k, include, exclude)
    if len(found) == 1:
        return found
    if not isinstance(found, list) and not len(include) and _is_clear(weights.take(found)):
        return found
    ranked = _with_small_ones_reranked(backend, weights, list(found), include, exclude)
    if face := _face(backend, weights, ranked[0], include, exclude):
        finer = backend.fresh(face.problem)
        close = ranked_pairs(finer, backend.sign * face.costs, k, face.include, face.exclude)
        costs = backend.cost_factor(weights) * weights
        best = (-costs[close[0]]).tolist()
        others = _distinct([*close, *ranked])[1:]
        ranked = [close[0], *sorted(others, key=lambda pairs: math.fsum(costs[pairs].tolist() + best))][:k]
    first, second = weights[ranked[0]].tolist(), weights[ranked[1]].tolist()
    if abs(sum(first) - sum(second)) > _TIE * sum(map(abs, first)):
        return ranked
    return _distinct([best_pairs(backend, weights, include, exclude), *ranked])[:k]


def _is_clear(chosen: Floats) -> bool:
    """Whether these matchings' weights are all of one scale, and the best ties with no other."""
    if not chosen.size:
        return True
    sizes = np.abs(chosen)
    largest = sizes.item(sizes.argmax())
    if largest > _PENALTY:
        return False
    smallest, small = sizes.item(sizes.argmin()), largest / _SMALL
    if smallest < small and min(np.maximum.reduce(sizes, 1).tolist()) < small:
        return False
    if smallest < largest / _BLINDING and may_be_blinded(chosen[0]):
        return False
    return bool(abs(np.add.reduce(chosen[0] - chosen[1])) > _TIE * largest * chosen.shape[1])


def _distinct(matchings: list[Ints]) -> list[Ints]:
    return list({np.sort(pairs).tobytes(): pairs for pairs in matchings}.values())


def may_be_blinded(chosen: Floats) -> bool:
    """A quick first test of a matching's weights."""
    if not len(chosen):
        return False
    sizes = np.abs(chosen)
    largest = sizes.item(sizes.argmax())
    if largest > _PENALTY:
        return True
    small = largest / _BLINDING
    return sizes.item(sizes.argmin()) < small and 2 * int(np.count_nonzero(sizes < small)) >= len(sizes)


def suspects(chosen: Floats) -> Ints:
    """The rows of chosen weights that `may_be_blinded` could be true of."""
    sizes = np.abs(chosen)
    return np.flatnonzero(sizes.max(axis=1) > np.minimum(sizes.min(axis=1), _PENALTY / _BLINDING) * _BLINDING)


def _face(backend: Backend, weights: Floats, pairs: Ints, include: Ints, exclude: Ints) -> Face | None:
    """The finer problem that is left to solve, if these pairs' weights stand far above others."""
    if len(pairs) == len(include) or not may_be_blinded(weights[pairs]):
        return None
    chosen = np.abs(weights[np.setdiff1d(pairs, include) if len(include) else pairs])
    largest, nodes = float(chosen.max()), sum(backend.problem.grid.shape)
    sizes = np.append(chosen, np.abs(weights[:: 1 + 2 * (len(weights) // 2000)]))
    sizes = np.sort(sizes[(sizes > 0) & (sizes <= largest)])
    below_gaps = sizes[:-1][sizes[1:] / _GAP > sizes[:-1]]
    if not (below_gaps < largest / _BLINDING).any() or 8 * nodes * _ERROR > 1:
        return None
    factor = backend.cost_factor(weights)
    costs, free = factor * weights, np.delete(np.arange(len(weights)), np.append(include, exclude))
    return face_of(backend.problem, costs, costs, abs(factor) * largest * _ERROR, pairs, free)


def _with_small_ones_reranked(
    backend: Backend, weights: Floats, ranked: list[Ints], include: Ints, exclude: Ints
) -> list[Ints]:
    """Losses count from the best, whose weights round far smaller ones away. Those are ranked on their own."""
    free = [np.setdiff1d(pairs, include, assume_unique=True) for pairs in ranked] if len(include) else ranked
    sizes = [float(own[own.argmax()]) if len(own := np.abs(weights[pairs])) else 0.0 for pairs in free]
    small = sizes[0] / _SMALL
    kept = [pairs for pairs, size in zip(ranked, sizes, strict=True) if size >= small]
    if len(kept) == len(ranked):
        return ranked
    large = np.setdiff1d(np.flatnonzero(np.abs(weights) >= small), include, assume_unique=True)
    cold = backend.fresh(backend.problem)
    rest = ranked_pairs(cold, weights, len(ranked) - len(kept), include, union(exclude, large))
    return [kept[0], *sorted([*kept[1:], *rest], key=lambda pairs: backend.sign * weights[pairs].sum())]
