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
    "Game",
    "GroupSums",
    "Infeasible",
    "Learner",
    "Linear",
    "Recommendation",
    "Replay",
    "SemiBandit",
    "Simulation",
    "SolverError",
    "Thompson",
    "TimeLimit",
    "TopItems",
    "TotalReward",
    "Unbounded",
    "Unobservable",
    "compare",
    "observers",
    "oracles",
    "plot_estimates",
    "plot_feedback",
    "read_allowed",
    "read_table",
    "simulate",
    "write_table",
]
