"""Which records of a log were imported before."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from itertools import islice

from ..._tables import Record
from ._identity import Identity, former_marks, without_count

_TELLING_RUN = 10  # so many equal records in a row are no coincidence
_MOST_TRIES = 50  # among the earlier records with the same content and time
_ANOTHER_LOG = "If this is another log, name it with source=..."

Unmatched = dict[int, Identity]


def new_records(records: list[Record], earlier: list[str], named: bool) -> dict[int, str]:
    """The places of the records that are not among the `earlier` identities, and their own identities.

    Each earlier record stands for one record at most, so that identical rows all count. It is an error
    where a record may or may not be an old one. A log that is `named` is taken not to be a copy of another.
    """
    new, old = dict(enumerate(map(Identity.of, records))), dict(enumerate(map(Identity.loads, earlier)))
    _remove(_pairs(new, old, lambda it: (it.written, it.mark), _may_be_simultaneous), new, old)
    _remove(_pairs(new, old, lambda it: (it.content, it.when, it.others)), new, old)
    _remove(_pairs(new, old, lambda it: it.has_id and (it.content, it.mark), _may_be_simultaneous), new, old)
    _remove(_pairs(new, old, lambda it: it.when and (it.content, it.when), _differ_by_added_cells), new, old)
    _match_doubtful_dates(records, new, old)
    _match_format_1(records, new, old)
    if new and old:
        repeated = sorted(set(range(len(earlier))) - set(old))
        _refuse_changes(records, new, old, range(repeated[0], repeated[-1] + 1) if repeated else range(0))
    if new and old and not named:
        _refuse_copy(records, new, old)
    return {place: identity.dumps() for place, identity in new.items()}


def _pairs(
    new: Unmatched,
    old: Unmatched,
    key: Callable[[Identity], Hashable],
    agree: Callable[[Identity, Identity], bool] = lambda *_: True,
) -> dict[int, int]:
    """New records, each with an old one of its own that has the same key, if it has one, and agrees."""
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for number, identity in old.items() if new else ():
        waiting[key(identity)].append(number)
    pairs = {}
    for place, identity in new.items() if old else ():
        if (shared := key(identity)) and (queue := waiting.get(shared)):
            found = next(
                (number for number in islice(queue, _MOST_TRIES) if agree(identity, old[number])), None
            )
            if found is not None:
                queue.remove(found)
                pairs[place] = found
    return pairs


def _remove(pairs: dict[int, int], new: Unmatched, old: Unmatched) -> None:
    for place, number in pairs.items():
        del new[place], old[number]


def _may_be_simultaneous(one: Identity, other: Identity) -> bool:
    return not (one.has_id and one.when and other.when) or one.either_way == other.either_way


def _differ_by_added_cells(one: Identity, other: Identity) -> bool:
    return one.others <= other.others or other.others <= one.others


def _match_doubtful_dates(records: list[Record], new: Unmatched, old: Unmatched) -> None:
    """01/02 is the earlier 2 January or 1 February only if the records of several days agree in full."""

    def agree(one: Identity, other: Identity) -> bool:
        return "?" in one.when + other.when and _differ_by_added_cells(one, other)

    pairs = _pairs(new, old, lambda it: it.when and (it.content, it.either_way), agree)
    days = {new[place].either_way[:10] for place in pairs}
    in_full = sum(it.either_way[:10] in days for it in old.values()) == len(pairs)
    one_is_sure = any("?" not in new[place].when or "?" not in old[pairs[place]].when for place in pairs)
    if in_full and len(days) > 1:
        _remove(pairs, new, old)
    elif (in_full and one_is_sure) or len(pairs) >= _TELLING_RUN:
        raise ValueError(
            f"{records[min(pairs)].place}: this may have been imported before, but it is unclear whether days "
            f"or months come first. If this log leaves that open, use dayfirst=True or False. {_ANOTHER_LOG}"
        )


def _match_format_1(records: list[Record], new: Unmatched, old: Unmatched) -> None:
    """Its identities hold the other cells as they were spelled, and no count."""
    waiting: dict[tuple[str, str], list[int]] = defaultdict(list)
    for number, identity in old.items():
        if not identity.content:
            waiting[identity.written, identity.mark].append(number)
    for place, identity in list(new.items()) if waiting else ():
        record = records[place]
        keys = ((identity.written, mark) for mark in former_marks(record.notes, record.date, record.time))
        if key := next(filter(waiting.get, keys), None):
            _remove({place: waiting[key].pop()}, new, old)
        elif record.is_share and any(map(waiting.get, without_count(record))):
            raise ValueError(
                f"{record.place}: this was imported before with its total or its number correct as "
                "the score. Retract that import first"
            )


def _refuse_changes(records: list[Record], new: Unmatched, old: Unmatched, repeated: range) -> None:
    """A log must not swap an old record for another in its place, or both would count."""
    ids = {it.mark for it in old.values() if it.has_id}
    places = {(it.when, it.others) if it.content else it.mark for it in old.values()}
    contents = {(it.written, "" if number in repeated else it.when or None) for number, it in old.items()}
    for place, it in new.items():
        record = records[place]
        if it.mark in ids:
            problem = f"a different record with the id {record.id!r} was imported before"
        elif not repeated or it.has_id:
            continue
        elif not record.notes and (("", frozenset()) in places or it.mark in places):
            problem = (
                "the log repeats some earlier records and lacks others. With no ids or dates, that may be a "
                "coincidence. Import the whole log, old records included"
            )
        elif {(it.when, it.others), it.mark} & places or {(it.written, ""), (it.written, it.when)} & contents:
            problem = (
                "this looks like a changed copy of an earlier record. If it is not, include that one too"
            )
        else:
            continue
        raise ValueError(
            f"{record.place}: {problem}. If this corrects a record, retract it first. {_ANOTHER_LOG}"
        )


def _refuse_copy(records: list[Record], new: Unmatched, old: Unmatched) -> None:
    """Where no dates tell two logs apart, many records with the same items and y must be taken as a copy."""
    given, dated = [it.written for it in new.values()], all(it.when for it in new.values())
    earlier = [it.written for it in old.values() if not (dated and it.when)]
    run = " ".join(given[:_TELLING_RUN])
    if len(given) >= _TELLING_RUN and (run in " ".join(earlier) or Counter(given) == Counter(earlier)):
        raise ValueError(
            f"{records[min(new)].place}: from here on the records were imported before, but their ids, dates "
            f"or other columns were different. {_ANOTHER_LOG}"
        )
