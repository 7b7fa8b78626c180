"""Any scikit-learn regressor, classifier or pipeline, as a way from examples to forecasts that never raises."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from ...oracles._toolkit import Floats
from ._examples import Examples, Tables, complete, conformed, taken
from ._inputs import Inputs

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from ._inputs import Matrix

FEWEST = 5  # examples for a fit: as many as the neighbours that scikit-learn takes by default
_TRIAL = 20  # examples on which a new fit must give sane forecasts


class Estimator:
    """A seeded clone of the user's estimator. It notes the first failure of any fit that is made from it.

    Raises:
        TypeError: If `given` is no estimator.
    """

    def __init__(self, given: Any, inputs: Inputs) -> None:
        if isinstance(given, type) or not (hasattr(given, "fit") and hasattr(given, "predict")):
            raise TypeError(
                "estimator must be a scikit-learn regressor, classifier or pipeline, such as "
                f"RandomForestRegressor(), not {given!r}"
            )
        from sklearn.base import clone, is_classifier

        self._template, self._inputs = clone(given, safe=False), inputs
        if hasattr(given, "get_params"):
            unset = [name for name, value in self._template.get_params().items() if value is None]
            if seeds := [name for name in unset if name.rpartition("__")[2] == "random_state"]:
                self._template.set_params(**dict.fromkeys(seeds, 0))
        self.classifies = hasattr(given, "predict_proba") or (
            hasattr(given, "__sklearn_tags__") and is_classifier(given)
        )
        self._failure: str | None = None
        self._warned = False

    def fitted(self, examples: Examples) -> BaseEstimator | None:
        """None if there is too little to learn from, or it fails. One that refuses gaps gets the rows without."""
        if len(examples) < FEWEST or not np.ptp(examples.y):
            return None
        try:
            return self._fit(examples)
        except Exception as error:
            self._note(error)
        whole = complete(examples.tables)
        return None if whole.all() else self.fitted(examples.take(np.flatnonzero(whole)))

    def forecasts(self, fitted: BaseEstimator, tables: Tables, trained_on: Examples) -> Floats:
        """One for each row, in the unit of the examples, or NaN where it gives none."""
        tables = tuple(map(conformed, tables, trained_on.tables))
        try:
            return self._predict(fitted, tables)
        except Exception as error:
            self._note(error)
        forecasts, whole = np.full(len(tables[0]), np.nan), np.flatnonzero(complete(tables))
        if 0 < len(whole) < len(forecasts):
            forecasts[whole] = self.forecasts(fitted, taken(tables, whole), trained_on)
        return forecasts

    def warn_of_failure(self) -> None:
        """Once. It is not done while learning, where a filter that makes warnings errors would lose a report."""
        if self._failure is not None and not self._warned:
            self._warned = True
            warnings.warn(
                f"the estimator failed with {self._failure}\nNo feedback is lost: the learner does without its "
                "forecasts wherever it fails, and keeps trying it. This is said only once.",
                stacklevel=2,
            )

    def _note(self, error: Exception) -> None:
        self._failure = self._failure or f"{type(error).__name__}: {error}"

    def _fit(self, examples: Examples) -> BaseEstimator:
        from sklearn import config_context
        from sklearn.base import clone

        estimator, argument = clone(self._template, safe=False), _weight_argument(self._template)
        rows = examples
        if self.classifies:
            rows = _split(examples) if argument else _rounded(examples)
        y = rows.y.astype(int if self.classifies else float)  # a copy, as some estimators write to it
        weights = rows.count / examples.count.mean()
        options = {argument: weights} if argument and (weights != 1).any() else {}
        with config_context(enable_metadata_routing=False):
            estimator.fit(self._matrix(rows.tables), y, **options)

        trial = self._predict(estimator, taken(examples.tables, np.arange(len(examples))[-_TRIAL:]))
        low, high = examples.y.min(), examples.y.max()
        slack = 1 if self.classifies else max(high - low, abs(low), abs(high))
        if len(wild := trial[(trial < low - slack) | (trial > high + slack)]):
            raise ValueError(f"it forecasts {wild[0]:g}, far outside the outcomes seen, {low:g} to {high:g}")
        return estimator

    def _predict(self, fitted: BaseEstimator, tables: Tables) -> Floats:
        matrix = self._matrix(tables)
        if hasattr(fitted, "predict_proba"):
            given = np.asarray(fitted.predict_proba(matrix))[:, -1]
        else:
            given = fitted.predict(matrix)
        forecasts = np.array(given, dtype=float).reshape(len(tables[0]))
        if len(bad := forecasts[~np.isfinite(forecasts)]):
            raise ValueError(f"it forecasts {bad[0]}")
        return forecasts

    def _matrix(self, tables: Tables) -> Matrix:
        """A copy, as a step such as `StandardScaler(copy=False)` writes to it."""
        return self._inputs.matrix(tables).copy()


def _weight_argument(estimator: BaseEstimator) -> str | None:
    """The name by which its `fit` takes weights, if it does."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        argument = _weight_argument(last)
        return argument and f"{step}__{argument}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _split(examples: Examples) -> Examples:
    """A share of successes is a success and a failure, weighed by their shares."""
    shares = np.column_stack([1 - examples.y, examples.y])
    row, label = np.nonzero(shares)
    return Examples(
        taken(examples.tables, row), label.astype(float), examples.count[row] * shares[row, label]
    )


def _rounded(examples: Examples) -> Examples:
    """Without weights, a share is rounded at random, which keeps its mean. The extremes give both classes."""
    labels = (np.random.default_rng(0).random(len(examples)) < examples.y).astype(float)
    labels[[examples.y.argmin(), examples.y.argmax()]] = 0, 1
    return Examples(examples.tables, labels, examples.count)
