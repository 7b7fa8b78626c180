"""Conformance suites: the built-in oracles, learners and model all pass them, and you can run them on yours."""

from ._learner import check_learner
from ._model import check_model
from ._oracle import check_oracle

__all__ = ["check_learner", "check_model", "check_oracle"]
