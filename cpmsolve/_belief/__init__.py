"""A belief about the means of named outcomes, which learns its own scales, noise and drift from the feedback."""

from ._belief import Belief
from ._changes import Change, changes_in
from ._items import Catalogue
from ._prediction import Prediction
from ._threads import one_thread
from ._tuning import TUNING

__all__ = ["TUNING", "Belief", "Catalogue", "Change", "Prediction", "changes_in", "one_thread"]
