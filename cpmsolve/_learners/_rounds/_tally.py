"""The books of exploration rounds, when feedback is late, out of order or lost."""

import numpy as np

from ..._problem import Step
from ..._state import Stateful
from ...observers._set import Round
from ...oracles._toolkit import Floats, Ints
from ._certificate import Certificate


class Tally(Stateful):
    """A round completes when each observer has reported once more. Surplus reports wait for later rounds."""

    _remembered = (
        "rounds",
        "in_round",
        "total",
        "_current",
        "_reported",
        "_missing",
        "_surplus",
        "_issued",
        "_lost",
    )

    def __init__(self, step: Step, one_round: Round) -> None:
        self.round, self.rounds = one_round, 0
        self.in_round = True  # a round that has begun is played whole
        self.total = np.zeros(len(one_round.rows))  # of the completed rounds' feedback
        self._current = np.zeros_like(self.total)
        self._reported = np.zeros(len(one_round), dtype=bool)
        self._missing = len(one_round)
        self._surplus: dict[int, list[Floats]] = {}
        self._issued = 0  # the observers go out in a cycle
        self._lost: list[int] = []
        self._certificate = Certificate(step, one_round, 0, self.total)

    @property
    def certificate(self) -> Certificate:
        if self._certificate.total is not self.total:
            self._certificate = Certificate(self._certificate.step, self.round, self.rounds, self.total)
        return self._certificate

    @property
    def between_rounds(self) -> bool:
        """Nothing of the next round has been asked for yet."""
        untouched = self._missing == len(self.round) and not self._lost
        return untouched and self._issued == self.rounds * len(self.round)

    @property
    def next_observer(self) -> int:
        return self._lost[0] if self._lost else self._issued % len(self.round)

    def issue(self) -> None:
        self.in_round = True
        if self._lost:
            del self._lost[0]
        else:
            self._issued += 1

    def lose(self, observer: int) -> None:
        self._lost.append(observer)

    def report(self, observer: int, y: Floats) -> None:
        if self._reported[observer]:
            self._surplus.setdefault(observer, []).append(y)
            return
        self._current[self.round.span(observer)] = y
        self._reported[observer] = True
        self._missing -= 1
        if not self._missing:
            self._close_round()

    def add_rounds(self, count: int, total: Floats) -> None:
        """Whole rounds at once. Only `between_rounds`."""
        self.rounds, self.in_round = self.rounds + count, False
        self.total = self.total + total
        self._issued += count * len(self.round)

    def resume(self, issued: Ints) -> None:
        """Go on as if each observer had gone out so many times. Those that lag behind go out first."""
        size, most = len(issued), int(issued.max())
        if most:
            last = int(np.flatnonzero(issued == most)[-1])
            self._issued = (most - 1) * size + last + 1
            turns = np.arange(issued.min() * size, self._issued)
            self._lost = (turns[issued[turns % size] <= turns // size] % size).tolist()

    def _close_round(self) -> None:
        self.rounds, self.in_round = self.rounds + 1, False
        self.total = self.total + self._current
        self._reported[:] = False
        self._missing = len(self.round)
        # The observer that closed the round has no surplus, so this cannot close another.
        for observer, reports in self._surplus.items():
            self.report(observer, reports.pop(0))
        self._surplus = {observer: reports for observer, reports in self._surplus.items() if reports}
