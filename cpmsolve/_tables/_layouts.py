"""Wide and long tables of pairs: which a sheet is, and what it says."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from ._cells import folded, is_flag, is_gap, is_number
from ._shape import REMARKS, ROW_NUMBERS, SIDES, SUMMARY, IsValue, without_totals
from ._sheet import Sheet

_MOST_CELLS = 100_000_000
_SURE_SUMMARY = "(grand )?totals?:?|sum|average|mean"
_NAMES = re.compile(r"^$|worker|name|id\b|number|#|\b(no|nr|row|index)\b")
_SPOILT = re.compile(r"\W*\w?\d[\d.,e]*\s*\S{0,3}|#\S+|\W?inf(inity)?")  # a number gone wrong


def names_first(sheet: Sheet, layout: str | None, is_value: IsValue) -> tuple[Sheet, bool]:
    """The names and then the values, less a file's row numbers and remarks; and whether the table is long."""
    headings, columns, cells = sheet.headings, range(len(sheet.header)), sheet.cells
    values, words = sheet.each(is_value), sheet.each(lambda cell: not (is_value(cell) or is_gap(cell)))
    text = np.flatnonzero(words.any(axis=0) & ~values.any(axis=0)).tolist()
    headed, spare = set(SIDES) <= set(headings), set()
    first, second = map(headings.index, SIDES) if headed else (0, 1)
    if sheet.header_line:
        spare = {j for j in sheet.headed(REMARKS) if words[:, j].sum() >= values[:, j].sum()}
        first, numbered = _column_of_names(sheet, [j for j in text if j not in spare], spare, is_value)
        second, spare = second if headed else first + 1, spare | ({0} if numbered else set())
        prose = {j for j in text if not all(_SPOILT.fullmatch(folded(c)) for c in cells[words[:, j], j])}
        spare |= prose if set(columns) - {first} - spare - prose else set()  # but not the only values
    rest = [j for j in columns if j not in (first, second, *spare)]
    rest = [headings.index("score")] if headed and "score" in headings else rest
    long = layout == "long"
    if layout is None and second in columns:  # one odd cell in a wide table must not make it long
        tasks: Any = second in text and all(cells[:-1, second] != "")
        tasks |= words[:, second].any() and _repeat(cells[:, first]) is not None
        fits = len(rest) == 1 or (not rest and is_value is is_flag)
        long = (headed and tasks) or (fits and (tasks or headings[second] == "task"))
    kept = [first, second, *rest] if long else [first, *(j for j in columns if j not in (first, *spare))]
    if sheet.header_line and (unused := [sheet.header[j] for j in columns if j not in kept]):
        sheet.left_out.append(f"left out the columns {unused}")
    return sheet.take([j for j in kept if j in columns]), long


def _column_of_names(sheet: Sheet, text: list[int], remarks: set[int], is_value: IsValue) -> tuple[int, bool]:
    """Where a file has its workers, and whether row numbers come before them."""
    headings, cells = sheet.headings, sheet.cells[:-1]  # the last row may be totals
    named, first = next((j for j in text if all(cells[:, j])), 0), 0
    # Numbers before a column of text are the workers if the table has no other column to spare for them.
    roomy = len(headings) - len(remarks - {0}) > 3 or (text[:2] == [1, 2] and is_value is is_flag)
    if set(SIDES) <= set(headings):
        first = headings.index("worker")
    elif 0 in remarks or all(is_number(cell) or is_value(cell) or is_gap(cell) for cell in cells[:, 0]):
        moves = (roomy or headings[1] == "worker") if named == 1 else not _NAMES.search(headings[0])
        first = named if moves else 0
    numbering = 0 in sheet.headed(ROW_NUMBERS) or (first == 1 and (roomy or _NAMES.search(headings[0])))
    return first, bool(first and numbering) and all(str(cell).isdigit() for cell in cells[:, 0])


def wide_table(sheet: Sheet, decimal: str | None, flags: bool, layout: str | None) -> Any:
    workers, tasks, saved = sheet.cells[:, 0].tolist(), sheet.header[1:], bool(sheet.header_line)
    if not tasks:
        raise sheet.error(None, f"there is no column of values beside {sheet.header[0]!r}")
    advice = "For numbers with no names, use layout='matrix'; if these are names, layout='wide'"
    if saved and not layout and (is_number(sheet.header[0]) or _are_scores(tasks) or _are_scores(workers)):
        raise sheet.error(None, f"scores stand where names belong, here or in the first column. {advice}")
    if saved and not layout and all(map(is_number, workers)) and not _NAMES.search(sheet.headings[0]):
        sheet.left_out.append(f"the numbers under {sheet.header[0]!r} are taken as names. {advice}")
    if "" in workers[: len(workers) - saved]:  # a file's last row and column may be totals with no name
        raise sheet.error(workers.index(""), "column 1 needs a name, but is empty")
    if saved and "" in tasks[:-1]:
        raise sheet.error(None, f"column {tasks.index('') + 2} has no name")
    if (repeat := _repeat(tasks)) is not None:
        raise sheet.error(None, f"the header has {tasks[repeat]!r} twice")
    if (repeat := _repeat(workers)) is not None:
        advice = "If each row is one pair, use layout='long', or pick its columns with columns=..."
        raise sheet.error(repeat, f"{workers[repeat]!r} has a second row. {advice}")
    values = sheet.take(range(1, len(sheet.header))).numbers(decimal, flags=flags)
    return _table(sheet, values, workers, tasks, layout)


