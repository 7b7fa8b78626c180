"""The terms that learners, simulations and studies share: games, steps, actions and observations."""

from ._action import Action, Asked, Choice, Items, Scores
from ._by_name import FeatureTable, Guesses
from ._feature_tables import as_features
from ._features import ColumnType, Features
from ._feedback import (
    AuditedItems,
    AuditedSum,
    Feedback,
    Linear,
    SemiBandit,
    TopItems,
    TotalReward,
    View,
)
from ._game import Game, checked_means, require_alike, require_game
from ._groups import GroupSums
from ._observation import Cancellation, Event, History, Observation, Played, features_in
from ._outcomes import FEATURES, Kind, Lines, Outcomes, kind_of_labels, positions_in
from ._rows import Rows, offsets
from ._step import Step, tie_break
from ._telling import as_amounts, as_ran, as_solution, observed, told

__all__ = [
    "FEATURES",
    "Action",
    "Asked",
    "AuditedItems",
    "AuditedSum",
    "Cancellation",
    "Choice",
    "ColumnType",
    "Event",
    "FeatureTable",
    "Features",
    "Feedback",
    "Game",
    "GroupSums",
    "Guesses",
    "History",
    "Items",
    "Kind",
    "Linear",
    "Lines",
    "Observation",
    "Outcomes",
    "Played",
    "Rows",
    "Scores",
    "SemiBandit",
    "Step",
    "TopItems",
    "TotalReward",
    "View",
    "as_amounts",
    "as_features",
    "as_ran",
    "as_solution",
    "checked_means",
    "features_in",
    "kind_of_labels",
    "observed",
    "offsets",
    "positions_in",
    "require_alike",
    "require_game",
    "tie_break",
    "told",
]
