"""β_σ for one block of a stacked feedback matrix: exact where that is cheap, else a proved upper bound.

Write the cube as 1/2 + z/2. Row r then shows its centre plus anything within half its 1-norm, and
2β = max |A s - P z| over sign vectors s and z, where A is the pseudo-inverse with its columns scaled by
those norms and P is the projection on the rows. The norm is convex, so vertices are enough.
"""

import numpy as np

from ..oracles._toolkit import Floats

_MOST_SIGNS = 14  # enumeration takes 2 ** (this - 1) vertices
_MOST_EIGENVECTORS = 300  # a larger block gets only its leading ones, and less tuning


def squared_beta(
    block: Floats, inverse: Floats, projection: Floats, most_signs: int = _MOST_SIGNS
) -> tuple[float, bool]:
    """β², and whether it is exact. No more than `most_signs` signs are enumerated."""
    height, width = block.shape
    if _is_leave_one_out(block):
        return float(width * (width**2 // 4)), True
    noise = inverse * np.abs(block).sum(axis=1)
    both = np.hstack([noise, projection])
    if width == 1:
        return _by_coordinate(both), True
    if height <= most_signs and round(projection.trace()) == width:
        # P is the identity, so each coordinate of z simply opposes that of A s.
        return float(np.square(np.abs(_sign_vectors(height) @ noise.T) + 1).sum(axis=1).max()) / 4, True
    if height + width <= most_signs:
        return float(np.square(_sign_vectors(height + width) @ both.T).sum(axis=1).max()) / 4, True
    return min(_by_coordinate(both), _by_eigenvalue(both)) * (1 + 1e-9), False


def _is_leave_one_out(block: Floats) -> bool:
    """Ones with a single zero in each row and column: the supplement's block, up to order."""
    zero = block == 0
    return bool(
        (zero | (block == 1)).all() and (zero.sum(axis=0) == 1).all() and (zero.sum(axis=1) == 1).all()
    )


def _sign_vectors(length: int) -> Floats:
    """Half of them: a vector and its negative give the same norm."""
    return 1.0 - 2.0 * (np.arange(2 ** (length - 1))[:, None] >> np.arange(length) & 1)


def _by_coordinate(matrix: Floats) -> float:
    """Let every coordinate take its own worst signs."""
    return float(np.square(np.abs(matrix).sum(axis=1)).sum()) / 4


def _by_eigenvalue(matrix: Floats) -> float:
    """|B s|² <= λ_max(B D⁻¹ Bᵀ) trace(D) for any positive diagonal D: the dual of the max-cut relaxation.

    Every D gives a valid bound. The loop moves weight to the columns that feed the top eigenvectors.
    """
    from scipy.linalg import eigh

    weights = np.linalg.norm(matrix, axis=0)
    matrix, weights = matrix[:, weights > 0], weights[weights > 0]
    bound = np.inf
    size = len(matrix)
    for _ in range(12 if size <= _MOST_EIGENVECTORS else 2):
        scaled = matrix / np.sqrt(weights)
        top = None if size <= _MOST_EIGENVECTORS else (size - 50, size - 1)
        eigenvalues, eigenvectors = eigh(scaled @ scaled.T, subset_by_index=top)
        bound = min(bound, eigenvalues[-1] * weights.sum())
        leading = eigenvectors * (eigenvalues / eigenvalues[-1]) ** 4
        wanted = np.linalg.norm(leading.T @ matrix, axis=0)
        weights = np.sqrt(weights * (wanted + 1e-6 * wanted.max()))
    return float(bound) / 4
