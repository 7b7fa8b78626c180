"""The pseudo-inverse of a stacked feedback matrix, block by block."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._problem import Rows, offsets
from ..oracles._toolkit import NO_INDICES, Bools, Floats, Ints
from ._beta import squared_beta

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_ENTRIES = 30_000_000
_WORTH_QR = 100  # rows


class Inverse(NamedTuple):
    matrix: csr_array
    identified: Bools  # the outcomes whose own mean the rows determine
    rank: int
    beta: float
    beta_is_exact: bool


def invert(rows: Rows, n: int) -> Inverse:
    """A million observers have only a few distinct blocks, so each of those is inverted once."""
    from scipy.sparse import csr_array

    identified = np.zeros(n, dtype=bool)
    rank, beta_squared, exact = 0, 0.0, True
    values, outcomes, readings = [np.empty(0)], [NO_INDICES], [NO_INDICES]
    for block, block_rows, block_cols in _blocks(rows, n):
        inverse = _pseudo_inverse(block)
        projection = inverse @ block
        identified[block_cols] = projection.diagonal() > 1 - 1e-9
        rank += len(block_cols) * round(projection.trace())
        one, is_exact = squared_beta(block, inverse, projection)
        beta_squared += len(block_cols) * one  # independent blocks add in squares
        exact &= is_exact
        col, row = np.nonzero(np.abs(inverse) > 1e-14 * np.abs(inverse).max())
        values.append(np.tile(inverse[col, row], len(block_cols)))
        outcomes.append(block_cols[:, col].ravel())
        readings.append(block_rows[:, row].ravel())
    entries = np.concatenate(values), (np.concatenate(outcomes), np.concatenate(readings))
    return Inverse(csr_array(entries, shape=(n, len(rows))), identified, rank, math.sqrt(beta_squared), exact)


def require_room(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise ValueError(
            f"the observer set needs {entries:,} matrix entries, and the limit is {MAX_ENTRIES:,}: "
            "use Learner, which needs no observer set"
        )


def _pseudo_inverse(block: Floats) -> Floats:
    if _WORTH_QR <= len(block) <= block.shape[1]:  # independent rows need no singular values
        from scipy.linalg import solve_triangular

        q, r = np.linalg.qr(block.T)
        if r.diagonal().all():
            inverse: Floats = solve_triangular(r, q.T).T
            if np.linalg.norm(block) * np.linalg.norm(inverse) < 1e9:  # a bound on the condition number
                return inverse
    return np.asarray(np.linalg.pinv(block, rtol=1e-11), dtype=np.float64)


def _blocks(rows: Rows, n: int) -> Iterator[tuple[Floats, Ints, Ints]]:
    """Each distinct diagonal block, with the rows and the columns of all its copies."""
    from scipy.sparse.csgraph import connected_components

    m = len(rows)
    links = Rows(np.pad(rows.indptr, (0, n), mode="edge"), rows.indices + m, rows.data).sparse(m + n)
    count, part = connected_components(links, directed=False)
    heights, widths = np.bincount(part[:m], minlength=count), np.bincount(part[m:], minlength=count)
    require_room(int(heights @ widths))
    rows_by_part, first_row = np.argsort(part[:m], kind="stable"), offsets(heights)
    cols_by_part, first_col = np.argsort(part[m:], kind="stable"), offsets(widths)
    place_in_part = np.empty(n, dtype=np.intp)
    place_in_part[cols_by_part] = np.arange(n) - first_col[:-1].repeat(widths)

    for parts in _equal_keys(heights * (n + 1) + widths):
        height, width = heights[parts[0]], widths[parts[0]]
        if not height or not width:
            continue
        block_rows = rows_by_part[first_row[parts, None] + np.arange(height)]
        block_cols = cols_by_part[first_col[parts, None] + np.arange(width)]
        taken = rows.take(block_rows.ravel())
        renumbered = Rows(taken.indptr, place_in_part[taken.indices], taken.data)
        blocks = renumbered.dense(width).reshape(len(parts), -1)
        for copies in _equal_keys(blocks.view(f"V{blocks[0].nbytes}").ravel()):
            yield blocks[copies[0]].reshape(height, width), block_rows[copies], block_cols[copies]


def _equal_keys(keys: np.ndarray) -> list[Ints]:
    """The positions of each distinct key."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    return np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1)
