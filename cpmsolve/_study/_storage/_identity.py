"""What a study keeps of an imported record, to know it again. The stored text is part of the format."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import NamedTuple, Self

from ..._tables import Record, as_number, as_text, as_time, folded, is_gap
from ._codec import as_json, dumps


class Identity(NamedTuple):
    """A record by its values, however they were spelled."""

    content: str
    """A digest of the items, the score and the count."""
    when: str
    """The time to the minute, if any. Where day and month are in doubt it has the month first, and ends in "?"."""
    cells: frozenset[str]
    """A digest of each other cell, the id among them."""
    id: str = ""
    verbatim: bool = False
    """True if its digests are of the record's very text, as in format 1."""

    @classmethod
    def of(cls, record: Record) -> Self:
        time, when = record.time, ""
        if time is not None:
            when = time.isoformat()[:16]
        elif record.date and (time := as_time(record.date, dayfirst=False)):
            when = time.isoformat()[:16] + "?"
        cells = [note for note in record.notes if not (time and note == record.date)]
        if time and time.second:  # which a spreadsheet may drop
            cells.append(f"second {time.second}")
        name = ""
        if record.id is not None:
            cells.append(record.id)
            name = cell_digest(record.id) or record.id
        content = content_digest(record.items, record.y, record.count)
        return cls(content, when, frozenset(filter(None, map(cell_digest, cells))), name)

    @classmethod
    def loads(cls, text: str) -> Self:
        content, when, cells, name, verbatim = json.loads(text)
        return cls(content, when, frozenset(cells), name, verbatim)

    def dumps(self) -> str:
        return as_json([self.content, self.when, sorted(self.cells), self.id, self.verbatim])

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


def content_digest(items: Iterable[Hashable], y: float, count: float) -> str:
    return _digest(*sorted(map(_name, items)), f"{y:.7g} of {count:g}")


@lru_cache(2**16)
def cell_digest(text: str) -> str:
    """One that the spellings of a number, a date, a time of day or a word share. Empty for a gap."""
    if text.isdigit():
        text = text.lstrip("0") or "0"
    elif (number := as_number(text, ".")) is not None or (number := as_number(text, ",")) is not None:
        text = f"{number:.15g}"
    elif time := as_time(f"2000-01-01 {text}" if re.match(r"\d\d?:\d\d", text) else text, dayfirst=False):
        text = f"{time.year} {sorted([time.month, time.day])} {time.time()}"
    return "" if is_gap(text) else _digest(folded(text))


def key_digest(key: object) -> str:
    """Of the cell that a log would have for the key of an ask."""
    return cell_digest(as_text(key))


_name = lru_cache(2**16, typed=True)(dumps)


def _swapped(when: str) -> str:
    return f"{when[:5]}{when[8:10]}-{when[5:7]}{when[10:16]}"


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]
