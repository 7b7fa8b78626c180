"""Logs: records of one sum each, over the items that they list."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from ..._problem import Features
from ...oracles._toolkit import Labels
from .._cells import Cell, as_fraction, unit_of
from .._numbers import numbers
from .._open import Source, open_table
from .._spellings import Spellings
from .._summaries import list_without_totals, lone_cells
from .._table import Table
from .._times import times
from .._words import REMARKS
from ._columns import LogLayout, Stated, propose, with_count_beside
from ._items import items_by_row, spellings_by_side
from ._requests import (
    BY_SIDE,
    Columns,
    advice_on_requests,
    feature_columns,
    logged_features,
    refuse_false_names,
    request_names,
)

_DAY_OR_MONTH = "Use dayfirst=True or dayfirst=False, or read no dates with time=False"


class Record(NamedTuple):
    items: list[Cell]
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
    """The time as it was written."""
    is_share: bool = False
    """Whether `y` was given as a number correct among `count`."""
    rows: tuple[int, ...] = ()
    """For each item, its row in the log's `features`."""


class ParsedLog(NamedTuple):
    records: list[Record]
    left_out: list[str]
    """A sentence for each part of the file that was not used, such as a title or a row of totals."""
    features: dict[str, Features]
    """For each of the game's feature tables whose columns the log has, a row for each of its lines."""


def read_log(
    log: Source,
    labels: Labels,
    *,
    most: float = 1,
    described: Mapping[str, Features] | None = None,
    id: Cell = None,
    y: Cell = None,
    items: str | Sequence[Cell] | None = None,
    correct: Cell = None,
    count: Cell = None,
    time: Cell = None,
    dayfirst: bool | None = None,
    zone: str | None = None,
    skip_blank: bool = False,
    **options: Any,
) -> ParsedLog:
    """Read a log from a file or a DataFrame. docs/tables.md has the layouts, and what each option names.

    Args:
        labels: The game's.
        most: The most that one of its outcomes can be.
        described: Its feature tables, by argument.
    """
    table, sides = open_table(log, **options), spellings_by_side(labels)
    featured = feature_columns(table, described or {})
    features = [column for columns in featured.values() for column in columns.values()]
    layout = propose(table, Stated(id, y, correct, count, time, items), features, sides)
    table = _only_records(table, layout.items, sides)
    if y is None:
        layout = with_count_beside(table, layout, most)
    if y is None and correct is None and layout.is_share and layout.count is not None:
        _refuse_shares_as_successes(table, layout)

    if items is None:
        refuse_false_names(table, layout.items, sides, featured)
    listed = _items(table, layout, labels, sides, featured, advice_on_requests(described or {}))
    rows = _rows(table, layout, listed, dayfirst, zone)
    is_long = all(len(row.items) <= 1 for row in rows)
    if is_long and layout.id is None:
        _refuse_merged_sums(table, layout.y)
        if layout.count is None and items is None and not featured:
            _refuse_shared_sums(table, layout, [row.y for row in rows])
    records = _scored(_joined(rows, is_long), skip_blank, table.page.left_out)
    _require_times(records)
    logged = logged_features(table, featured, described or {}) if is_long else {}
    return ParsedLog(records, table.page.left_out, logged)


def _rows(
    table: Table, layout: LogLayout, listed: list[list[Cell]], dayfirst: bool | None, zone: str | None
) -> list[Record]:
    """A record for each row, as if it were a whole one."""
    others = _other_columns(table, layout)
    if unused := [j for j in others if j not in (layout.count, layout.time, *layout.features)]:
        table.page.left_out.append(
            f"the columns {table.take(unused).header} only serve to tell records apart"
        )
    texts = {column: table.texts(column) for column in others}
    means, sizes = _means_and_counts(table, layout)
    moments: Sequence[datetime | None] = [None] * len(listed)
    dates = [""] * len(listed)
    if layout.time is not None:
        moments, dates = times(table, layout.time, dayfirst, zone, _DAY_OR_MONTH), table.texts(layout.time)
    ids: Sequence[str | None] = [None] * len(listed)
    if layout.id is not None:
        ids = table.texts(layout.id)
    return [
        Record(
            items=items,
            y=means[row],
            id=ids[row],
            place=table.place(row),
            notes=tuple(sorted(filter(None, (texts[column][row] for column in others)))),
            count=sizes[row],
            time=moments[row],
            date=dates[row],
            is_share=layout.is_share,
            rows=(row,) * len(items),
        )
        for row, items in enumerate(listed)
    ]


def _only_records(table: Table, named: list[int], sides: list[Spellings]) -> Table:
    """A file's rows, less its totals and the headings of its sections."""
    if not table.page.is_file:
        return table

    def is_known(cell: Cell) -> bool:
        return any(side.knows(cell) for side in sides)

    table = list_without_totals(table, named, is_known)
    return table.without_rows(lone_cells(table) & ~table.where(0, is_known))


def _other_columns(table: Table, layout: LogLayout) -> list[int]:
    """The columns that tell records apart, but not pandas's row numbers, which change with the order."""
    index = [j for j in table.headed("|unnamed: 0") if all(map(str.isdigit, table.texts(j)))]
    return [j for j in range(len(table.header)) if j not in (layout.id, layout.y, *layout.items, *index)]


