"""Observer sets: lists of actions whose feedback, taken together, tells all the solutions apart."""

from ._rank_greedy import rank_greedy
from ._rotation import rotation
from ._set import ObserverSet, Unobservable

__all__ = ["ObserverSet", "Unobservable", "rank_greedy", "rotation"]
