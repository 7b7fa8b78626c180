"""Logs: records of one sum each, over the items that they list."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from ..oracles._checks import listing
from ..oracles._labels import Grid, Labels
from ._sheet import Sheet, Source, file_sheet, frame_sheet, is_frame, normalised
from ._values import numbers

_ID_NAMES = ("id", "record")
_SUM_NAMES = ("y", "sum", "total")
_TIME_NAMES = ("date", "day", "time")
_INDEX_NAMES = ("", "Unnamed: 0")  # as pandas writes an index, and reads it back
_SIDES = ("worker", "task")


class Record(NamedTuple):
    items: list[Any]
    """The oracle's labels. A name that it lacks stays as it was written."""
    y: float
    id: str | None
    place: str
    """Where the record starts, for a message: "log.csv, line 5"."""
    notes: tuple[str, ...]
    """Its other filled cells there, such as a date, which tell equal records apart. They are sorted."""
    count: float = 1  # type: ignore[assignment]
    """`y` is the mean of so many draws."""
    time: datetime | None = None


class ParsedLog(NamedTuple):
    records: list[Record]
    left_out: list[str]
    """A sentence for each part of the file that was not used, such as a title or a row of totals."""


def read_log(
    source: Source,
    labels: Labels,
    *,
    id: Any = None,
    y: Any = None,
    items: Sequence[Any] | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    skip_rows: int = 0,
) -> ParsedLog:
    """Read a log from a CSV file or a DataFrame.

    A wide log has a row per record: `worker 1, task 1, worker 2, task 2, total`. A long one has a row per
    item, `id, worker, task, total`, and gives a record's total once or on each of its rows. A DataFrame may
    instead hold a list of labels in a column called `items`.

    Args:
        id: The column that names each record. By default the one called id or record, if any.
        y: The column of sums. By default the one called y, sum or total.
        items: The columns that name the items, in order. By default those called worker and task,
            numbered or not; failing that, all the others but date, day and time.
    """
    if is_frame(source):
        sheet = frame_sheet(source, with_index=any(source.index.names))  # type: ignore[union-attr]
    else:
        sheet = file_sheet(source, sep, encoding, skip_rows)
    id_column, sum_column = _column(sheet, id, "id", _ID_NAMES), _column(sheet, y, "y", _SUM_NAMES)
    if sum_column is None:
        raise ValueError(
            f"the log has no column called y, sum or total among {listing(sheet.header, len(sheet.header))}: "
            f"name the column of sums with y='NAME'{sheet.if_title}"
        )
    items = "items" if items is None and "items" in sheet.header else items
    others = [column for column in range(len(sheet.header)) if column not in (id_column, sum_column)]
    item_columns = _item_columns(sheet, others, items)
    listed = _items_by_row(sheet.take(item_columns), labels)
    notes = sheet.cells[:, [i for i in others if i not in item_columns and not _numbers_the_rows(sheet, i)]]
    sums = numbers(sheet.take([sum_column]), decimal)[:, 0].tolist()
    long = all(len(row) <= 1 for row in listed)
    if long and id_column is None and items is None and notes.size and len(listed) > 1:
        raise ValueError(
            "a row of the log has one item, but no id: if several rows share a sum, name the column that ties "
            f"them together with id=...; if not, say items={sheet.take(item_columns).header}"
        )

    records: dict[str | int, Record] = {}
    for row, (named, total) in enumerate(zip(listed, sums, strict=True)):
        name = None if id_column is None else _text(sheet.cells[row, id_column])
        if name == "":
            raise sheet.error(row, "the id is empty")
        if not named:
            raise sheet.error(row, "no item is named")
        if name not in records:
            noted = tuple(sorted(filter(None, map(_text, notes[row]))))
            records[name or row] = Record(named, total, name, sheet.place(row), noted)
            continue
        record = records[name]
        if not long:
            raise sheet.error(row, f"the id {name!r} was used before, at {record.place}")
        if math.isnan(record.y):
            records[name] = record._replace(y=total)
        elif total != record.y and not math.isnan(total):
            raise sheet.error(
                row, f"record {name!r} has one sum, but here it is {total:g} and above {record.y:g}"
            )
        record.items.extend(named)
    for record in records.values():
        if math.isnan(record.y):
            raise ValueError(f"{record.place}: the sum is empty. Fill it in, or remove the record")
    return ParsedLog(list(records.values()), [])


