"""The terms of the default model. Each is one source of likeness between outcomes."""

from ._base import Effort, Evidence, Offset, Sites, Term, Weights
from ._change_points import ChangePoint, ChangePoints
from ._default import default_terms
from ._drift import Drift
from ._effects import Effect, OwnEffect
from ._kernel import Kernel
from ._low_rank import LowRank

__all__ = [
    "ChangePoint",
    "ChangePoints",
    "Drift",
    "Effect",
    "Effort",
    "Evidence",
    "Kernel",
    "LowRank",
    "Offset",
    "OwnEffect",
    "Sites",
    "Term",
    "Weights",
    "default_terms",
]
