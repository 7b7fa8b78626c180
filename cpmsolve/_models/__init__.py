"""Statistical models of the outcomes' means: the protocol, and the default sum of terms."""

from ._additive import Additive
from ._estimator import require_single_items
from ._protocol import Change, Model, Outlier, Posterior
from ._threads import one_thread

__all__ = ["Additive", "Change", "Model", "Outlier", "Posterior", "one_thread", "require_single_items"]