def _column(sheet: Sheet, given: Any, argument: str, usual: tuple[str, ...]) -> int | None:
    if given is not None:
        return sheet.column(given, argument)
    found = [name for name in sheet.header if str(name).casefold() in usual]
    if len(found) > 1:
        raise ValueError(f"the log has the columns {found}: pick one with {argument}=...")
    return sheet.header.index(found[0]) if found else None


def _item_columns(sheet: Sheet, others: list[int], names: Sequence[Any] | None) -> list[int]:
    if names is not None:
        return [sheet.column(name, "items") for name in ([names] if isinstance(names, str) else names)]
    headings = {column: str(sheet.header[column]).casefold() for column in others}
    workers, tasks = (_numbered(headings, side) for side in _SIDES)
    if not len(workers) == len(tasks) > 0:
        return [column for column in others if headings[column] not in _TIME_NAMES]
    rest = [heading for column, heading in headings.items() if column not in workers + tasks]
    if all(any(side in heading for heading in rest) for side in _SIDES):
        raise ValueError(f"the columns {rest} may name more pairs: list all that do with items=[...]")
    return [column for pair in zip(workers, tasks, strict=True) for column in pair]


def _numbered(headings: dict[int, str], side: str) -> list[int]:
    """The columns with headings such as "task", "task 2" or "task.3", in the order of their numbers."""
    matches = {column: re.fullmatch(rf"{side}[\W_]*(\d*)", heading) for column, heading in headings.items()}
    found = {column: int(match[1] or -1) for column, match in matches.items() if match}
    return sorted(found, key=found.__getitem__)


def _numbers_the_rows(sheet: Sheet, column: int) -> bool:
    return sheet.header[column] in _INDEX_NAMES and all(
        str(cell).isdigit() for cell in sheet.cells[:, column]
    )


def _items_by_row(sheet: Sheet, labels: Labels) -> list[list[Any]]:
    if len(sheet.header) == 1 and all(_lists_items(cell, labels) for cell in sheet.cells[:, 0]):
        return [
            [tuple(item) if isinstance(item, list | np.ndarray) else item for item in cell]
            for cell in sheet.cells[:, 0]
        ]
    width, label = _labeller(labels)
    if not sheet.header or len(sheet.header) % width:
        raise ValueError(
            f"an item takes {width} columns, but the log offers {sheet.header}: pick them with items=[...]"
        )
    listed: list[list[Any]] = []
    for row, cells in enumerate(sheet.cells.tolist()):
        parts = [cells[start : start + width] for start in range(0, len(cells), width)]
        parts = [part for part in parts if part.count("") < width]
        if halves := [part for part in parts if "" in part]:
            raise sheet.error(row, f"the item {tuple(halves[0])!r} lacks a name")
        listed.append([label(part) for part in parts])
    return listed


def _lists_items(cell: Any, labels: Labels) -> bool:
    if isinstance(cell, tuple):  # which may be one label
        return any(isinstance(part, list) for part in cell) or cell not in labels
    return isinstance(cell, list | set | np.ndarray)


def _labeller(labels: Labels) -> tuple[int, Callable[[list[Any]], Any]]:
    """How many cells name an item, and the label that they stand for. In a file, worker 7 is the text "7"."""
    if isinstance(labels, Grid):
        sides: list[Any] = [labels.rows, labels.cols]
    elif all(isinstance(name, tuple) for name in labels) and len(set(map(len, labels))) == 1:
        sides = [[part for name in labels for part in name]] * len(labels[0])
    else:
        by_text = {_text(name): name for name in labels}
        return 1, lambda cells: by_text.get(_text(cells[0]), cells[0])
    known = [{_text(name): name for name in side} for side in sides]
    return len(known), lambda cells: tuple(
        side.get(_text(cell), cell) for side, cell in zip(known, cells, strict=True)
    )


def _text(name: Any) -> str:
    """As a file would have it. pandas turns dates into midnights, and whole numbers among gaps into floats.

    A study knows imported records again by this text, so it is part of the file format.
    """
    if isinstance(name, datetime):
        return str(name).removesuffix(" 00:00:00")
    return normalised(str(int(name) if isinstance(name, float) and name.is_integer() else name))
