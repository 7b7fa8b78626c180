"""What a study keeps of an imported record, to know it again. The stored text is part of the file format."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Container
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple, Self

from ..._tables import Record, as_number, as_text, as_time, folded, is_gap
from .._storage._codec import dumps

_DATE_FORMATS = "{0:%Y-%m-%d} {0:%Y/%m/%d} {0:%m/%d/%Y} {0:%d/%m/%Y} {0:%d.%m.%Y} {0.month}/{0.day}/{0.year}"


class Identity(NamedTuple):
    """A record by its parsed values, and as it was written. Format 1 kept only the latter."""

    content: str
    """A digest of the items, y and count. It is empty for a record of format 1."""
    when: str
    """The time to the minute, if any. Where day and month are in doubt, it ends in "?"."""
    others: frozenset[str]
    """A digest of each other cell."""
    written: str
    """A digest of the items and the exact y."""
    mark: str
    """The id, after "id ", or else a digest of the text of the other cells."""

    @classmethod
    def of(cls, record: Record) -> Self:
        names = _names(*record.items)
        time = record.time or (as_time(record.date, dayfirst=False) if record.date else None)
        when = "" if time is None else time.isoformat()[:16] + ("" if record.time else "?")
        cells = [note for note in record.notes if not (time and note == record.date)]
        cells += [f"second {time.second}"] if time and time.second else []  # which a spreadsheet may drop
        others = frozenset(filter(None, map(_value, cells if record.id is None else [*cells, record.id])))
        mark = _digest(*record.notes) if record.id is None else f"id {_value(record.id) or record.id}"
        content = _digest(*names, f"{record.y:.7g} of {record.count:g}")
        return cls(content, when, others, _digest(*names, repr(record.y)), mark)

    @classmethod
    def loads(cls, text: str) -> Self:
        """Format 1 has "WRITTEN id ID" or "WRITTEN NOTES #COPY"."""
        if text.startswith("2|"):
            _, content, when, others, written, mark = text.split("|", 5)
            return cls(content, when, frozenset(others.split()), written, mark)
        written, notes, name = text.split(" ", 2)
        return cls("", "", frozenset(), written, f"id {_value(name) or name}" if notes == "id" else notes)

    def dumps(self) -> str:
        return f"2|{self.content}|{self.when}|{' '.join(sorted(self.others))}|{self.written}|{self.mark}"

    @property
    def has_id(self) -> bool:
        return self.mark.startswith("id ")

    @property
    def either_way(self) -> str:
        """The time, the same whether day and month are swapped or not."""
        when = self.when[:16]
        return when and min(when, f"{when[:5]}{when[8:10]}-{when[5:7]}{when[10:]}")


def as_in_format_1(record: Record, identity: Identity, stored: Container[tuple[str, str]]) -> Identity:
    """The identity, with the mark under which format 1 has `stored` a dated record, if it has."""
    if identity.has_id or not identity.when or (identity.written, identity.mark) in stored:
        return identity
    marks = _former_marks(record.notes, record.date, record.time)
    found = (mark for mark in marks if (identity.written, mark) in stored)
    return identity._replace(mark=next(found, identity.mark))


@lru_cache(2**12)
def _former_marks(notes: tuple[str, ...], date: str, time: datetime | None) -> list[str]:
    """A digest cannot be parsed, so try the usual spellings: of the date, in each case, and less a cell."""
    times = [time] if time else [as_time(date, dayfirst) for dayfirst in (False, True)]
    dates = {text for each in times for text in (date, as_text(each), *_DATE_FORMATS.format(each).split())}
    rest = [note for note in notes if note != date]
    cased = {tuple(map(case, rest)) for case in (str, str.lower, str.title, str.upper)}
    fewer = {cells[:i] + cells[i + 1 :] for cells in cased for i in range(len(rest))}
    return [_digest(*sorted([*cells, text])) for cells in sorted(cased | fewer) for text in sorted(dates)]


def with_total_as_score(record: Record) -> tuple[str, str]:
    """`written` and `mark` as format 1 had them for a log with the columns "correct" and "total"."""
    notes, total = [*record.notes, as_text(round(record.y * record.count, 9))], as_text(record.count)
    if total in notes:
        notes.remove(total)
    return _digest(*_names(*record.items), repr(record.count)), _digest(*sorted(notes))


def _names(*items: Any) -> list[str]:
    return sorted(map(_name, items))


_name = lru_cache(2**16, typed=True)(dumps)


@lru_cache(2**16)
def _value(text: str) -> str:
    """A digest that the spellings of a number, a date, a time of day or a word share. Empty for a gap."""
    if (number := as_number(text, ".")) is not None or (number := as_number(text, ",")) is not None:
        text = text.lstrip("0") or "0" if text.isdigit() else f"{number:.15g}"
    elif time := as_time(f"2000-01-01 {text}" if re.match(r"\d\d?:\d\d", text) else text, dayfirst=False):
        text = f"{time.year} {sorted([time.month, time.day])} {time.time()}"
    return "" if is_gap(text) else _digest(folded(text))


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16] if parts else "-"
