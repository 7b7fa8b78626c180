"""Which columns of a log hold its ids, scores, counts, times and items."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._cells import EMPTY, FLAG, GAP, NUMBER, Cell, as_text
from .._numbers import numbers
from .._spellings import Spellings
from .._table import Table
from .._times import looks_like_time
from .._words import REMARKS, ROW_NUMBERS, SIDES

_CORRECT = r"((n|no|num|number|#)[\W_]*)?(correct|passed|successes|hits|right|good)"
_WRONG = r"incorrect|wrong|failed|failures|misses|errors|bad"
_DRAWS = r"count|n|trials|attempts|audited|checked"
_FULL_MARKS = r"total|(out[ _])?of"
_TIME = r"(.*[\W_])?(date|day|time|datetime|timestamp|when|epoch)|ts|unix.*|.*ed[ _]?at"
_SURELY_TIME = r".*(date|stamp|unix|epoch).*|time|when|ts|.*ed[ _]?at"  # as against a "handling time"
_SAMPLE = 50


@dataclass(frozen=True)
class Stated:
    """The headings that the user gave, as arguments of `read_log`."""

    id: Cell
    y: Cell
    correct: Cell
    count: Cell
    time: Cell
    items: str | Sequence[Cell] | None


@dataclass(frozen=True)
class LogLayout:
    """The columns of a log."""

    id: int | None
    y: int
    count: int | None
    is_share: bool
    """Whether `y` is the number correct among `count`, and not a mean."""
    time: int | None
    items: list[int]
    features: list[int]


def propose(table: Table, stated: Stated, features: list[int], sides: list[Spellings]) -> LogLayout:
    """A log's layout, by what was stated and else by the headings. `with_count_beside` completes it."""
    ids = _one_column(table, stated.id, "id", "id|record")
    y, count, is_share = _score_columns(table, stated.y, stated.correct, stated.count)
    time = _time_column(table, stated.time, [ids, y, count])
    given = "items" if stated.items is None and "items" in table.header else stated.items
    items = _item_columns(table, given, [ids, y, count, time, *features])
    if time is None and stated.time is None:
        are_whole_items = given is not None or len(items) % len(sides) == 0
        time = _unheaded_time_column(table, [ids, y, *features, *(items if are_whole_items else [])])
        items = [column for column in items if column != time]
    if given is None and not table.headed("worker"):
        items = _in_order_of_sides(table, items, sides)
    return LogLayout(ids, y, count, is_share, time, items, features)


def _one_column(table: Table, given: Cell, argument: str, usual: str) -> int | None:
    """The column that the argument names, or else the one with a usual heading, if any."""
    found = table.headed(usual) if given is None else [table.column(given, argument)]
    if len(found) > 1:
        raise table.error(None, f"pick one of the columns {table.take(found).header} with {argument}=...")
    return found[0] if found else None


def _score_columns(table: Table, y: Cell, correct: Cell, count: Cell) -> tuple[int, int | None, bool]:
    """The columns of the scores and of the counts, and whether a score is the number correct among its count."""
    if y is not None and correct is not None:
        raise ValueError("give y for a sum or mean, or correct for a number correct, but not both")
    hits = [j for j in table.headed(_CORRECT) if (table.kinds[:, j] == NUMBER).any()]
    # One that says yes and no, or is not filled in yet, must not leave `total` as the score.
    if not hits and not table.headed("score"):
        hits = [j for j in table.headed(_CORRECT) if np.isin(table.kinds[:, j], (EMPTY, GAP, FLAG)).all()]
    hits = hits if correct is None else [table.column(correct, "correct")]
    if correct is not None or (y is None and len(hits) == 1 and not table.headed("y|sum")):
        counts = _one_column(table, count, "count", f"{_DRAWS}|{_FULL_MARKS}")
        if counts is None and correct is None and table.headed(_WRONG):
            raise table.error(
                None, f"{table.header[hits[0]]!r} needs a column 'total': right and wrong together"
            )
        return hits[0], counts, True
    counts = None if count is None else table.column(count, "count")
    if table.headed("y|sum"):
        usual = "y|sum" if counts in table.headed("total") else "y|sum|total"
    else:
        usual = "score" if table.headed("score") else "total"
    if (scores := _one_column(table, y, "y", usual)) is None:
        advice = "head the scores so, or name their column with y=..."
        raise table.error(None, f"none of {table.header} is called score, sum, total or y: {advice}")
    return scores, counts, scores in hits


