"""Rows and columns that do not fit the rest. Each is refused, unless the user states the layout."""

from __future__ import annotations

import numpy as np

from ...oracles._toolkit import Floats
from .._cells import EMPTY, NUMBER, Cell, as_text, folded, is_gap, is_number, kind_of
from .._table import Table
from ._words import ATTRIBUTES, FOOTER, IDS, ROW_NUMBERS, SIDES, heads_names

# A number that is this large, and so many times the other values, is of another kind.
_LARGE, _FAR = 100, 10


def doubtful_row(table: Table, row: int, reason: str, layout: str = "wide") -> ValueError:
    cells = table.page.shown(table.rows[row])
    return table.error(row, f"{cells} {reason}. If it is no data, remove it; if it is, use layout={layout!r}")


def doubtful_column(table: Table, column: int, reason: str) -> ValueError:
    heading = table.header[column]
    advice = f"If it is no task, remove it or use skip_columns={heading!r}; if it is, use layout='wide'"
    return table.error(None, f"the column {heading!r} {reason}. {advice}")


def doubt_numbers_as_names(table: Table, values: Floats) -> None:
    """A wide table whose first row or column is all numbers may have no names there. `values` are the rest."""
    corner, *tasks = table.header
    workers = table.cells(0)
    is_headed = heads_names(corner) or ROW_NUMBERS.fullmatch(folded(corner))
    for names in [name for name in workers if name != ""], [name for name in tasks if not is_gap(name)]:
        if not names or not all(map(is_number, names)):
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


def doubt_columns(table: Table, values: Floats) -> None:
    """Staff numbers, years and the like must not pass for a task. The table is that of the values."""
    ids, attributes = table.headed(IDS), table.headed(ATTRIBUTES)
    if len(ids) + len(attributes) == values.shape[1]:  # then there is no rest that they would not fit
        return
    if attributes:
        raise doubtful_column(table, attributes[0], "may describe the workers")
    for column in sorted({*ids, *_far_columns(values)}):
        numbers = values[~np.isnan(values[:, column]), column]
        if len(numbers) and not (numbers % 1).any():
            raise doubtful_column(table, column, "holds whole numbers that may be ids or counts")


def _far_columns(values: Floats) -> list[int]:
    """Those whose numbers are all far above those of a typical column, or pass 1 where most hold shares."""
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    sizes = np.fmax(np.abs(least), np.abs(most))
    if np.isnan(sizes).all():
        return []
    typical = np.nanquantile(sizes, 0.5, method="lower")
    is_far = (least >= _LARGE) & (least > _FAR * typical)
    if typical <= 1 and (most > 1).any() and _are_shares(values[:, sizes <= 1]):
        is_far = most > 1
    far: list[int] = np.flatnonzero(is_far).tolist()
    return far


def doubt_empty_lines(table: Table, flags: bool) -> None:
    """A name with no values may be a heading. Where empty cells say no, only one at the table's edge is."""
    if len(table.header) < 3:
        return
    empty = table.kinds[:, 1:] == EMPTY
    rows, columns = empty.all(axis=1), empty.all(axis=0)
    if flags and empty[~rows][:, ~columns].any():
        rows[1:], columns[:-1] = False, False
    if rows.any():
        raise doubtful_row(table, int(rows.argmax()), "has no values, so it may be a heading or a note")
    if columns.any() and len(rows) > 1 and np.count_nonzero(~columns) > 1:
        raise doubtful_column(table, int(columns.argmax()) + 1, "is empty, so it may be one for remarks")


def doubt_labelled_rows(table: Table) -> None:
    """A wide table may start or end with such as "Target,1,1"."""
    last = len(table.rows) - 1
    for row in (0, last) if last else ():
        if FOOTER.fullmatch(folded(table.cell(row, 0))):
            raise doubtful_row(table, row, "may be a header or a footer")


def doubt_closing_rows(table: Table, values: Floats) -> None:
    """Last rows that have just their first value may be such as "Year,2026", in any language."""
    gaps, (height, width) = table.kinds[:, 1:] == EMPTY, values.shape
    body = height - 1  # how many rows come before them
    if width > 1:
        body = height - int(np.argmin(gaps[::-1, 1:].all(axis=1)))
    if body in (0, height):
        return
    body_is_full = width > 2 and body > 1 and not gaps[:body].any()
    for row in range(body, height):
        if (
            body_is_full
            or FOOTER.fullmatch(folded(table.cell(row, 0)))
            or _is_far(values[row, 0], values[:body])
        ):
            raise doubtful_row(table, row, "is unlike the rows above, so it may be a footer")
    if width > 1 and _stands_apart(table):
        raise doubtful_row(table, height - 1, "stands apart from the table, so it may be a footer")


def _is_far(value: float, others: Floats) -> bool:
    if _are_shares(others):
        return bool(value > 1 and value % 1 == 0)
    largest = np.fmax.reduce(np.abs(others), axis=None)
    return bool(others.size > 1 and value >= _LARGE and value > _FAR * largest)


def _are_shares(values: Floats) -> bool:
    """Whether there are several fractions, and nothing above 1."""
    return not (np.abs(values) > 1).any() and int(np.count_nonzero(values % 1 > 0)) >= 3


def _stands_apart(table: Table) -> bool:
    """Whether the last row comes after the table's only empty line."""
    last = table.rows[-1]
    if len(table.rows) < 3 or not table.page.follows_blank(last):
        return False
    return not any(map(table.page.follows_blank, table.rows[1:-1]))


def doubt_last_pair(table: Table) -> None:
    """A list's last row may be a footer, if both its names are new."""
    last = len(table.rows) - 1
    if last < 1 or any(table.cell(last, side) in table.cells(side)[:-1] for side in (0, 1)):
        return
    lacks_value = (table.kinds[last, 2:] == EMPTY).any()
    is_odd = table.kinds[last, 1] == NUMBER and (table.kinds[:last, 1] != NUMBER).all()
    if lacks_value or is_odd or _stands_apart(table) or FOOTER.fullmatch(folded(table.cell(last, 0))):
        raise doubtful_row(table, last, "may be a footer", "long")


def first_line_is_a_pair(table: Table, stated: bool) -> bool:
    """A list has no header if its first line holds a value, or a name that comes again below."""
    top = table.header
    if "" in top[:2] or set(SIDES) & set(table.headings):
        return False
    if len(top) > 2:
        if kind_of(top[2]) == NUMBER or folded(top[2]) in ("yes", "no", "true", "false"):
            return True
        if top[2] != "" and top[2] not in table.cells(2):  # it heads the values
            return False
    below = [table.cells(side) for side in (0, 1)]
    if top[0] in below[0] or top[1] in below[1]:
        return True
    if stated or any(map(heads_names, top)) or all(len(set(names)) < len(names) for names in below):
        return False
    advice = "If it is a pair, put worker,task above it; if it is the header, use layout='long'"
    raise table.error(None, f"{top[0]!r}, {top[1]!r} may be a pair or the header. {advice}")
