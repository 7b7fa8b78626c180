"""Conformance suites: the built-in oracles and learners all pass them, and you can run them on yours."""

from ._check import check_oracle
from ._learner import check_learner

__all__ = ["check_learner", "check_oracle"]
