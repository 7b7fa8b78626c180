"""The lines of an MPS file, by section and split into fields."""

from __future__ import annotations

import math
from collections.abc import Container, Iterator
from typing import NamedTuple

NOT_LINEAR = {
    "CSECTION": "a conic constraint",
    "GENCONS": "general constraints",
    "INDICATORS": "indicator constraints",
    "PWLOBJ": "a piecewise linear objective",
    **dict.fromkeys(["SOS", "SETS"], "SOS constraints"),
    **dict.fromkeys(["QCMATRIX", "QMATRIX", "QSECTION", "QUADOBJ"], "quadratic terms"),
}
_ONE_VALUE = {"NAME", "OBJSENSE", "OBJNAME"}  # which may stand beside the heading
_TABLES = {"ROWS", "LAZYCONS", "USERCUTS", "COLUMNS", "RHS", "RANGES", "BOUNDS"}
_SPELLINGS = {
    "OBJSENS": "OBJSENSE",
    "OBJSENCE": "OBJSENSE",
    "DELAYEDROWS": "LAZYCONS",
    "MODELCUTS": "USERCUTS",
}
_HEADINGS = {*NOT_LINEAR, *_ONE_VALUE, *_TABLES, "ENDATA"}
_FIXED = slice(1, 3), slice(4, 12), slice(14, 22), slice(24, 36), slice(39, 47), slice(49, 61)


class Record(NamedTuple):
    line: int
    section: str
    text: str


def records(lines: list[str]) -> Iterator[Record]:
    """PuLP gives the direction only in a comment, which comes as the section "SENSE"."""
    section = ""
    for number, line in enumerate(lines, 1):
        if line[:7].upper() == "*SENSE:":
            yield Record(number, "SENSE", line[7:])
        if not (words := line.split(maxsplit=2)) or line[0] == "*" or words[0] in ("*", "$"):
            continue
        word = _SPELLINGS.get(words[0].upper(), words[0].upper())
        if section == "ENDATA" and word not in NOT_LINEAR:  # older programs append quadratic terms there
            continue
        if word not in _HEADINGS or not _stands_as_heading(word, line, section):
            yield Record(number, section, line)
        else:
            section = word
            if word in _ONE_VALUE and len(words) > 1:
                yield Record(number, section, line.split(maxsplit=1)[1])


def _stands_as_heading(word: str, line: str, section: str) -> bool:
    """An entry may begin with a name such as RHS, but then has more words than a heading."""
    rest = line.split()[1:]
    if not rest or rest[0][0] in "*$" or section == "":
        return True
    if word == "LAZYCONS" and rest in (["1"], ["2"], ["3"]) and not line[0].isspace():  # Gurobi's level
        return True
    return not line[0].isspace() and word not in _TABLES and (len(rest) == 1 or section not in _TABLES)


def free_fields(record: Record, rows: Container[str]) -> list[str]:
    """A `$` starts a comment where an entry is complete, unless it starts the name of one of the `rows`."""
    words = record.text.split()
    if "$" in record.text:
        complete = 2 if record.section in ("ROWS", "LAZYCONS", "USERCUTS") else 3
        for place, word in enumerate(words):
            if word == "$" or (word[0] == "$" and place >= complete and word not in rows):
                return words[:place]
    return words


def fixed_fields(record: Record, rows: Container[str]) -> list[str]:
    text, _, comment = record.text.partition("  $")
    if f"${comment[:7]}".strip() in rows:
        text = record.text
    fields = [text[place].strip() for place in _FIXED]
    if "".join("".join(fields).split()) != "".join(text[:72].split()) or not any(fields):
        raise ValueError("its fields are not in the fixed columns that the lines before it keep")
    return [each for each in fields if each]


def as_number(word: str) -> float:
    """Fortran writes 1D3 for 1E3."""
    try:
        value = float(word.lower().replace("d", "e").replace("_", "?"))
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise ValueError(f"{word!r} is not a number")
    return value
