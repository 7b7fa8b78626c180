"""Both solvers against the textbook posterior of a Bayesian linear regression."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from cpmsolve._models._design import Block, Design
from cpmsolve._models._solvers import DenseSolver, Regression, SparseSolver
from tests.models.data import SOLVERS, belief, table, taught

ROWS, COLS, WIDTH = 12, 10, 9
N, OWN = ROWS * COLS, 1 + np.arange(ROWS * COLS)


def problem(sum_size, *, wide=False, count=300):
    """Own, row and column effects of a table, and if `wide` a basis of the columns for each row."""
    rng, (row, col), one = np.random.default_rng(0), np.divmod(np.arange(N), COLS), np.ones((1, 1))
    parts = [(np.arange(N), 0 * row, one), (row, 0 * row, one), (col, 0 * row, one)]
    if wide:
        parts += [(row, col, rng.normal(size=(COLS, WIDTH))), (col, row, rng.normal(size=(ROWS, WIDTH)))]
    blocks, size = [], 1
    for name, line, basis in parts:
        slots = size + np.arange((name.max() + 1) * basis.shape[1]).reshape(-1, basis.shape[1])
        blocks.append(Block(name, slots, line, basis, 1.0, True))
        size += slots.size
    design, prior = Design(tuple(blocks), size), np.diag(np.append(1e30, rng.uniform(1, 3, size - 1)))
    if wide:
        prior[-1, -2] = prior[-2, -1] = 0.7
    seen = np.concatenate([rng.choice(N, sum_size, replace=False) for _ in range(count)])
    matrix = design.take(seen).sums(np.full(count, sum_size), np.ones(len(seen)))
    return design, prior, Regression(matrix, rng.normal(size=count), rng.uniform(0.5, 2, count))


def exact(prior, data):
    matrix = data.matrix.toarray()
    covariance = np.linalg.inv(prior + matrix.T * data.precision @ matrix)
    return covariance @ matrix.T @ (data.precision * data.target), covariance


def solved(kind, prior, data):
    return kind.solved(csr_array(prior), data, OWN, np.zeros(len(prior)), 0)


def part(data, rows):
    return Regression(data.matrix[rows], data.target[rows], data.precision[rows])


@pytest.mark.parametrize(("kind", "error"), [(DenseSolver, 1e-8), (SparseSolver, 0.06)])
@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("sum_size", [1, 3])
def test_means_and_covariances_are_the_posteriors_at_once_or_by_updates(kind, error, wide, sum_size):
    design, prior, data = problem(sum_size, wide=wide)
    (mean, covariance), matrix = exact(prior, data), design.matrix().toarray()
    stepwise = solved(kind, prior, part(data, slice(280)))
    for start in range(280, 300, 4):
        stepwise = stepwise.updated(part(data, slice(start, start + 4)), start)
    sums, latent = np.random.default_rng(1).normal(size=(3, N)), matrix @ covariance @ matrix.T
    for solver in solved(kind, prior, data), stepwise:
        assert np.std(design @ solver.mean - matrix @ mean) < error * np.sqrt(latent.diagonal().mean())
        assert np.std(solver.covariances(design, sums) - sums @ latent) < error * np.std(sums @ latent)
        if kind is DenseSolver:
            assert solver.variances(design) == pytest.approx(latent.diagonal())


@pytest.mark.parametrize(("sum_size", "error"), [(1, 0.06), (3, 0.15)])
def test_belief_propagation_gives_about_the_exact_variances(sum_size, error):
    design, prior, data = problem(sum_size)
    found, wanted = (solved(kind, prior, data).variances(design) for kind in (SparseSolver, DenseSolver))
    assert np.abs(np.sqrt(found / wanted) - 1).mean() < error


@pytest.mark.parametrize(("sum_size", "error"), [(1, 0.05), (3, 0.15)])
def test_belief_propagation_counts_how_many_own_effects_the_data_determine(sum_size, error):
    """A refit divides by that number, so a small excess makes the fitted variance collapse."""
    _, prior, data = problem(sum_size, count=60)
    variances = solved(SparseSolver, prior, data).covariance(OWN, OWN), exact(prior, data)[1][OWN, OWN]
    found, wanted = ((1 - each * prior[OWN, OWN]).sum() for each in variances)
    assert found == pytest.approx(wanted, rel=error)


@pytest.mark.parametrize("kind", [DenseSolver, SparseSolver])
def test_draws_have_the_posteriors_variance_after_an_update(kind):
    design, prior, data = problem(3, wide=True)
    solver, rng = solved(kind, prior, part(data, slice(100))), np.random.default_rng(0)
    solver = solver.updated(part(data, slice(100, None)), 1)
    draws, matrix = np.array([design @ solver.error(rng) for _ in range(100)]), design.matrix().toarray()
    ratios = (draws**2).mean(axis=0) / (matrix @ exact(prior, data)[1] * matrix).sum(axis=1)
    assert ratios.mean() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("kind", [DenseSolver, SparseSolver])
def test_a_new_weight_starts_from_its_prior_and_then_learns(kind):
    _, prior, data = problem(1)
    size = len(prior)
    solver = solved(kind, prior, data).extended(np.array([4.0]), np.append(OWN, size), 0)
    assert solver.covariance(np.array(size), np.array(size)) == pytest.approx(4)
    alone = Regression(csr_array(np.eye(1, size + 1, size)), np.array([5.0]), np.ones(1))
    assert solver.updated(alone, 0).mean[size] == pytest.approx(5 * 4 / (4 + 1), rel=0.02)


@pytest.mark.parametrize("sum_size", [1, 3])
def test_the_whole_model_says_the_same_under_either_solver(sum_size):
    rng, game = np.random.default_rng(0), table(7, 20)
    means, sums = rng.beta(3, 3, 140), rng.integers(140, size=(500, sum_size))
    y = rng.binomial(5, means[sums]).sum(axis=1) / 5
    dense, sparse = (
        belief(taught(game, sums, y, count=5, dense_limit=each), game) for each in SOLVERS.values()
    )
    assert np.abs(dense.mean - sparse.mean).max() < 0.02
    widths = [np.ptp(each.interval(2), axis=0).mean() for each in (dense, sparse)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)
