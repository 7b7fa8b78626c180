"""The user's scikit-learn estimator, whose forecasts are one more term of the default model."""

from ._forecaster import Forecaster, require_single_items

__all__ = ["Forecaster", "require_single_items"]
