"""The roster and the audit sheet as CSV files, and the sheet's way back."""

from __future__ import annotations

import warnings
from argparse import Namespace
from contextlib import suppress
from itertools import zip_longest
from string import ascii_lowercase

from .._problem import Action
from .._tables import SIDES, Record, folded, is_gap, read_log, write_table
from ..oracles._toolkit import Grid, Labels
from ._inputs import sheet_in
from ._names import Names, cells_of
from ._options import reader_options


def write_roster(action: Action, path: str) -> None:
    import pandas as pd

    labels = action.solution.labels
    rows = [cells_of(item) for item in action.solution.items]
    write_table(pd.DataFrame(rows, columns=_headings(labels), dtype=object), path)


def write_audit_sheet(action: Action, path: str) -> None:
    """A line for each number to report, so that a sum is never taken for one item's score."""
    import pandas as pd

    sums, headings = [items for items in action.observed if items], _headings(action.solution.labels)
    most = max(map(len, sums), default=1)
    named = headings if most == 1 else [f"{name} {place + 1}" for place in range(most) for name in headings]
    # With nothing to audit, one empty line still names the step.
    rows = [[cell for item in items for cell in cells_of(item)] for items in sums] or [[]]
    sheet = pd.DataFrame([row + [""] * (len(named) - len(row)) for row in rows], columns=named, dtype=object)
    sheet.insert(0, "action", action.id)
    sheet.insert(1, "key", "" if action.key is None else str(action.key))
    write_table(sheet.assign(**{"score" if most == 1 else "sum": "", "count": 1}), path)


def action_of(path: str, options: Namespace) -> int | None:
    """The id that a sheet names. Its key is only for people, as a spreadsheet may spell a date anew."""
    sheet = sheet_in(path, options)
    texts = {folded(text) for column in sheet.headed("action") for text in sheet.texts(column)}
    if len(ids := {int(text) for text in texts if text.isdecimal()}) > 1:
        raise ValueError(f"{path} has the actions {sorted(ids)}: tell each from a sheet of its own")
    return ids.pop() if ids else None


def filled_in(path: str, options: Namespace) -> int | None:
    """The action of a sheet that already has scores, if this file is one."""
    with suppress(OSError, ValueError):
        sheet = sheet_in(path, options)
        scores = (text for column in sheet.headed("score|sum|correct") for text in sheet.texts(column))
        if not all(map(is_gap, scores)):
            return action_of(path, options)
    return None


def scores_in(path: str, action: Action, options: Namespace) -> list[Record]:
    labels, given = action.solution.labels, reader_options(options)
    sheet = sheet_in(path, options)
    if not any(action.observed) and filled_in(path, options) is None:
        return []
    parts = [sheet.headed(rf"{heading}[\W_]*\d*") for heading in _headings(labels)]
    items = [sheet.header[column] for item in zip_longest(*parts) for column in item if column is not None]
    if items and not all(parts):
        raise sheet.error(None, f"it needs the columns {' and '.join(_headings(labels))}")
    if sheet.headed("count") and not sheet.headed("correct"):
        given["count"] = "count"
    log = read_log(path, labels, items=items or None, time=False, skip_blank=True, **given)
    if not log.records:
        raise ValueError(f"{path} has no scores. If none will come, use --cancel")
    if notes := [note for note in log.left_out if not note.endswith("tell records apart")]:
        warnings.warn("\n".join(notes), stacklevel=1)
    known = Names(labels)
    return [
        record._replace(items=[item if item in labels else known(item) for item in record.items])
        for record in log.records
    ]


def _headings(labels: Labels) -> list[str]:
    if isinstance(labels, Grid):
        return list(SIDES)
    width = len(cells_of(labels[0])) if len(labels) else 1
    if width == 1:
        return ["item"]
    return ["from", "to", *(f"part {letter}" for letter in ascii_lowercase[: width - 2])]
