"""What a learner may claim: intervals, gap bounds and gains."""

from ._anytime import anytime_score
from ._baseline import StandingBaseline, same_oracle, solution_in_step
from ._experiment import Experiment, shows_total
from ._gain import Gain, believed_gain, lead_of
from ._gap import BelievedGap, draws_for
from ._intervals import Intervals
from ._lead import Lead
from ._totals import Totals

__all__ = [
    "BelievedGap",
    "Experiment",
    "Gain",
    "Intervals",
    "Lead",
    "StandingBaseline",
    "Totals",
    "anytime_score",
    "believed_gain",
    "draws_for",
    "lead_of",
    "same_oracle",
    "shows_total",
    "solution_in_step",
]
