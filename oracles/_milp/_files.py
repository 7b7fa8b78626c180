"""MPS and LP files, read by HiGHS, with a guard for each way in which it would misread one."""

from __future__ import annotations

import gzip
import os
import re
import tempfile
import zlib
from pathlib import Path
from typing import Any

import highspy
import numpy as np
from scipy import sparse

# Variables that writers add to carry the objective's constant, or to fill an empty expression.
_STAND_INS = ["Constant", "ONE_VAR_CONSTANT", "__dummy"]


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The arguments of `MILP` for the model in a file."""
    path = Path(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        text = _text(path)
        if suffix not in (".mps", ".lp"):
            raise ValueError("its name must end in .mps or .lp, or in these and .gz")
        if not text.strip():
            raise ValueError("the file is empty")
        return _arguments(_parse(_mps(text) if suffix == ".mps" else _lp(text), suffix))
    except ValueError as error:
        raise ValueError(f"cannot read the model in {path}: {error}") from None


def _text(path: Path) -> str:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            return str(file.read())
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"the file is truncated, or is not in gzip format ({error})") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"the file is not UTF-8 text ({error})") from None


def _mps(text: str) -> str:
    if not re.search(r"(?im)^\s*ENDATA\s*$", text):
        raise ValueError("the file is truncated, or is not in MPS format: it has no ENDATA line")
    # PuLP gives the direction only in a comment, and HiGHS overlooks "OBJSENSE MAXIMIZE" on one line.
    stated = re.search(r"(?im)^OBJSENSE?\s+(MAX|MIN)\w*", text)
    hinted = re.search(r"(?im)^\*SENSE:\s*(MAX|MIN)", text)
    if not (sense := stated or hinted):
        return text
    rest = text[: stated.start()] + text[stated.end() :] if stated else text
    return re.sub(r"(?im)^(?=ROWS\s*$)", f"OBJSENSE\n {sense[1].upper()}\n", rest, count=1)


def _lp(text: str) -> str:
    if not re.search(r"(?im)^\s*end\s*(\\.*)?$", text):
        raise ValueError("the file is truncated, or is not in CPLEX LP format: it has no End line")
    # Unless asked for symbolic labels, Pyomo numbers its stand-in like any variable. It lists it first.
    if one := re.match(r"(?s)\\\* Source Pyomo.*\nbounds\s+1 <= (x\d+) <= 1\n", text):
        text = re.sub(rf"\b{one[1]}\b", "ONE_VAR_CONSTANT", text)
    text = re.sub(r"(?im)^lazy constraints *$", "", text)  # they hold like any others
    # HiGHS takes a bracket for a quadratic term, but Gurobi and OR-Tools write names such as x[0,1].
    return re.sub(r"(?<=[^\s+\-:])\[\S*\]", lambda part: f"~{part[0].encode().hex()}~", text)


def _with_brackets(text: str) -> str:
    return re.sub(r"~(5b(?:[0-9a-f]{2})*5d)~", lambda part: bytes.fromhex(part[1]).decode(), text)


def _parse(text: str, suffix: str) -> Any:
    highs = highspy.Highs()
    log: list[str] = []
    highs.setOptionValue("log_to_console", False)
    highs.setOptionValue("small_matrix_value", 1e-12)
    highs.setOptionValue("large_matrix_value", 1e20)
    highs.cbLogging.subscribe(lambda event: log.append(event.message))
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "model" + suffix)
        copy.write_text(text, encoding="utf-8")
        status = highs.readModel(str(copy))
    for message in log:
        # HiGHS only warns when it drops part of a model. Pyomo's "10E20" counts as a fractional bound.
        dropped = message.startswith("WARNING") and re.search("ignored(?! 0 duplicate values and)", message)
        if message.startswith("ERROR") or dropped:
            place = re.search(r"-->.*:(\d+):\d+", message)
            cause = _with_brackets(message.splitlines()[0].partition(":")[2].strip())
            cause = re.sub(r"(:| is) ignored$", "", cause).replace(str(copy), "it")
            raise ValueError(f"line {place[1]}: {cause}" if place else cause)
    if status == highspy.HighsStatus.kError:
        raise ValueError("it is not a valid model")
    if highs.getHessianNumNz():
        raise ValueError("its objective is quadratic")
    if not highs.getNumCol():
        raise ValueError("it has no variables")
    return highs.getLp()


def _arguments(lp: Any) -> dict[str, Any]:
    stored = lp.a_matrix_
    matrix = sparse.csc_array((stored.value_, stored.index_, stored.start_), shape=(lp.num_row_, lp.num_col_))
    lower, upper, cost = np.array(lp.col_lower_), np.array(lp.col_upper_), np.array(lp.col_cost_)
    kinds = np.array([int(kind) for kind in lp.integrality_] or [0] * lp.num_col_)
    names = np.array([_with_brackets(name) for name in lp.col_names_], dtype=object)
    if len(set(names)) < lp.num_col_:
        raise ValueError("two variables have the same name, or one's entries in COLUMNS are not together")
    pinned = names == "ONE_VAR_CONSTANT"  # Pyomo may fix it with a row
    lower[pinned] = upper[pinned] = 1
    real = ~(np.isin(names, _STAND_INS) & (lower == upper))
    shift = matrix[:, ~real] @ lower[~real]
    return {
        "constraints": (matrix[:, real], lp.row_lower_ - shift, lp.row_upper_ - shift),
        "integrality": kinds[real],
        "bounds": (lower[real], upper[real]),
        "objective": cost[real],
        "constant": lp.offset_ + cost[~real] @ lower[~real],
        "maximize": lp.sense_ == highspy.ObjSense.kMaximize,
        "names": names[real],
    }
