"""Where the table is in a file: below its title, above its notes, and without its units and totals."""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from dataclasses import replace
from functools import cache
from itertools import compress, islice
from typing import Any

import numpy as np

from ..oracles._checks import as_count, listing
from ..oracles._labelled import is_frame
from ._cells import folded, is_gap, is_number
from ._files import Rows, is_workbook, text_rows, workbook_rows
from ._sheet import Sheet, frame_sheet

SIDES = ("worker", "task")
SUMMARY = re.compile(r"\b((grand |sub)?total[se]?|summe|sum|gesamt|average|avg|mean|overall|all)\b:?")
REMARKS = "remarks?|notes?|comments?"
ROW_NUMBERS = "|unnamed: 0|#|no|nr"
_NOTE = r"^[#*]\s|\w:\s|^(\S+\s+){4}"  # a comment, a label with a colon, or a sentence
_UNIT = re.compile(r"-*|units?:?|[(\[].*[)\]]")

IsValue = Callable[[Any], bool]


def read_sheet(
    path: Any,
    is_value: IsValue = is_number,
    *,
    with_index: bool = False,
    header: bool = True,
    sep: str | None = None,
    encoding: str = "utf-8",
    skip_rows: int = 0,
    sheet: str | None = None,
) -> Sheet:
    """The table in a text file, a workbook or a DataFrame. `is_value` tells its entries from its names."""
    if is_frame(path):
        return frame_sheet(path, with_index=with_index)
    skip_rows, left_out, is_value = as_count(skip_rows, "skip_rows", least=0), [], cache(is_value)
    if is_workbook(path):
        rows, sheet, others = workbook_rows(path, sheet, skip_rows)
        origin, sep, width = f"{path}, sheet {sheet!r}, row", ",", max(map(len, rows.values()), default=0)
        rows = {line: row + [""] * (width - len(row)) for line, row in rows.items()}
        left_out += [f"left out the sheet {name!r}. To read it, use sheet={name!r}" for name in others]
    else:
        origin, (rows, sep) = f"{path}, line", text_rows(path, sep, encoding, skip_rows)
    if not rows:
        raise ValueError(f"{path} is empty")
    if all(len(row) == 1 for row in rows.values()):
        raise ValueError(f"{path} has only one column. If that is wrong, name the separator, as in sep=' '")
    starts = (line for line, row in rows.items() if any(map(is_value, row)))
    first = _header_line(rows, is_value) if header else next(starts, 0)
    top = rows.get(first, [])
    for line in [line for line in rows if line < first] + (_notes(rows, first, is_value) if header else []):
        left_out.append(f"{origin} {line}: left out {_shown(rows.pop(line))}")
    if not top or len(rows) <= header:
        raise ValueError(f"{path} has no rows of data")
    needed = max([0] + [j for j, name in enumerate(top, 1) if not re.fullmatch(f"|{REMARKS}", folded(name))])
    for line, row in rows.items():
        if len(row) < needed or any(row[len(top) :]):
            advice = f"Each line needs a cell for every column, and quotes around any that holds {sep!r}"
            raise ValueError(f"{origin} {line}: {len(row)} cells, but line {first} has {len(top)}. {advice}")
        if len(row) != len(top):
            row[:] = (row + [""] * len(top))[: len(top)]
    cells = np.array(list(rows.values()), dtype=object)
    cells = cells[:, (cells != "").any(axis=0)]
    names = cells[0].tolist() if header else list(range(cells.shape[1]))
    return Sheet(names, cells[int(header) :], origin, list(rows)[header:], first, sep, left_out)


def _header_line(rows: Rows, is_value: IsValue) -> int:
    """Going down to the first values, a row takes over as header if it is more like one than those above."""
    top = dict(islice(rows.items(), 50))
    filled = [[j for j, cell in enumerate(row) if cell] for row in top.values()]
    corner = min((columns[0] for columns in filled if columns[1:]), default=0)  # which needs no name
    valued = {j for row in top.values() for j, cell in enumerate(row) if j > corner and is_value(cell)}

    def unnamed(row: list[Any]) -> int:
        return sum(column >= len(row) or row[column] == "" for column in valued)

    first = min(top)
    for line, row in top.items():
        above, has_values, set_off = top[first], any(map(is_value, row)), line - 1 not in top
        fits = bool(valued) and not unnamed(above)
        lone = sum(map(bool, above)) == 1 < sum(map(bool, row)) and not fits
        headed, was_headed = (any(folded(cell) in SIDES for cell in cells) for cells in (row, above))
        fuller = sum(map(bool, row)) > sum(map(bool, above)) + 1 and not has_values
        names_more = fuller or (unnamed(row) < unnamed(above) and (set_off or not has_values))
        wordy = valued and not (unnamed(row) or has_values or any(map(is_gap, row[: max(valued) + 1])))
        odd = set_off or any(map(is_number, above)) or len(set(above)) < len(above)  # for a header
        titled = wordy and (odd or folded(row[corner]) == "name")
        if lone or names_more or (not was_headed and (headed or titled)):
            first = line
        elif fits and has_values and line != first:
            break
    return first


def _notes(rows: Rows, first: int, is_value: IsValue) -> list[int]:
    """The lines below the header that repeat it, hold its units, or are notes."""
    top, body = rows[first], [line for line in rows if line > first]
    found = {line for line in body if rows[line] == top and not all(map(is_value, top[1:]))}
    found |= {i for i in body if not any(rows[i][1:]) and re.search(_NOTE, str(rows[i][0]))}
    if len(body) > 1 and not any(map(is_value, units := rows[body[0]])):
        pairs = list(zip(units, rows[body[1]], strict=False))
        above_names = [unit for unit, cell in pairs if str(cell)[:1].isalpha() and not is_value(cell)]
        if all(_UNIT.fullmatch(folded(unit)) for unit in above_names or units[:1]):
            found.add(body[0])
    footer = []
    for line in reversed(body[1:]):
        short = len(rows[line]) < len(top)
        if any(map(is_value, rows[line][1:])) or (not short and sum(map(bool, rows[line])) > 1):
            break
        footer.append(line)
        if line - 1 not in rows or (short and not any(rows[line][1:])):
            found.update(footer)
    return sorted(found)


def without_totals(sheet: Sheet, names: list[int], known: Container[str] = ()) -> Sheet:
    """Less the rows that name nothing, and either say "total" or end the table. `known` are folded names."""
    if not sheet.header_line or not names:
        return sheet
    part, last = sheet.take(names), len(sheet.cells) - 1
    rows: Any = part.each(lambda c: not c or (folded(c) not in known and SUMMARY.search(folded(c)))).all(1)
    rows[last] |= (lone := sum(map(bool, sheet.cells[last])) == 1 and sheet.cells[last, 0] not in known)
    for row in np.flatnonzero(rows).tolist():
        ends = row == last and (lone or not any(part.cells[row]))
        says = (
            SUMMARY.fullmatch if all(part.cells[row]) else SUMMARY.search
        )  # "Ana total" needs a gap beside it
        given = [*filter(None, part.cells[row])] or sheet.cells[row, :1]
        rows[row] = ends or all(says(folded(cell)) for cell in given)
        if rows[row]:
            sheet.left_out.append(f"{sheet.place(row)}: left out {_shown(sheet.cells[row])}")
    if rows.all():
        raise sheet.error(None, "there are no rows of data")
    return replace(sheet, cells=sheet.cells[~rows], lines=list(compress(sheet.lines, ~rows)))


def _shown(row: Any) -> str:
    return listing(filled := [cell for cell in row if cell != ""], len(filled), most=4)
