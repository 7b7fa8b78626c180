"""Which records of a log a study has already.

The rule: two records are the same if they have the same items, score and time, and their other cells agree as far
as both have them. Each stored record stands for one of the log's, so identical rows all count.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import groupby
from typing import NamedTuple

from ..._problem import Outcomes
from ..._tables import Record
from .._database import Row
from .._storage._identity import Identity, content_digests, is_named_anew
from .._storage._log import Archive
from .._storage._reader import origin

_TELLING_RUN = 10  # so many equal records in a row are no coincidence
_ANOTHER_LOG = "If this is another log, name it with source=..."


class Earlier(NamedTuple):
    """A record that was imported from the same source."""

    identity: Identity
    event: int
    retracted: bool
    content_now: str
    """The digest of its items and score under the standing game, which may share outcomes in another way."""

    @classmethod
    def of(cls, row: Row, archive: Archive, standing: Outcomes) -> Earlier:
        identity = Identity.loads(row["identity"])
        content = identity.content
        if is_named_anew(archive.outcomes(*origin(row)), standing):
            outcomes, sums, (y,), _ = archive.numbers([row])
            content = min(content_digests(outcomes, sums.indices, y, standing) - {content}, default=content)
        return cls(identity, row["event"], row["retracted"] is not None, content)


def is_same(one: Identity, other: Identity) -> bool:
    counts_agree = one.draws == other.draws or 1 in (one.draws, other.draws)
    if one.content != other.content or not counts_agree:
        return False
    if one.id and other.id:
        return one.id == other.id and _may_be_simultaneous(one, other)
    comparable = one.verbatim == other.verbatim and bool(one.times & other.times)
    return comparable and (one.cells <= other.cells or other.cells <= one.cells)


def repeats(log: list[tuple[Record, Identity]], earlier: list[Earlier], *, named: bool) -> dict[int, Earlier]:
    """The places of the log's records that are among the earlier ones. An error if one may be an altered copy.

    A log that is `named` is taken not to be a copy of another.
    """
    records, new = [record for record, _ in log], {place: [each] for place, (_, each) in enumerate(log)}
    if any(it.identity.verbatim for it in earlier):
        from .._storage._migrations import verbatim_identities

        for place, forms in new.items():
            forms += verbatim_identities(records[place], forms[0])
    old = dict(enumerate(sorted(earlier, key=lambda it: it.retracted)))
    found = _same_records(new, old)
    if any(it.content_now != it.identity.content for it in old.values()):
        old = {
            at: it._replace(identity=it.identity._replace(content=it.content_now)) for at, it in old.items()
        }
        found |= _same_records(new, old)
    lacking = [it for it in old.values() if not it.retracted]
    if new and lacking:
        _refuse_altered(records, new, lacking, found)
        if not named:
            _refuse_copy(records, new, lacking)
    return found


def _same_records(new: dict[int, list[Identity]], old: dict[int, Earlier]) -> dict[int, Earlier]:
    # The keys only narrow the search. Closer likenesses come first, so that they are not taken by looser ones.
    found = _pair_off(new, old, lambda it: (it.id,) if it.id else (it.content, it.when, it.cells))
    return found | _pair_off(new, old, lambda it: (it.content, it.either_way))


def _pair_off(
    new: dict[int, list[Identity]], old: dict[int, Earlier], key: Callable[[Identity], Hashable]
) -> dict[int, Earlier]:
    """Take the records that are the same out of both."""
    waiting: dict[Hashable, dict[int, Identity]] = defaultdict(dict)
    for number, record in old.items():
        waiting[key(record.identity)][number] = record.identity
    found = {}
    for place, forms in list(new.items()):
        for form in forms:
            candidates = waiting.get(key(form), {})
            if (number := next((at for at, it in candidates.items() if is_same(form, it)), -1)) >= 0:
                found[place] = old.pop(number)
                del candidates[number], new[place]
                break
    return found


def _may_be_simultaneous(one: Identity, other: Identity) -> bool:
    return not one.when or not other.when or one.either_way == other.either_way


def _refuse_altered(
    records: list[Record], new: dict[int, list[Identity]], lacking: list[Earlier], found: dict[int, Earlier]
) -> None:
    """A log must not bring a new record in the place of an old one, or both would count."""
    ids, imports = {it.identity.id for it in lacking}, {it.event for it in found.values()}
    slots = {_slot(it.identity) for it in lacking if it.event in imports}
    for place, (identity, *_) in new.items():
        if identity.id and identity.id in ids:
            problem = f"a different record with the id {records[place].id!r} was imported before"
        elif identity.id or _slot(identity) not in slots:
            continue
        elif identity.when or identity.cells:
            problem = (
                "this looks like a changed copy of an earlier record. If it is not, include that one too"
            )
        else:
            problem = (
                "the log repeats some earlier records and lacks others. With no ids or dates, that may be a "
                "coincidence. Import the whole log, old records included"
            )
        raise ValueError(
            f"{records[place].place}: {problem}. If this corrects a record, retract it first. {_ANOTHER_LOG}"
        )


def _slot(identity: Identity) -> Hashable:
    """What places a record in its log."""
    return identity.either_way or identity.cells


def _refuse_copy(records: list[Record], new: dict[int, list[Identity]], lacking: Iterable[Earlier]) -> None:
    """Nor must it start with the very scores of an earlier import, unless dates show that they are others."""
    for _, run in groupby(lacking, key=lambda it: it.event):
        earlier = [it.identity for it in run]
        if _TELLING_RUN <= len(earlier) <= len(new) and all(map(_may_be_copy, earlier, new.values())):
            raise ValueError(
                f"{records[min(new)].place}: from here on the records were imported before, but their ids, dates "
                f"or other columns were different. {_ANOTHER_LOG}"
            )


def _may_be_copy(earlier: Identity, forms: list[Identity]) -> bool:
    return any(form.content == earlier.content and _may_be_simultaneous(form, earlier) for form in forms)
