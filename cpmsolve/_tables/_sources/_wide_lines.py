"""Long runs of plain numbers, which pandas parses many times faster than Python can split them."""

from __future__ import annotations

import io
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...oracles._toolkit import Floats
from .._cells import Cell, is_number

_GAPS = ["", "NA", "NaN", "nan", "N/A", "n/a", "-"]
_SHORTEST_RUN = 10
_FEWEST_CELLS = 20_000  # in all, or the time goes into importing pandas


class Run(NamedTuple):
    """The end of a line, where each cell is a gap or a number with no more than a sign and an exponent."""

    text: memoryview
    sep: str
    numbers: Floats


class WideRow(Sequence[Cell]):
    """A row that ends in a run. The run is split only if somebody asks how a number was written."""

    def __init__(self, start: list[Cell], run: Run) -> None:
        self.start, self.run = start or [""], run

    @cached_property
    def _cells(self) -> list[Cell]:
        return self.start + bytes(self.run.text).decode().split(self.run.sep)

    def __getitem__(self, column: int) -> Cell:  # type: ignore[override]
        return self.start[column] if 0 <= column < len(self.start) else self._cells[column]

    def __len__(self) -> int:
        return len(self.start) + len(self.run.numbers)


def cut_numbers(lines: list[str], sep: str, decimal: str) -> tuple[list[str], dict[int, Run]]:
    """The lines less their runs, and the runs by line. All have one length."""
    if not lines or sep not in ",;\t|":
        return lines, {}
    mark, plain = sep.encode(), f"0123456789+-eE{decimal}{''.join(_GAPS)}".encode()
    length = _run_length(lines[len(lines) // 2], sep, plain)
    if length < _SHORTEST_RUN or length * len(lines) < _FEWEST_CELLS:
        return lines, {}
    if any('"' in line and line.count('"') % 2 for line in lines):  # a cell spans several lines
        return lines, {}

    starts, texts = [*lines], {}
    for place, line in enumerate(lines):
        raw = line.encode()
        others = raw.translate(None, plain)
        if (bare := others.rstrip(b"\r\n")).endswith(mark * length) and _ends_in_a_value(line, sep):
            cut = -1
            for _ in range(bare.count(mark) + 1 - length):
                cut = raw.index(mark, cut + 1)
            starts[place] = raw[:cut].decode() + "\n"
            texts[place] = memoryview(raw)[cut + 1 : len(raw) - len(others) + len(bare)]
    if not texts or (numbers := _parsed(mark.join([*texts.values(), b""]), sep, decimal)) is None:
        return lines, {}
    rows = numbers.reshape(len(texts), length)
    return starts, {
        place: Run(text, sep, row) for (place, text), row in zip(texts.items(), rows, strict=True)
    }


def _run_length(line: str, sep: str, plain: bytes) -> int:
    """The separators at the end of a line that have only plain numbers between them."""
    others = line.encode().rstrip(b"\r\n").translate(None, plain)
    return len(others) - len(others.rstrip(sep.encode()))


def _ends_in_a_value(line: str, sep: str) -> bool:
    """A header of dates, or of codes such as A1, has the same characters as a run."""
    last = line[line.rfind(sep) + 1 :].strip()
    return last in _GAPS or is_number(last)


def _parsed(cells: bytes, sep: str, decimal: str) -> Floats | None:
    """None if a cell only looks like a number, as a date does."""
    import pandas as pd

    try:
        numbers: Floats = pd.read_csv(
            io.BytesIO(cells),
            sep="\0",
            lineterminator=sep,  # one long column, which is quicker than many
            decimal=decimal,
            dtype=float,
            names=[0],
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=_GAPS,
        ).to_numpy()
    except ValueError:
        return None
    return None if np.isinf(numbers).any() else numbers
