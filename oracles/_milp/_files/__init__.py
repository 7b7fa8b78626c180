"""Model files, read right or refused with the cause."""

from __future__ import annotations

import gzip
import os
import zlib
from pathlib import Path

import numpy as np

from .._source import Source
from ._lp import read_lp
from ._mps import read_mps

# Variables that writers add to carry the objective's constant, or to fill an empty expression.
_FIXED_BY_A_ROW = {"ONE_VAR_CONSTANT": 1, "__dummy": 0}  # Pyomo's and PuLP's
_STAND_INS = ["Constant", *_FIXED_BY_A_ROW]


def read(path: str | os.PathLike[str]) -> Source:
    path = Path(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        text = _text(path)
        if suffix not in (".mps", ".lp"):
            raise ValueError("its name must end in .mps or .lp, or in these and .gz")
        if not text.strip():
            raise ValueError("the file is empty")
        if "\0" in text:
            raise ValueError("the file is not UTF-8 text")
        source = read_mps(text) if suffix == ".mps" else read_lp(text)
        if broken := [name for name in source.arguments["names"] if "\ufffd" in name]:
            raise ValueError(f"the name {broken[0]!r} is not UTF-8 text: save the file as UTF-8")
        return _without_stand_ins(source)
    except ValueError as error:
        raise ValueError(f"cannot read the model in {path}: {error}") from None


def _text(path: Path) -> str:
    """Bytes that are not UTF-8 do no harm in a comment."""
    opened = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opened(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            return str(file.read())
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"the file is truncated, or is not in gzip format ({error})") from None


def _without_stand_ins(source: Source) -> Source:
    given = source.arguments
    (matrix, row_lower, row_upper), (lower, upper) = given["constraints"], given["bounds"]
    names, cost = np.array(given["names"], dtype=object), given["objective"]
    for name, value in _FIXED_BY_A_ROW.items():
        lower[names == name] = upper[names == name] = value
    real = ~(np.isin(names, _STAND_INS) & (lower == upper))
    shift = matrix[:, ~real] @ lower[~real]
    arguments = given | {
        "constraints": (matrix[:, real], row_lower - shift, row_upper - shift),
        "integrality": given["integrality"][real],
        "bounds": (lower[real], upper[real]),
        "objective": cost[real],
        "constant": given["constant"] + cost[~real] @ lower[~real],
        "names": names[real],
    }
    return Source(arguments, source.row_names)
