"""The link, the noise and the heavy tails, against their formulas."""

import numpy as np
import pytest
from scipy.special import expit

import cpmsolve as cpm
from cpmsolve._models._likelihood import Bernoulli, are_flips, robust_weights
from cpmsolve._models._link import Link
from cpmsolve.oracles import Subset
from tests.conftest import at_release
from tests.models.data import SOLVERS, belief, items, observation, reports, table, taught

LATENT = np.linspace(-4, 4, 9)


def link(low, high, centre, unit=1.0, spread=1.0):
    return Link.between(*(np.array([each], float) for each in (low, high, centre)), unit, spread)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((0, 1, 0.5), expit(LATENT)),
        ((2, np.inf, 5), 2 + 3 * np.exp(LATENT)),
        ((-np.inf, 2, -1), 2 - 3 * np.exp(-LATENT)),
        ((-np.inf, np.inf, 7, 3), 7 + 3 * LATENT),
        ((-1e12, 1e12, 0.25, 1, 2e-14), 0.25 + 0.01 * LATENT),
    ],
)
def test_one_link_is_the_logit_the_log_and_the_identity(given, expected):
    assert link(*given).value(LATENT) == pytest.approx(expected, rel=1e-9, abs=1e-12)
    assert link(*given).latent(expected) == pytest.approx(LATENT, abs=1e-8)


def test_the_log_links_moments_are_the_lognormals():
    moments = link(0, np.inf, 1).moments(LATENT, np.full(9, 0.3))
    assert moments.mean == pytest.approx(np.exp(LATENT + 0.15), rel=1e-4)
    assert moments.slope == pytest.approx(np.exp(LATENT + 0.15), rel=1e-4)
    assert moments.square == pytest.approx(np.exp(2 * LATENT + 0.6), rel=1e-3)


def test_a_flips_variance_follows_from_its_mean():
    curve = link(2, 6, 4)
    means = curve.value(LATENT)
    variance = Bernoulli.first().variance(curve, curve.moments(LATENT, 0 * LATENT))
    assert variance == pytest.approx((means - 2) * (6 - means))


@pytest.mark.parametrize(
    ("bounds", "y", "count", "flips"),
    [((0, 1), 1, 1, True), ((0, 1), 0.7, 10, True), ((0, 1), 0.7, 1, False), ((0, 1e9), 3, 1, False)],
)
def test_flips_are_told_from_other_outcomes(bounds, y, count, flips):
    assert are_flips(reports(items(2, bounds), [[0, 1]], [y], count=count)) is flips


def test_a_wild_report_weighs_as_in_the_tails_of_students_t_unless_the_next_bears_it_out():
    given = reports(items(3), [0, 0, 1, 1, 2, 2], np.zeros(6), time=np.arange(6))
    weights = robust_weights(given, np.array([1, 40, 20, 30, 8, -8.0]), 4)
    assert weights == pytest.approx([1, 0.01, 1, 1, 0.25, 0.25])


def test_one_report_of_many_flips_gives_about_the_beta_posterior():
    from scipy.stats import beta

    game = items(1)
    posterior, exact = belief(taught(game, [0], [0.8], count=200), game), beta(161, 41)
    assert posterior.mean == pytest.approx(exact.mean(), abs=0.003)
    assert np.ravel(posterior.interval(1.96)) == pytest.approx(exact.interval(0.95), abs=0.008)


@pytest.mark.parametrize("power", [0, 1, 2])
def test_the_noise_grows_with_the_mean_as_the_data_say(power):
    rng, means, seen = np.random.default_rng(0), np.geomspace(20, 320, 5), np.tile(np.arange(5), 300)
    variances, game = 50 * (means / 80) ** power, items(5, (0, None))
    model = taught(game, seen[:20], rng.normal(means, np.sqrt(variances))[seen[:20]])
    for part in np.array_split(seen, 30):
        model.learn(observation(game, part, rng.normal(means[part], np.sqrt(variances[part])).clip(0)))
    noise = belief(model, game).noise
    assert np.polyfit(np.log(means), np.log(noise), 1)[0] == pytest.approx(power, abs=0.5)
    assert noise[2] == pytest.approx(50, rel=0.25)


@pytest.mark.parametrize(
    "bounds", [(0, None), (-1e6, 1e6), *at_release((0, 5e3), (0, 1e9), (None, None), (None, 1e4))]
)
def test_the_bounds_hardly_matter(bounds):
    rng, means = np.random.default_rng(0), np.array([100, 150, 200, 300.0])
    learner = cpm.Learner(items(4, bounds))
    for item in np.tile(np.arange(4), 25).tolist():
        learner.observe([item], rng.gamma(16, means[item] / 16))
    low, high = learner.intervals(0.999)
    assert learner.estimate == pytest.approx(means, rel=0.15)
    assert ((low < means) & (means < high) & (high - low < 150)).all()


@pytest.mark.parametrize("solver", ["dense", *at_release("sparse")])
@pytest.mark.parametrize("bounds", [(0, None), *at_release((None, None), (0, 1e6))])
@pytest.mark.parametrize(("at", "factor"), [(0, 1000), (5, 100), (70, 10), (70, 0.01)])
def test_a_typo_has_little_pull_and_is_listed(solver, bounds, at, factor):
    from cpmsolve._models import Additive

    rng, means, game = np.random.default_rng(0), np.array([12, 8, 8, 12.0]), table(2, 2, bounds)
    learner = cpm.Learner(game, model=Additive(game.outcomes, dense_limit=SOLVERS[solver]))
    for step in range(80):
        y = rng.normal(means[step % 4], 0.5) * (factor if step == at else 1)
        learner.observe([divmod(step % 4, 2)], y)
    assert learner.estimate == pytest.approx(means, abs=0.5)
    assert [each.items for each in learner.outliers()] == [[divmod(at % 4, 2)]]


