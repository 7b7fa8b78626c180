"""Conformance suites: the built-in oracles and learners all pass them, and you can run them on yours."""

from ._learner import check_learner
from ._oracle import check_oracle

__all__ = ["check_learner", "check_oracle"]
