"""A study as one web page that needs nothing else."""

from ._page import write_report

__all__ = ["write_report"]
