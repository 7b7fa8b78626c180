"""How much wider an interval must be if it may be read after every report.

Robbins (1970), "Statistical methods related to the law of the iterated logarithm"; equation 14 of Howard,
Ramdas, McAuliffe and Sekhon (2021), "Time-uniform, nonparametric, nonasymptotic confidence sequences".
"""

import math

_PRIOR_REPORTS = 20  # what the prior of a difference between solutions is worth, roughly


def anytime_score(error: float, reports: float) -> float:
    """The normal mixture boundary, in standard deviations of an estimate that is shrunk towards a prior.

    The chance that the estimate is ever further than this from the truth, on either side, is at most `error`.
    """
    return math.sqrt(2 * math.log(1 / error) + math.log1p(reports / _PRIOR_REPORTS))


def anytime_radius(error: float, variance: float, weight: float, noise: float) -> float:
    """The boundary for a difference between two sums of means, by the number of reports that its variance is worth.

    Args:
        error: The chance that the truth is ever further from the estimate.
        variance: That of the estimate.
        weight: The sum of the sizes of the weights, on both sides together.
        noise: The variance of one outcome.
    """
    if variance <= 0:
        return 0.0
    return anytime_score(error, (weight / 2) ** 2 * noise / variance) * math.sqrt(variance)
