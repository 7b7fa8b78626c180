"""Every number of the default model that was chosen by trial, with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Sizes are standard deviations in log-odds, for outcomes that scatter as widely as a coin."""

    # The first size of each term. The data then refit it.
    level: float = 1.0  # lets the typical mean lie between a tenth and nine tenths of the range
    line: float = 0.5  # of a row or a column
    own: float = 0.8  # with `line`, halfway between real tables and uniform means
    kernel: float = 2.5  # on real requests, features explain more than names do
    common_kernel: float = 0.2  # beside one for each row, or it would blame a failure on the request too soon
    factor: float = 0.3  # of one hidden trait on either side, so that together they explain little
    jump: float = 1.5  # at a change point: a slump halves a good chance
    drift: float = 0.5  # around which the size of a drift is looked for
    slope: float = 0.4  # the data may double or flatten the differences in a guess
    forecast: float = 0.8  # the slope on an estimator starts at 0, and belongs near 1
    baseline_lead: float = 0.28  # whoever chose the baseline probably knew something,
    baseline: float = 1.0  # but it may as well be the best there is, or no better than chance
    largest_effect: float = 2.5  # beyond it, outcomes are as good as certain
    guessed_weights: float = 2  # how many well measured weights those sizes count for
    telling_sums: int = 5  # up to which outcomes are taken to differ by their own size, whatever the sums say
    sure_guess: float = 6  # the furthest that a guess can lie from the typical one

    # The noise.
    noise: tuple[float, float, float] = (0.3, 0.5, 1.2)  # half a coin's, and mostly that of a duration
    flip_noise: float = 0.3  # the share of that for single flips with features, which often settle them
    guessed_reports: float = 4  # how many reports that counts for,
    guessed_flips: float = 30  # or for outcomes of 0 or 1, whose scale is known
    wild: float = 4  # standard deviations from which one of a few reports is likelier a slip than chance
    fence: float = 5  # the same in median deviations, before there is a model

    # The kernel.
    # Each part's share, and its factor on squared distances. Real jobs come in families that no trend explains.
    kernel_mix: tuple[tuple[float, float], ...] = (0.8, 0.5), (0.2, 20)
    kernel_weights: int = 1200  # shared out among the rows; a step costs the square of it
    kernel_rank: int = 200  # the most for one row
    first_rank: int = 24  # before any data; each entry of a row adds one
    guessed_kernel: float = 25  # the weights that its first size counts for, in a stream of new names
    inducing_points: int = 300  # a new basis costs the cube of it
    guessed_relevance: float = 2  # the weights that a relevance counts for, which damps its steps,
    relevance_kept: float = 0.95  # and the share of its logarithm that it keeps, so that chance fades
    guessed_likeness: float = 8  # the weights for each name that count for their being unrelated

    # The low-rank term.
    rank: int = 8  # real tables seldom show more traits before their own effects are learned
    sweeps: int = 20  # in a refit; with fewer, traits emerge later
    averaging: float = 0.1  # the weight of each sweep in the running means
    hidden_share: float = 0.2  # of the unexplained deviation, that any one trait may still hold

    # Time.
    change_evidence: float = 12  # in log odds; with less, drift shares a change out among its causes better
    least_jump: float = 0.4  # with many reports, smaller ones are more often a misfit of the other terms
    drift_evidence: float = 2.5  # the log odds at which drift starts; it ends when they are even
    nearest_knot: float = 1 / 16  # timescales from the present,
    knot_reports: int = 30  # but no nearer than so many reports, as passing it costs a refit
    knot_ratio: float = 2.5  # of the ages of two knots
    drift_weights: int = 1200  # shared out among the names
    forgetting_evidence: float = 6  # the gain in log-likelihood that it needs; chance often gives 3
    memory: float = 1.5  # times the mean life of a report's weight, for which what is learned stays of use,
    drift_memory: float = 0.3  # or times the time in which drift renews the differences between outcomes
    patience: float = 10  # steps for each outcome, before which going unseen means little,
    patience_of_horizon: float = 5  # or so many horizons, as a run that ends gains less by looking again
    stalest: float = 9  # times the own effects' variance

    # When to refit.
    refit_growth: float = 0.25  # variances change little until the data have grown by this share
    sparse_growth: float = 0.04  # the same for the iterative solver, whose refit costs about what a step does
    refit_patience: float = 4  # times the cost of a refit that the steps between two of them may have
    rounds: int = 4  # of a refit from far off
    search_steps: float = 10  # between two searches for change
    calibrated: int = 300  # reports, after which their typical size and scatter are known well enough
    first_rate: int = 30  # reports, before which no rate of forgetting can be told


TUNING = Tuning()
