"""Every number of `Learner` and `Thompson` that was chosen by trial, with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Sizes of effects are standard deviations in log-odds, for outcomes that scatter as widely as a coin."""

    # The belief before any data.
    level: float = 1.0  # lets the typical mean lie between a tenth and nine tenths of the range
    row: float = 0.55
    column: float = 0.5
    own: float = 0.8  # with `row` and `column`, halfway between real tables and uniform means
    prior_slope: float = 0.4  # the data may double or flatten the differences in `prior`
    baseline_lead: float = 0.28  # whoever chose the baseline probably knew something,
    baseline_doubt: float = 0.36  # but the data can undo that
    feature: float = 0.6  # of all of one kind of feature effect together
    line_feature: float = 0.8  # the same, for how one row or column differs in its response
    local: float = 0.9  # of being near one landmark, as families of jobs differ more than trends explain
    largest_feature: float = 1.5  # larger ones push predictions to the bounds, where reports teach little
    guessed_effects: float = 2  # how many effects' worth of evidence those sizes count for
    guessed_reports: float = 4  # and the first guess at the noise
    guessed_flips: float = 30  # or the same for outcomes of 0 or 1, whose noise follows from their means
    scatter_confidence: float = 0.95  # errs on the wide side, as sizes thought too small end all exploring

    # Features.
    feature_effects: int = 320  # shared out among the rows; a step costs the square of it
    centres: tuple[int, int] = (6, 48)  # the fewest and the most radial basis functions
    landmarks: int = 160  # real jobs come in families, more than the curves can tell apart
    neighbours: int = 4  # landmarks that bear on one item, so that a report informs those nearby too
    sharpness: float = 2.0  # two typical items have a similarity of exp(-sharpness)

    # Fitting.
    outlier: float = 4  # deviations beyond which a report pulls no harder
    refit_growth: float = 1.25  # scales change little until the data have grown by this factor
    most_updates: int = 200  # between refits, since `restore` repeats them
    joint_effects: int = 1536  # the most that have a full covariance,
    joint_own_effects: int = 1280  # and the size from which own effects no longer join
    ensemble: int = 48  # posterior draws kept up to date, of which any other is a mix
    often: int = 10  # sightings from which a name is no passing one, even in a log with no dates
    window: int = 1_000_000  # numbers in the design of the reports that are kept for refits
    passing: tuple[int, int] = (900, 2500)  # the reports on passing names that are kept, and their items

    # Drift.
    drift_evidence: float = 3.0  # the gain in log-likelihood that it needs, as most problems are still,
    drift_doubt: float = 1.0  # and that from which bounds allow for it: Akaike's price of one parameter
    drift_screen: float = 0.4  # the z-score, for each unit of that gain, from which a trial is worth its cost
    drift_step: float = 2.5  # between the rates that are tried
    false_alarms: float = 0.005  # of `drift()` on still problems with Gaussian errors; a few percent in fact

    # Planning.
    rivals: int = 24  # solutions kept because they may be best; a third as many, because they teach cheaply
    rival_items: int = 50_000  # fewer are kept where they would have more items than this between them
    draw_scales: tuple[float, float] = (0.2, 2.5)  # narrow draws find close rivals, wide ones long shots
    slow_from: int = 50_000  # outcomes, from which a step makes about one solve
    optimism: float = 1.2  # widens the rivals' chances: a mean seen low a few times has a long tail
    follow_up: float = 1.4  # a report is worth more than its own effect, since it can be followed up
    straying: float = 0.5  # of a posterior draw, where all items are seen and so many can be tried at once
    hope: float = 0.72  # scales the bonus where each item is seen alone: with less, unlucky items are lost,
    hope_steps: float = 0.1  # and the share of the steps left in which one item can expect to matter
    long_sum: int = 8  # items in one number, beyond which a few rivals no longer stand for all the doubt,
    long_straying: float = 0.7  # and so it explores by straying further instead
    one_off_straying: float = 0.15  # less where the problem itself varies, which already shows other items
    patience: float = 4.0  # a change is taken to last the age of the solution in force, over this
    sure: float = 0.1  # or to the end, if the leader's own regret is under this share of its lead
    memory: float = 1.5  # times the time in which drifting effects forget, for which a report stays of use
    safety: float = 2.0  # deviations for `max_loss`: more than 95% needs at one step, as it must hold at all
    repeat_precision: float = 0.15  # an action is repeated until it adds this share to what is known of it,
    repeat_steps: float = 0.05  # or to the steps so far


TUNING = Tuning()
