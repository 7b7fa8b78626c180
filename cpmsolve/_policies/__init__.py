"""Policies, which turn a posterior into a decision, and guards, which wrap a policy to keep a promise."""

from ._budget import Budget, Purse, Spending, spend_of
from ._default import default_policy
from ._fallback import Fallback
from ._holdout import Holdout, require_testable
from ._loss_limit import LossLimit
from ._pacing import Paced, still_affordable
from ._protocol import Outlook, Policy, audited
from ._standing import outdated
from ._thompson import ThompsonSampling

__all__ = [
    "Budget",
    "Fallback",
    "Holdout",
    "LossLimit",
    "Outlook",
    "Paced",
    "Policy",
    "Purse",
    "Spending",
    "ThompsonSampling",
    "audited",
    "default_policy",
    "outdated",
    "require_testable",
    "spend_of",
    "still_affordable",
]