def _items(
    table: Table, layout: LogLayout, labels: Labels, sides: list[Spellings], featured: Columns, advice: str
) -> list[list[Cell]]:
    """Each row's items. A log of past requests may have their features in place of their names."""
    named = layout.items
    if len(sides) == 2 and len(named) == 1:
        cells = table.cells(named[0])
        for side, argument in enumerate(BY_SIDE):
            others = sides[1 - side]
            if argument in featured and any(map(others.knows, cells)):
                requests = request_names(table, layout.id, featured[argument])
                pairs = zip(requests, map(others, table.names(named[0])), strict=True)
                return [[pair[::-1] if side else pair] for pair in pairs]
    return items_by_row(table.take(named), labels, sides, advice)


def _means_and_counts(table: Table, layout: LogLayout) -> tuple[list[float], list[float]]:
    """Each row's mean and number of draws. A mean of no draws, such as 0 of 0, is NaN."""
    means = numbers(table.take([layout.y]), flags=True)[:, 0]
    sizes = np.ones(len(means)) if layout.count is None else numbers(table.take([layout.count]))[:, 0]
    is_share = np.array([layout.is_share and unit_of(cell) != "%" for cell in table.cells(layout.y)])
    for row, fraction in enumerate(map(as_fraction, table.cells(layout.y))):
        if fraction is not None:
            if sizes[row] not in (1, fraction[1]) and not math.isnan(sizes[row]):
                raise table.cell_error(row, layout.y, f"has another count than the {sizes[row]:g} beside it")
            sizes[row], is_share[row] = fraction[1], False
    means[(sizes == 0) & (means == 0)] = np.nan
    if len(bad := np.flatnonzero(~(sizes > 0) & ~np.isnan(means))):
        assert layout.count is not None
        raise table.error(bad[0], f"the count must be above 0, not {table.cell(bad[0], layout.count)!r}")
    return np.divide(means, sizes, out=means, where=is_share & (sizes > 0)).tolist(), sizes.tolist()


def _refuse_shares_as_successes(table: Table, layout: LogLayout) -> None:
    """Under "correct", 0.8 beside a total of 10 is more likely 8 right than less than one."""
    hits, heading = numbers(table.take([layout.y]), flags=True)[:, 0], table.header[layout.y]
    is_share = (hits % 1 > 0) & ~table.where(layout.y, lambda cell: unit_of(cell) or as_fraction(cell))
    if is_share.any() and not (hits > 1).any():
        advice = f"If it is, rename the column 'score'; if it counts successes, use correct={heading!r}"
        raise table.cell_error(int(is_share.argmax()), layout.y, f"may be a share. {advice}")


def _refuse_merged_sums(table: Table, column: int) -> None:
    for row, place in enumerate(table.rows if table.page.merged else []):
        if (place, table.columns[column]) in table.page.merged:
            problem = (
                "is merged with the cell above. If it is the sum of those rows, tie them together with id=..."
            )
            raise table.cell_error(row, column, problem)


def _refuse_shared_sums(table: Table, layout: LogLayout, sums: list[float]) -> None:
    """Rows of one item each may be the parts of a sum, if some column groups them with one sum a group."""
    if table.take(layout.items).header == ["items"]:  # the heading says that each row lists a whole sum
        return
    for column in sorted(set(_other_columns(table, layout)) - set(table.headed(REMARKS))):
        groups, name = table.texts(column), table.header[column]
        scored = {pair for pair in zip(groups, sums, strict=True) if not math.isnan(pair[1])}
        if len(scored) == len(set(groups)) < len(groups):
            advice = f"If so, use id={name!r}; if not, items={table.take(layout.items).header}"
            raise table.error(None, f"rows with the same {name!r} may share one sum. {advice}")


def _joined(rows: list[Record], is_long: bool) -> list[Record]:
    """In a long log, the rows with one id are one record."""
    records: dict[str | int, Record] = {}
    for number, row in enumerate(rows):
        if row.id == "" or not row.items:
            raise ValueError(f"{row.place}: {'the id is empty' if row.items else 'no item is named'}")
        key = row.id or number
        if (first := records.setdefault(key, row)) is row:
            continue
        if not is_long:
            raise ValueError(f"{row.place}: the id {row.id!r} was used before, at {first.place}")
        if math.isnan(first.y):
            first = first._replace(y=row.y, count=row.count)
        elif (row.y, row.count) != (first.y, first.count) and not math.isnan(row.y):
            raise ValueError(f"{row.place}: record {row.id!r} has one sum and count, but others above")
        first.items.extend(row.items)
        records[key] = first._replace(rows=first.rows + row.rows, time=first.time or row.time)
    return list(records.values())


def _scored(records: list[Record], skip_blank: bool, left_out: list[str]) -> list[Record]:
    """A record of no draws says that nothing was scored, so it needs no leave to be left out."""
    blank = [record for record in records if math.isnan(record.y)]
    for record in blank:
        if not skip_blank and record.count != 0:
            raise ValueError(f"{record.place}: the sum is empty. Fill it in, or use skip_blank=True")
        left_out.append(f"{record.place}: left out a record with no score")
    return [record for record in records if not math.isnan(record.y)]


def _require_times(records: list[Record]) -> None:
    """Among dated records, one with no date would count as the latest."""
    undated = [record for record in records if record.time is None]
    if 0 < len(undated) < len(records):
        raise ValueError(
            f"{undated[0].place}: the date is empty. Fill it in, or read no dates with time=False"
        )
