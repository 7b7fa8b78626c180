"""The features of past requests, in the columns of their log."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Mapping

from ..._problem import Features, as_features
from ...oracles._toolkit import Labels, listing
from .._cells import Cell, folded, is_number
from .._features import feature_column
from .._spellings import Spellings
from .._table import Table
from .._words import SIDES

BY_SIDE = "row_features", "col_features"

Columns = dict[str, dict[Hashable, int]]
"""For each of a game's feature tables that the log has, the column of each of its headings."""


def feature_columns(table: Table, described: Mapping[str, Features]) -> Columns:
    found = {}
    for argument, features in described.items():
        lacking = [heading for heading in features.columns if folded(heading) not in table.headings]
        if not lacking:
            found[argument] = {heading: table.column(heading, argument) for heading in features.columns}
        elif len(lacking) < len(features.columns):
            table.page.left_out.append(
                f"{argument} is not read, as the log lacks {listing(lacking, len(lacking))}"
            )
    return found


def logged_features(table: Table, columns: Columns, described: Mapping[str, Features]) -> dict[str, Features]:
    """A row for each of the table's, in the standing game's types."""
    logged = {}
    for argument, places in columns.items():
        import pandas as pd

        like = described[argument]
        if table.page.is_file:
            typed = {heading: feature_column(table, j, like, heading) for heading, j in places.items()}
        else:
            typed = {heading: _own_values(table.cells(j)) for heading, j in places.items()}
        features = as_features(pd.DataFrame(typed), Labels(range(len(table.rows))), argument, like)
        assert features is not None
        logged[argument] = features
    return logged


def _own_values(cells: list[Cell]) -> Cell:
    import pandas as pd

    return pd.Series([None if isinstance(cell, str) and not cell else cell for cell in cells], dtype=object)


def request_names(table: Table, ids: int | None, columns: Mapping[Hashable, int]) -> list[str]:
    """Names for requests that a log describes and does not name. The same log gives the same names."""
    if ids is not None:
        return table.texts(ids)
    rows = zip(*([*map(folded, table.cells(j))] for j in columns.values()), strict=True)
    return [f"request {hashlib.sha256(repr(row).encode()).hexdigest()[:12]}" for row in rows]


def refuse_false_names(table: Table, named: list[int], sides: list[Spellings], featured: Columns) -> None:
    """Beside the handlers, a spare column is taken for the requests' names. A price or a customer is not one."""
    if len(sides) != 2 or len(named) != 2:
        return
    for column, side, argument in zip(named, sides, BY_SIDE, strict=True):
        if argument not in featured or table.headings[column] in SIDES:
            continue
        names = table.texts(column)
        if all(side.knows(name) and not is_number(name) for name in set(names)):
            continue
        by_features = request_names(table, None, featured[argument])
        if len(set(zip(names, by_features, strict=True))) > len(set(names)):
            heading, both = table.header[column], table.take(named).header
            raise table.error(
                None,
                f"rows with the same {heading!r} differ in their features, so it may not hold the requests' names. "
                f"To leave it out, use items={[each for each in both if each != heading]}; to keep it, items={both}",
            )


def advice_on_requests(described: Mapping[str, Features]) -> str:
    """How a log can do without the requests' names. It is empty if the game does not describe them."""
    choices = [str(list(described[argument].columns)) for argument in BY_SIDE if argument in described]
    if not choices:
        return ""
    return f"For past requests, the column of handlers is enough if the log has all of {' or '.join(choices)}"
