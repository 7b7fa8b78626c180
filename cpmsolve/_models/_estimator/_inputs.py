"""From a game's tables of features to the one table that an estimator takes."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ..._problem import Features, FeatureTable, Outcomes
from ...oracles._toolkit import NO_INDICES, Floats, Ints
from .._items import ALL, COLUMN, ROW
from ._examples import Tables

if TYPE_CHECKING:
    from pandas import DataFrame
    from scipy.sparse import csr_matrix

    Matrix: TypeAlias = DataFrame | Floats | csr_matrix


_UNDESCRIBED: dict[tuple[str, ...], int] = {("col",): ROW, ("row",): COLUMN}


class Inputs:
    """Finds any item's rows in the tables that the standing game has, and lays them side by side.

    Args:
        standing: The standing game's outcomes.
        features: The learner's own features.

    Raises:
        ValueError: If there are no features, or they cannot be one table.
    """

    def __init__(self, standing: Outcomes, features: FeatureTable | None) -> None:
        self._features = features
        found = self._find(standing, NO_INDICES)
        if not found:
            raise ValueError(
                "an estimator forecasts from features, and there are none: give the game features, "
                "row_features or col_features"
            )
        self._sources = list(found)
        self.empty = tuple(found.values())
        """The standing game's tables, with no rows."""
        self.side = _UNDESCRIBED.get(tuple(found), ALL)
        """Whose names need an estimator each, because no feature tells them apart."""
        kinds = {kind for table in self.empty if table.form != "sparse" for kind in table.columns.values()}
        if any(table.form == "sparse" for table in self.empty) and kinds - {"number", "empty"}:
            raise ValueError(
                "an estimator takes one table, and only columns of numbers can join a sparse matrix: "
                "encode the other features as numbers"
            )

    def of(self, outcomes: Outcomes, items: Ints) -> Tables | None:
        """A row for each of these items. None if their game lacks a table, as an earlier one may."""
        found = self._find(outcomes, items)
        if found.keys() >= set(self._sources):
            return tuple(found[source] for source in self._sources)
        return None

    def matrix(self, tables: Tables) -> Matrix:
        """A sparse matrix if any of them is one, or else a DataFrame if any is one, or else an array."""
        from scipy.sparse import csr_matrix, hstack

        forms, parts = {table.form for table in tables}, [table.frame() for table in tables]
        if "sparse" in forms:
            joined = hstack([csr_matrix(part) for part in parts], format="csr")
            # Built anew, it has the 32-bit indices that trees insist on.
            return csr_matrix((joined.data, joined.indices, joined.indptr), joined.shape)
        if len(parts) == 1:
            return parts[0]
        if "frame" not in forms:
            return np.hstack(parts)

        import pandas as pd

        uses = Counter(heading for table in tables for heading in table.columns)
        frames = []
        for source, part in zip(self._sources, parts, strict=True):
            frame = pd.DataFrame(part)
            # scikit-learn wants headings that are all different, and all text if any is.
            unfit = [each for each in frame.columns if uses[each] > 1 or not isinstance(each, str)]
            frames.append(frame.rename(columns={each: f"{source}_{each}" for each in unfit}))
        return pd.concat(frames, axis=1)

    def _find(self, outcomes: Outcomes, items: Ints) -> dict[str, Features]:
        named = outcomes.named
        names = items if outcomes.name_of_item is None else outcomes.name_of_item[items]
        found = {}
        if named.features is not None:
            found["item"] = named.features.take(names)
        if self._features is not None:
            found["learner"] = self._features.over(named).take(names)
        if named.lines is not None and named.row_features is not None:
            found["row"] = named.row_features.take(named.lines.row[names])
        if named.lines is not None and named.col_features is not None:
            found["col"] = named.col_features.take(named.lines.col[names])
        return found
