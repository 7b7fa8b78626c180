"""What describes outcomes, rows or columns: numbers in any units, categories, vectors and gaps."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from ..oracles._toolkit import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array

ColumnType = Literal["number", "date", "instant", "duration", "text", "code", "vector", "empty"]
"""An instant is a date with a time zone. A code is a category that is a whole number. An empty column is all
gaps, so its type is still open."""

SPARSE = "sparse"  # the name of a sparse matrix's block
MILLISECONDS_A_DAY = 86_400_000


@dataclass(frozen=True, eq=False)
class Features:
    """A row for each thing described.

    In `names`, `categories` and `vectors`, columns go by the text of their headings, in sorted order. An
    array's are "0", "1", ...
    """

    names: list[str]
    numbers: Floats
    """A column for each of `names`, with NaN for a gap. Dates and durations are in days."""
    categories: dict[str, list[str | None]] = field(default_factory=dict)
    """With None for a gap."""
    vectors: dict[str, Floats | csr_array] = field(default_factory=dict)
    """A block for each column of vectors, with a row of NaN for a gap; or a sparse matrix, as `SPARSE`."""
    columns: dict[Hashable, ColumnType] = field(default_factory=dict)
    """The user's own headings, in the user's order, with their types."""
    form: Literal["frame", "array", "sparse"] = "frame"
    """What the user gave."""

    def __post_init__(self) -> None:
        if not self.columns:
            self.columns.update(dict.fromkeys(self.names, "number"))
            self.columns.update(dict.fromkeys(self.categories, "text"))
            self.columns.update(dict.fromkeys(self.vectors, "vector"))

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, positions: Ints) -> Features:
        """These rows, in this order. The position -1 gives a row of gaps, or of zeros in a sparse matrix."""
        rows = positions.tolist()
        categories = {
            name: [None if row < 0 else column[row] for row in rows]
            for name, column in self.categories.items()
        }
        vectors = {name: _rows(block, positions) for name, block in self.vectors.items()}
        return replace(self, numbers=_rows(self.numbers, positions), categories=categories, vectors=vectors)

    def frame(self, index: Iterable[Hashable] | None = None) -> pd.DataFrame | Floats | csr_array:
        """The user's own columns, as a scikit-learn pipeline expects them.

        Args:
            index: The names of the rows of a DataFrame. By default they are numbered.

        Returns:
            A DataFrame, or an array or a sparse matrix if the user gave one.
        """
        if self.form == "sparse":
            return self.vectors[SPARSE]
        place = {name: place for place, name in enumerate(self.names)}
        if self.form == "array":
            return self.numbers[:, [place[str(heading)] for heading in self.columns]]

        import pandas as pd

        if set(self.columns.values()) <= {"number", "empty"}:  # one block, which is much quicker to build
            numbers = self.numbers[:, [place[str(heading)] for heading in self.columns]]
            frame = pd.DataFrame(numbers, columns=list(self.columns))
        else:
            frame = pd.DataFrame({heading: self._column(heading, place) for heading in self.columns})
        return frame if index is None else frame.set_axis(pd.Index(list(index), tupleize_cols=False))

    def _column(self, heading: Hashable, place: dict[str, int]) -> pd.Series | pd.Index | Floats:
        import pandas as pd

        name, kind = str(heading), self.columns[heading]
        if kind == "vector":
            return pd.Series(
                [None if np.isnan(row).all() else row for row in self.vectors[name]], dtype=object
            )
        if kind == "text":
            return pd.Series(
                [np.nan if text is None else text for text in self.categories[name]], dtype=object
            )
        if kind == "code":
            codes = [None if text is None else int(text) for text in self.categories[name]]
            return pd.Series(pd.Categorical(np.array(codes, dtype=object)))
        numbers = self.numbers[:, place[name]]
        if kind in ("number", "empty"):
            return numbers
        milliseconds = np.round(numbers * MILLISECONDS_A_DAY)
        if kind == "duration":
            return pd.to_timedelta(milliseconds, unit="ms")
        return pd.to_datetime(milliseconds, unit="ms", utc=kind == "instant")


def _rows(block: Floats | csr_array, positions: Ints) -> Floats | csr_array:
    known = positions >= 0
    if known.all():
        return block[positions]
    if isinstance(block, np.ndarray):
        rows = np.full((len(positions), block.shape[1]), np.nan)
        rows[known] = block[positions[known]]
        return rows

    from scipy.sparse import csr_array

    cells = np.flatnonzero(known), positions[known]
    return csr_array((np.ones(known.sum()), cells), shape=(len(positions), block.shape[0])) @ block
