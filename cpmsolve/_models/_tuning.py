"""Every number of the default model that was chosen by trial, with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Sizes are standard deviations in log-odds, for outcomes that scatter as widely as a coin."""

    # The first size of each term. The data then refit it.
    level: float = 1.0  # lets the typical mean lie between a tenth and nine tenths of the range
    line: float = 0.5  # of a row or a column
    own: float = 0.8  # with `line`, halfway between real tables and uniform means
    kernel: float = 2.0  # on real requests, features explain more than names do
    common_kernel: float = 0.2  # beside one for each row, or it would blame a failure on the request too soon
    factor: float = 0.3  # of one hidden trait on either side, so that together they explain little
    jump: float = 1.5  # at a change point: a slump halves a good chance
    slope: float = 0.4  # the data may double or flatten the differences in a guess
    forecast: float = 0.8  # the slope on an estimator starts at 0, and belongs near 1
    baseline_lead: float = 0.28  # whoever chose the baseline probably knew something,
    baseline: float = 1.0  # but it may as well be the best there is, or no better than chance
    largest_effect: float = 2.5  # beyond it, outcomes are as good as certain
    guessed_weights: float = 2  # how many well measured weights those sizes count for
    sure_guess: float = 6  # the furthest that a guess can lie from the typical one

    # The noise.
    noise: tuple[float, float, float] = (0.3, 0.5, 1.2)  # half a coin's, and mostly that of a duration
    guessed_reports: float = 4  # how many reports that counts for,
    guessed_flips: float = 30  # or for outcomes of 0 or 1, whose scale is known
    wild: float = 4  # standard deviations from which one of a few reports is likelier a slip than chance
    fence: float = 5  # the same in median deviations, before there is a model

    # The kernel.
    # Each part's share, and its factor on squared distances. Real jobs come in families that no trend explains.
    kernel_mix: tuple[tuple[float, float], ...] = (0.8, 0.5), (0.2, 20)
    kernel_weights: int = 1200  # shared out among the rows; a step costs the square of it
    kernel_rank: int = 200  # the most for one row
    inducing_points: int = 300  # a new basis costs the cube of it
    guessed_relevance: float = 2  # the weights that a relevance counts for, which damps its steps,
    relevance_kept: float = 0.95  # and the share of its logarithm that it keeps, so that chance fades
    guessed_likeness: float = 15  # the weights for each name that count for all being equally alike

    # The low-rank term.
    rank: int = 8  # real tables seldom show more traits before their own effects are learned
    sweeps: int = 8  # in a refit; with fewer, traits emerge later
    averaging: float = 0.1  # the weight of each sweep in the running means
    hidden_share: float = 0.2  # of the unexplained deviation, that any one trait may still hold

    # Time.
    change_evidence: float = 4.0  # the log Bayes factor that a change point needs, beyond that of its name
    least_jump: float = 0.4  # with many reports, smaller ones are more often a misfit of the other terms
    drift_evidence: float = 6.0  # the gain in log-likelihood that forgetting needs; chance often gives 3
    memory: float = 1.5  # times the mean life of a report's weight, for which what is learned stays of use
    patience: float = 10  # steps for each outcome, before which going unseen means little,
    patience_of_horizon: float = 5  # or so many horizons, as a run that ends gains less by looking again
    stalest: float = 9  # times the own effects' variance
    refit_growth: float = 0.25  # variances change little until the data have grown by this share


TUNING = Tuning()
