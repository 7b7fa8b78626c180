"""Routing requests by their features, beside kernel UCB, Vowpal Wabbit and bayesianbandits."""

import pickle
import time
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise, product

import numpy as np
import pandas as pd
from page import header, main, row, worst
from scipy.linalg import solve_triangular
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import cpmsolve as cpm
from cpmsolve.oracles import Assignment

HANDLERS = 5
BATCH = 32  # in the long run


@dataclass
class World:
    table: pd.DataFrame
    chances: np.ndarray
    """Of success, with a row for each request and a column for each handler."""

    @cached_property
    def points(self):
        """One-hot and standardised, with a mean square norm of 1."""
        table = self.table
        if "embedding" in table:
            table = pd.DataFrame(np.stack(table.embedding))
        coded = pd.get_dummies(table).to_numpy(float)
        centred = coded - coded.mean(axis=0)
        scores = (centred / (coded.std(axis=0) + 1e-9)).clip(-5, 5)
        points = np.where(np.isin(coded, (0, 1)).all(axis=0), centred, scores)
        return points / np.sqrt((points**2).sum(axis=1).mean())

    def trees(self):
        """A small forest, behind whatever it takes to read this table."""
        forest = ExtraTreesRegressor(20, min_samples_leaf=3, max_features=0.3)
        if "embedding" in self.table:
            return make_pipeline(
                make_column_transformer((FunctionTransformer(np.stack), "embedding")), forest
            )
        if self.table.select_dtypes("number").empty:
            return make_pipeline(OneHotEncoder(handle_unknown="ignore", sparse_output=False), forest)
        return forest

    def game(self, start, stop):
        requests = self.table.iloc[start:stop]
        routings = Assignment(self.chances.shape[1], requests.index, capacity=len(requests))
        return cpm.Game(routings, cpm.SemiBandit(), col_features=requests)


def labelled(load, size, rng):
    """A request succeeds only with the handler of its class. None comes twice, so a run may be shorter."""
    table, classes = load(return_X_y=True, as_frame=True)
    order = rng.permutation(len(table))[:size]
    return World(table.iloc[order], pd.get_dummies(classes).to_numpy(float)[order])


def smooth(points, rng):
    """Each handler's log-odds are a random smooth function of a few numbers."""
    waves = np.cos(points @ rng.normal(0, 0.7, (points.shape[1], 30)) + rng.uniform(0, 2 * np.pi, 30))
    return expit(waves @ rng.normal(0, 0.6, (30, HANDLERS)))


def noise_columns(size, rng):
    """Three columns matter, and 50 do not."""
    numbers = rng.standard_normal((size, 53))
    return World(pd.DataFrame(rng.permutation(numbers, axis=1)).add_prefix("x"), smooth(numbers[:, :3], rng))


def categories(size, rng):
    """Of six columns of categories, two matter, each alone and as a pair."""
    codes = np.column_stack([rng.integers(levels, size=size) for levels in (8, 4, 3, 5, 12, 30)])
    first, second, both = (rng.standard_normal((*shape, HANDLERS)) for shape in ((8,), (4,), (8, 4)))
    odds = first[codes[:, 0]] + second[codes[:, 1]] + both[codes[:, 0], codes[:, 1]]
    return World(pd.DataFrame(codes).add_prefix("c").map("level {}".format), expit(odds))


def embeddings(size, rng):
    """One column of unit vectors of 1,000 dimensions, which are a noisy image of four hidden traits."""
    traits = rng.standard_normal((size, 4))
    vectors = np.tanh(traits @ rng.normal(0, 0.5, (4, 1000))) + rng.normal(0, 0.5, (size, 1000))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return World(pd.DataFrame({"embedding": list(vectors)}), smooth(traits, rng))


WORLDS = {
    "digits": partial(labelled, load_digits),
    "cancer": partial(labelled, load_breast_cancer),
    "noise": noise_columns,
    "categories": categories,
    "embeddings": embeddings,
}


# A method has `inputs`, one for each request, and then `choose(input)` and `learn(input, handler, outcome)`.