def with_count_beside(table: Table, layout: LogLayout, most: float) -> LogLayout:
    """A column headed "score" or "y" goes with the count or the full marks beside it.

    Whether 8 beside 10 is a mean, or 8 right of 10, depends on the `most` that an outcome can be.
    """
    if layout.count is not None or table.headings[layout.y] not in ("score", "y"):
        return layout
    column = _one_column(table, None, "count", f"{_DRAWS}|{_FULL_MARKS}")
    if column is None or column in layout.features:
        return layout
    y, sizes = (numbers(table.take([j]), flags=True)[:, 0] for j in (layout.y, column))
    y, sizes = y[~np.isnan(y)], sizes[~np.isnan(y)]
    could_be_correct = (y % 1 == 0).all() and (y <= sizes).all()
    if column not in table.headed(_FULL_MARKS):
        return replace(layout, count=column, is_share=bool(could_be_correct and most <= 1 < y.max(initial=0)))
    if most <= 1 and (could_be_correct or (y <= most).all()):
        return replace(layout, count=column, is_share=bool(could_be_correct))
    if most > 1 and (sizes == sizes[:1]).all() and (y <= sizes).all():
        return layout  # marks out of the same total
    heading = table.header[layout.y]
    raise table.error(
        None,
        f"{heading!r} stands beside {table.header[column]!r}. If it is the number right among those, use "
        f"correct={heading!r}; or else name the scores, as in y={heading!r}",
    )


def _time_column(table: Table, given: Cell, taken: Sequence[int | None]) -> int | None:
    """The first column that is headed as a time and holds any. With `given=False`, there is none."""
    if given is not None:
        return None if given is False else table.column(given, "time")
    for column in table.headed(_TIME):
        heading, texts = table.headings[column], _filled(table, column)
        if column in taken or not texts:
            continue
        if heading.endswith(("date", "stamp")) or any(_is_time(text, heading) for text in texts):
            return column
    return None


def _is_time(text: str, heading: str) -> bool:
    """Under "time", five digits are more likely a duration than a spreadsheet's count of days."""
    is_short = heading == "time" and len(text.partition(".")[0]) == 5
    return looks_like_time(text, numbers=bool(re.fullmatch(_SURELY_TIME, heading)) and not is_short)


def _unheaded_time_column(table: Table, taken: Sequence[int | None]) -> int | None:
    """The first other one that holds nothing but dates, whatever its heading."""
    for column in range(len(table.header)):
        is_full = column not in taken and (table.kinds[:, column] > GAP).all()
        if is_full and all(map(looks_like_time, _filled(table, column))):
            return column
    return None


def _filled(table: Table, column: int) -> list[str]:
    rows = np.flatnonzero(table.kinds[:, column] > GAP)[:_SAMPLE].tolist()
    return [as_text(table.cell(row, column)) for row in rows]


def _item_columns(table: Table, given: str | Sequence[Cell] | None, taken: Sequence[int | None]) -> list[int]:
    """The columns of items: those named, or those headed worker and task, or all that serve no other purpose."""
    if given is not None:
        return [table.column(name, "items") for name in ([given] if isinstance(given, str) else given)]
    others = [j for j in range(len(table.header)) if j not in taken]
    workers, tasks = ([j for j in _numbered(table, side) if j in others] for side in SIDES)
    if not len(workers) == len(tasks) > 0:
        spare = table.headed("date|day|time|timestamp|when|.*[ _]date") + table.headed(REMARKS)
        spare += table.headed(ROW_NUMBERS) + table.headed(f"{_DRAWS}|{_FULL_MARKS}")
        return [j for j in others if j not in spare] or others
    rest = [table.headings[j] for j in others if j not in workers + tasks]
    if all(any(side in heading for heading in rest) for side in SIDES):
        raise table.error(None, f"the columns {rest} may name more pairs: list all that do with items=[...]")
    return [column for pair in zip(workers, tasks, strict=True) for column in pair]


def _numbered(table: Table, side: str) -> list[int]:
    """The columns with headings such as "task", "task 2" or "task.3", in the order of their numbers."""
    columns, headings = table.headed(rf"{side}[\W_]*\d*"), table.headings
    return sorted(columns, key=lambda j: int(re.sub(r"\D", "", headings[j]) or -1))


def _in_order_of_sides(table: Table, columns: list[int], sides: list[Spellings]) -> list[int]:
    """A log of pairs may have its tasks first. The names that the game knows show it."""
    if len(columns) != 2 or len(sides) != 2:
        return columns
    first, second = ({*table.texts(column)} for column in columns)

    def known(workers: set[str], tasks: set[str]) -> int:
        return sum(map(sides[0].knows, workers)) + sum(map(sides[1].knows, tasks))

    return columns[::-1] if known(first, second) == 0 < known(second, first) else columns
