"""CPLEX LP files, read by HiGHS, which is strict about them and says where a file is wrong."""

from __future__ import annotations

import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import highspy
import numpy as np

from .._source import Source, from_highs
from ._doubts import negative_upper_bound, warn_of_strays

# HiGHS takes any bracket for a quadratic term, but Gurobi and OR-Tools write names such as x[0,1]. It gets
# such a subscript in characters that Unicode leaves for private use.
_SUBSCRIPT = re.compile(r"(?<=[^\s+\-:])\[(?:[^][\n^*]|\[[^][\n]*\])*\]")
_HIDE = {code: 0xE000 + code for code in range(32, 127)}
_SHOW = {hidden: code for code, hidden in _HIDE.items()}
_BINARIES = re.compile(
    r"(?im)^\s*bin(?:ary|aries)?\s([^<>=]*?)(?=^\s*(?:bounds?|gen(?:erals?)?|integers?|semi\S*|sos|end)\s)"
)
_KEYWORD = re.compile(r"(?i)st|s\.t\.|bounds?|bin(ary|aries)?|gen(erals?)?|integers?|semis?")
# Gurobi's sections, at which HiGHS fails with no word of the cause.
_BEYOND = re.compile(r"(?im)^ *(general constraints|pwlobj) *$|^ *m\w+ (multi-objectives)")


def read_lp(text: str) -> Source:
    if not re.search(r"(?im)^\s*end\s*(\\.*)?$", text):
        raise ValueError("the file is truncated, or is not in CPLEX LP format: it has no End line")
    if beyond := _BEYOND.search(text):
        raise ValueError(f"the model must be linear, with one objective, but has {beyond[1] or beyond[2]}")
    # Unless asked for symbolic labels, Pyomo numbers its stand-in like any variable. It lists it first.
    one = re.match(r"(?s)\\\* Source Pyomo.*\nbounds\s+1 <= (x\d+) <= 1\n", text)
    text = re.sub(r"(?im)^ *lazy constraints *$", "", text)  # they hold like any others
    source = from_highs(_parsed(_SUBSCRIPT.sub(lambda part: part[0].translate(_HIDE), text)))
    _check(source.arguments, re.sub(r"\\.*", "", text) + "\n")
    renamed = {one[1]: "ONE_VAR_CONSTANT"} if one else {}
    names = [renamed.get(name, name).translate(_SHOW) for name in source.arguments["names"]]
    rows = [
        name.translate(_SHOW) if name and not name.startswith("HiGHS_R") else None
        for name in source.row_names
    ]
    return Source(source.arguments | {"names": names}, rows)


def _parsed(text: str) -> Any:
    highs = highspy.Highs()
    log: list[str] = []
    highs.setOptionValue("log_to_console", False)
    highs.setOptionValue("small_matrix_value", 1e-12)
    highs.setOptionValue("large_matrix_value", 1e20)
    highs.cbLogging.subscribe(lambda event: log.append(event.message))
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "model.lp")
        copy.write_text(text, encoding="utf-8")
        status = highs.readModel(str(copy))
    for message in log:
        # HiGHS only warns when it drops part of a model.
        if message.startswith("ERROR") or (message.startswith("WARNING") and "ignored" in message):
            place = re.search(r"-->.*:(\d+):\d+", message)
            cause = message.splitlines()[0].partition(":")[2].strip().translate(_SHOW)
            cause = re.sub(r"(:| is) ignored$", "", cause).replace(str(copy), "it")
            if place:
                line = text.split("\n")[int(place[1]) - 1].translate(_SHOW).strip()
                cause = f"line {place[1]}: {cause}, in {line[:60]!r}"
            raise ValueError(cause)
    if status == highspy.HighsStatus.kError:
        raise ValueError("it is not a valid model")
    return highs


def _check(arguments: dict[str, Any], text: str) -> None:
    """The format allows nearly any name, so a slip can pass for a new variable."""
    names = [name.translate(_SHOW) for name in arguments["names"]]
    (lower, upper), kinds = arguments["bounds"], arguments["integrality"]
    for name in arguments["names"]:
        if name.count("(") != name.count(")") or name[-1] in ",;" or name.split() != [name]:
            raise ValueError(
                f"{name.translate(_SHOW)!r} would be the name of a variable: the format has no parentheses "
                "around sums, no commas between names, and only plain spaces"
            )
        if _KEYWORD.fullmatch(name) and re.search(rf"(?m)^[ \t]*{re.escape(name)}\s", text):
            raise ValueError(
                f"the variable {name!r} starts a line, where it is a section's heading: rename it"
            )
    if len(bad := np.flatnonzero((lower == 0) & (upper < 0))):
        raise negative_upper_bound(names[bad[0]], upper[bad[0]])
    # HiGHS lets the bounds section widen a binary variable.
    binary = (kinds == 1) & np.isin(names, " ".join(_BINARIES.findall(text)).split())
    lower[binary], upper[binary] = np.maximum(lower[binary], 0), np.minimum(upper[binary], 1)
    unused = (abs(arguments["constraints"][0]).sum(axis=0) == 0) & (arguments["objective"] == 0)
    if len(declared := np.flatnonzero(unused & ((kinds != 0) | (lower != 0) | np.isfinite(upper)))):
        mentions = Counter(re.split(r"[\s<=>]+", text))
        warn_of_strays([names[each] for each in declared if mentions[names[each]] == 1])
