"""Rank-greedy selection: keep an action only if it shows something that the others do not."""

from .._problem import Game, require_game
from ._cover import covering_round
from ._probe import Prober
from ._set import ObserverSet, Round
from ._span import SpanSearch
from ._stopwatch import Stopwatch
from ._swap import improved_by_swaps

MAX_DENSE_OUTCOMES = 2000
_MOST_COMPARED = 300  # outcomes; with more, swaps all but always lower β, and finding β takes seconds


def rank_greedy(game: Game, *, time_limit: float | None = None, progress: bool | None = None) -> ObserverSet:
    """Find an observer set for any game, through the oracle and without enumerating solutions.

    For a linear reward it is enough that the rows span the differences of solutions; a non-linear one
    needs full rank. Items that share an outcome are each observed as if they had their own.

    Args:
        game: The game to observe.
        time_limit: Seconds for the search, checked between solves. A set is improved only while time lasts.
            The inversion of its matrix comes on top.
        progress: Whether to show a progress bar. By default, a terminal gets one after two seconds.

    Returns:
        The observer set.

    Raises:
        Unobservable: If the feedback cannot tell the solutions apart.
        TimeLimit: If no set is found in time.
        ValueError: If the game is too large for its feedback.
    """
    require_game(game)
    if not game.n:
        raise ValueError("the game has no outcomes, so there is nothing to observe")
    stopwatch = Stopwatch(time_limit, progress)
    if (sparse := covering_round(Prober(game, stopwatch))) is not None:
        return ObserverSet(sparse)
    if game.n > MAX_DENSE_OUTCOMES:
        raise ValueError(
            f"rank-greedy selection takes at most {MAX_DENSE_OUTCOMES:,} outcomes with this feedback, "
            f"and the game has {game.n:,}: use Learner, which needs no observer set"
        )
    search = SpanSearch(prober := Prober(game, stopwatch))
    search.run()
    proved = prober.proved
    rounds: list[Round] = []
    for observers in improved_by_swaps(prober, search.observers, search.unseen), search.observers:
        if observers and not (rounds and game.n > _MOST_COMPARED):
            # An extreme ignores the known part of an objective; `solution` completes it in the best way.
            completed = [(game.oracle.solution(found.x), rows) for found, rows in observers]
            built = Round.of(game, completed, proved)
            if built.rank >= search.rank:
                rounds.append(built)
    if not rounds:
        raise ValueError(
            "the feedback is too badly scaled to invert: bring the entries of its matrices closer in size"
        )
    return ObserverSet(min(rounds, key=lambda built: built.beta))
