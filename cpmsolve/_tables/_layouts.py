"""Wide and long tables of pairs: which a sheet is, and what it says."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from ..oracles._toolkit import listing
from ._cells import folded, is_flag, is_gap, is_number, is_summary
from ._shape import REMARKS, SIDES, without_totals
from ._sheet import Sheet

_MOST_CELLS = 100_000_000
_OVER_NAMES = re.compile(r"^$|#|id\b|name|number|worker|employee|reviewer|person|\b(no|nr|row|index|who)\b")
_SPOILT_NUMBER = re.compile(r"\W*\w?\d[\d.,e]*\s*\S{0,3}|#\S+|\W?inf(inity)?")  # 12 kg, #DIV/0!
_SURE_SUMMARY = re.compile("(grand )?totals?:?|sum|average|mean")
_STATISTIC = re.compile(r"min|max|std|count\b")
_SUBTOTAL = re.compile(r"^sub\W?total|\w total:?$")
_KEEP_IT = "If so, remove it; if not, state layout='wide' or layout='long'"


def names_first(sheet: Sheet, layout: str | None, flags: bool) -> tuple[Sheet, bool]:
    """The names and then the values, less a file's row numbers and remarks; and whether the table is long."""
    headings, is_value = sheet.headings, is_flag if flags else is_number
    is_headed = set(SIDES) <= set(headings) and layout != "wide"
    columns, text = list(range(len(headings))), []
    if sheet.header_line:
        columns = _workers_first(sheet, is_value, is_headed)
        text = [j for j in columns[1:] if _is_text(sheet.cells[:, j], is_value)]
        text = text if len(text) < len(columns) - 1 else []  # the only values must be refused instead
    names = [*map(headings.index, SIDES)] if is_headed else columns[:2]
    rest = [j for j in columns if j not in names + text]
    if is_headed and "score" in headings:
        rest = [headings.index("score")]
    elif sheet.header_line:  # a column that was never filled in holds no values
        rest = [j for j in rest if (sheet.cells[:, j] != "").any()] or rest
    has_one_value = len(rest) == 1 or (flags and not rest)
    looks_long = (is_headed and bool(rest)) or (has_one_value and _lists_pairs(sheet.take(names), is_value))
    is_long = layout == "long" if layout else looks_long
    kept = names + rest if is_long else [j for j in columns if j not in text]
    if sheet.header_line and (unused := [name for j, name in enumerate(sheet.header) if j not in kept]):
        sheet.left_out.append(f"left out the columns {unused}")
    return sheet.take(kept), is_long


def _workers_first(sheet: Sheet, is_value: Callable[[Any], bool], is_headed: bool) -> list[int]:
    """A file's columns, less row numbers and headed remarks. The workers are in the first column of words."""
    headings, words = sheet.headings, sheet.each(lambda c: not (is_number(c) or is_value(c) or is_gap(c)))
    remarks = [j for j in sheet.headed(REMARKS) if words[:, j].any() or all(map(is_gap, sheet.cells[:, j]))]
    columns = [j for j in range(len(headings)) if j not in remarks] or [0]
    worded = [j for j in columns if words[:, j].mean() > 0.5]
    starts_with_ids = _OVER_NAMES.search(headings[columns[0]])
    headed_second = [1] if starts_with_ids and 1 in sheet.headed("name|worker|employee|id") else []
    workers = headings.index("worker") if is_headed else (worded or headed_second or columns)[0]
    before, after = [j for j in columns if j < workers], [j for j in columns if j > workers]
    numbering = [*takewhile(lambda j: _counts_rows(sheet.cells[:-1, j]), before)]  # less any totals
    follows_values = sheet.take(before).each(lambda cell: is_value(cell) or is_gap(cell)).all()
    # In a table of three columns, the numbers may instead be a long table's workers or values.
    can_spare = len(columns) > 3 or headed_second or (starts_with_ids and set(after) & set(worded))
    if numbering and after and (can_spare or (is_headed and not follows_values)):
        return columns[len(numbering) :]
    may_be_tasks = starts_with_ids or len(before) == len(after) == 1
    return [workers, *before, *after] if is_headed or (follows_values and not may_be_tasks) else columns


def _counts_rows(cells: Any) -> bool:
    return all(str(cell).removesuffix(".").isdigit() for cell in cells) and _repeat(cells) is None