class Ours:
    def __init__(self, world, seed, trees=False):
        estimator = world.trees() if trees else None
        self.inputs = [world.game(place, place + 1) for place in range(len(world.table))]
        self.learner = cpm.Learner(self.inputs[0], horizon=len(self.inputs), seed=seed, estimator=estimator)

    def choose(self, game):
        self.action = self.learner.ask(game=game)
        return self.action.solution.items[0][0]

    def learn(self, game, handler, outcome):
        self.learner.tell(self.action, [outcome])


class KernelUCB:
    """An exact Gaussian process for each handler (Srinivas et al., 2010), whose Cholesky factor grows by a row."""

    NOISE = 0.1

    def __init__(self, world, seed, width, bonus):
        self.inputs, self.width, self.bonus = world.points, width, bonus
        self.rng = np.random.default_rng(seed)
        nothing = np.empty((0, self.inputs.shape[1])), np.empty((0, 0)), np.empty(0)
        self.processes = [nothing] * world.chances.shape[1]

    def belief(self, point, handler):
        points, factor, whitened = self.processes[handler]
        kernel = np.exp(-((points - point) ** 2).sum(axis=1) / self.width)
        solved = solve_triangular(factor, kernel, lower=True, check_finite=False)
        return whitened @ solved, max(1 - solved @ solved, 0), solved

    def choose(self, point):
        beliefs = [self.belief(point, handler) for handler in range(len(self.processes))]
        bounds = [mean + self.bonus * variance**0.5 for mean, variance, _ in beliefs]
        return np.argmax(bounds + 1e-9 * self.rng.random(len(bounds)))

    def learn(self, point, handler, outcome):
        points, factor, whitened = self.processes[handler]
        mean, variance, solved = self.belief(point, handler)
        spread, factor = np.sqrt(variance + self.NOISE), np.pad(factor, (0, 1))
        factor[-1] = np.append(solved, spread)
        self.processes[handler] = (
            np.vstack([points, point]),
            factor,
            np.append(whitened, (outcome - mean) / spread),
        )


class VowpalWabbit:
    """A linear model for each handler, through the interaction of the request's features with the handler's name."""

    def __init__(self, world, seed, explore, rate):
        from vowpalwabbit import Workspace

        self.workspace = Workspace(f"--cb_explore_adf -q rh {explore} -l {rate} --random_seed {seed} --quiet")
        self.handlers = [f"|h h{handler}" for handler in range(world.chances.shape[1])]
        self.inputs = [
            "shared |r " + " ".join(f"f{place}:{value:.4g}" for place, value in enumerate(point))
            for point in world.points
        ]
        self.rng = np.random.default_rng(seed)

    def choose(self, request):
        shares = np.array(self.workspace.predict([request, *self.handlers]))
        self.shares = shares / shares.sum()
        return self.rng.choice(len(shares), p=self.shares)

    def learn(self, request, handler, outcome):
        lines = list(self.handlers)
        lines[handler] = f"0:{-outcome}:{self.shares[handler]} {lines[handler]}"
        self.workspace.learn([request, *lines])


class BayesianBandits:
    """A Bayesian linear regression for each handler."""

    def __init__(self, world, seed, policy, precision):
        import bayesianbandits as bb

        arms = [
            bb.Arm(handler, learner=bb.NormalRegressor(alpha=precision, beta=8))
            for handler in range(world.chances.shape[1])
        ]
        self.agent = bb.ContextualAgent(arms, getattr(bb, policy)(), random_seed=seed)
        self.inputs = np.column_stack([np.ones(len(world.points)), world.points])[:, None]

    def choose(self, point):
        return self.agent.pull(point)[0]

    def learn(self, point, handler, outcome):
        self.agent.select_for_update(handler).update(point, np.array([outcome]))