def long_table(sheet: Sheet, decimal: str | None, flags: bool, layout: str | None) -> Any:
    header = sheet.header
    if len(header) != 3 and not (flags and len(header) == 2):
        raise sheet.error(None, f"pick the worker, task and value among {header} with columns=...")
    is_pair = flags and any(header[j] in sheet.cells[:, j].tolist() for j in (0, 1))
    is_entry = is_pair or any(is_number(name) or folded(name) in ("yes", "no") for name in header[2:])
    if sheet.header_line and is_entry and all(header[:2]) and set(SIDES).isdisjoint(sheet.headings):
        sheet.left_out.append(f"{sheet.origin} {sheet.header_line}: read as a pair, and not as a header")
        cells, lines = np.vstack([np.array(header, object), sheet.cells]), [sheet.header_line, *sheet.lines]
        sheet = replace(sheet, header=[*SIDES, "value"][: len(header)], cells=cells, lines=lines)
    sheet = without_totals(sheet, [0, 1])
    (rows, workers), (cols, tasks) = _numbered(sheet.take([0])), _numbered(sheet.take([1]))
    if (row := _repeat(zip(rows, cols, strict=True))) is not None:
        raise sheet.error(row, f"the pair {tuple(sheet.cells[row, :2])!r} is listed a second time")
    if len(workers) * len(tasks) > _MOST_CELLS:
        size = f"{len(workers):,} workers by {len(tasks):,} tasks are past the limit of {_MOST_CELLS:,} cells"
        raise ValueError(f"{size} in a table: give Assignment a sparse matrix")
    values = np.full((len(workers), len(tasks)), np.nan)
    values[rows, cols] = sheet.take([2]).numbers(decimal, flags=flags)[:, 0] if header[2:] else 1
    return _table(sheet, values, workers, tasks, layout).rename_axis(columns=sheet.header[1])


def _numbered(column: Sheet) -> tuple[list[int], list[Any]]:
    """Each row's number among the names, and the names. In a file, a name's commonest spelling stands."""
    counts, usual, numbers = Counter(names := column.cells[:, 0].tolist()), {}, {}  # type: ignore[var-annotated]
    if "" in counts:
        raise column.error(names.index(""), f"{column.header[0]!r} needs a name, but is empty")
    for name in sorted(
        counts, key=lambda name: (-counts[name], len(str(name).encode()), str(name).isupper())
    ):
        if (other := usual.setdefault(folded(name), name)) != name:
            verdict = "is read as" if column.header_line else "is kept apart from"
            column.left_out.append(f"the name {name!r} {verdict} {other!r}")
    names = column.each(lambda name: usual[folded(name)], object)[:, 0] if column.header_line else names
    return [numbers.setdefault(name, len(numbers)) for name in names], list(numbers)


def _table(sheet: Sheet, values: Any, workers: list[Any], tasks: list[Any], layout: str | None) -> Any:
    import pandas as pd

    table = pd.DataFrame(values, workers, tasks).rename_axis(index=sheet.header[0] or None)
    if sheet.header_line:
        table = _without_sums(_without_sums(table.T, layout, sheet.left_out).T, layout, sheet.left_out)
    return table


def _without_sums(table: Any, layout: str | None, left_out: list[str]) -> Any:
    """Less the rows that are named like a summary, or not at all, and hold the others' sums or means."""
    down, across = (np.array([not n or bool(SUMMARY.search(folded(n))) for n in axis]) for axis in table.axes)
    plain = table.loc[:, ~across | across.all()]
    for name, row in plain[down].iterrows():
        sums, sure = plain[~down].agg(["sum", "mean"]), re.fullmatch(_SURE_SUMMARY, folded(name))
        telling = sure or (min(row.count(), (~down).sum()) > 1 and not row.dropna().isin([0, 1]).all())
        close = (sums - row).abs() <= row.abs().mean() * (0.05 if sure else 0.005)  # as sums are rounded
        if telling and not down.all() and (close | row.isna()).all(axis=1).any():
            left_out.append(f"left out {name!r}, which sums up the other values")
            table = table.drop(name)
        elif not name:
            raise ValueError("the table's last row or column needs a name")
        elif name == plain.index[-1] and not layout:
            doubt = f"the table ends in {name!r}, which looks like a summary but does not add up"
            if sure:
                raise ValueError(f"{doubt}. Remove it; or to keep it, state layout='wide' or layout='long'")
            left_out.append(f"{doubt}, so it is kept")
    return table


def _are_scores(names: list[Any]) -> bool:
    """Whole numbers can be names, but a line of fractions is data."""
    return all(map(is_number, names)) and not all(str(name).isdigit() for name in names)


def _repeat(names: Any) -> int | None:
    first: dict[Any, int] = {}
    return next((place for place, name in enumerate(names) if first.setdefault(name, place) != place), None)
