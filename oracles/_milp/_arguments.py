"""From the arguments of `scipy.optimize.milp` to a checked `Problem`."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import NO_INDICES, Floats, Ints
from .._checks import as_floats
from .._labelled import as_pandas, is_frame, is_mapping, is_series, is_sparse
from .._labels import Labels, as_labels
from ._alignment import Alignment
from ._problem import Problem
from ._source import open_ends

if TYPE_CHECKING:
    from scipy.sparse import sparray

_HUGE = 1e20  # from here on, solvers and model files take a number for infinite
FIXED_SLACK = 1e-5  # how far from whole an integer variable may be that was fixed where a solver left it

_Block: TypeAlias = "tuple[Floats | sparray, Floats, Floats]"  # a matrix, and its rows' limits


def as_problem(
    constraints: object,
    integrality: ArrayLike | None,
    bounds: object,
    objective: ArrayLike | None,
    unknown: Iterable[Hashable] | None,
    names: Iterable[Hashable] | None,
) -> tuple[Problem, Labels, ArrayLike | None, Iterable[Hashable] | None]:
    """The problem, the variables' names, and `objective` and `unknown` in the variables' order."""
    variables = None if names is None else as_labels(names, "names")
    order = Alignment(variables)
    blocks = [_block(each, order) for each in _listed(constraints)]
    low, high = (order.numbers(side, "bounds") for side in _pair(bounds))
    objective, integrality = order.numbers(objective, "objective"), order.numbers(integrality, "integrality")
    sizes = [block[0].shape[1] for block in blocks] + ([] if variables is None else [len(variables)])
    sizes += sorted(
        (np.size(each) for each in (objective, integrality, low, high) if np.ndim(each)), reverse=True
    )
    if not sizes:
        raise ValueError("constraints is empty, and no other argument says how many variables there are")
    n = sizes[0]
    if other := [block[0].shape[1] for block in blocks if block[0].shape[1] != n]:
        raise ValueError(f"constraints must all have the same number of columns, not {n} and {other[0]}")
    variables = Labels(range(n)) if variables is None else variables
    if len(variables) != n:
        raise ValueError(f"names has {len(variables)} entries, but there are {n} variables")

    matrix, row_lower, row_upper = _stacked(blocks, n)
    if len(bad := np.flatnonzero(~(np.abs(matrix.data) < _HUGE))):
        raise ValueError(
            f"constraints must have finite coefficients below {_HUGE}, "
            f"not {matrix.data[bad[0]]} for variable {variables[matrix.indices[bad[0]]]!r}"
        )
    kinds = one_each(0 if integrality is None else integrality, variables, "integrality")
    if len(bad := np.flatnonzero(kinds != np.clip(np.rint(kinds), 0, 3))):
        raise ValueError(f"integrality must be 0, 1, 2 or 3, not {kinds[bad[0]]:g} for {variables[bad[0]]!r}")
    integer = kinds % 2 == 1
    lower, upper = (_infinite(one_each(side, variables, "bounds")) for side in (low, high))
    slack = np.where(lower == upper, FIXED_SLACK, 1e-9)[integer]
    lower[integer], upper[integer] = np.ceil(lower[integer] - slack) + 0.0, np.floor(upper[integer] + slack)
    problem = Problem(matrix, row_lower, row_upper, lower, upper, integer)
    problem = _with_switches(problem, np.flatnonzero(kinds >= 2), variables)
    return problem, variables, objective, order.mask(unknown, "unknown")


def one_each(values: object, labels: Labels, name: str, *, finite: bool = False) -> Floats:
    """A new array with a number for each label, from that or from one number for all."""
    array = as_floats(values, name)
    if array.shape not in ((), (1,), (len(labels),)):
        raise ValueError(f"{name} must be one number or {len(labels)} of them, not of shape {array.shape}")
    array = np.broadcast_to(array, len(labels)).copy()
    if np.isnan(array).any():
        raise ValueError(f"{name} has NaN or None for {labels[np.argmax(np.isnan(array))]!r}")
    if finite and np.isinf(array).any():
        raise ValueError(f"{name} must be finite, but is not for {labels[np.argmax(np.isinf(array))]!r}")
    return array


def as_columns(unknown: object, variables: Labels) -> Ints:
    """The positions of the unknown variables, from indices, a mask or names, in the order given."""
    if unknown is None:
        return np.arange(len(variables))
    if isinstance(unknown, str | set | frozenset) or not isinstance(unknown, Iterable):
        raise TypeError(f"unknown must be a list of indices or names in order, or a mask, not {unknown!r}")
    listed = list(unknown)
    if any(each is np.ma.masked for each in listed):
        raise ValueError("unknown has masked entries")
    if listed and all(isinstance(each, bool | np.bool_) for each in listed):
        if len(listed) != len(variables):
            raise ValueError(f"unknown is a mask of {len(listed)}, but there are {len(variables)} variables")
        columns = np.flatnonzero(listed)
    elif all(isinstance(each, int | np.integer) for each in listed):
        if outside := [each for each in listed if not 0 <= each < len(variables)]:
            raise ValueError(
                f"unknown has index {outside[0]}, but variables run from 0 to {len(variables) - 1}"
            )
        columns = np.array(listed, dtype=np.intp)
    else:
        columns = variables.positions(listed, "unknown")
    if len(variables) and not len(columns):
        raise ValueError("unknown is empty")
    return columns


def _listed(constraints: object) -> list[object]:
    if constraints is None:
        return []
    if not isinstance(constraints, list | tuple):
        return [constraints]
    several = all(hasattr(each, "lb") or _is_triple(each) for each in constraints)
    return list(constraints) if several else [constraints]


def _is_triple(value: object) -> bool:
    """Tell (A, lb, ub) from a matrix or from limits that are written as tuples."""
    if not isinstance(value, tuple | list) or len(value) != 3:
        return False
    return isinstance(value[0], tuple | list) or is_mapping(value[0]) or np.ndim(value[0]) > 0


def _block(constraint: Any, order: Alignment) -> _Block:
    if all(hasattr(constraint, field) for field in ("A", "lb", "ub")):
        constraint = constraint.A, constraint.lb, constraint.ub
    if not isinstance(constraint, tuple | list) or len(constraint) != 3:
        raise TypeError(
            "constraints must be a LinearConstraint, a tuple (A, lb, ub) or a list of these, not "
            f"{constraint!r:.60}; MILP.from_file and MILP.from_model take files and models"
        )
    matrix, *limits = constraint
    name, down = "the matrix in constraints", Alignment(None)
    if is_frame(matrix := as_pandas(matrix)):
        down = Alignment.of_index(matrix.index)
        matrix = order.columns(matrix, name)
    elif isinstance(matrix, list | tuple) and any(is_series(row) or is_mapping(row) for row in matrix):
        matrix = [order.numbers(row, name) for row in matrix]
    if not is_sparse(matrix):
        matrix = np.atleast_2d(as_floats(order.numbers(matrix, name), name))
    if matrix.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions, not shape {matrix.shape}")
    rows, name = Labels(range(matrix.shape[0])), "a row limit in constraints"
    lower, upper = (_infinite(one_each(down.numbers(side, name), rows, name)) for side in limits)
    return matrix, lower, upper


def _stacked(blocks: list[_Block], n: int) -> tuple[sparray, Floats, Floats]:
    """A new matrix, and its rows' limits. A problem may be built anew for each step, so this is lean."""
    from scipy import sparse

    parts = [(np.empty(0), NO_INDICES, np.zeros(1, np.intp))]  # values, columns, and each row's count of them
    for matrix, _, _ in blocks:
        if not isinstance(matrix, np.ndarray):
            matrix = matrix.tocsr()
            parts.append((matrix.data, matrix.indices, np.diff(matrix.indptr)))
        else:
            rows, across = np.divmod(np.flatnonzero(matrix != 0), max(n, 1))
            parts.append((matrix[rows, across], across, np.bincount(rows, minlength=len(matrix))))
    values, columns, counts = map(np.concatenate, zip(*parts, strict=True))
    data, starts = as_floats(values, "the matrix in constraints"), counts.cumsum()
    stacked = sparse.csr_array((data, columns, starts), shape=(len(starts) - 1, n))
    stacked.sum_duplicates()
    stacked.eliminate_zeros()
    lower, upper = (np.concatenate([[], *(block[side] for block in blocks)]) for side in (1, 2))
    return stacked, lower, upper


