"""Learn the best combinatorial decision from a little linear feedback."""

from . import observers, oracles
from ._action import Action
from ._feedback import AuditedSum, GroupSums, Linear, SemiBandit, TopItems, TotalReward
from ._game import Game
from ._learners._gcb import GCB
from ._learners._learner import Learner
from ._learners._pege import PEGE, PEGE2
from ._learners._recommendation import Recommendation
from ._learners._search import BestSearch
from ._learners._thompson import Thompson
from ._plots import plot_estimates, plot_feedback
from ._simulation._compare import Comparison, compare
from ._simulation._environments import Bernoulli, Beta, Replay
from ._simulation._simulate import Simulation, simulate
from ._study._explain import Explanation
from ._study._forecast import Forecast, forecast
from ._study._study import Study
from ._study._unasked import ImportSummary
from ._tables import read_allowed, read_table, write_table
from .observers import Unobservable
from .oracles import Infeasible, SolverError, TimeLimit, Unbounded

__all__ = [
    "GCB",
    "PEGE",
    "PEGE2",
    "Action",
    "AuditedSum",
    "Bernoulli",
    "BestSearch",
    "Beta",
    "Comparison",
    "Explanation",
    "Forecast",
    "Game",
    "GroupSums",
    "ImportSummary",
    "Infeasible",
    "Learner",
    "Linear",
    "Recommendation",
    "Replay",
    "SemiBandit",
    "Simulation",
    "SolverError",
    "Study",
    "Thompson",
    "TimeLimit",
    "TopItems",
    "TotalReward",
    "Unbounded",
    "Unobservable",
    "compare",
    "forecast",
    "observers",
    "oracles",
    "plot_estimates",
    "plot_feedback",
    "read_allowed",
    "read_table",
    "simulate",
    "write_table",
]
