"""Where the table is in a file: below its title, and without its units, notes and totals."""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from inspect import signature
from itertools import islice
from statistics import median_high
from typing import Any

import numpy as np

from ..oracles._toolkit import is_frame
from ._cells import folded, is_flag, is_gap, is_number, is_summary
from ._files import Rows, file_rows
from ._sheet import Sheet, frame_sheet, shown

# Headings, folded
SIDES = ("worker", "task")
REMARKS = "remarks?|notes?|comments?"
ROW_NUMBERS = "|unnamed: 0|#|no|nr"

_NOTE = re.compile(r"^[#*]\s|\w:\s|^(\S+\s+){4}")  # a comment, Source: HR, or a sentence
_UNIT = re.compile(r"-*|units?:?|[(\[].*[)\]]")  # what a row of units has in place of a name


def read_sheet(
    path: Any, *, flags: bool = False, with_index: bool = False, header: bool = True, **options: Any
) -> Sheet:
    """The table in a text file, a workbook or a DataFrame. With `flags`, yes and no are values too."""
    if is_frame(path):
        signature(file_rows).bind(path, **options)  # refuses a mistyped option
        return frame_sheet(path, with_index=with_index)
    rows, origin, sep, left_out = file_rows(path, **options)
    if all(len(row) == 1 for row in rows.values()):
        raise ValueError(f"{path} has only one column. If that is wrong, name the separator, as in sep=' '")

    def has_values(line: int) -> bool:
        has_flags = flags and len(rows[line]) > 2  # in a list of pairs, x is a name
        return any(is_number(cell) or (has_flags and is_flag(cell)) for cell in rows[line][header:])

    first = _header_line(rows, has_values) if header else next(filter(has_values, rows), 0)
    notes = _notes(rows, first, has_values) if header else set()
    apart = [line for line in rows if line > first and line - 1 not in rows and line not in notes]
    if len(apart) == 1 and apart[0] > first + 2 and not _belongs(rows, apart[0], has_values):
        left_out.append(f"{origin} {apart[0]} stands apart from the table: if it is a note, remove it")
    for line in [line for line in rows if line < first or line in notes]:
        left_out.append(f"{origin} {line}: left out {shown(rows.pop(line))}")
    if not first or len(rows) <= header:
        raise ValueError(f"{path} has no rows of data")
    cells = _rectangle(rows, origin, sep)
    names = cells[0].tolist() if header else list(range(cells.shape[1]))
    return Sheet(names, cells[int(header) :], origin, list(rows)[header:], first, sep, left_out)


def _header_line(rows: Rows, has_values: Callable[[int], bool]) -> int:
    """The line with the most words, above the values. If tasks are numbers, the first line that is no title."""
    filled = {line: [cell for cell in row[1:] if cell != ""] for line, row in islice(rows.items(), 50)}
    enough = min(2, median_high([len(cells) for cells in filled.values() if cells] or [0]))
    # The columns of names need no headings, so a line that starts empty needs just one.
    wide = [i for i in filled if len(filled[i]) >= enough or (rows[i][-1] and not rows[i][0])]
    data = [*filter(has_values, wide)]
    last = data[2] if len(data) > 2 else wide[-1]  # a title or two may hold a number
    words = [line for line in wide if line <= last and line not in data and len(set(filled[line])) >= enough]

    def usual_headings(line: int) -> int:
        headings = [*map(folded, rows[line])]
        return (headings[0] in ("worker", "name")) + (set(SIDES) <= set(headings))

    def rank(line: int) -> tuple[int, int, bool, bool]:
        opens_a_block = line - 1 not in rows and line + 1 in rows and has_values(line + 1)
        return usual_headings(line), len(set(filled[line])), not _is_labelled(rows[line]), opens_a_block

    best = max(words, key=rank) if words else max(wide[:2], key=usual_headings)
    return next(line for line in wide if rows[line] == rows[best])  # it may be repeated on each page


def _notes(rows: Rows, header: int, has_values: Callable[[int], bool]) -> set[int]:
    """Below the header: its repeats, its units, and the lone cells and closing lines that look like notes."""
    body = [line for line in rows if line > header]
    notes = {line for line in body if rows[line] == rows[header]}
    if len(body) > 1 and not has_values(body[0]):
        units, below = rows[body[0]], rows[body[1]]
        over_names = [unit for unit, cell in zip(units, below, strict=False) if str(cell)[:1].isalpha()]
        if _UNIT.fullmatch(folded((over_names or units)[0])) and not is_number(units[0]):
            notes.add(body[0])
    entries = [line for line in body if any(rows[line][1:]) and not _is_labelled(rows[line])]
    end = next(filter(has_values, reversed(entries)), max(entries or rows))
    for line in body:
        if line > end or sum(map(bool, rows[line])) == 1:
            start = str(next(filter(None, rows[line])))
            is_set_off = line > end and not all(rows[line]) and (line - 1 not in rows or line - 1 in notes)
            may_be_note = (is_set_off or _NOTE.search(start)) and not _belongs(rows, line, has_values)
            if may_be_note or _is_labelled(rows[line]) or len(rows[line]) < len(rows[header]):
                notes.add(line)
    return notes


def _is_labelled(row: list[Any]) -> bool:
    """Whether it starts as "Rows:" and "Prepared by" do."""
    return str(next(filter(None, row))).lower().endswith((":", " by"))


def _belongs(rows: Rows, line: int, has_values: Callable[[int], bool]) -> bool:
    """Whether a line is surely no note: it is complete, is a total, or repeats a name from its column."""
    row = rows[line]
    if has_values(line) and ((len(row) > 2 and all(row)) or is_summary(row[0])):
        return True
    names = [(j, cell) for j, cell in enumerate(row) if cell and not is_number(cell)]
    repeats = (rows[above][j : j + 1] == [name] for above in rows if above < line for j, name in names)
    return sum(map(bool, row)) > 1 and any(repeats)


def _rectangle(rows: Rows, origin: str, sep: str) -> Any:
    """The cells, less the empty columns. A line may stop short only of remarks."""
    first, top = next(iter(rows.items()))
    needed = max([0] + [j for j, name in enumerate(top, 1) if not re.fullmatch(f"|{REMARKS}", folded(name))])
    for line, row in rows.items():
        if len(row) < needed or any(row[len(top) :]):
            advice = f"Each line needs a cell for every column, and quotes around any that holds {sep!r}"
            raise ValueError(f"{origin} {line}: {len(row)} cells, but line {first} has {len(top)}. {advice}")
    cells = np.array([(row + [""] * len(top))[: len(top)] for row in rows.values()], dtype=object)
    return cells[:, (cells != "").any(axis=0)]


def without_totals(sheet: Sheet, names: list[int], known: Container[str] = ()) -> Sheet:
    """A list, less the rows that name nothing: totals and section headings. `known` are folded names."""
    if not sheet.header_line or not names:
        return sheet
    says_total = sheet.take([0, *names]).each(lambda cell: is_summary(cell) and folded(cell) not in known)
    gaps = sheet.take(names).each(lambda cell: is_gap(cell) and folded(cell) not in known)
    is_total = (says_total[:, 1:] | gaps).all(axis=1) & says_total.any(axis=1)
    is_last = np.arange(len(sheet.cells)) == len(sheet.cells) - 1
    is_heading = (sheet.cells[:, 1:] == "").all(axis=1)
    is_heading[is_heading] = [not (is_number(c) or folded(c) in known) for c in sheet.cells[is_heading, 0]]
    return sheet.without(is_heading | is_total | (is_last & (sheet.cells[:, names] == "").all(axis=1)))
