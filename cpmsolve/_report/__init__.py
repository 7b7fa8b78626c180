"""What a study has found, in plain words: as a few sentences, and as one web page that needs nothing else."""

from ._facts import Facts
from ._findings import findings_of
from ._page import write_report

__all__ = ["Facts", "findings_of", "write_report"]