def _is_text(cells: Any, is_value: Callable[[Any], bool]) -> bool:
    spoilt = (is_gap(cell) or _SPOILT_NUMBER.fullmatch(folded(cell)) for cell in cells)
    return not (any(map(is_value, cells)) or all(spoilt))


def _lists_pairs(sheet: Sheet, is_value: Callable[[Any], bool]) -> bool:
    """Whether the last column holds tasks. One odd cell there must not make a wide table long."""
    has_words = not all(is_value(cell) or is_gap(cell) for cell in sheet.cells[:, -1])
    is_text = not any(map(is_value, sheet.cells[:, -1])) and all(sheet.cells[:-1, -1] != "")
    return sheet.headings[-1] == "task" or (has_words and (is_text or _repeat(sheet.cells[:, 0]) is not None))


def wide_table(sheet: Sheet, decimal: str | None, flags: bool, layout: str | None) -> Any:
    if len(sheet.header) < 2:
        raise sheet.error(None, f"there is no column of values beside {sheet.header[0]!r}")
    if in_file := bool(sheet.header_line):
        sheet = sheet.without(sheet.take([0]).each(lambda name: _SUBTOTAL.search(folded(name)))[:, 0])
        if not layout:
            _doubt_names(sheet)
    workers, tasks = sheet.cells[:, 0].tolist(), sheet.header[1:]
    if "" in workers[: len(workers) - in_file]:  # a file's last row and column may be totals with no name
        raise sheet.error(workers.index(""), "column 1 needs a name, but is empty")
    if in_file and "" in tasks[:-1]:
        raise sheet.error(None, f"column {tasks.index('') + 2} has no name")
    if (repeat := _repeat(tasks)) is not None:
        raise sheet.error(None, f"the header has {tasks[repeat]!r} twice")
    if (repeat := _repeat(workers)) is not None:
        advice = "If each row is one pair, use layout='long', or pick its columns with columns=..."
        raise sheet.error(repeat, f"{workers[repeat]!r} has a second row. {advice}")
    values = sheet.take(range(1, len(sheet.header))).numbers(decimal, flags=flags)
    table = _table(sheet, values, workers, tasks)
    return _trimmed(table, layout, sheet.left_out) if in_file else table


def _doubt_names(sheet: Sheet) -> None:
    """Whole numbers can be names, and as tasks they usually rise. A line of fractions is data."""
    advice = "Add names, or with none at all use layout='matrix'. If these are names, use layout='wide'"
    workers, (corner, *tasks) = sheet.cells[:, 0], sheet.header
    by_row, by_column = (names if all(map(is_number, names)) else [] for names in (workers, tasks))
    if is_number(corner) or not all(str(name).isdecimal() for name in [*by_row, *by_column]):
        raise sheet.error(None, f"scores stand where names belong, here or in the first column. {advice}")
    if (len(by_row) or by_column != sorted(by_column, key=int)) and not _OVER_NAMES.search(folded(corner)):
        sheet.left_out.append(f"the numbers next to {corner!r} are taken as names. {advice}")


def long_table(sheet: Sheet, decimal: str | None, flags: bool, layout: str | None) -> Any:
    first, last = sheet.cells[:, 0], sheet.cells[:, -1]
    values_first = not flags and all(map(is_number, first)) and _is_text(last, is_number)
    if values_first or len(sheet.header) not in ((2, 3) if flags else (3,)):
        raise sheet.error(None, f"pick the worker, task and value among {sheet.header} with columns=...")
    sheet = without_totals(_with_first_pair(sheet, flags), [0, 1])
    (rows, workers), (cols, tasks) = _numbered(sheet.take([0])), _numbered(sheet.take([1]))
    if (row := _repeat(zip(rows, cols, strict=True))) is not None:
        raise sheet.error(row, f"the pair {tuple(sheet.cells[row, :2])!r} is listed a second time")
    if len(workers) * len(tasks) > _MOST_CELLS:
        size = f"{len(workers):,} workers by {len(tasks):,} tasks are past the limit of {_MOST_CELLS:,} cells"
        raise ValueError(f"{size} in a table: give Assignment a sparse matrix")
    values = np.full((len(workers), len(tasks)), np.nan)
    values[rows, cols] = sheet.take([2]).numbers(decimal, flags=flags)[:, 0] if sheet.header[2:] else 1
    table = _table(sheet, values, workers, tasks).rename_axis(columns=sheet.header[1])
    return _trimmed(table, layout, sheet.left_out) if sheet.header_line and sheet.header[2:] else table


