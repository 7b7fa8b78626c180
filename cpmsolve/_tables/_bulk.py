"""The regular middle of a large text file, which pandas reads many times faster than Python can split it."""

from __future__ import annotations

import csv
import io
import re
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING

from ._cells import is_number

if TYPE_CHECKING:
    from pandas import DataFrame

QUOTED = re.compile(r'"[^"]*"')
_LARGE = 20_000  # cells. With fewer, importing pandas costs more than it saves
_WIDE = 10  # columns
_GAPS = ["", "NA", "NaN", "nan", "N/A", "n/a", "-"]


def read_middle(lines: list[str], sep: str, decimal: str) -> tuple[slice, DataFrame] | None:
    """The lines from the first to the last with numbers, and their cells, if each is one full row."""
    width = QUOTED.sub("", lines[len(lines) // 2]).count(sep) + 1
    if width * len(lines) < _LARGE or sep not in ",;\t|":
        return None

    def has_numbers(line: int) -> bool:
        cells = lines[line].strip("\r\n").split(sep)
        return len(cells) >= width and any(map(is_number, cells[1:]))

    places = range(len(lines))
    first, last = (next(filter(has_numbers, end), None) for end in (places[:50], places[:-50:-1]))
    if first is None or last is None or "".join(lines[:first]).count('"') % 2:
        return None
    middle = slice(first, last + 1)
    for read in (_names_and_numbers, _columns) if width > _WIDE else (_columns,):
        with suppress(ValueError, csv.Error):
            if (frame := read(lines[middle], sep, decimal, width)).shape == (last + 1 - first, width):
                return middle, frame
    return None


def _columns(lines: list[str], sep: str, decimal: str, width: int) -> DataFrame:
    """Read the lines with each column as numbers, or as the text that was written."""
    from pandas.api.types import infer_dtype

    text = "".join(lines)
    if (QUOTED.sub("", text) if '"' in text else text).count(sep) != len(lines) * (width - 1):
        raise ValueError("a row is short")
    frame = _read_csv(text, sep=sep, decimal=decimal, na_values=[""])
    if any(
        dtype.kind not in "iuf" and infer_dtype(frame[j]) != "string" for j, dtype in frame.dtypes.items()
    ):
        raise ValueError("words such as TRUE were converted")
    return frame


def _names_and_numbers(lines: list[str], sep: str, decimal: str, width: int) -> DataFrame:
    """All the numbers are read as one column, which takes half as long as a thousand columns do."""
    import pandas as pd

    if min(in_names := [line.count(sep) + 1 - width for line in lines]) < 0:
        raise ValueError("a row is short")
    parts = [line.rstrip("\r\n").split(sep, count + 1) for line, count in zip(lines, in_names, strict=True)]
    starts = (sep.join(part[:-1]) or '""' for part in parts)
    names = [name for (name,) in csv.reader(starts, delimiter=sep, skipinitialspace=True, strict=True)]
    text = sep.join([*(part[-1] for part in parts), ""])
    numbers = _read_csv(
        text, sep="\0", lineterminator=sep, names=[0], dtype=float, decimal=decimal, na_values=_GAPS
    )
    frame = pd.DataFrame(numbers.to_numpy().reshape(len(lines), width - 1), copy=False)
    frame.insert(0, "", names)
    return frame


def _read_csv(text: str, **options: object) -> DataFrame:
    import pandas as pd

    if "\0" in text:
        raise ValueError("pandas would cut a cell short at a NUL")
    options |= {"skip_blank_lines": False, "skipinitialspace": True, "keep_default_na": False}
    with warnings.catch_warnings(action="ignore"):  # of a column of mixed types, which is then not used
        return pd.read_csv(io.BytesIO(text.encode()), header=None, **options)
