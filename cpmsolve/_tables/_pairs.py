"""Tables with an entry for each pair of a row and a column: scores, and allowed pairs."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._sheet import Sheet, Source, file_sheet, frame_sheet, is_frame
from ._values import flags, is_flag, is_number, numbers

if TYPE_CHECKING:
    from pandas import DataFrame

LAYOUTS = ("wide", "long", "matrix")
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean"}
_MOST_CELLS = 100_000_000

Convert = Callable[[Sheet], NDArray[Any]]


def read_table(
    source: Source,
    *,
    layout: str | None = None,
    columns: Sequence[Any] | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    skip_rows: int = 0,
) -> DataFrame:
    """Scores from a CSV file or a DataFrame, as workers by tasks, with NaN for a forbidden pair.

    Names from a file stay text, `NA` and `007` too. What cannot be read for sure is a `ValueError`
    that names the line and the remedy.

    Args:
        layout: "wide" has a row per worker and a column per task, with forbidden pairs left empty. "long"
            has a row of worker, task and score per allowed pair. "matrix" is numbers with no names.
            By default a table is long if it has three columns and the second holds names, else wide.
        columns: The worker, task and score columns of a long table that has others, or another order.
        sep: The separator. By default a comma, semicolon, tab or bar, as in the header.
        decimal: "." or ",". It is needed only where numbers such as 1,234 leave a doubt.
        encoding: The file's text encoding.
        skip_rows: How many lines stand above the header.
    """
    sheet = _sheet(source, layout, columns, sep, encoding, skip_rows)
    layout = layout or ("long" if columns or _is_long(sheet, is_number) else "wide")
    if layout == "long" and len(sheet.header) == 3 and is_number(sheet.header[2]) and not is_frame(source):
        raise sheet.error(0, "the line above holds a score. Put a header first, such as worker,task,score")
    return _table(sheet, layout, partial(numbers, decimal=decimal), np.nan)


def read_allowed(
    source: Source,
    *,
    layout: str | None = None,
    columns: Sequence[Any] | None = None,
    sep: str | None = None,
    encoding: str = "utf-8",
    skip_rows: int = 0,
) -> DataFrame:
    """Allowed pairs as a boolean table of workers by tasks, for `Assignment(allowed=...)`.

    A cell says 1, yes, true or x if its pair is allowed, and 0, no, false or nothing if not. A long table
    may leave that column out and list the allowed pairs. The options are those of `read_table`.
    """
    sheet = _sheet(source, layout, columns, sep, encoding, skip_rows)
    layout = layout or ("long" if columns or _is_long(sheet, is_flag, (2, 3)) else "wide")
    if layout == "long" and not is_frame(source) and _header_is_a_pair(sheet):
        raise sheet.error(0, "the line above holds a pair. Put a header first, such as worker,task")
    if layout == "long" and len(sheet.header) == 2:
        cells = np.column_stack([sheet.cells, np.full(len(sheet.cells), "yes", dtype=object)])
        sheet = replace(sheet, header=[*sheet.header, "allowed"], cells=cells)
    return _table(sheet, layout, flags, False)


def _sheet(
    source: Any, layout: str | None, columns: Any, sep: str | None, encoding: str, skip_rows: int
) -> Sheet:
    if layout not in (None, *LAYOUTS):
        raise ValueError(f"layout must be one of {LAYOUTS}, not {layout!r}")
    if columns is not None and (isinstance(columns, str) or layout not in (None, "long")):
        raise ValueError(
            f"columns must list the worker, task and value columns of a long table, not {columns!r}"
        )
    if is_frame(source):
        sheet = frame_sheet(
            source, with_index=layout != "matrix" and _index_holds_names(source, layout, columns)
        )
    else:
        sheet = file_sheet(source, sep, encoding, skip_rows, header=layout != "matrix")
    if columns is not None:
        return sheet.take([sheet.column(name, "columns") for name in columns])
    header = [str(name).casefold() for name in sheet.header]
    if sheet.if_title and (headings := _headings(sheet.cells[0]) - _headings(header)):
        raise sheet.error(0, f"{min(headings)!r} looks like a heading, but is below the header")
    values = [name for name in header if name not in ("worker", "task")]
    values = ["score"] if "score" in values else values
    if "worker" in header and "task" in header and len(values) <= 1 and layout != "wide":
        return sheet.take([header.index(name) for name in ("worker", "task", *values)])
    return sheet


def _headings(cells: Iterable[Any]) -> set[str]:
    return {str(cell).casefold() for cell in cells} & {"worker", "task"}


def _index_holds_names(frame: DataFrame, layout: str | None, columns: Any) -> bool:
    """Row numbers stand for the workers only where no column can name them."""
    if frame.index.name is not None or frame.index.dtype.kind != "i":
        return True
    return layout != "long" and not columns and all(dtype.kind in "biuf" for dtype in frame.dtypes.iloc[:2])


def _is_long(sheet: Sheet, is_value: Callable[[Any], bool], widths: tuple[int, ...] = (3,)) -> bool:
    """Whether the second column holds tasks. One odd cell in a wide table must not make it long."""
    if len(sheet.header) not in widths:
        return False
    names = [cell != "" and not is_value(cell) for cell in sheet.cells[:, 1]]
    workers_repeat = _first_repeat(sheet.cells[:, 0].tolist()) is not None
    return all(names) or (any(names) and workers_repeat) or str(sheet.header[1]).casefold() == "task"


def _header_is_a_pair(sheet: Sheet) -> bool:
    return any(name in cells for name, cells in zip(sheet.header, sheet.cells.T.tolist(), strict=True))


def _table(sheet: Sheet, layout: str, convert: Convert, absent: Any) -> DataFrame:
    import pandas as pd

    if layout == "matrix":
        return pd.DataFrame(convert(sheet))
    workers, tasks, values = _long(sheet, convert, absent) if layout == "long" else _wide(sheet, convert)
    for names in workers, tasks:
        if str(names[-1]).casefold() in _SUMMARIES:
            raise sheet.error(
                -1,
                f"the table ends in {names[-1]!r}, which looks like a summary. Remove it, or else rename it",
            )
    table = pd.DataFrame(values, index=workers, columns=tasks)
    return table.rename_axis(
        index=sheet.header[0] or None, columns=sheet.header[1] if layout == "long" else None
    )


def _wide(sheet: Sheet, convert: Convert) -> tuple[list[Any], list[Any], NDArray[Any]]:
    workers, tasks = _names(sheet, 0), sheet.header[1:]
    if not tasks:
        raise sheet.error(0, "there is only one column. If that is wrong, name the separator, as in sep=';'")
    if is_number(sheet.header[0]) or _are_scores(tasks) or _are_scores(workers):
        raise sheet.error(
            0,
            "scores stand where names belong. The first line must name the tasks and the first column "
            "the workers; for numbers with no names, use layout='matrix'",
        )
    if (repeat := _first_repeat(tasks)) is not None:
        raise sheet.error(0, f"the header above has {tasks[repeat]!r} twice")
    if (repeat := _first_repeat(workers)) is not None:
        raise sheet.error(
            repeat,
            f"{workers[repeat]!r} has a second row. If each row is one pair, use layout='long' or columns=...",
        )
    return workers, tasks, convert(sheet.take(list(range(1, len(sheet.header)))))


def _long(sheet: Sheet, convert: Convert, absent: Any) -> tuple[list[Any], list[Any], NDArray[Any]]:
    if len(sheet.header) != 3:
        raise sheet.error(
            0,
            f"a long table has a worker, a task and a value, not {sheet.header}. Pick those with columns=...",
        )
    pairs = list(zip(_names(sheet, 0), _names(sheet, 1), strict=True))
    if (repeat := _first_repeat(pairs)) is not None:
        raise sheet.error(repeat, f"the pair {pairs[repeat]!r} is listed a second time")
    workers: dict[Any, int] = {}
    tasks: dict[Any, int] = {}
    rows = [workers.setdefault(worker, len(workers)) for worker, _ in pairs]
    cols = [tasks.setdefault(task, len(tasks)) for _, task in pairs]
    _check_spelling(sheet, list(workers), rows)
    _check_spelling(sheet, list(tasks), cols)
    if len(workers) * len(tasks) > _MOST_CELLS:
        raise ValueError(
            f"{len(workers):,} workers by {len(tasks):,} tasks are past the limit of {_MOST_CELLS:,} cells "
            "in a table: give Assignment a sparse matrix"
        )
    values = np.full((len(workers), len(tasks)), absent)
    values[rows, cols] = convert(sheet.take([2]))[:, 0]
    return list(workers), list(tasks), values


def _check_spelling(sheet: Sheet, names: list[Any], by_row: list[int]) -> None:
    """In a long table, a second spelling would quietly make a second worker or task."""
    plain = [unicodedata.normalize("NFKC", str(name)).casefold().rstrip(".") for name in names]
    if (repeat := _first_repeat(plain)) is not None:
        first = names[plain.index(plain[repeat])]
        raise sheet.error(
            by_row.index(repeat),
            f"{names[repeat]!r} and {first!r} look like one name: type them alike, in case and accents",
        )


def _names(sheet: Sheet, column: int) -> list[Any]:
    names: list[Any] = sheet.cells[:, column].tolist()
    if "" in names:
        raise sheet.error(names.index(""), f"column {column + 1} needs a name, but is empty")
    return names


def _are_scores(names: list[Any]) -> bool:
    """Whole numbers can be names, but a line of fractions is data."""
    return all(map(is_number, names)) and any(isinstance(name, str) and not name.isdigit() for name in names)


def _first_repeat(names: list[Any]) -> int | None:
    first: dict[Any, int] = {}
    return next((place for place, name in enumerate(names) if first.setdefault(name, place) != place), None)
