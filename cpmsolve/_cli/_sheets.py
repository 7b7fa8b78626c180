"""The roster and the audit sheet as files, and the sheet's way back."""

from __future__ import annotations

import hashlib
import re
import warnings
from argparse import Namespace
from contextlib import suppress
from itertools import zip_longest
from string import ascii_lowercase
from typing import NamedTuple

from .._problem import Action
from .._study._storage._codec import dumps
from .._study._storage._identity import cell_digest, key_digest
from .._tables import SIDES, Record, folded, is_gap, read_log, write_table
from ..oracles._toolkit import Grid, Labels
from ._inputs import sheet_in
from ._names import Names, cells_of
from ._options import reader_options


class Stamp(NamedTuple):
    """What a sheet says of its step."""

    id: int
    key: str
    check: str
    """A digest of the study, the step and its key. It is empty if the sheet lacks that column."""

    def fits(self, action: Action) -> bool:
        """Whether it is this action's. A spreadsheet may spell the key anew, but leaves the check as it is."""
        if self.id != action.id:
            return False
        if self.check:
            return folded(self.check) == _check_of(action)
        return not self.key or cell_digest(self.key) == key_digest(action.key)

    def __str__(self) -> str:
        return f"action {self.id} ({self.key})" if self.key else f"action {self.id}"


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
    write_table(
        sheet.assign(**{"score" if most == 1 else "sum": "", "count": 1, "check": _check_of(action)}), path
    )


def stamp_of(path: str, options: Namespace) -> Stamp | None:
    """A sheet's stamp, or None if it names no action. Lines that were added by hand may leave these columns blank."""
    sheet = sheet_in(path, options)

    def texts(heading: str) -> list[str]:
        return sorted({text for column in sheet.headed(heading) for text in sheet.texts(column) if text})

    # A spreadsheet may show a whole number with decimals.
    ids = {int(found[1]) for text in texts("action") if (found := re.fullmatch(r"(\d+)([.,]0*)?", text))}
    checks = texts("check")
    if len(ids) > 1 or len(checks) > 1:
        raise ValueError(
            f"{path} has lines of several steps, actions {sorted(ids)}: tell each from its own sheet"
        )
    return Stamp(ids.pop(), next(iter(texts("key")), ""), "".join(checks)) if ids else None


def is_filled_in(path: str, options: Namespace) -> bool:
    """Whether this file is a sheet that already has scores."""
    with suppress(OSError, ValueError):
        sheet = sheet_in(path, options)
        return not all(
            is_gap(text) for column in sheet.headed("score|sum|correct") for text in sheet.texts(column)
        )
    return False


def scores_in(path: str, action: Action, options: Namespace) -> list[Record]:
    labels, given = action.solution.labels, reader_options(options)
    sheet = sheet_in(path, options)
    if not any(action.observed) and not is_filled_in(path, options):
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


def _check_of(action: Action) -> str:
    """The `check` of an action's sheet. It starts with a letter, so that no spreadsheet takes it for a number."""
    step = (
        action.issuer,
        action.id,
        dumps(action.key),
        action.solution.indices.tolist(),
        action.rows.indices.tolist(),
    )
    return "s" + hashlib.sha256(repr(step).encode()).hexdigest()[:7]


def _headings(labels: Labels) -> list[str]:
    if isinstance(labels, Grid):
        return list(SIDES)
    width = len(cells_of(labels[0])) if len(labels) else 1
    if width == 1:
        return ["item"]
    return ["from", "to", *(f"part {letter}" for letter in ascii_lowercase[: width - 2])]
