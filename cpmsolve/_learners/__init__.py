"""The learners: their common base, those that explore in rounds, and those that adapt to a belief."""

from ._adaptive._account import Gain
from ._adaptive._bayesian import BayesianLearner, as_played, as_prior
from ._adaptive._learner import Learner
from ._adaptive._thompson import Thompson
from ._base import BaseLearner, as_generator, built
from ._clock import Clock, day_of, is_date
from ._ledger import Books, Ledger, Pending, action_id
from ._recommendation import Recommendation
from ._rounds._base import RoundLearner, require_adaptive, skip_ahead
from ._rounds._gcb import GCB
from ._rounds._pege import PEGE, PEGE2
from ._rounds._search import BestSearch

__all__ = [
    "GCB",
    "PEGE",
    "PEGE2",
    "BaseLearner",
    "BayesianLearner",
    "BestSearch",
    "Books",
    "Clock",
    "Gain",
    "Learner",
    "Ledger",
    "Pending",
    "Recommendation",
    "RoundLearner",
    "Thompson",
    "action_id",
    "as_generator",
    "as_played",
    "as_prior",
    "built",
    "day_of",
    "is_date",
    "require_adaptive",
    "skip_ahead",
]
