"""Rows and columns that do not fit the rest. Each is refused, unless the user states the layout."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from ..oracles._toolkit import Bools, Floats
from ._cells import EMPTY, NUMBER, Cell, as_text, folded, is_gap, is_number, kind_of
from ._summaries import holds_its_figure
from ._table import Table
from ._words import (
    HEADS_NAMES,
    NO_TASK,
    NO_WORKER,
    PLAIN_SUMMARY,
    ROW_NUMBERS,
    SIDES,
    STATISTIC,
    SUMMARY,
    says,
)

# A number that is this large, and so many times the other values, is of another kind.
_LARGE, _FAR = 100, 10
_FEWEST_TERMS = 6  # fewer may add up by chance
_SAMPLE = 20  # so many sums are proof enough


def doubt_wide(table: Table, values: Floats, flags: bool) -> None:
    """Refuse a wide table's rows and columns that may be no data. Of a DataFrame, only the columns are in doubt."""
    columns = [*_foreign(table.header[1:], values.T, NO_TASK)]
    if table.page.is_file:
        _doubt_numbers_as_names(table, values)
        empty_rows, empty_columns = _empty_lines(table, flags)
        rows = [(row, "has no values, so it may be a heading or a note") for row in empty_rows]
        rows += [*_false_summaries(table.cells(0), values), *_footers(table, values, flags)]
        columns += [(column, "is empty, so it may be one for remarks") for column in empty_columns]
        columns += _false_summaries(table.header[1:], values.T)
        if rows:
            raise _row_error(table, *min(rows), "wide")
    if columns:
        heading = table.header[min(columns)[0] + 1]
        advice = f"If it is no task, remove it or use skip_columns={heading!r}; if it is, use layout='wide'"
        raise table.error(None, f"the column {heading!r} {min(columns)[1]}. {advice}")


def _row_error(table: Table, row: int, reason: str, layout: str) -> ValueError:
    cells = table.page.shown(table.rows[row])
    return table.error(row, f"{cells} {reason}. If it is no data, remove it; if it is, use layout={layout!r}")


