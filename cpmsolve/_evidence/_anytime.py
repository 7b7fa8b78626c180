"""How much wider an interval must be if it may be read after every report.

Robbins (1970), "Statistical methods related to the law of the iterated logarithm"; equation 14 of Howard,
Ramdas, McAuliffe and Sekhon (2021), "Time-uniform, nonparametric, nonasymptotic confidence sequences".
"""

import math

_NOISE_REPORTS = 10  # what the first guess at the noise is worth


def anytime_score(error: float, reports: float, *, prior: float = 20, freedom: float = math.inf) -> float:
    """The normal mixture boundary, in standard deviations of an estimate that is shrunk towards a prior.

    Args:
        error: The most chance that the estimate is ever further than this from the truth, on either side.
        reports: How many the estimate is worth.
        prior: How many its prior is worth.
        freedom: The degrees of freedom of its standard deviation, if that is estimated too.
    """
    z = math.sqrt(2 * math.log(1 / error) + math.log1p(reports / prior))
    return z * (1 + (1 + z**2) / (4 * freedom))  # from a normal quantile to Student's, to first order


def anytime_radius(error: float, variance: float, weight: float, noise: float, *, wary: bool = True) -> float:
    """The boundary for a difference between two sums of means, by the number of reports that its variance is worth.

    Args:
        error: The chance that the truth is ever further from the estimate.
        variance: That of the estimate.
        weight: The sum of the sizes of the weights, on both sides together.
        noise: The variance of one outcome.
        wary: Whether to allow for noise that is estimated, and to trust the prior for only one report. Where all
            items are alike, a learner plays the luckiest, and a gain would otherwise show too often.
    """
    if variance <= 0:
        return 0.0
    reports = (weight / 2) ** 2 * noise / variance
    if wary:
        return anytime_score(error, reports, prior=1, freedom=reports + _NOISE_REPORTS) * math.sqrt(variance)
    return anytime_score(error, reports) * math.sqrt(variance)
