"""Which columns of a log hold its scores, counts, times and items."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import Any

from ._cells import as_time, is_gap, is_number
from ._shape import REMARKS, ROW_NUMBERS, SIDES
from ._sheet import Sheet

_CORRECT = r"((n|no|num|number|#)[\W_]*)?(correct|passed|successes|hits|right|good)"
_COUNT = r"total|count|n|trials|attempts|audited|checked|(out )?of"
_TIME = r"(.*[\W_])?(date|day|time|datetime|timestamp|when)"


def one_column(sheet: Sheet, given: Any, argument: str, usual: str) -> int | None:
    found = sheet.headed(usual) if given is None else [sheet.column(given, argument)]
    if len(found) > 1:
        raise sheet.error(None, f"pick one of the columns {sheet.take(found).header} with {argument}=...")
    return found[0] if found else None


def score_columns(sheet: Sheet, y: Any, correct: Any, count: Any) -> tuple[int, int | None, bool]:
    """The columns of scores and of counts, and whether a score is the number correct among its count."""
    if y is not None and correct is not None:
        raise ValueError("give y for a sum or mean, or correct for a number correct, but not both")
    hits = [j for j in sheet.headed(_CORRECT) if any(map(is_number, sheet.cells[:, j]))]
    hits = hits if correct is None else [sheet.column(correct, "correct")]
    if correct is not None or (y is None and len(hits) == 1 and not sheet.headed("y|sum")):
        return hits[0], one_column(sheet, count, "count", _COUNT), True
    counts = None if count is None else sheet.column(count, "count")
    usual = "y|sum" if counts in sheet.headed("total") else "y|sum|total"
    if (scores := one_column(sheet, y, "y", usual if sheet.headed(usual) else "score")) is None:
        raise sheet.error(None, f"none of {sheet.header} is called y, sum or total: name the sums with y=...")
    return scores, counts, scores in hits


def time_column(sheet: Sheet, time: Any, dayfirst: bool | None) -> tuple[int | None, dict[str, Any]]:
    """The first column of dates, and the time that each text there stands for, if that is sure."""
    for column in sheet.headed(_TIME) if time is None else [sheet.column(time, "time")]:
        texts, heading = sheet.texts(column), sheet.header[column]
        order = _day_comes_first(set(texts)) if dayfirst is None else dayfirst
        read = _as_date if time is not None or "date" in sheet.headings[column] else as_time
        times = {text: read(text, bool(order)) for text in dict.fromkeys(texts) if not is_gap(text)}
        if time is None and not any(times.values()):
            continue
        if order is None:
            row, times = None, {}
            problem = f"{heading!r} may have days or months first. Use dayfirst=True or dayfirst=False"
        elif unread := [text for text in times if times[text] is None]:
            row, problem = texts.index(unread[0]), f"{unread[0]!r} under {heading!r} is not a date"
        else:
            return column, times
        if time is not None:
            raise sheet.error(row, problem)
        sheet.left_out.append(f"left out times: {problem}")
        return column, times
    return None, {}


def _day_comes_first(dates: set[str]) -> bool | None:
    """As a number above 12 shows, or the periods in 1.2.2026. None if it matters and nothing shows it."""
    starts = [found for date in dates if (found := re.match(r"(\d\d?)([-/.])(\d\d?)\2", date))]
    day = any(int(start[1]) > 12 or start[2] == "." for start in starts)
    month = any(int(start[3]) > 12 for start in starts)
    return day if day != month or all(int(start[1]) == int(start[3]) for start in starts) else None


def _as_date(text: str, dayfirst: bool) -> datetime | None:
    """Where a date is expected, a number is a spreadsheet's count of days."""
    if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", text):
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86400))
    return as_time(text, dayfirst)


def item_columns(sheet: Sheet, names: Any, taken: list[int | None]) -> list[int]:
    if names is not None:
        return [sheet.column(name, "items") for name in ([names] if isinstance(names, str) else names)]
    others = [j for j in range(len(sheet.header)) if j not in taken]
    workers, tasks = ([j for j in _numbered(sheet, side) if j in others] for side in SIDES)
    if not len(workers) == len(tasks) > 0:
        spare = sheet.headed(f"date|day|time|timestamp|when|.*[ _]date|{REMARKS}|{ROW_NUMBERS}")
        return [j for j in others if j not in spare] or others
    rest = [sheet.headings[j] for j in others if j not in workers + tasks]
    if all(any(side in heading for heading in rest) for side in SIDES):
        raise sheet.error(None, f"the columns {rest} may name more pairs: list all that do with items=[...]")
    return [column for pair in zip(workers, tasks, strict=True) for column in pair]


def _numbered(sheet: Sheet, side: str) -> list[int]:
    """The columns with headings such as "task", "task 2" or "task.3", in the order of their numbers."""
    columns, headings = sheet.headed(rf"{side}[\W_]*\d*"), sheet.headings
    return sorted(columns, key=lambda j: int(re.sub(r"\D", "", headings[j]) or -1))
