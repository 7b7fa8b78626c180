"""The types of what users pass in, named once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

Label: TypeAlias = Any
"""A user's name for an item. It is hashable, and often a tuple, which callers may take apart."""

Weights: TypeAlias = "ArrayLike | Mapping[Label, float] | pd.Series | pd.DataFrame"
"""A number for each item: flat, by label, or for pairs as a table of rows by columns."""

Table: TypeAlias = "ArrayLike | pd.Series | pd.DataFrame"
"""A row of features for each name."""

Names: TypeAlias = Iterable[Hashable] | Mapping[str, Iterable[Hashable]]
"""Labels, or lists of them by kind, as in {"rows": ["ann"]}."""

Description: TypeAlias = dict[str, Any]
"""An object as plain values, which a study can store."""
