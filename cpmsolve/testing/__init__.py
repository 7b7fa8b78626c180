"""A conformance suite for oracles: the built-in ones all pass it, and you can run it on yours."""

from ._check import check_oracle

__all__ = ["check_oracle"]