def _with_first_pair(sheet: Sheet, flags: bool) -> Sheet:
    """A file has no header if its first line holds a value, or a name that comes again below."""
    top, place = sheet.header, f"{sheet.origin} {sheet.header_line}"
    if not sheet.header_line or "" in top[:2] or set(SIDES) & set(sheet.headings):
        return sheet
    has_value = any(is_number(cell) or folded(cell) in ("yes", "no", "true", "false") for cell in top[2:])
    if has_value or (flags and any(top[j] in sheet.cells[:, j].tolist() for j in (0, 1))):
        sheet.left_out.append(f"{place}: read as a pair, and not as a header")
        cells, lines = np.vstack([np.array(top, object), sheet.cells]), [sheet.header_line, *sheet.lines]
        return replace(sheet, header=[*SIDES, "value"][: len(top)], cells=cells, lines=lines)
    if len(top) == 2 and not _OVER_NAMES.search(sheet.headings[0]):
        sheet.left_out.append(f"{place}: read as the header. If it is a pair, put worker,task above it")
    return sheet


def _numbered(column: Sheet) -> tuple[list[int], list[Any]]:
    """Each row's number among the names, and the names. In a file, a name's commonest spelling stands."""
    names, usual, numbers = column.cells[:, 0].tolist(), dict[str, Any](), dict[Any, int]()
    if "" in (counts := Counter(names)):
        raise column.error(names.index(""), f"{column.header[0]!r} needs a name, but is empty")
    for name in sorted(counts, key=lambda n: (-counts[n], len(str(n).encode()), str(n).isupper())):
        if (other := usual.setdefault(folded(name), name)) != name:
            verdict = "is read as" if column.header_line else "is kept apart from"
            column.left_out.append(f"the name {name!r} {verdict} {other!r}")
    names = column.each(lambda name: usual[folded(name)], object)[:, 0] if column.header_line else names
    return [numbers.setdefault(name, len(numbers)) for name in names], list(numbers)


def _table(sheet: Sheet, values: Any, workers: list[Any], tasks: list[Any]) -> Any:
    import pandas as pd

    return pd.DataFrame(values, workers, tasks).rename_axis(index=sheet.header[0] or None)


def _trimmed(table: Any, layout: str | None, left_out: list[str]) -> Any:
    """A file's table, less its rows and columns of summaries."""
    table = _without_summaries(_without_summaries(table.T, layout, left_out).T, layout, left_out)
    if not layout and (bare := table.index[table.isna().all(axis=1)].tolist()):
        doubt = "a row with no value may be a heading"
        left_out.append(f"kept {listing(bare, len(bare))}, but {doubt}. {_KEEP_IT}")
    return table


def _without_summaries(table: Any, layout: str | None, left_out: list[str]) -> Any:
    """Less the rows that are named like a summary, or not at all, and hold one."""
    down, across = (np.array([name == "" or is_summary(name) for name in axis]) for axis in table.axes)
    values, kept = table.loc[:, ~across | across.all()], ~down
    for row in np.flatnonzero(down).tolist():
        name, line, is_last = table.index[row], values.iloc[row], row == len(table) - 1
        is_sure, statistic = _SURE_SUMMARY.fullmatch(folded(name)), _STATISTIC.match(folded(name))
        others = values[kept].agg([statistic[0]] if statistic else ["sum", "mean", "median"])
        rounding = line.abs().mean() * (0.05 if is_sure else 0.005)
        adds_up = kept.any() and (((others - line).abs() <= rounding) | line.isna()).all(axis=1).any()
        may_be_chance = statistic or line.count() < 2  # a worker called Max may well have the top scores
        if adds_up and (is_sure or down.sum() > 1 or not may_be_chance):
            left_out.append(f"left out {name!r}, which sums up the other values")
            continue
        kept[row] = True
        if name == "":
            raise ValueError("the table's last row or column needs a name")
        if not layout and is_last and is_sure:
            raise ValueError(f"the table ends in {name!r}, which may be a summary. {_KEEP_IT}")
        if not layout and (adds_up or (is_last and not statistic)):
            left_out.append(f"kept {name!r}, which may be a summary. {_KEEP_IT}")
    return table[kept]


def _repeat(names: Any) -> int | None:
    first: dict[Any, int] = {}
    return next((place for place, name in enumerate(names) if first.setdefault(name, place) != place), None)
