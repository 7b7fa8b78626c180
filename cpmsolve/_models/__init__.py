"""Statistical models of the outcomes' means: the protocol, and the default sum of terms."""

from ._protocol import Change, Model, Posterior

__all__ = ["Change", "Model", "Posterior"]
