"""Dates and times. Nothing is filled in: a date that is not whole, or whose zone is not known, is refused."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from ._cells import GAP
from ._table import Table

_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 15)
_MAY_BE_DATE = re.compile(
    r"(?i)\d+([-/.])\d\d?\1\d\d?|\d\w*\W*[a-z]{3,}\W+\d\d+(?![\d:])|[a-z]{3}\W+\d\w*\W+(\d\d?:\S+ (\S+ )?)?\d{4}"
)
_YEAR_AT_EITHER_END = re.compile(r"\d\d-\d\d-\d\d\b")
_DAY_AND_MONTH = re.compile(r"(?<![\d:/.-])(\d\d?)([-/.])(\d\d?)\2")
# In "GMT+9" people mean nine hours ahead, while dateutil follows POSIX and reads nine behind.
_BEFORE_OFFSET = re.compile(r"\b(?:GMT|UTC) ?(?=[-+]\d)")
_ZONE_IN_WORDS = re.compile(r"(?<=\d) \([\w ]{7,}\)$")  # as JavaScript adds after the offset
_SERIAL = re.compile(r"[2-6]\d{4}([.,]\d+)?")
# In seconds, down to nanoseconds. It is not such as 2026010509, which may be a date and an hour.
_UNIX = re.compile(r"(?!20\d\d[01]\d[0-3]\d[0-2]\d$)([1-3]\d{9})(?:\.(\d+)|((?:\d{3}){1,3}))?")


class _UnknownZone(ValueError):
    """An abbreviation such as IST or CST stands for several zones."""


def as_time(text: str, dayfirst: bool) -> datetime | None:
    """A whole date, with or without a time of day. `dayfirst` settles only such as 01/02/2026."""
    try:
        return _parsed(text, dayfirst, None)
    except _UnknownZone:
        return None


def looks_like_time(text: str, *, numbers: bool = False) -> bool:
    """Whether text is a date. With `numbers`, a spreadsheet's count of days and a Unix time count too."""
    try:
        return bool((numbers and _from_number(text)) or (not text.isdigit() and _parsed(text, False, None)))
    except _UnknownZone:
        return True


def times(
    table: Table, column: int, dayfirst: bool | None, zone: str | None, advice: str
) -> list[datetime | None]:
    """A time for each row, or None for a gap.

    Args:
        dayfirst: By default, as the column's own dates show.
        zone: That of the times that state no offset.
        advice: How to settle whether days come first.
    """
    texts, local = table.texts(column), _zone_named(zone)
    rows = {text: row for row, text in reversed([*enumerate(texts)]) if table.kinds[row, column] > GAP}
    dayfirst = _day_comes_first(table, column, rows, dayfirst, advice)
    read: dict[str, datetime] = {}
    for text, row in sorted(rows.items(), key=lambda entry: entry[1]):
        try:
            time = _from_number(text) or _parsed(text, dayfirst, local)
        except _UnknownZone as error:
            problem = f"has the time zone {error}, which is not known. Name it, as in zone='America/Chicago'"
            raise table.cell_error(row, column, problem) from None
        if time is None:
            raise table.cell_error(row, column, "is not a date with a year, a month and a day")
        read[text] = time if time.tzinfo or local is None else time.replace(tzinfo=local)
    return [*map(read.get, texts)]


def _zone_named(name: str | None) -> ZoneInfo | None:
    try:
        return None if name is None else ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        raise ValueError(f"zone must be a name such as 'Europe/Berlin', not {name!r}") from None


def _day_comes_first(
    table: Table, column: int, rows: dict[str, int], stated: bool | None, advice: str
) -> bool:
    """As was stated, or as a number above 12 shows, or the periods in 1.2.2026. All dates must agree."""
    starts = {row: found for text, row in rows.items() if (found := _DAY_AND_MONTH.search(text))}
    day = [row for row, start in starts.items() if int(start[1]) > 12]
    month = [row for row, start in starts.items() if int(start[3]) > 12]
    if stated is None and (short := [row for text, row in rows.items() if _YEAR_AT_EITHER_END.match(text)]):
        raise table.cell_error(min(short), column, f"may have its year first. If not: {advice}")
    dayfirst = stated
    if dayfirst is None and (day or month):
        dayfirst = len(day) > len(month)
    if dayfirst is None and any(start[2] == "." for start in starts.values()):
        dayfirst = True
    if dayfirst is None:
        if doubtful := [row for row, start in starts.items() if int(start[1]) != int(start[3])]:
            raise table.cell_error(min(doubtful), column, f"may have its day or its month first. {advice}")
        return False
    if contrary := month if dayfirst else day:
        raise table.cell_error(
            min(contrary), column, f"does not have its {'day' if dayfirst else 'month'} first"
        )
    return dayfirst


def _from_number(text: str) -> datetime | None:
    if _SERIAL.fullmatch(text):
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if parts := _UNIX.fullmatch(text):
        return datetime.fromtimestamp(float(f"{parts[1]}.{parts[2] or parts[3] or 0}"), UTC)
    return None


def _parsed(text: str, dayfirst: bool, local: ZoneInfo | None) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)  # a hundred times quicker, and the same where it applies
    if not _MAY_BE_DATE.search(text):
        return None

    plain, abbreviations = _BEFORE_OFFSET.sub(" ", _ZONE_IN_WORDS.sub("", text)), []

    def zone_of(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None and not (name and re.search(rf"{name} ?[-+]\d", plain)):  # as in CET+1
            return timezone(timedelta(seconds=offset))
        abbreviations.append(name)
        return None

    time = _whole_date(plain, dayfirst and bool(_DAY_AND_MONTH.search(text)), zone_of)
    if time is None or not any(abbreviations):
        return time
    for fold in 0, 1:  # an hour comes twice when the clocks go back
        if (zoned := time.replace(tzinfo=local, fold=fold)).tzname() in abbreviations:
            return zoned
    raise _UnknownZone(abbreviations[0])


def _whole_date(
    text: str, dayfirst: bool, zone_of: Callable[[str | None, int | None], tzinfo | None]
) -> datetime | None:
    """dateutil fills in what a date lacks from a default, so a whole date is one that two defaults agree on."""
    from dateutil.parser import parse

    try:
        first, second = (
            parse(text, default=default, dayfirst=dayfirst, tzinfos=zone_of) for default in _DEFAULTS
        )
    except (ValueError, OverflowError):
        return None
    time: datetime = first
    return time if first.date() == second.date() else None
