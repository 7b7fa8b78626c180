"""Statistical models: the protocol, and the default model as a sum of terms."""

from ._protocol import Change, Model, Outlier, Posterior

__all__ = ["Change", "Model", "Outlier", "Posterior"]
