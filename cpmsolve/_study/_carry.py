"""What was learned in earlier versions of a game, put in the terms of another, by name."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._game import Game
from .._rows import Rows
from ..oracles._arrays import Floats, Ints
from ..oracles._labels import Labels
from ._log import Log, Sums

_RIDGE = 1e-6  # only to settle the directions that no row sees


def positions_in(labels: Labels, names: Any) -> Ints:
    """-1 for a name that is missing."""
    return np.array([-1 if (found := labels.find(name)) is None else found for name in names], dtype=np.intp)


def renumbered(log: Log, sums: Sums, game: Game, version: int) -> tuple[Rows, dict[int, Any]]:
    """The rows by position in `game`, with -1 for an outcome that it lacks; and those outcomes' names, by entry."""
    indices, games = sums.rows.indices.copy(), sums.games[sums.rows.row_of_entry]
    missing: dict[int, Any] = {}
    for old in np.unique(games[games != version]).tolist():
        entries = np.flatnonzero(games == old)
        distinct, which = np.unique(indices[entries], return_inverse=True)
        names = log.outline(old).oracle.labels.take(distinct)
        indices[entries] = positions_in(game.oracle.labels, names)[which]
        gone = indices[entries] < 0
        missing |= {entry: names[i] for entry, i in zip(entries[gone].tolist(), which[gone], strict=True)}
    return Rows(sums.rows.indptr, indices, sums.rows.data), missing


def translated(log: Log, sums: Sums, game: Game, version: int) -> tuple[Rows, Floats]:
    """Sums over the outcomes of `game`. One that has left is taken off its sums, at its last estimate."""
    rows, missing = renumbered(log, sums, game, version)
    y = sums.y
    if missing:
        departed, means = log.departed(), np.zeros(len(rows.indices))
        # An undirected edge may have been named from its other end when it left.
        means[list(missing)] = [
            departed[name if name in departed else (name[1], name[0], *name[2:])] for name in missing.values()
        ]
        y = y - rows.add_up(rows.data * means)
        kept = rows.indices >= 0
        rows = Rows.from_entries(len(rows), rows.row_of_entry[kept], rows.indices[kept], rows.data[kept])
    telling = np.flatnonzero(rows.sizes)
    return rows.take(telling), y[telling]


def least_squares(rows: Rows, y: Floats, game: Game) -> Floats:
    """The means that fit best, nearest to the middle of the bounds."""
    from scipy.sparse.linalg import lsqr

    if not len(rows):
        return game._middle
    shift = lsqr(rows.sparse(game.n), y - rows @ game._middle, _RIDGE, atol=1e-10, btol=1e-10)[0]
    return np.asarray(game._middle + shift)
