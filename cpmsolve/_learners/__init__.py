"""The learners: their common base, those that explore in rounds, and those that adapt to a belief."""

from .._evidence import Gain
from .._policies import Budget
from ._adaptive._bayesian import BayesianLearner
from ._adaptive._learner import Learner
from ._adaptive._thompson import Thompson
from ._base import BaseLearner, Options, as_generator, built, changes_nothing, is_saved
from ._baseline import as_played
from ._clock import Clock, Time, day_of, is_date, moment_of
from ._ledger import Ledger, Pending, action_id, as_previous, as_used, counts_changes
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
    "Budget",
    "Clock",
    "Gain",
    "Learner",
    "Ledger",
    "Options",
    "Pending",
    "Recommendation",
    "RoundLearner",
    "Thompson",
    "Time",
    "action_id",
    "as_generator",
    "as_played",
    "as_previous",
    "as_used",
    "built",
    "changes_nothing",
    "counts_changes",
    "day_of",
    "is_date",
    "is_saved",
    "moment_of",
    "require_adaptive",
    "skip_ahead",
]
