"""From a learner's options to its model."""

from __future__ import annotations

import copy
import math
from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np

from ..._models import Additive, Model, require_single_items
from ..._problem import FeatureTable, Game, Guesses, Outcomes, Step
from ...oracles import Oracle, Solution
from ...oracles._toolkit import Table, as_number

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


def model_for(
    standing: Step,
    model: Model | None,
    *,
    prior: Guesses | None,
    features: Table | None,
    baseline: Solution | None,
    half_life: float | timedelta | None,
    estimator: BaseEstimator | None,
    horizon: int | None = None,
) -> Model:
    """The default model with these options, or a copy of the user's own, which can take none of them."""
    if model is not None:
        options = {"prior": prior, "features": features, "half_life": half_life, "estimator": estimator}
        return _own(model, [name for name, value in options.items() if value is not None])
    if estimator is not None:
        require_single_items(standing)
    marks = None
    if baseline is not None:  # how much use it makes of each item, up to 1, as a sign of a good outcome
        marks = standing.sign * baseline.x / (np.abs(baseline.amounts).max(initial=0) or 1)
    return Additive(
        standing.outcomes,
        prior=prior,
        features=None if features is None else FeatureTable(features, standing.outcomes),
        baseline=marks,
        half_life=_in_steps(half_life),
        horizon=horizon,
        estimator=estimator,
    )


def _own(model: Model, options: list[str]) -> Model:
    if not isinstance(model, Model):
        raise TypeError(f"model must be an instance of a subclass of cpmsolve.Model, not {model!r}")
    if options:
        raise ValueError(f"{options[0]} is an option of the default model, so it cannot go with `model`")
    # Runs and handles must not share what they learn. Games never change, and may hold a solver.
    shared = {id(each): each for each in vars(model).values() if isinstance(each, Game | Outcomes | Oracle)}
    return copy.deepcopy(model, shared)


def _in_steps(half_life: float | timedelta | None) -> float | None:
    """Where the clock follows the calendar, a day is a step."""
    if isinstance(half_life, timedelta):
        half_life = half_life / timedelta(days=1)
    if half_life is None or (isinstance(half_life, float) and half_life == math.inf):
        return half_life
    return as_number(half_life, "half_life")
