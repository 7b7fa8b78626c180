"""Arguments that carry labels, put in one order."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._arrays import Floats
from .._labelled import by_label, in_order_of, is_mapping, is_series, table_in_order
from .._labels import Labels, as_labels

if TYPE_CHECKING:
    import pandas as pd


class Alignment:
    """The order is that of the given labels or, with none, that of the first argument that has its own."""

    def __init__(self, labels: Labels | None) -> None:
        self._labels = labels

    @classmethod
    def of_index(cls, index: pd.Index) -> Self:
        return cls(Labels(index.tolist()))

    def numbers(self, values: object, argument: str) -> Any:
        """A mapping or a labelled Series as an array. Anything else comes back as it is."""
        if not is_series(values) and not is_mapping(values):
            return values
        if self._labels is not None and list(values.keys()) == list(self._labels):  # even if some repeat
            return [value for _, value in values.items()]
        if (named := by_label(values, argument)) is None:
            return values
        return in_order_of(self._adopt(list(named), argument), values, argument)

    def columns(self, frame: pd.DataFrame, argument: str) -> Floats:
        header = frame.columns.tolist()
        if self._labels is None and len(set(header)) < len(header):
            return table_in_order(None, None, frame, argument)
        unlabelled = header == list(range(len(header))) and self._labels is None
        return table_in_order(None, None if unlabelled else self._adopt(header, argument), frame, argument)

    def mask(self, values: object, argument: str) -> Any:
        """As `numbers`, for True and False. A collection of anything else comes back as it is."""
        if not is_series(values) and not is_mapping(values):
            return values
        if len(values) and all(isinstance(each, bool | np.bool_) for _, each in values.items()):
            return np.asarray(self.numbers(values, argument), dtype=bool)
        return values

    def _adopt(self, names: list[Hashable], argument: str) -> Labels:
        if self._labels is None:  # 0, 1, 2, ... are the default names, in whatever order they come
            places = range(len(names))
            self._labels = as_labels(len(names) if set(names) == set(places) else names, argument)
        return self._labels
