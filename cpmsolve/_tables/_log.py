"""Logs: records of one sum each, over the items that they list."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from ..oracles._toolkit import Grid, Labels, is_frame
from ._cells import as_text, folded, is_gap
from ._log_columns import item_columns, one_column, score_columns, time_column
from ._shape import REMARKS, read_sheet, without_totals
from ._sheet import Sheet


class Record(NamedTuple):
    items: list[Any]
    """The game's labels. A name that it lacks stays as it was written."""
    y: float
    id: str | None
    place: str
    """Where the record starts, for a message: "log.csv, line 5"."""
    notes: tuple[str, ...]
    """Its other filled cells there, the count and date too, which tell equal records apart. They are sorted."""
    count: float = 1  # type: ignore[assignment]
    """`y` is the mean of so many draws."""
    time: datetime | None = None
    date: str = ""
    """The time as it was written, even where day and month are in doubt."""
    is_share: bool = False
    """Whether `y` was given as a number correct among `count`."""


class ParsedLog(NamedTuple):
    records: list[Record]
    left_out: list[str]
    """A sentence for each part of the file that was not used, such as a title or a row of totals."""


def read_log(
    source: Any,
    labels: Labels,
    *,
    id: Any = None,
    y: Any = None,
    items: Sequence[Any] | None = None,
    correct: Any = None,
    count: Any = None,
    time: Any = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    skip_blank: bool = False,
    **options: Any,
) -> ParsedLog:
    """Read a log from a file or a DataFrame. docs/tables.md has the layouts and what each option names."""
    sheet = read_sheet(source, with_index=is_frame(source) and any(source.index.names), **options)
    ids = one_column(sheet, id, "id", "id|record")
    scores, counts, is_share = score_columns(sheet, y, correct, count)
    items = "items" if items is None and "items" in sheet.header else items
    timed = None if time is None else sheet.column(time, "time")
    named, sides = item_columns(sheet, items, [ids, scores, counts, timed]), _spellings(labels)
    sheet = without_totals(sheet, named, set(chain(*sides)))
    dates, times = time_column(sheet, time, dayfirst)
    others = _other_columns(sheet, [ids, scores, *named])
    if unused := [j for j in others if j not in (counts, dates)]:
        sheet.left_out.append(f"the columns {sheet.take(unused).header} only serve to tell records apart")

    listed = _items_by_row(sheet.take(named), labels, sides)
    means, sizes = _means_and_counts(sheet, scores, counts, is_share, decimal)
    if all(len(row) <= 1 for row in listed) and (ids, counts) == (None, None) and items is None:
        _refuse_shared_sums(sheet, others, means, named)
    names = [None] * len(listed) if ids is None else sheet.texts(ids)
    places, days = map(sheet.place, range(len(listed))), sheet.texts(dates)
    notes = [tuple(sorted(filter(None, row))) for row in sheet.take(others).each(as_text, object).tolist()]
    fields = listed, means, names, places, notes, sizes, map(times.get, days), days, repeat(is_share)
    records = _joined([*map(Record, *fields)])
    return ParsedLog(_scored(records, skip_blank, sheet.left_out), sheet.left_out)


def _other_columns(sheet: Sheet, taken: list[int | None]) -> list[int]:
    """All but the row numbers that pandas writes, which change with the order of the rows."""
    index = [j for j in sheet.headed("|unnamed: 0") if all(map(str.isdigit, sheet.texts(j)))]
    return [j for j in range(len(sheet.header)) if j not in taken + index]


def _means_and_counts(
    sheet: Sheet, scores: int, counts: int | None, is_share: bool, decimal: str | None
) -> tuple[list[float], list[float]]:
    sums = sheet.take([scores]).numbers(decimal, flags=True)[:, 0]
    sizes = np.ones(len(sums)) if counts is None else sheet.take([counts]).numbers(decimal)[:, 0]
    for row in np.flatnonzero(~(sizes > 0) & ~np.isnan(sums)).tolist():
        raise sheet.error(row, f"the count must be above 0, not {sheet.cells[row, counts]!r}")
    return (sums / sizes if is_share else sums).tolist(), sizes.tolist()


