"""What was played so far, and how much better it was than some other solution."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._belief import Catalogue, Prediction, one_thread
from ..._problem import Outcomes, Played, Rows
from ..._state import Stateful
from ...oracles import Solution
from ...oracles._toolkit import NO_INDICES, Floats

_MOST_OPEN = 500  # asks, which `ran` or a cancellation can still correct


@dataclass(frozen=True)
class Gain:
    """How much better one way to play is than another, in reward units. It is a belief, not a guarantee."""

    estimate: float
    low: float
    high: float
    so_far: Gain | None = None
    """The same for all the steps played, together, after the price of their changes."""

    def __str__(self) -> str:
        text = f"{self.estimate:+.3g} ({self.low:+.3g} to {self.high:+.3g})"
        if self.so_far is None:
            return text
        return f"{text} a step, and {self.so_far} so far (the model's belief, not a guarantee)"


def believed(prediction: Prediction, weights: Floats, known: float, z: float) -> Gain:
    """Of `weights @ means + known`, give or take z standard deviations."""
    items = np.flatnonzero(weights)
    with one_thread():
        variance = prediction.row_variances(Rows.total(items, weights[items]))[0]
    variance += ((prediction.scale_errors[:, items] @ (weights * prediction.slope)[items]) ** 2).sum()
    estimate, radius = float(weights[items] @ prediction.mean[items] + known), z * float(np.sqrt(variance))
    return Gain(estimate, estimate - radius, estimate + radius)


class Account(Stateful):
    """Totals over the steps played, by outcome of the standing game. Other names are not counted."""

    _remembered = ("steps", "time", "items", "known", "paid", "played", "absent", "volumes", "knowns", "open")

    def __init__(self, n: int) -> None:
        self.steps, self.time, self.items, self.known, self.paid = 0, 0.0, 0.0, 0.0, 0.0
        self.played: Floats = np.zeros(n)  # amounts times volumes
        # By outcome, or one number for all: the steps that it missed, and its volumes and known parts in the rest.
        self.absent: Any = 0.0
        self.volumes: Any = 0.0
        self.knowns: Any = 0.0
        self.open: dict[int, dict[str, Any]] = {}

    def add(self, played: Played, catalogue: Catalogue) -> None:
        entry = self._entry(played, catalogue)
        self._count(entry, 1)
        if played.id is not None:
            self.open[played.id] = entry
            if len(self.open) > _MOST_OPEN:
                del self.open[next(iter(self.open))]

    def close(self, ask: int, ran: Solution | None, outcomes: Outcomes, catalogue: Catalogue) -> None:
        if (entry := self.open.pop(ask, None)) is not None and ran is not None:
            self._count(entry, -1)
            if entry["previous"] is not None:
                entry["paid"] = entry["price"] * len(np.setdiff1d(ran.indices, entry["previous"]))
            self._count(entry | _placed(ran, outcomes, catalogue), 1)

    def cancel(self, ask: int) -> None:
        if (entry := self.open.pop(ask, None)) is not None:
            self._count(entry, -1)

    def lead(self, against: Solution, sign: int) -> tuple[Floats, float]:
        """The gain over playing `against` throughout, as weights on the means and a known part.

        Where others stood in for its absent items, so would they have for `against`, as well as its own do.
        """
        x = against.x
        present = float(x @ np.broadcast_to(self.steps - self.absent, x.shape))
        missed = self.steps * x.sum() - present
        scale = 1 + min(missed, max(self.items - present, 0)) / present if present > 0 and missed > 0 else 1
        known = self.known - scale * float((x * self.knowns).sum()) - self.steps * against.offset
        return sign * (self.played - scale * x * self.volumes), sign * known - self.paid

    def with_step(self, played: Played, catalogue: Catalogue) -> Account:
        """A copy that counts one more step."""
        twin = Account(0)
        vars(twin).update(vars(self), played=self.played.copy(), open={})
        twin.add(played, catalogue)
        return twin

    def _entry(self, played: Played, catalogue: Catalogue) -> dict[str, Any]:
        n, volume, known, absent = len(self.played), played.volume, played.known, played.absent
        if played.outcomes.labels is not catalogue.outcomes.labels:
            place = catalogue.describe(played.outcomes).place
            source = np.full(n, -1)
            source[place[place >= 0]] = np.flatnonzero(place >= 0)
            absent = np.flatnonzero((source < 0) | np.isin(source, absent))
            if volume is not None and known is not None:
                volume, known = np.append(volume, 0)[source], np.append(known, 0)[source]
        entry = {"volume": volume, "known": known, "absent": absent if len(absent) else NO_INDICES}
        entry |= {name: getattr(played, name) for name in ("paid", "time", "price", "previous")}
        return entry | _placed(played.solution, played.outcomes, catalogue)

    def _count(self, entry: dict[str, Any], times: int) -> None:
        items, amounts, volume, known = (
            entry["items"],
            times * entry["amounts"],
            entry["volume"],
            entry["known"],
        )
        self.steps += times
        self.time += times * entry["time"]
        self.paid += times * entry["paid"]
        self.items += float(amounts.sum())
        self.played[items] += amounts if volume is None else amounts * volume[items]
        self.known += times * entry["offset"] + (0 if known is None else float(amounts @ known[items]))
        present: Any = times
        if len(entry["absent"]):
            present = np.full(len(self.played), float(times))
            present[entry["absent"]] = 0
            self.absent = self.absent + (times - present)
        self.volumes = self.volumes + (present if volume is None else present * volume)
        self.knowns = self.knowns if known is None else self.knowns + present * known


def _placed(solution: Solution, outcomes: Outcomes, catalogue: Catalogue) -> dict[str, Any]:
    items, amounts = solution.indices, solution.amounts
    if outcomes.labels is not catalogue.outcomes.labels:
        place = catalogue.describe(outcomes).place[items]
        items, amounts = place[place >= 0], amounts[place >= 0]
    return {"items": items, "amounts": amounts, "offset": solution.offset}
