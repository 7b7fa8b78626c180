"""The columns of a feature table in a file, each in its type."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from .._problem import ColumnType, Features
from ..oracles._toolkit import Floats
from ._by_name import name_column
from ._cells import CLOCK, ERROR, GAP, Uncomputed, as_number, folded, is_number
from ._layout import numbers_rows
from ._numbers import numbers
from ._spellings import Spellings
from ._summaries import list_without_totals
from ._table import Table
from ._times import looks_like_time, times
from ._words import REMARKS, ROW_NUMBERS

if TYPE_CHECKING:
    import pandas as pd

STATED_TYPES: dict[str, ColumnType] = {"number": "number", "category": "text", "date": "date"}

_CODE = re.compile(r"([A-Z]+-?)?\d+-?[A-Z]*\d*")  # such as 12B or A7


def read_features(
    table: Table, known: Spellings, stated: Mapping[str, str], like: Features | None
) -> pd.DataFrame:
    """A row for each name, and a typed column for each other one but row numbers and remarks.

    Args:
        known: The game's names, which show the column that holds them.
        stated: Types by heading, each one of `STATED_TYPES`.
        like: The standing game's features, which settle the types.
    """
    import pandas as pd

    key = name_column(table, known)
    table = list_without_totals(table, [key], known.knows)
    settled = {} if like is None else {folded(heading): heading for heading in like.columns}
    types = {table.column(heading, "a type"): _stated_type(name) for heading, name in stated.items()}
    numbering = [j for j in table.headed(ROW_NUMBERS) if j < key and numbers_rows(table, j)]
    spare = [
        j for j in numbering + table.headed(REMARKS) if j not in types and table.headings[j] not in settled
    ]
    table.report_columns(spare)

    columns = {}
    for column in sorted({*range(len(table.header))} - {key, *spare}):
        heading = settled.get(table.headings[column], table.headings[column])
        if heading in columns:
            raise table.error(None, f"the header has {table.header[column]!r} twice")
        columns[heading] = feature_column(table, column, like, heading, types.get(column))
    table.warn_of_left_out()
    return pd.DataFrame(columns, index=range(len(table.rows))).set_axis([*map(known, table.names(key))])


def _stated_type(name: str) -> ColumnType:
    if name not in STATED_TYPES:
        raise ValueError(f"a column's type must be one of {', '.join(STATED_TYPES)}, not {name!r}")
    return STATED_TYPES[name]


def feature_column(
    table: Table, column: int, like: Features | None, heading: Hashable, stated: ColumnType | None = None
) -> pd.Series | pd.Index | Floats:
    """A column's values, for a DataFrame. Its type is the stated one, the settled one or its cells' own."""
    import pandas as pd

    settled = {} if like is None else like.columns
    kind = stated or settled.get(heading, "empty")
    if kind == "empty":
        kind = _type_of(table, column)
    if kind in ("text", "code"):
        return _categories(table, column, [] if like is None else like.categories.get(str(heading), []))
    if kind == "vector":
        return pd.Series(_vectors(table, column), dtype=object)
    if kind in ("date", "instant"):
        dates = pd.to_datetime(times(table, column, None, None, "Write it as in 2026-02-01"), utc=True)
        return dates if kind == "instant" else dates.tz_localize(None)
    values = numbers(table.take([column]), flags=True)[:, 0]
    return pd.to_timedelta(values, unit="s") if kind == "duration" else values


def _type_of(table: Table, column: int) -> ColumnType:
    """The type of most of a column's cells. One that does not fit is refused, as it may be a slip or a category."""
    rows = np.flatnonzero(table.kinds[:, column] > GAP).tolist()
    cells, texts = table.cells(column), table.texts(column)
    if all(_CODE.fullmatch(texts[row]) for row in rows) and any(_is_code(texts[row]) for row in rows):
        return "text"
    fits: dict[ColumnType, list[bool]] = {
        "number": [is_number(cells[row]) or isinstance(cells[row], Uncomputed) for row in rows],
        "date": [looks_like_time(texts[row]) for row in rows],
        "duration": [table.kinds[row, column] == CLOCK for row in rows],
        "vector": [_as_vector(texts[row]) is not None for row in rows],
    }
    kind = max(fits, key=lambda kind: sum(fits[kind]))
    if 2 * sum(fits[kind]) < len(rows):
        return "text"
    if not all(fits[kind]):
        advice = f"Correct it or leave it empty. If these are categories, write FILE:{table.header[column]}=category"
        raise table.cell_error(
            rows[fits[kind].index(False)], column, f"is not a {kind}, as others are. {advice}"
        )
    return kind


def _is_code(text: str) -> bool:
    """Whether text with digits is a code: it has letters or leading zeros, or more digits than a float keeps."""
    return not is_number(text) or (
        text.isdecimal() and (len(text) > 15 or (len(text) > 1 and text[0] == "0"))
    )


def _categories(table: Table, column: int, settled: list[str | None]) -> pd.Series:
    """A column's categories, in the standing game's spelling. New ones are in lower case, if those are."""
    import pandas as pd

    spelled = {folded(text): text for text in settled if text is not None}
    keeps_case = any(plain != text for plain, text in spelled.items())
    known, categories = Spellings(spelled.values()), []
    for row, text in enumerate(table.texts(column)):
        if ERROR.fullmatch(text):
            raise table.cell_error(row, column, "is a spreadsheet's error. Correct it or leave it empty")
        new = None
        if table.kinds[row, column] > GAP:
            new = text if keeps_case else folded(text)
        categories.append(known.find(text) or new)
    return pd.Series(categories, dtype=object)


def _vectors(table: Table, column: int) -> list[list[float] | None]:
    vectors = [_as_vector(text) for text in table.texts(column)]
    for row, vector in enumerate(vectors):
        if vector is None and table.kinds[row, column] > GAP:
            raise table.cell_error(row, column, "is not a vector such as [0.1, 0.2]")
    return vectors


def _as_vector(text: str) -> list[float] | None:
    """The numbers of a list or an array, as pandas writes one. None for other text."""
    if not (text.startswith("[") and text.endswith("]")):
        return None
    parts = [as_number(part, ".") for part in text[1:-1].replace(",", " ").split()]
    entries = [part for part in parts if part is not None]
    return entries if entries and len(entries) == len(parts) else None
