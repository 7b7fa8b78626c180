"""The forms in which users give allowed pairs, limits, weights and absences."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from .._arrays import NO_INDICES, Floats, Ints, frozen, union
from .._checks import as_floats
from .._errors import Infeasible
from .._labelled import (
    as_pandas,
    by_label,
    filled,
    in_order_of,
    is_frame,
    is_mapping,
    is_sparse,
    rows_in_order,
    table_in_order,
)
from .._labels import Grid, Labels
from .._restrictions import Restrictions
from ._problem import Sides

_UNLIMITED = 2**31 - 1
_MOST_LINES = 10_000_000
_MOST_PAIRS = 500_000_000


def allowed_grid(rows: Labels, cols: Labels, allowed: Any) -> Grid:
    grid = Grid(rows, cols)
    if max(grid.shape) > _MOST_LINES:
        raise ValueError(f"rows and cols are limited to {_MOST_LINES:,} each, not {max(grid.shape):,}")
    if allowed is not None:
        grid = Grid(rows, cols, _allowed_cells(allowed, grid))
    if len(grid) > _MOST_PAIRS:
        raise ValueError(
            f"{len(grid):,} pairs are past the limit of {_MOST_PAIRS:,}: their weights alone would take "
            f"{len(grid) * 8e-9:,.0f} GB. List the pairs that matter in a sparse matrix, as allowed"
        )
    return grid


def _allowed_cells(allowed: Any, grid: Grid) -> Ints | None:
    if is_sparse(allowed):
        _check_shape(allowed, grid, "allowed")
        stored = allowed if allowed.format == "csr" else allowed.tocoo()
        if stored.format == "csr":
            cells = (np.arange(len(grid.rows)) * len(grid.cols)).repeat(np.diff(stored.indptr))
            cells += stored.indices[: len(cells)]
        else:
            cells = stored.row.astype(np.intp) * len(grid.cols) + stored.col
        in_order = stored.format == "csr" and stored.has_canonical_format
        if not in_order and not (cells[1:] > cells[:-1]).all():
            cells.sort()
            cells = cells[np.diff(cells, prepend=-1) > 0]
    else:
        table = _as_table(filled(allowed, False, "allowed"), grid, "allowed")
        if getattr(table, "dtype", None) != np.bool_:
            table = as_floats(table, "allowed")
            if len(odd := table[(table != 0) & (table != 1)]):
                raise ValueError(f"allowed must hold only True and False, not {odd[0]}")
        _check_shape(table, grid, "allowed")
        cells = np.flatnonzero(table)
    return None if len(cells) == len(grid.rows) * len(grid.cols) else frozen(cells)


def lacks_a_line(allowed: Any) -> bool:
    """Whether a sparse matrix stores nothing for some row or, if it has fewer columns, for some column."""
    starts = (allowed.tocsr() if allowed.shape[0] <= allowed.shape[1] else allowed.tocsc()).indptr
    return bool(np.count_nonzero(starts[1:] == starts[:-1]))


def as_limits(limits: Any, names: Labels, argument: str) -> Ints:
    """One whole number a name, from one for all, a list, or a mapping or Series by name."""
    if type(limits) is int and limits >= 0:
        each = np.empty(len(names), np.intp)
        each.fill(min(limits, _UNLIMITED))
        return frozen(each)
    numbers = as_floats(in_order_of(names, limits, argument), argument)
    if numbers.shape not in ((), (len(names),)):
        raise ValueError(f"{argument} must be one number or {len(names)} of them, not shape {numbers.shape}")
    if len(bad := np.flatnonzero(~((numbers >= 0) & (numbers == np.floor(numbers))))):
        owner = f" for {names[bad[0]]!r}" if numbers.ndim else ""
        raise ValueError(f"{argument} must be a whole number, 0 or more, not {numbers.flat[bad[0]]:g}{owner}")
    return frozen(np.full(len(names), np.minimum(numbers, _UNLIMITED), dtype=np.intp))


def as_minimums(min_capacity: Any, min_demand: Any, most: Sides, grid: Grid) -> Sides | None:
    """None if all are 0."""
    if type(min_capacity) is type(min_demand) is int and min_capacity == min_demand == 0:
        return None
    least = _as_least(min_capacity, grid.rows, "min_capacity"), _as_least(min_demand, grid.cols, "min_demand")
    sides = zip(("capacity", "demand"), (grid.rows, grid.cols), least, most, strict=True)
    for limit, names, low, high in sides:
        if len(bad := np.flatnonzero(low > high)):
            raise Infeasible(
                f"min_{limit} is {low[bad[0]]} for {names[bad[0]]!r}, above its {limit} of {high[bad[0]]}"
            )
    return least if least[0].any() or least[1].any() else None


def _as_least(limits: Any, names: Labels, argument: str) -> Ints:
    """A name that is left out has no minimum."""
    named = by_label(limits, argument, names)
    return as_limits(limits if named is None else dict.fromkeys(names, 0) | named, names, argument)


def as_partial(partial: Any) -> bool | Literal["largest"]:
    if isinstance(partial, bool | np.bool_):
        return bool(partial)
    if isinstance(partial, str) and partial == "largest":
        return "largest"
    raise TypeError(f'partial must be True or False, or "largest", not {partial!r}')


def locate(names: Any, grid: Grid) -> Restrictions:
    """A name on both sides means the row; a mapping with the keys "rows", "cols" and "pairs" leaves no doubt."""
    known = {"rows": grid.rows, "cols": grid.cols, "pairs": grid}
    groups = names if is_mapping(names) else _by_kind(names, grid)
    if unknown := [key for key in groups if key not in known]:
        raise ValueError(f"unavailable has the key {unknown[0]!r}, not 'rows', 'cols' or 'pairs'")
    found = {kind: known[kind].positions(group, "unavailable") for kind, group in groups.items()}
    closed = {kind: found[kind] for kind in ("rows", "cols") if len(found.get(kind, ()))}
    rows, cols = closed.get("rows", NO_INDICES), closed.get("cols", NO_INDICES)
    lines = grid.within(rows, cols) if closed else NO_INDICES
    return Restrictions(names, union(found["pairs"], lines) if "pairs" in found else lines, closed)


def _by_kind(names: Iterable[Any], grid: Grid) -> dict[str, list[Any]]:
    groups: dict[str, list[Any]] = defaultdict(list)
    for name in names:
        if name in grid.rows or name in grid.cols:
            groups["rows" if name in grid.rows else "cols"].append(name)
        elif name in grid:
            groups["pairs"].append(name)
        elif name not in Grid(grid.rows, grid.cols):  # a forbidden pair is out already
            raise ValueError(f"unavailable has {name!r}, which is no row, column or pair")
    return groups


def flat_weights(weights: Any, grid: Grid, argument: str) -> Floats:
    """One number per allowed pair, from a flat array, a table, a DataFrame or a sparse matrix."""
    if not isinstance(weights, np.ndarray):
        if is_sparse(weights):
            _check_shape(weights, grid, argument)
            return as_floats(weights.tocsr()[grid.coordinates()] if len(grid) else (), argument).ravel()
        if is_frame(weights := as_pandas(weights)):
            weights = table_in_order(grid.rows, grid.cols, weights, argument)
        weights = rows_in_order(grid.cols, weights, argument)
    array = as_floats(weights, argument)
    if array.shape == (len(grid),):
        return array
    if array.shape != grid.shape:
        raise ValueError(
            f"{argument} must have shape {grid.shape}, or ({len(grid)},) with one number per allowed pair, "
            f"not {array.shape}"
        )
    return array.ravel() if grid.cells is None else array.take(grid.cells)


def _as_table(values: Any, grid: Grid, argument: str) -> Any:
    if is_frame(values := as_pandas(values)):
        return table_in_order(grid.rows, grid.cols, values, argument)
    if (flat := in_order_of(grid, values, argument)) is values:
        return rows_in_order(grid.cols, values, argument)
    return flat.reshape(grid.shape) if flat.size == len(grid) else flat


def _check_shape(table: Any, grid: Grid, argument: str) -> None:
    if table.shape != grid.shape:
        raise ValueError(f"{argument} must have shape {grid.shape}, rows by columns, not {table.shape}")