def _foreign(names: list[Cell], lines: Floats, labels: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    """The lines that have one of the `labels`, or only whole numbers that are far above the other values."""
    if len(labelled := [place for place, name in enumerate(names) if says(labels, name)]) < len(names):
        yield from ((place, "may be no scores, by its name") for place in labelled)
    least, most = np.fmin.reduce(lines, axis=1), np.fmax.reduce(lines, axis=1)
    sizes = np.fmax(np.abs(least), np.abs(most))
    if len(labelled) == len(names) or lines.size < 3 or np.isnan(sizes).all():
        return
    typical = np.nanquantile(sizes, 0.5, method="lower")
    is_far = (least >= _LARGE) & (least > _FAR * typical)
    if typical <= 1 and (most > 1).any() and np.count_nonzero(lines[sizes <= 1] % 1 > 0) >= 3:
        is_far = most > 1  # among shares
    for place in np.flatnonzero(is_far).tolist():
        if not (lines[place] % 1 > 0).any():
            yield place, "holds whole numbers that are unlike the scores"


def _false_summaries(names: list[Cell], lines: Floats) -> Iterator[tuple[int, str]]:
    """The lines that have a summary's name or its figure, but not plainly both."""
    last = len(names) - 1
    yield from ((place, "may be a summary") for place, name in enumerate(names) if says(PLAIN_SUMMARY, name))
    if says(STATISTIC, names[last]):
        is_doubtful = last > 1 and holds_its_figure(names[last], lines[last], lines[:last])
    else:
        is_doubtful = says(SUMMARY, names[last]) or _adds_up(lines[last, :_SAMPLE], lines[:last, :_SAMPLE])
    if is_doubtful:
        yield last, "may be a summary"


def _adds_up(row: Floats, others: Floats) -> bool:
    """Whether it holds their sums or means. Such a row may have its name in another language."""
    terms = np.count_nonzero(np.nan_to_num(others), axis=0)
    if np.isnan(others).all(axis=0).any() or terms[terms > 1].sum() < _FEWEST_TERMS:
        return False
    is_mean = (np.abs(row - np.nanmean(others, axis=0)) < np.nanstd(others, axis=0) / 50).all()
    return bool(is_mean and len(row) > 2) or np.allclose(row, np.nansum(others, axis=0), rtol=1e-3, atol=0)


def _footers(table: Table, values: Floats, flags: bool) -> Iterator[tuple[int, str]]:
    """The rows at a wide table's edges that are foreign, that stop short below full ones, or that stand apart."""
    gaps, (height, width) = table.kinds[:, 1:] == EMPTY, values.shape
    stops_short: Bools = np.logical_and.accumulate(gaps[::-1, 1:].all(axis=1))[::-1] & (width > 1)
    for row, reason in _foreign(table.cells(0), values, NO_WORKER):
        if row in (0, height - 1) or stops_short[row]:
            yield row, f"{reason}, as in a header or a footer"
    body = gaps[~stops_short]
    if (
        stops_short[-1]
        and not flags
        and ((width > 2 and len(body) > 1 and not body.any()) or _ends_apart(table))
    ):
        yield int(stops_short.argmax()), "is unlike the rows above, so it may be a footer"


def _ends_apart(table: Table) -> bool:
    """Whether the last row comes after the table's only empty line."""
    return len(table.rows) > 2 and table.page.follows_blank()[table.rows[1:]].argmax() == len(table.rows) - 2


def _empty_lines(table: Table, flags: bool) -> tuple[list[int], list[int]]:
    """The rows and the columns with no values. Where empty cells say no, only those at an edge count."""
    empty = table.kinds[:, 1:] == EMPTY
    rows, columns = empty.all(axis=1) & (empty.shape[1] > 1), empty.all(axis=0)
    if flags and empty[~rows][:, ~columns].any():
        rows[1:], columns[:-1] = False, False
    columns &= len(rows) > 1 and np.count_nonzero(~columns) > 1
    return np.flatnonzero(rows).tolist(), np.flatnonzero(columns).tolist()


def _doubt_numbers_as_names(table: Table, values: Floats) -> None:
    """A wide table whose first row or column is all numbers may have no names there."""
    corner, *tasks = table.header
    is_headed = says(HEADS_NAMES, corner) or says(ROW_NUMBERS, corner)
    for side in table.cells(0), tasks:
        if not (names := [name for name in side if not is_gap(name)]) or not all(map(is_number, names)):
            continue
        is_whole = all(as_text(name).isdecimal() for name in names)
        if is_number(corner) or not is_whole or not (is_headed or _unlike_scores(names, values)):
            raise table.error(
                None,
                f"scores may stand where names belong, beside or below {corner!r}. Add names, or with none at "
                "all use layout='matrix'. If these are names, use layout='wide'",
            )


def _unlike_scores(names: list[Cell], values: Floats) -> bool:
    """Whether these whole numbers count up, or stand beside fractions, or are far above the values."""
    numbers, scores = np.array([*map(float, names)]), values[~np.isnan(values)]
    if len(numbers) > 2 and (np.diff(numbers) == 1).all():
        return True
    if len(numbers) > 1 and np.count_nonzero(scores % 1) > 0.75 * len(scores):
        return True
    return bool(numbers.min() > _FAR * np.abs(scores).max(initial=0))


def doubt_list(table: Table) -> None:
    """Refuse a list's row that has a summary's name, and a last one that may be a footer."""
    last, kinds = len(table.rows) - 1, table.kinds
    for side in 0, 1:
        if (is_summary := table.where(side, lambda name: says(SUMMARY, name))).any():
            raise _row_error(table, int(is_summary.argmax()), "may be a summary", "long")
    if last < 1 or any(codes[last] in codes[:last] for codes in map(table.codes, (0, 1))):
        return
    is_odd = not kinds[last, 2:].all() or (kinds[last, 1] == NUMBER and (kinds[:last, 1] != NUMBER).all())
    if is_odd or _ends_apart(table) or says(NO_WORKER, table.cell(last, 0)):
        raise _row_error(table, last, "may be a footer", "long")


def first_line_is_a_pair(table: Table, stated: bool) -> bool:
    """A list has no header if its first line holds a value, or a name that comes again below."""
    top = table.header
    if "" in top[:2] or set(SIDES) & set(table.headings):
        return False
    if len(top) > 2 and top[2] != "":
        if kind_of(top[2]) == NUMBER or folded(top[2]) in ("yes", "no", "true", "false"):
            return True
        if not (table.kinds[:, 2] == kind_of(top[2])).any() or top[2] not in table.cells(
            2
        ):  # it heads the values
            return False
    below = [table.cells(side) for side in (0, 1)]
    if top[0] in below[0] or top[1] in below[1]:
        return True
    if stated or table.headed(HEADS_NAMES) or all(len(set(names)) < len(names) for names in below):
        return False
    advice = "If it is a pair, put worker,task above it; if it is the header, use layout='long'"
    raise table.error(None, f"{top[0]!r}, {top[1]!r} may be a pair or the header. {advice}")
