"""A Gaussian over effects, and the Kalman filter that moves it."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._problem import Rows
from ..oracles._toolkit import Floats, Ints
from ._design import Design, Kind
from ._keys import Index
from ._tuning import TUNING

_BLOCK = 128  # rows in one update of the covariance
_SMALL_BLOCK = 16
_STORED = "keys", "kinds", "mean", "variance", "slot", "joint", "covariance", "time"


class Dynamics(NamedTuple):
    """By kind of effect. Each is an Ornstein-Uhlenbeck process, which forgets its past at its rate."""

    variances: Floats
    rates: Floats


class Evidence(NamedTuple):
    """`y = rows @ effects + noise`, as the effects were at `time`. A row may name an effect several times."""

    rows: Rows
    y: Floats
    noise: Floats
    time: Floats

    def between(self, start: int, stop: int) -> Evidence:
        stop = min(stop, len(self.y))
        return Evidence(self.rows.between(start, stop), *(part[start:stop] for part in self[1:]))


class Surprise(NamedTuple):
    """With S the covariance of some rows and e their errors: `pull` is S⁻¹e, and `weight` is the diagonal of S⁻¹.

    So `pull / weight` is a row's error given the others, and 1 / `weight` is that error's variance.
    """

    pull: Floats
    weight: Floats
    misfit: float
    """eᵀS⁻¹e"""
    log_determinant: float

    @classmethod
    def stack(cls, parts: list[Surprise]) -> Surprise:
        pulls, weights, *totals = zip(cls(np.empty(0), np.empty(0), 0.0, 0.0), *parts, strict=True)
        return cls(np.concatenate(pulls), np.concatenate(weights), *map(sum, totals))


class Effects:
    """The effects that feedback has touched. Those with a `slot` share a covariance; the rest are independent.

    The covariance has spare rows of zeros, so that it seldom grows, and slot -1 stands for none.
    """

    def __init__(self) -> None:
        self.keys = np.empty(0, np.uint64)
        self.kinds: Ints = np.empty(0, np.intp)
        self.slot: Ints = np.empty(0, np.intp)
        self.joint: Ints = np.empty(0, np.intp)  # the effect in each slot
        self.mean: Floats = np.empty(0)
        self.variance: Floats = np.empty(0)  # of the independent ones
        self.covariance: Floats = np.zeros((1, 1))
        self.ensemble: Floats = np.zeros((1, 0))  # draws of the error, by slot
        self.time = -np.inf
        self.index = Index(self.keys)

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STORED}

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Effects:
        effects = cls()
        vars(effects).update(
            state, index=Index(state["keys"]), ensemble=np.zeros((len(state["covariance"]), 0))
        )
        return effects

    def copy(self) -> Effects:
        twin = copy.copy(self)
        for name in "mean", "variance", "covariance", "ensemble":
            setattr(twin, name, getattr(self, name).copy())
        return twin

    def only(self, kept: Any) -> Effects:
        """Without the independent effects that are not marked as kept."""
        kept = kept | (self.slot >= 0)
        parts = {name: getattr(self, name)[kept] for name in _STORED[:5]}
        return Effects.restored(self.state() | parts | {"joint": (kept.cumsum() - 1)[self.joint]})

    def marginals(self) -> Floats:
        return np.where(self.slot >= 0, self.covariance.diagonal()[self.slot], self.variance)

    def find(self, design: Design) -> Ints:
        """The position of each of a design's effects, or -1."""
        if len(design.keys) < 5000:
            return self.index.find(design.keys)
        # Most of a large design's effects are unseen, so the search goes the other way, and in order for the cache.
        found, places = np.full(len(design.keys), -1), design.index.find(self.index.sorted)
        found[places[places >= 0]] = self.index.order[places >= 0]
        return found

    def admit(self, design: Design, merit: Floats, dynamics: Dynamics, rng: np.random.Generator) -> Ints:
        """Add the design's new effects, and return where all stand. Those of most merit get slots; none of 0."""
        found = self.find(design)
        if not len(new := np.flatnonzero(found < 0)):
            return found
        found[new] = len(self.keys) + np.arange(len(new))
        self.index = self.index.extended(design.keys[new])
        self.keys, self.kinds = (
            np.append(self.keys, design.keys[new]),
            np.append(self.kinds, design.kinds[new]),
        )
        self.mean = np.append(self.mean, np.zeros(len(new)))
        self.variance = np.append(self.variance, dynamics.variances[design.kinds[new]])
        self.slot = np.append(self.slot, np.full(len(new), -1))
        new = new[merit[new] > 0]
        own = design.kinds[new] == Kind.OWN
        order = np.lexsort((-merit[new], own))
        limits = np.where(own[order], TUNING.joint_own_effects, TUNING.joint_effects)
        self._join(found[new[order][len(self.joint) + np.arange(len(new)) < limits]], rng)
        return found

    def _join(self, effects: Ints, rng: np.random.Generator) -> None:
        slots = len(self.joint) + np.arange(len(effects))
        self.slot[effects], self.joint = slots, np.append(self.joint, effects)
        if (short := len(self.joint) + 1 - len(self.covariance)) > 0:
            more = short + min(len(self.joint) // 8, 48)
            self.covariance = np.pad(self.covariance, (0, more))
            self.ensemble = np.pad(self.ensemble, ((0, more), (0, 0)))
        self.covariance[slots, slots] = self.variance[effects]
        self.ensemble[slots] = self._draws(self.variance[effects], rng)

    def _draws(self, variances: Floats, rng: np.random.Generator) -> Floats:
        return np.sqrt(variances)[:, None] * rng.standard_normal((len(variances), self.ensemble.shape[1]))

    def draw_ensemble(self, rng: np.random.Generator) -> None:
        size = len(self.joint)
        self.ensemble = np.zeros((len(self.covariance), TUNING.ensemble))
        self.ensemble[:size] = root_of(self.covariance[:size, :size]) @ self._draws(np.ones(size), rng)

    def advance(self, time: float, dynamics: Dynamics, rng: np.random.Generator) -> None:
        """Let the effects revert towards their prior, so that doubt grows back."""
        if time > self.time and dynamics.rates.any():
            keep = np.exp(-dynamics.rates * min(time - self.time, 1e150))
            keep, fresh = keep[self.kinds], (dynamics.variances * (1 - keep**2))[self.kinds]
            self.mean *= keep
            self.variance = keep**2 * self.variance + fresh
            slots, by_slot = np.arange(len(self.joint)), np.zeros(len(self.covariance))
            by_slot[slots] = keep[self.joint]
            self.covariance *= by_slot
            self.covariance *= by_slot[:, None]
            self.covariance[slots, slots] += fresh[self.joint]
            self.ensemble *= by_slot[:, None]
            self.ensemble[: len(slots)] += self._draws(fresh[self.joint], rng)
        self.time = max(self.time, time)

    def condition(self, evidence: Evidence, dynamics: Dynamics, rng: np.random.Generator) -> Surprise:
        return Surprise.stack(
            [self._condition(self._aged(block, dynamics), rng) for block in self._blocks(evidence)]
        )

    def _blocks(self, evidence: Evidence) -> Iterator[Evidence]:
        """As large as is quick, if few of their rows share an independent effect: those would hide each other."""
        count, effects = len(evidence.y), evidence.rows.indices
        quick = count <= _BLOCK or (count > len(self.joint) and not self.ensemble.size)
        if quick and count > _SMALL_BLOCK:
            times = np.unique(effects[self.slot[effects] < 0], return_counts=True)[1]
            quick = int(times @ (times - 1)) <= 2 * count
        if quick:
            yield evidence
            return
        size = min(_BLOCK, (count + 1) // 2)
        for start in range(0, count, size):
            yield from self._blocks(evidence.between(start, start + size))

    def _aged(self, evidence: Evidence, dynamics: Dynamics) -> Evidence:
        """Feedback from another time shows today's effects faintly, and with more noise."""
        if not dynamics.rates.any() or (evidence.time == self.time).all():
            return evidence
        rows = evidence.rows
        kinds = self.kinds[rows.indices]
        keep = np.exp(-dynamics.rates[kinds] * np.abs(self.time - evidence.time)[rows.row_of_entry])
        lost = rows.add_up(rows.data**2 * (1 - keep**2) * dynamics.variances[kinds])
        faint = Rows(rows.indptr, rows.indices, rows.data * keep)
        return Evidence(faint, evidence.y, evidence.noise + lost, evidence.time)

    def _condition(self, evidence: Evidence, rng: np.random.Generator) -> Surprise:
        """An independent effect that is in c rows adds c times its variance to the noise of each.

        That is exact where those rows are alike, and cautious elsewhere.
        """
        rows, noise = evidence.rows, evidence.noise
        row, slots, errors = rows.row_of_entry, self.slot[rows.indices], evidence.y - rows @ self.mean
        if (alone := slots < 0).any():
            effects, which, times = np.unique(rows.indices[alone], return_inverse=True, return_counts=True)
            variances, slopes = self.variance[effects], rows.data[alone]
            noise = noise + np.bincount(row[alone], slopes**2 * (variances * times)[which], len(noise))
        many = len(noise) > _BLOCK
        entries = row[~alone], slots[~alone], rows.data[~alone]
        surprise = (
            self._by_precision(entries, errors, noise) if many else self._by_gain(entries, errors, noise, rng)
        )
        if alone.any():
            self.mean[effects] += variances * np.bincount(which, slopes * surprise.pull[row[alone]])
            learned = variances * np.bincount(which, slopes**2 * surprise.weight[row[alone]])
            self.variance[effects] = variances * np.maximum(1 - learned, 1e-12)
        return surprise

    def _by_gain(self, entries: Any, errors: Floats, noise: Floats, rng: np.random.Generator) -> Surprise:
        """The Kalman update, for few rows."""
        from scipy.linalg.blas import dgemm, dger

        (row, slots, slopes), count = entries, len(noise)
        used, places = renumbered(slots, len(self.covariance))
        matrix = np.bincount(row * len(used) + places, slopes, count * len(used))
        matrix = matrix.reshape(count, len(used))
        shared = matrix @ self.covariance[used]
        total = shared[:, used] @ matrix.T
        # Rounding must not make the covariance of two equal rows singular, however small the noise.
        total.flat[:: count + 1] += noise + 1e-9 * np.abs(total.diagonal())
        whiten = np.abs(total) ** -0.5 if count == 1 else np.linalg.inv(root_of(total))
        gain, white = whiten @ shared, whiten @ errors
        self.mean[self.joint] += (white @ gain)[: len(self.joint)]
        if self.ensemble.size:
            self.ensemble += gain.T @ (whiten @ (self._draws(noise, rng) - matrix @ self.ensemble[used]))
        if count == 1:  # several times faster than the general product
            self.covariance = dger(-1.0, gain[0], gain[0], a=self.covariance.T, overwrite_a=True).T
        else:
            self.covariance = dgemm(
                -1.0, gain.T, gain.T, 1.0, self.covariance.T, trans_b=True, overwrite_c=True
            ).T
        log_determinant = -2 * np.log(np.abs(whiten.diagonal())).sum()
        return Surprise(white @ whiten, (whiten**2).sum(axis=0), float(white @ white), log_determinant)

    def _by_precision(self, entries: Any, errors: Floats, noise: Floats) -> Surprise:
        """The same update through the inverse covariance, for more rows than slots."""
        from scipy.sparse import csr_array

        (row, slots, slopes), size = entries, len(self.joint)
        matrix = csr_array((slopes / np.sqrt(noise)[row], (row, slots)), shape=(len(noise), size))
        parts = [matrix[start : start + 2048] for start in range(0, len(noise), 2048)]
        if matrix.nnz > len(noise) * size / 12:
            parts = [part.toarray() for part in parts]
            gram = sum(part.T @ part for part in parts)
        else:
            gram = (matrix.T @ matrix).toarray()
        precision, before = _inverse(self.covariance[:size, :size])
        covariance, after = _inverse(precision + gram)
        white = errors / np.sqrt(noise)
        step = covariance @ (matrix.T @ white)
        left = white - matrix @ step
        leverage = np.concatenate([(part * (part @ covariance)).sum(axis=1) for part in parts])
        self.mean[self.joint] += step
        self.covariance[:size, :size] = covariance
        weight = np.maximum(1 - leverage, 1e-9) / noise
        return Surprise(left / np.sqrt(noise), weight, white @ left, before + after + np.log(noise).sum())


def renumbered(numbers: Ints, limit: int) -> tuple[Ints, Ints]:
    """The distinct numbers, all under `limit`, and each one's place among them."""
    present = np.zeros(limit, bool)
    present[numbers] = True
    used, places = np.flatnonzero(present), np.empty(limit, np.intp)
    places[used] = np.arange(len(used))
    return used, places[numbers]


def root_of(matrix: Floats) -> Floats:
    """The lower Cholesky factor, of a matrix that rounding may have made slightly indefinite."""
    from scipy.linalg.lapack import dpotrf

    for jitter in 0, 1e-12, 1e-9, 1e-6, 1e-3, 1, 1e3:
        shifted = (
            matrix + np.diag(jitter * (np.abs(matrix.diagonal()) + 1e-6 * matrix.max())) if jitter else matrix
        )
        root, failed = dpotrf(shifted.T, lower=True) if len(matrix) else (matrix, 0)
        if not failed:
            return np.asarray(root)
    raise FloatingPointError("the belief's covariance is not finite")


def _inverse(matrix: Floats) -> tuple[Floats, float]:
    """With the logarithm of the matrix's determinant."""
    from scipy.linalg.lapack import dpotri

    if np.count_nonzero(matrix) <= len(matrix):
        return np.diag(1 / matrix.diagonal()), float(np.log(matrix.diagonal()).sum())
    root = root_of(matrix)
    lower = dpotri(root, lower=True)[0]
    inverse = np.add(lower, lower.T, order="C")
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse, 2 * float(np.log(root.diagonal()).sum())
