"""Logs: records of one sum each, over the items that they list."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from .._problem import Features
from ..oracles._toolkit import Labels
from ._cells import Cell, as_fraction, unit_of
from ._headings import REMARKS
from ._log_columns import (
    Scores,
    item_columns,
    one_column,
    score_columns,
    time_column,
    unheaded_time_column,
    with_count_beside,
)
from ._log_features import Columns, feature_columns, logged_features, request_names
from ._log_items import in_order_of_sides, items_by_row, spellings_by_side
from ._numbers import numbers
from ._source import Source, open_table
from ._spellings import Spellings
from ._summaries import lone_cells, without_totals
from ._table import Table
from ._times import times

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
    decimal: str | None = None,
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
    ids = one_column(table, id, "id", "id|record")
    scores = score_columns(table, y, correct, count)
    featured = feature_columns(table, described or {})
    features = [column for columns in featured.values() for column in columns.values()]
    dates = time_column(table, time, [ids, scores.y, scores.count])
    items = "items" if items is None and "items" in table.header else items
    named = item_columns(table, items, [ids, scores.y, scores.count, dates, *features])
    if dates is None and time is None:
        is_whole = items is not None or len(named) % len(sides) == 0
        dates = unheaded_time_column(table, [ids, scores.y, *features, *(named if is_whole else [])])
        named = [column for column in named if column != dates]
    if items is None and not table.headed("worker"):
        named = in_order_of_sides(table, named, sides)

    table = _only_records(table, named, sides)
    if y is None and table.headings[scores.y] not in table.take(features).headings:
        scores = with_count_beside(table, scores, decimal, most)
    others = _other_columns(table, [ids, scores.y, *named])
    if unused := [j for j in others if j not in (scores.count, dates, *features)]:
        table.page.left_out.append(
            f"the columns {table.take(unused).header} only serve to tell records apart"
        )

    listed = _items(table, named, labels, sides, ids, featured)
    means, sizes = _means_and_counts(table, scores, decimal)
    is_long = all(len(row) <= 1 for row in listed)
    if is_long and ids is None:
        _refuse_merged_sums(table, scores.y)
        if scores.count is None and items is None and not featured:
            _refuse_shared_sums(table, others, means, named)

    blank = [""] * len(listed)
    names = [None] * len(listed) if ids is None else table.texts(ids)
    days = blank if dates is None else table.texts(dates)
    moments = [None] * len(listed) if dates is None else times(table, dates, dayfirst, zone, _DAY_OR_MONTH)
    notes = [tuple(sorted(filter(None, row))) for row in zip(blank, *map(table.texts, others), strict=True)]
    rows = [
        Record(
            listed[row], means[row], names[row], table.place(row), notes[row], sizes[row], moments[row],
            days[row], scores.is_share, (row,) * len(listed[row]),
        )
        for row in range(len(listed))
    ]  # fmt: skip
    records = _scored(_joined(rows, is_long), skip_blank, table.page.left_out)
    _require_times(records)
    logged = logged_features(table, featured, described or {}, decimal) if is_long else {}
    return ParsedLog(records, table.page.left_out, logged)


def _only_records(table: Table, named: list[int], sides: list[Spellings]) -> Table:
    """A file's rows, less its totals and the headings of its sections."""
    if not table.page.is_file:
        return table

    def is_known(cell: Cell) -> bool:
        return any(side.knows(cell) for side in sides)

    table = without_totals(table, named, is_known)
    headings = lone_cells(table)
    headings[headings] = [not is_known(table.cell(row, 0)) for row in np.flatnonzero(headings).tolist()]
    return table.without_rows(headings)


def _other_columns(table: Table, taken: list[int | None]) -> list[int]:
    """All but the row numbers that pandas writes, which change with the order of the rows."""
    index = [j for j in table.headed("|unnamed: 0") if all(map(str.isdigit, table.texts(j)))]
    return [j for j in range(len(table.header)) if j not in taken + index]


def _items(
    table: Table, named: list[int], labels: Labels, sides: list[Spellings], ids: int | None, featured: Columns
) -> list[list[Cell]]:
    """Each row's. A log of past requests may have their features in place of their names."""
    if len(sides) == 2 and len(named) == 1:
        cells = table.cells(named[0])
        for side, argument in enumerate(["row_features", "col_features"]):
            others = sides[1 - side]
            if argument in featured and any(map(others.knows, cells)):
                requests = request_names(table, ids, featured[argument])
                pairs = zip(requests, map(others, table.names(named[0])), strict=True)
                return [[pair[::-1] if side else pair] for pair in pairs]
    return items_by_row(table.take(named), labels, sides)


def _means_and_counts(table: Table, scores: Scores, decimal: str | None) -> tuple[list[float], list[float]]:
    """A mean of no draws, such as 0 of 0, is NaN."""
    means = numbers(table.take([scores.y]), decimal, flags=True)[:, 0]
    sizes = (
        np.ones(len(means)) if scores.count is None else numbers(table.take([scores.count]), decimal)[:, 0]
    )
    is_share = np.array([scores.is_share and unit_of(cell) != "%" for cell in table.cells(scores.y)])
    for row, fraction in enumerate(map(as_fraction, table.cells(scores.y))):
        if fraction is not None:
            if sizes[row] not in (1, fraction[1]) and not math.isnan(sizes[row]):
                raise table.cell_error(row, scores.y, f"has another count than the {sizes[row]:g} beside it")
            sizes[row], is_share[row] = fraction[1], False
    means[(sizes == 0) & (means == 0)] = np.nan
    if len(bad := np.flatnonzero(~(sizes > 0) & ~np.isnan(means))):
        assert scores.count is not None
        raise table.error(bad[0], f"the count must be above 0, not {table.cell(bad[0], scores.count)!r}")
    return np.divide(means, sizes, out=means, where=is_share & (sizes > 0)).tolist(), sizes.tolist()


def _refuse_merged_sums(table: Table, column: int) -> None:
    for row, place in enumerate(table.rows if table.page.merged else []):
        if (place, table.columns[column]) in table.page.merged:
            problem = (
                "is merged with the cell above. If it is the sum of those rows, tie them together with id=..."
            )
            raise table.cell_error(row, column, problem)


def _refuse_shared_sums(table: Table, others: list[int], sums: list[float], named: list[int]) -> None:
    """Rows of one item each may be the parts of a sum, if some column groups them with one sum a group."""
    for column in sorted(set(others) - set(table.headed(REMARKS))):
        groups, name = table.texts(column), table.header[column]
        scored = {pair for pair in zip(groups, sums, strict=True) if not math.isnan(pair[1])}
        if len(scored) == len(set(groups)) < len(groups):
            advice = f"If so, use id={name!r}; if not, items={table.take(named).header}"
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
