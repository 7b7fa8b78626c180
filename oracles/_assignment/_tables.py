"""The layouts in which users give allowed pairs, limits and weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._arrays import Floats, Ints, frozen
from .._checks import as_floats, listing
from .._labels import Grid, Labels, as_labels

_UNLIMITED = 2**31 - 1


def allowed_cells(allowed: Any, grid: Grid) -> Ints | None:
    """The `cells` of the grid that holds only the allowed pairs."""
    if allowed is None:
        return None
    if _is_sparse(allowed):
        _check_shape(allowed, grid, "allowed")
        stored = allowed.tocoo()
        cells = stored.row.astype(np.intp) * len(grid.cols) + stored.col
        if not (cells[1:] > cells[:-1]).all():
            cells.sort()
            cells = cells[np.diff(cells, prepend=-1) > 0]
    else:
        table = _aligned(allowed, grid, "allowed") if _is_frame(allowed) else allowed
        if getattr(table, "dtype", None) != np.bool_:
            table = as_floats(table, "allowed")
            if len(odd := table[(table != 0) & (table != 1)]):
                raise ValueError(f"allowed must hold only True and False, not {odd[0]}")
        _check_shape(table, grid, "allowed")
        cells = np.flatnonzero(table)
    if not len(cells):
        raise ValueError("allowed has no pair in it")
    return None if len(cells) == len(grid.rows) * len(grid.cols) else frozen(cells)


def as_limits(limits: Any, names: Labels, argument: str) -> Ints:
    """One whole number a name, from one for all, a list, or a mapping or Series by name."""
    if isinstance(limits, Mapping) or hasattr(limits, "iloc"):
        values = [limit for _, limit in limits.items()]
        limits = [values[place] for place in _order(limits.keys(), names, argument)]
    numbers = as_floats(limits, argument)
    if numbers.shape not in ((), (len(names),)):
        raise ValueError(f"{argument} must be one number or {len(names)} of them, not shape {numbers.shape}")
    if len(bad := np.flatnonzero(~((numbers >= 0) & (numbers == np.floor(numbers))))):
        owner = f" for {names[bad[0]]!r}" if numbers.ndim else ""
        raise ValueError(f"{argument} must be a whole number, 0 or more, not {numbers.flat[bad[0]]:g}{owner}")
    return frozen(np.full(len(names), np.minimum(numbers, _UNLIMITED), dtype=np.intp))


def flat_weights(weights: Any, grid: Grid, argument: str) -> Floats:
    """One number per allowed pair, from a flat array, a table, a DataFrame or a sparse matrix."""
    if not isinstance(weights, np.ndarray):
        if _is_sparse(weights):
            _check_shape(weights, grid, argument)
            return as_floats(weights.tocsr()[grid.coordinates()], argument).ravel()
        if _is_frame(weights):
            weights = _aligned(weights, grid, argument)
    array = as_floats(weights, argument)
    if array.shape == (len(grid),):
        return array
    if array.shape != grid.shape:
        raise ValueError(
            f"{argument} must have shape {grid.shape}, or ({len(grid)},) with one number per allowed pair, "
            f"not {array.shape}"
        )
    return array.ravel() if grid.cells is None else array.take(grid.cells)


def _is_sparse(table: Any) -> bool:
    return hasattr(table, "tocoo")


def _is_frame(table: Any) -> bool:
    return hasattr(table, "columns") and hasattr(table, "iloc")


def _check_shape(table: Any, grid: Grid, argument: str) -> None:
    if table.shape != grid.shape:
        raise ValueError(f"{argument} must have shape {grid.shape}, rows by columns, not {table.shape}")


def _aligned(frame: Any, grid: Grid, argument: str) -> Floats:
    rows = _order(frame.index, grid.rows, f"the index of {argument}")
    cols = _order(frame.columns, grid.cols, f"the header of {argument}")
    try:
        table: Floats = frame.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{argument} must hold only numbers: {error}") from None
    return table[np.ix_(rows, cols)]


def _order(given: Any, names: Labels, argument: str) -> Ints:
    """Where each of `names` stands in `given`, which must hold the same names."""
    labels = as_labels(list(given), argument)
    positions = names.positions(labels, argument)
    if missing := [name for name in names if name not in labels]:
        raise ValueError(f"{argument} lacks {listing(missing, len(missing))}")
    return np.argsort(positions)
