"""Policies, which turn a posterior into a decision, and guards, which wrap a policy to keep a promise."""

from ._protocol import Outlook, Policy, audited

__all__ = ["Outlook", "Policy", "audited"]
