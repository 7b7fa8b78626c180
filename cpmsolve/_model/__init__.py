"""The terms that learners, simulations and studies share: games, steps, actions and observations."""

from ._action import Action, Asked, Choice, issuer_of, rows_of
from ._feedback import AuditedSum, Feedback, GroupSums, Linear, SemiBandit, TopItems, TotalReward, View
from ._game import Game, checked_means, outcomes_of, require_game
from ._observation import History, Observation
from ._outcomes import Outcomes, positions_in
from ._rows import Rows, offsets
from ._step import Step

__all__ = [
    "Action",
    "Asked",
    "AuditedSum",
    "Choice",
    "Feedback",
    "Game",
    "GroupSums",
    "History",
    "Linear",
    "Observation",
    "Outcomes",
    "Rows",
    "SemiBandit",
    "Step",
    "TopItems",
    "TotalReward",
    "View",
    "checked_means",
    "issuer_of",
    "offsets",
    "outcomes_of",
    "positions_in",
    "require_game",
    "rows_of",
]