def _joined(rows: list[Record]) -> list[Record]:
    """In a long log, the rows with one id are one record."""
    records: dict[Any, Record] = {}
    long = all(len(row.items) <= 1 for row in rows)
    for number, row in enumerate(rows):
        if row.id == "" or not row.items:
            raise ValueError(f"{row.place}: {'the id is empty' if row.items else 'no item is named'}")
        if (first := records.setdefault(row.id or number, row)) is row:
            continue
        if not long:
            raise ValueError(f"{row.place}: the id {row.id!r} was used before, at {first.place}")
        if math.isnan(first.y):
            records[row.id] = first._replace(y=row.y, count=row.count)
        elif (row.y, row.count) != (first.y, first.count) and not math.isnan(row.y):
            raise ValueError(f"{row.place}: record {row.id!r} has one sum and count, but others above")
        first.items.extend(row.items)
    return list(records.values())


def _scored(records: list[Record], skip_blank: bool, left_out: list[str]) -> list[Record]:
    blank = [record.place for record in records if math.isnan(record.y)]
    if blank and not skip_blank:
        raise ValueError(f"{blank[0]}: the sum is empty. Fill it in, or use skip_blank=True")
    left_out += [f"{place}: left out a record with no score" for place in blank]
    return [record for record in records if not math.isnan(record.y)]


def _refuse_shared_sums(sheet: Sheet, others: list[int], sums: list[float], named: list[int]) -> None:
    """Rows of one item each may be the parts of a sum, if some column groups them with one sum a group."""
    for column in sorted(set(others) - set(sheet.headed(REMARKS))):
        groups, name = sheet.texts(column), sheet.header[column]
        scored = {pair for pair in zip(groups, sums, strict=True) if not math.isnan(pair[1])}
        if len(scored) == len(set(groups)) < len(groups):
            advice = f"If so, use id={name!r}; if not, items={sheet.take(named).header}"
            raise sheet.error(None, f"rows with the same {name!r} may share one sum. {advice}")


def _spellings(labels: Labels) -> list[dict[str, Any]]:
    """For each cell of an item, the names by their text; and by their folded text, where that is clear."""
    sides: list[Any] = [labels]
    if isinstance(labels, Grid):
        sides = [labels.rows, labels.cols]
    elif all(isinstance(name, tuple) for name in labels) and len(set(map(len, labels))) == 1:
        sides = [{part for name in labels for part in name}] * len(labels[0])
    return [*map(_by_spelling, sides)]


def _by_spelling(names: Any) -> dict[str, Any]:
    exact = {as_text(name): name for name in names}
    alike = Counter(plain := [*map(folded, exact)])
    return {text: name for text, name in zip(plain, exact.values(), strict=True) if alike[text] == 1} | exact


def _items_by_row(sheet: Sheet, labels: Labels, sides: list[dict[str, Any]]) -> list[list[Any]]:
    columns = sheet.cells.T.tolist()
    if len(columns) == 1 and all(_lists_items(cell, labels) for cell in columns[0]):
        return [[tuple(i) if isinstance(i, list | np.ndarray) else i for i in cell] for cell in columns[0]]
    if not sheet.header or len(sheet.header) % (width := len(sides)):
        advice = f"pick them from {sheet.header} with items=[...]"
        raise sheet.error(None, f"an item takes {len(sides)} columns: {advice}")

    @cache
    def label(*cells: Any) -> list[Any]:
        """A list of it, or an empty one for gaps."""
        found = [side.get(as_text(c), side.get(folded(c))) for side, c in zip(sides, cells, strict=True)]
        if all(map(is_gap, cells)) and found.count(None) == width:
            return []
        parts = [cell if name is None else name for name, cell in zip(found, cells, strict=True)]
        return [tuple(parts) if width > 1 else parts[0]]

    blank = (sheet.cells == "").reshape(len(sheet.cells), -1, width)
    for row, item in np.argwhere(blank.any(axis=2) & ~blank.all(axis=2)).tolist():
        raise sheet.error(row, f"the item {tuple(sheet.cells[row, item * width :][:width])!r} lacks a name")
    by_item = [map(label, *columns[start : start + width]) for start in range(0, len(columns), width)]
    return [[*chain(*row)] for row in zip(*by_item, strict=True)]


def _lists_items(cell: Any, labels: Labels) -> bool:
    if isinstance(cell, tuple):  # which may be one label
        return any(isinstance(part, list) for part in cell) or cell not in labels
    return isinstance(cell, list | set | np.ndarray)
