"""How much wider an interval must be if it may be read after every report.

Robbins (1970), "Statistical methods related to the law of the iterated logarithm"; equation 14 of Howard,
Ramdas, McAuliffe and Sekhon (2021), "Time-uniform, nonparametric, nonasymptotic confidence sequences".
"""

import math

_PRIOR_REPORTS = 10  # the boundary is tightest at about ten times this many reports


def anytime_score(error: float, reports: float) -> float:
    """The normal mixture boundary, in standard deviations of an estimate that is shrunk towards a prior.

    The chance that the estimate is ever further than this from the truth, on either side, is at most `error`.
    """
    return math.sqrt(2 * math.log(1 / error) + math.log1p(reports / _PRIOR_REPORTS))