def test_an_outcome_that_really_is_a_thousand_times_the_others_is_learned():
    rng, means = np.random.default_rng(0), np.array([1, 1.2, 0.9, 1.1, 1000])
    learner = cpm.Learner(items(5, (0, None)))
    for item in [0, 1, 2, 3] * 25 + [4] * 6:
        learner.observe([item], means[item] * rng.normal(1, 0.05))
    assert learner.estimate == pytest.approx(means, rel=0.15)


@pytest.mark.parametrize("law", ["exponential", "rare sales"])
def test_skewed_noise_leaves_no_bias(law):
    rng, game, seen = np.random.default_rng(0), items(2, (0, None)), np.tile([0, 1], 2000)
    y = rng.exponential(1.0 + seen)
    if law == "rare sales":
        y = rng.uniform(40, 60, 4000) * (rng.random(4000) < 0.02 * (1 + seen))
    model = taught(game, seen[:10], y[:10])
    for part in np.array_split(np.arange(10, 4000), 40):
        model.learn(observation(game, seen[part], y[part]))
    assert belief(model, game).mean == pytest.approx([y[::2].mean(), y[1::2].mean()], rel=0.1)


@pytest.mark.parametrize("games", [6, *at_release(60)])
def test_a_few_precise_sums_that_happen_to_be_alike_do_not_make_the_gap_bound_small(games):
    oracle, missed = cpm.oracles.Subset(6, 3), 0
    for seed in range(games):
        rng, learner = (
            np.random.default_rng(seed),
            cpm.Learner(cpm.Game(oracle, cpm.TotalReward()), seed=seed),
        )
        means = rng.uniform(0.1, 0.9, 6)
        for _ in range(5):
            action = learner.ask()
            learner.tell(action, action.matrix @ rng.normal(means, 0.01))
        best = learner.recommend()
        missed += best.gap_bound() < oracle.best(means).value - best.solution.x @ means - 1e-9
    assert missed <= 0.05 * games


def test_a_known_outcome_is_taken_out_of_sums():
    learner = cpm.Learner(cpm.Game(cpm.oracles.Subset(2, 2), cpm.TotalReward(), ([0, 7], [1, 7])))
    learner.observe([0, 1], 7.8, count=500)
    assert learner.estimate == pytest.approx([0.8, 7], abs=0.02)
    assert [end[1] for end in learner.intervals()] == [7, 7]


def test_an_outcome_on_its_bound_is_inside_its_interval():
    rng, learner = np.random.default_rng(0), cpm.Learner(items(4, (0, None)))
    for item in [0, 1, 2, 3] * 30:
        learner.observe([item], item * rng.gamma(9, 1 / 9))
    assert learner.intervals()[0][0] == 0 < learner.intervals()[0][1]


def test_a_count_is_as_good_as_so_many_single_reports():
    once, singly = (cpm.Learner(items(3)) for _ in range(2))
    once.observe([0], 41 / 50, count=50)
    for y in np.random.default_rng(0).permutation(50) < 41:
        singly.observe([0], float(y))
    assert once.estimate[0] == pytest.approx(singly.estimate[0], abs=0.02)
    assert np.array(once.intervals())[:, 0] == pytest.approx(np.array(singly.intervals())[:, 0], abs=0.025)


def test_what_was_learned_stays_under_other_bounds():
    game = items(2)
    learner, wider = cpm.Learner(game), game.replace(bounds=(0, 10))
    learner.observe([0], 0.7, count=1000)
    learner.tell(learner.ask(game=wider), {1: 6.0}, count=1000)
    assert learner.predict(wider) == pytest.approx([0.7, 6], rel=0.1)


@pytest.mark.parametrize(
    ("bounds", "size"), [((0, 2.0**63), 1), ((1e-9, None), 1e5), ((-1e100, 1e100), 1e-3)]
)
def test_a_bound_far_from_the_data_counts_as_open(bounds, size):
    learner = cpm.Learner(items(4, bounds))
    for item in [0, 1, 2, 3] * 4:
        learner.observe([item], size * (1 + item))
    assert learner.estimate == pytest.approx(size * np.arange(1, 5), rel=0.1)


def test_a_later_game_with_wider_bounds_has_all_its_items_tried():
    learner, means = cpm.Learner(items(5), seed=0), np.array([20, 30, 40, 50, 90.0])
    wider = learner.game.replace(bounds=(0, 100))
    for _ in range(30):
        action = learner.ask(game=wider)
        learner.tell(action, action.matrix @ means)
    assert learner.recommend(game=wider).solution.items == [4]


def test_reports_count_under_a_wide_prior_on_a_log_scale():
    """Features widen the prior, and a straight line then misses nearly all of the exponential."""
    lengths = np.array([1.0, 9.0] * 4)
    game = cpm.Game(Subset(8, 1), cpm.SemiBandit(), (0, None), features=lengths)
    learner = cpm.Learner(game, seed=0)
    for item in range(6):
        learner.observe([item], 2 * lengths[item], count=100)
    assert learner.estimate == pytest.approx(2 * lengths, rel=0.2)
