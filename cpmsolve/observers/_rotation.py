"""The rotation construction for audited matchings (appendix B of the paper's supplement), for any shape."""

import numpy as np

from .._problem import Game, Rows, Step, require_game
from ..oracles._toolkit import Ints, solution_of
from ._inverse import require_room
from ._set import ObserverSet, Round


def rotation(game: Game) -> ObserverSet:
    """Build observers for audited matchings.

    Rotation splits the pairs into max(N, M) complete matchings. Each is played once per pair for sums,
    and once per s pairs for items.

    Args:
        game: One with `AuditedSum(s)` or `AuditedItems(s)` on N x M matchings, where 1 <= s < min(N, M).

    Returns:
        The observer set.

    Raises:
        ValueError: If the game is of another kind, or the set would be too large.
    """
    require_game(game)
    grid, view = game.oracle.grid, Step(game).view
    if (obstacle := rotation_obstacle(game)) or grid is None or (s := view.audit_size) is None:
        raise ValueError(f"rotation {obstacle}: use rank_greedy")
    require_room(game.n * (2 if view.itemised else s + 1))
    matchings = _disjoint_matchings(*grid.shape, group=s + 1)
    solutions = [solution_of(grid, pairs, 0.0) for pairs in matchings]
    if view.itemised:
        places = np.arange(matchings.shape[1])
        groups = in_groups(places, places, s)
        plays, rows = np.arange(len(matchings)).repeat(len(groups)), Rows.each(matchings[:, groups].ravel())
        return ObserverSet(Round(game, solutions, plays, rows, np.arange(len(plays) + 1) * s))
    plays = np.arange(len(matchings)).repeat(matchings.shape[1])
    audits = matchings[:, audits_within(matchings.shape[1], s)].reshape(game.n, s)
    if s == 1:  # in the outcomes' own order, which makes the matrix the identity
        order = np.argsort(audits[:, 0])
        plays, audits = plays[order], audits[order]
    return ObserverSet(Round(game, solutions, plays, audit_rows(audits), np.arange(game.n + 1)))


def rotation_obstacle(game: Game) -> str | None:
    """Why rotation does not apply, if it does not."""
    oracle, grid, s = game.oracle, game.oracle.grid, Step(game).view.audit_size
    if s is None:
        return "needs AuditedSum or AuditedItems feedback"
    limits = (getattr(oracle, side, np.zeros(1)) for side in ("capacity", "demand"))
    if grid is None or not all((limit == 1).all() for limit in limits):
        return "needs an assignment with a capacity and a demand of 1"
    height, width = grid.shape
    if height != width and np.any(getattr(oracle, "min_capacity" if height > width else "min_demand", 0)):
        return "needs the longer side to have no minimum, as each matching leaves some of it out"
    if game.n < height * width or not oracle.ranges[1].all():
        return "needs every pair to be allowed"
    if s >= min(grid.shape):
        return f"needs s below {min(grid.shape)}, the size of a matching, and s = {s} is too large"
    return None


def audits_within(size: int, s: int) -> Ints:
    """`size` audits of s places each that determine all `size` places of one solution. Needs size > s, or s = 1.

    A block of s + 1 places is audited s + 1 times, leaving each out in turn. A place left over is
    audited once, together with s - 1 places of a block.
    """
    if s == 1:
        return np.arange(size)[:, None]
    blocks, left_over = divmod(size, s + 1)
    in_blocks = (np.arange(blocks)[:, None, None] * (s + 1) + leave_one_out(s + 1)).reshape(-1, s)
    extra = np.arange(left_over)[:, None]
    helpers = extra % blocks * (s + 1) + (extra // blocks + np.arange(s - 1)) % (s + 1)
    return np.vstack([in_blocks, np.hstack([helpers, len(in_blocks) + extra])])


def in_groups(new: Ints, items: Ints, s: int) -> Ints:
    """The fewest sorted groups of s that hold all of `new`. The last is filled up from the other `items`."""
    spare = np.setdiff1d(items, new[len(new) - len(new) % s :], assume_unique=True)
    return np.sort(np.append(new, spare[: -len(new) % s]).reshape(-1, s), axis=1)


def leave_one_out(size: int) -> Ints:
    """Row i holds every place but i."""
    return np.nonzero(~np.eye(size, dtype=bool))[1].reshape(size, size - 1)


def audit_rows(audits: Ints) -> Rows:
    count, s = audits.shape
    return Rows(np.arange(count + 1) * s, np.sort(audits, axis=1).ravel(), np.ones(count * s))


def _disjoint_matchings(rows: int, cols: int, group: int) -> Ints:
    """Sorted outcome indices, a matching a row. Where `group` divides both sides, it pairs group with group."""
    short, long = sorted((rows, cols))
    if short % group or long % group:
        group = 1
    between, within = np.divmod(np.arange(long)[:, None], group)
    own = np.arange(short)
    partner = (own // group + between) % (long // group) * group + (own + within) % group
    return np.sort(own * cols + partner if rows <= cols else partner * cols + own, axis=1)
