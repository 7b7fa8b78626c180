"""Which records of a log were imported before."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable
from functools import cache

from ..._tables import Record
from .._storage._codec import dumps
from .._storage._log import Log

_TELLING_RUN = 10  # so many equal records in a row are no coincidence
_ANOTHER_LOG = "If this is another log, name it with source=..."


def identities_of(records: list[Record]) -> list[str]:
    """Each is "CONTENT id ID", or else "CONTENT NOTES #COPY", so that identical rows all count.

    They are part of the file format.
    """
    seen: Counter[str] = Counter()
    identities, text = [], cache(dumps)
    for record in records:
        content = _digest([*sorted(map(text, record.items)), repr(record.y)])
        if record.id is None:
            seen[noted := f"{content} {_digest(list(record.notes))}"] += 1
            identities.append(f"{noted} #{seen[noted]}")
        else:
            identities.append(f"{content} id {record.id}")
    return identities


def new_records(log: Log, records: list[Record], identities: list[str], source: str | None) -> list[int]:
    """Their places. It is an error where they may be old ones, corrected or written in another way."""
    query = "SELECT identity FROM feedback WHERE identity IS NOT NULL AND retracted IS NULL AND source IS ?"
    earlier = [identity for (identity,) in log.all(f"{query} ORDER BY record", source)]
    known, given = set(earlier), set(identities)
    new = [place for place, identity in enumerate(identities) if identity not in known]
    ids = {identity.partition(" ")[2] for identity in earlier}
    for place in new:
        if records[place].id is not None and f"id {records[place].id}" in ids:
            raise ValueError(
                f"{records[place].place}: a different record with the id {records[place].id!r} was imported "
                f"before. If this corrects it, retract that one. {_ANOTHER_LOG}"
            )
    if known <= given or not new:
        return new
    if len(new) < len(records) and records[0].id is None:
        if not any(record.notes for record in records):
            raise ValueError(
                f"{len(records) - len(new):,} of these records equal some that were imported before, and with "
                "no ids or dates they may be repeats or a coincidence. Import the whole log, old records "
                f"included, and first retract any that you have corrected. {_ANOTHER_LOG}"
            )
        _refuse_edits([(records[place], identities[place]) for place in new], earlier, given)
    run = [identities[place] for place in new[:_TELLING_RUN]]
    if source is None and len(run) == _TELLING_RUN and _contents(run) in _contents(earlier):
        raise ValueError(
            f"{records[new[0]].place}: from here on the records were imported before, but their ids, dates or "
            f"other columns were written differently. {_ANOTHER_LOG}"
        )
    return new


def _refuse_edits(new: list[tuple[Record, str]], earlier: list[str], given: set[str]) -> None:
    """A log that repeats old records must not swap one for a near copy, or both would count.

    A near copy has the same notes; or else the same content, if the old one is missing from between others.
    """
    repeated = [place for place, identity in enumerate(earlier) if identity in given]
    notes = {identity.split()[1] for identity in earlier if identity not in given}
    contents = {old.split()[0] for old in earlier[repeated[0] : repeated[-1]] if old not in given}
    for record, identity in new:
        if identity.split()[0] in contents or identity.split()[1] in notes:
            raise ValueError(
                f"{record.place}: this looks like a changed copy of a record that was imported before. If it "
                f"corrects that one, retract it first; if not, include that one too. {_ANOTHER_LOG}"
            )


def _digest(parts: list[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16] if parts else "-"


def _contents(identities: Iterable[str]) -> str:
    return " ".join(identity.partition(" ")[0] for identity in identities)
