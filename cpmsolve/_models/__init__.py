"""Statistical models of the outcomes' means: the protocol, and the default sum of terms."""

from ._protocol import Change, Model, Outlier, Posterior

__all__ = ["Change", "Model", "Outlier", "Posterior"]
