"""Which records of a log were imported before."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from itertools import islice

from ..._tables import Record
from ._identity import Identity, as_in_format_1, with_total_as_score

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
    if unparsed := {(it.written, it.mark) for it in old.values() if not it.content}:
        new = {place: as_in_format_1(records[place], it, unparsed) for place, it in new.items()}
    # The same text; the same values; the same id and score; the same values, but for an added column.
    _remove(_pairs(new, old, lambda it: (it.written, it.mark), _may_be_simultaneous), new, old)
    _remove(_pairs(new, old, lambda it: (it.content, it.when, it.others)), new, old)
    _remove(_pairs(new, old, lambda it: it.has_id and (it.content, it.mark), _may_be_simultaneous), new, old)
    _remove(_pairs(new, old, lambda it: it.when and (it.content, it.when), _differ_by_added_cells), new, old)
    _match_doubtful_dates(records, new, old)
    if new and old:
        _refuse_changes(records, new, old, sorted(set(range(len(earlier))) - set(old)))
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
    pairs: dict[int, int] = {}
    for place, identity in new.items() if old else ():
        if (shared := key(identity)) and (queue := waiting.get(shared)):
            agreeing = (number for number in islice(queue, _MOST_TRIES) if agree(identity, old[number]))
            if (found := next(agreeing, None)) is not None:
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


def _refuse_changes(records: list[Record], new: Unmatched, old: Unmatched, repeated: list[int]) -> None:
    """A log must not swap an old record for another in its place, or both would count."""
    marks, written = {it.mark for it in old.values()}, {(it.written, it.mark) for it in old.values()}
    slots = {(it.when, it.others) for it in old.values() if it.content}
    dated = {(it.written, it.when) for it in old.values() if it.when}
    between = {it.written for number, it in old.items() if repeated and repeated[0] < number < repeated[-1]}
    for place, it in new.items():
        record, same_slot = records[place], it.mark in marks or (it.when, it.others) in slots
        if it.has_id and it.mark in marks:
            problem = f"a different record with the id {record.id!r} was imported before"
        elif record.is_share and with_total_as_score(record) in written:
            problem = "this was imported before, with its total as the score. Retract that import"
        elif it.has_id or not repeated:
            continue
        elif same_slot and not record.notes:
            problem = (
                "the log repeats some earlier records and lacks others. With no ids or dates, that may be a "
                "coincidence. Import the whole log, old records included"
            )
        elif same_slot or it.written in between or (it.written, it.when) in dated:
            problem = (
                "this looks like a changed copy of an earlier record. If it is not, include that one too"
            )
        else:
            continue
        advice = f"If this corrects a record, retract it first. {_ANOTHER_LOG}"
        raise ValueError(f"{record.place}: {problem}. {advice}")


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
