"""Learn the best combinatorial decision from a little linear feedback."""

from . import observers, oracles
from ._learners import GCB, PEGE, PEGE2, BaseLearner, BestSearch, Gain, Learner, Recommendation, Thompson
from ._models import Model, Posterior
from ._plots import plot_estimates, plot_feedback
from ._policies import Budget
from ._problem import (
    Action,
    AuditedItems,
    AuditedSum,
    Game,
    GroupSums,
    Linear,
    SemiBandit,
    TopItems,
    TotalReward,
)
from ._simulation._compare import Comparison, compare
from ._simulation._environments import Bernoulli, Beta, Noisy, Replay
from ._simulation._forecast import Forecast, forecast
from ._simulation._simulate import Simulation, simulate
from ._study._imports._import import ImportSummary
from ._study._study import Study
from ._study._views._explain import Explanation
from ._tables import read_allowed, read_table, write_table
from .observers import Unobservable
from .oracles import Infeasible, SolverError, TimeLimit, Unbounded

__all__ = [
    "GCB",
    "PEGE",
    "PEGE2",
    "Action",
    "AuditedItems",
    "AuditedSum",
    "BaseLearner",
    "Bernoulli",
    "BestSearch",
    "Beta",
    "Budget",
    "Comparison",
    "Explanation",
    "Forecast",
    "Gain",
    "Game",
    "GroupSums",
    "ImportSummary",
    "Infeasible",
    "Learner",
    "Linear",
    "Model",
    "Noisy",
    "Posterior",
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
