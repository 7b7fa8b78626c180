"""What a study keeps of an imported record, to know it again. The stored text is part of the format."""

from __future__ import annotations

import hashlib
import json
import re
from functools import lru_cache
from typing import NamedTuple, Self

from ..._problem import Outcomes, positions_in
from ..._tables import Record, as_number, as_text, as_time, folded, is_gap
from ...oracles._toolkit import Ints
from ._codec import as_json, dumps


class Identity(NamedTuple):
    """A record by its values, however they were spelled."""

    content: str
    """A digest of the outcomes and the score."""
    draws: float
    """How many the score is the mean of."""
    when: str
    """The time to the minute, if any. If day and month were in doubt, it has the month first and ends in "?"."""
    cells: frozenset[str]
    """A digest of each other cell, the id among them."""
    id: str = ""
    verbatim: bool = False
    """True if `cells` is one digest of their very text, the date included."""

    @classmethod
    def of(cls, record: Record, content: str) -> Self:
        time, name = record.time, ""
        cells = [note for note in record.notes if time is None or note != record.date]
        if time and time.second:  # which a spreadsheet may drop
            cells.append(f"second {time.second}")
        if record.id is not None:
            cells.append(record.id)
            name = cell_digest(record.id) or record.id
        when = "" if time is None else time.isoformat()[:16]
        return cls(content, record.count, when, frozenset(filter(None, map(cell_digest, cells))), name)

    @classmethod
    def loads(cls, text: str) -> Self:
        content, draws, when, cells, name, verbatim = json.loads(text)
        return cls(content, draws, when, frozenset(cells), name, verbatim)

    def dumps(self) -> str:
        return as_json([self.content, self.draws, self.when, sorted(self.cells), self.id, self.verbatim])

    @property
    def times(self) -> set[str]:
        """What `when` may mean."""
        if not self.when.endswith("?"):
            return {self.when}
        return {self.when[:16], _swapped(self.when)}

    @property
    def either_way(self) -> str:
        """The time, the same whether day and month are swapped or not."""
        return self.when and min(self.when[:16], _swapped(self.when))


def content_digest(outcomes: Outcomes, items: Ints, y: float) -> str:
    """The digest of a sum. Items count by their outcomes, and a score to the 7 digits that a spreadsheet keeps."""
    return _digest(*sorted(map(_name, outcomes.named.keys(_outcomes_of(outcomes, items)))), f"{y:.7g}")


def content_digests(outcomes: Outcomes, items: Ints, y: float, standing: Outcomes) -> set[str]:
    """The digests of a stored sum: as it was, and as a log would give it now, if items share outcomes anew."""
    digests = {content_digest(outcomes, items, y)}
    if is_named_anew(outcomes, standing):
        now = positions_in(standing.labels, outcomes.labels.take(items))
        if (now >= 0).all():
            digests.add(content_digest(standing, now, y))
    return digests


def is_named_anew(outcomes: Outcomes, standing: Outcomes) -> bool:
    """Whether the standing game may give some items other outcomes than this game did."""
    return outcomes is not standing and (outcomes.shared is not None or standing.shared is not None)


def named_positions(outcomes: Outcomes, items: Ints, among: Outcomes) -> Ints:
    """Where the outcomes of these items are among some others, with -1 for those that are not."""
    positions, labels = _outcomes_of(outcomes, items), outcomes.named.labels
    return positions if labels is among.labels else positions_in(among.labels, labels.take(positions))


def _outcomes_of(outcomes: Outcomes, items: Ints) -> Ints:
    if outcomes.name_of_item is None:
        return items
    positions: Ints = outcomes.name_of_item[items]
    return positions[positions >= 0]


@lru_cache(2**16)
def cell_digest(text: str) -> str:
    """A digest that the spellings of a number, a date, a time of day or a word share. Empty for a gap."""
    if text.isdigit():
        text = text.lstrip("0") or "0"
    elif (number := as_number(text, ".")) is not None or (number := as_number(text, ",")) is not None:
        text = f"{number:.15g}"
    elif time := as_time(f"2000-01-01 {text}" if re.match(r"\d\d?:\d\d", text) else text, dayfirst=False):
        text = f"{time.year} {sorted([time.month, time.day])} {time.time()}"
    return "" if is_gap(text) else _digest(folded(text))


def key_digest(key: object) -> str:
    """The digest of the cell that a log would have for the key of an ask."""
    return cell_digest(as_text(key))


_name = lru_cache(2**16, typed=True)(dumps)


def _swapped(when: str) -> str:
    return f"{when[:5]}{when[8:10]}-{when[5:7]}{when[10:16]}"


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]
