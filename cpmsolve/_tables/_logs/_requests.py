"""The features of past requests, in the columns of their log."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Mapping

from ..._problem import Features, as_features
from ...oracles._toolkit import Labels, listing
from .._cells import Cell, folded
from .._features import feature_column
from .._table import Table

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