def _pair(bounds: Any) -> tuple[Any, Any]:
    if bounds is None:
        return 0, math.inf
    if hasattr(bounds, "lb"):
        return bounds.lb, bounds.ub
    try:
        low, high = bounds
    except (TypeError, ValueError):
        raise TypeError(f"bounds must be a Bounds or a pair (lower, upper), not {bounds!r:.80}") from None
    return open_ends(low, high)


def _infinite(limits: Floats) -> Floats:
    return np.where(np.abs(limits) < _HUGE, limits, np.copysign(math.inf, limits))


def _with_switches(problem: Problem, semi: Ints, variables: Labels) -> Problem:
    """A semi-continuous variable is 0 or within its bounds: add a 0/1 variable that multiplies them."""
    from scipy import sparse

    if not len(semi):
        return problem
    low, high = problem.lower[semi], problem.upper[semi]
    if len(bad := semi[~np.isfinite(high - low)]):
        raise ValueError(f"bounds must be finite for the semi-continuous variable {variables[bad[0]]!r}")
    chosen = sparse.eye_array(len(variables), format="csr")[semi]
    blocks = [[problem.matrix, None], [chosen, sparse.diags_array(-low)], [-chosen, sparse.diags_array(high)]]
    matrix = sparse.block_array(blocks, format="csr")
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    lower, upper = np.append(problem.lower, np.zeros(len(semi))), np.append(problem.upper, np.ones(len(semi)))
    lower[semi], upper[semi] = np.minimum(low, 0), np.maximum(high, 0)
    row_lower = np.append(problem.row_lower, np.zeros(2 * len(semi)))
    row_upper = np.append(problem.row_upper, np.full(2 * len(semi), math.inf))
    named = [f"{name} is 0 or within its bounds" for name in variables.take(semi)] * 2
    integer = np.append(problem.integer, np.ones(len(semi), bool))
    row_names = dict(enumerate(named, len(problem.row_lower)))
    return Problem(matrix, row_lower, row_upper, lower, upper, integer, row_names=row_names)
