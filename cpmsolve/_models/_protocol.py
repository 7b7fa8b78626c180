"""What a learner needs of a model: it takes observations, and gives a posterior for any step."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .._problem import Game, Observation, Outcomes, Step
from .._state import Stateful
from .._wording import name_of
from ..oracles import Oracle
from ..oracles._toolkit import Floats, Ints


class Posterior:
    """What is believed of the means of one step's items: here, that they are independent and Gaussian.

    For correlated or skewed means, subclass it and override `covariance`, `draw` and `quantile`.
    Later observations must not change it.

    Args:
        mean: The expected mean of each item, flat.
        variance: The variance of each of those means: one number for all, or one for each.
        noise: The variance of one outcome around its mean: one number for all, or one for each.
    """

    mean: Floats
    variance: Floats
    noise: Floats
    has_scale: bool = True
    """False while no bound, prior or report says how large the means are. Intervals are then the bounds."""
    memory: float = math.inf
    """For about how many steps what is learned now will stay true."""

    def __init__(self, mean: ArrayLike, variance: ArrayLike, noise: ArrayLike) -> None:
        self.mean = np.array(mean, dtype=float)
        self.variance = np.broadcast_to(np.array(variance, dtype=float), self.mean.shape)
        self.noise = np.broadcast_to(np.array(noise, dtype=float), self.mean.shape)

    def covariance(self, items: Ints, weights: Floats) -> Floats:
        """The covariance of some weighted sums of means with each mean in them.

        Args:
            items: The positions of some distinct items.
            weights: A row for each sum, and a column for each of `items`.

        Returns:
            `weights @ C`, where C is the covariance matrix of those items' means.
        """
        return weights * self.variance[items]

    def draw(self, rng: np.random.Generator) -> Floats:
        """One joint sample of all the means.

        Args:
            rng: The only source of chance that it may use.
        """
        return self.mean + np.sqrt(self.variance) * rng.standard_normal(len(self.mean))

    def quantile(self, z: float | Floats) -> Floats:
        """A quantile of each mean.

        Args:
            z: The standard normal score of the quantile: one for all, or one for each item.
        """
        return self.mean + z * np.sqrt(self.variance)

    def interval(self, z: float) -> tuple[Floats, Floats]:
        """A lower and an upper end for each mean.

        Args:
            z: How many standard deviations each end lies from the centre.
        """
        return self.quantile(-z), self.quantile(z)

    def lasting(self) -> Posterior:
        """The same without what no later step will meet again, and so is not worth exploring."""
        return self


@dataclass(frozen=True)
class Change:
    """A mean that seems to have moved. It is the model's belief, not a proof."""

    kind: Literal["row", "column", "outcome", "all"]
    name: object
    """None for all outcomes together."""
    time: float
    """About when, as the number of a step. Where feedback has dates, a day counts as a step."""
    before: float
    after: float
    """The typical mean of the outcomes of it that were seen."""

    def __str__(self) -> str:
        what = "the typical outcome" if self.kind == "all" else name_of(self.name)
        way = "risen" if self.after > self.before else "fallen"
        return f"{what} seems to have {way} from {self.before:.3g} to {self.after:.3g}, around step {self.time:,.0f}"


@dataclass(frozen=True)
class Outlier:
    """A report so far from what was expected that someone should check it."""

    items: list[object]
    """The labels of the outcomes in it."""
    y: float
    expected: float
    time: float
    """As the number of a step. Where feedback has dates, a day counts as a step."""

    def __str__(self) -> str:
        names = " + ".join(map(name_of, self.items[:3])) + (" + ..." if len(self.items) > 3 else "")
        about = f"for {names}" if names else f"at step {self.time:,.0f}"
        return f"{self.y:,.6g} was reported {about}, where about {self.expected:,.3g} was expected"


class Model(Stateful, ABC):
    """The base of a statistical model for `Learner(model=)` and `Thompson(model=)`.

    Subclass it and write `learn` and `posterior`. A learner works on its own copy. A study saves every attribute
    but games, oracles and functions; to keep anything other than numbers, strings, arrays and plain containers,
    override `state` and `restore`. `cpmsolve.testing.check_model` checks the promises made here.
    """

    @abstractmethod
    def learn(self, observation: Observation) -> None:
        """Take in one observation.

        Args:
            observation: Some reports, with the game's outcomes and features.

        Raises:
            ValueError: To refuse it. Nothing must have changed.
        """

    @abstractmethod
    def posterior(self, step: Step) -> Posterior:
        """What is believed now. It must change nothing.

        Args:
            step: Its `game` has the items, and its `time` says when they would be used.

        Returns:
            A posterior with one mean for each of those items.
        """

    def relearn(self, observations: Sequence[Observation]) -> None:
        """Take in many observations. Override it if one fit is quicker than many.

        Args:
            observations: Oldest first.
        """
        for observation in observations:
            self.learn(observation)

    def drift(self, steps: Sequence[Step]) -> list[Change]:
        """What seems to have changed, clearest first.

        Args:
            steps: Their games have the outcomes that may be named.
        """
        return []

    def outliers(self, steps: Sequence[Step]) -> list[Outlier]:
        """The reports that were given little weight because they are so wild, wildest first.

        Args:
            steps: Their games have the outcomes that may be named.
        """
        return []

    def likeness(self, step: Step) -> tuple[Floats, Floats] | None:
        """Coordinates in which like rows, and like columns, lie close. The report orders its heat map by them.

        Args:
            step: One whose outcomes are pairs.

        Returns:
            A row of coordinates for each row, and the same for the columns. None if no likeness is known.
        """
        return None

    def _changing(self) -> Iterable[str]:
        fixed = Game, Step, Outcomes, Oracle
        return [
            name for name, value in vars(self).items() if not callable(value) and not isinstance(value, fixed)
        ]