VW_EXPLORATIONS = "--epsilon 0.05", "--squarecb --gamma_scale 10", "--squarecb --gamma_scale 100", "--cover 3"
METHODS = {
    "Learner": (Ours, {}),
    "Learner with 20 trees": (partial(Ours, trees=True), {}),
    "kernel UCB": (KernelUCB, {"width": (0.5, 1, 2, 4), "bonus": (0.25, 0.5, 1)}),
    "Vowpal Wabbit": (VowpalWabbit, {"explore": VW_EXPLORATIONS, "rate": (0.1, 0.5, 2)}),
    "bayesianbandits": (
        BayesianBandits,
        {"policy": ("ThompsonSampling", "UpperConfidenceBound"), "precision": (1, 10)},
    ),
}


def run(make, world_of, size, seed):
    """The regret, and each step's CPU time in milliseconds."""
    rng = np.random.default_rng(seed)
    world = world_of(size, rng)
    method, regret, times = make(world, seed), 0.0, []
    for given, chances, luck in zip(method.inputs, world.chances, rng.random(len(world.table)), strict=True):
        start = time.process_time()
        handler = method.choose(given)
        method.learn(given, handler, float(luck < chances[handler]))
        times.append(1e3 * (time.process_time() - start))
        regret += chances.max() - chances[handler]
    return regret, np.array(times)


def tuned(make, grid, world_of, size, seed):
    """The method at its best setting on this seed. The runs also warm it up."""
    settings = [partial(make, **dict(zip(grid, values, strict=True))) for values in product(*grid.values())]
    return min(settings, key=lambda setting: run(setting, world_of, size if grid else 20, seed)[0])


def steady_share(times):
    return np.mean(times <= 10 * np.median(times))


def regrets(*, seeds=3, requests=1500, worlds="digits cancer noise categories embeddings"):
    print(
        f"The mean regret of {seeds} runs of up to {requests:,} requests, and in brackets the CPU ms of a step."
    )
    header("world", *METHODS)
    ratios = {}
    for name in worlds.split():
        regret, milliseconds = {}, {}
        for method, (make, grid) in METHODS.items():
            best = tuned(make, grid, WORLDS[name], requests, seeds)
            runs = [run(best, WORLDS[name], requests, seed) for seed in range(seeds)]
            regret[method] = np.mean([total for total, _ in runs])
            milliseconds[method] = np.mean([times for _, times in runs])
        row(name, *(f"{regret[method]:.0f} ({milliseconds[method]:.2g})" for method in METHODS))
        ratios[name] = regret["Learner"] / min(regret[peer] for peer in METHODS if "Learner" not in peer)
    worst(ratios, "ratio of `Learner`'s regret to the best peer's")


def level(*, long=100_000):
    """One long run in batches, which shows the time of a step and the size of the learner as they level off."""
    print(f"One run of {long:,} requests of the world `noise`, in batches of {BATCH}.")
    rng = np.random.default_rng(0)
    world = noise_columns(long, rng)
    marks = np.unique((np.array([0, 0.05, 0.2, 0.6, 1]) * long // BATCH).astype(int))
    header(
        "method",
        "requests",
        "regret a request",
        "ms a step",
        "slowest",
        "within 10 medians",
        "MB",
    )
    for method, estimator in ("Learner", None), ("Learner with 20 trees", world.trees()):
        learner = cpm.Learner(world.game(0, BATCH), seed=0, estimator=estimator)
        for first, last in pairwise(marks * BATCH):
            regret, times = 0.0, []
            for place in range(first, last, BATCH):
                game, chances = world.game(place, place + BATCH), world.chances[place : place + BATCH].T
                outcomes, start = 1.0 * (rng.random(game.n) < chances.ravel()), time.process_time()
                action = learner.ask(game=game)
                learner.tell(action, outcomes[action.solution.indices])
                times.append(1e3 * (time.process_time() - start))
                regret += chances.max(axis=0).sum() - action.solution.x @ chances.ravel()
            figures = f"{regret / (last - first):.3f}", f"{np.mean(times):.1f}", f"{max(times):.0f}"
            size = len(pickle.dumps(learner)) / 1e6
            row(method, f"to {last:,}", *figures, f"{steady_share(np.array(times)):.1%}", f"{size:.1f}")


if __name__ == "__main__":
    main(regret=regrets, level=level)
