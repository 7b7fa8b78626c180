"""How often the loss limit, the gain and the gap bound hold, when they are read after every step."""

import itertools

import networkx as nx
import numpy as np
from field_worlds import flips, people, tickets
from page import header, main, row, worst

import cpmsolve as cpm
from cpmsolve.oracles import Assignment, ShortestPath, Subset

STEPS = 300

# A world yields each step's game, its true means and its outcomes.


def roster(feedback, size=(24, 4), **options):
    def world(rng):
        means = people(rng, *size).ravel()
        game = cpm.Game(Assignment(*size, demand=size[0] // size[1]), feedback, **options)
        while True:
            yield game, means, flips(rng, means)

    return world


def boom(rng):
    """Everyone gets better over the first hundred steps."""
    means, game = rng.uniform(0.1, 0.6, 36), cpm.Game(Assignment(6, 6), cpm.AuditedItems(2))
    for step in itertools.count():
        now = means + 0.3 * min(step / 100, 1)
        yield game, now, flips(rng, now)


def route(rng):
    roads = ShortestPath(nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 6)), 0, 35)
    game, means = cpm.Game(roads, cpm.TotalReward(), (0, None)), rng.lognormal(0, 0.6, roads.n)
    while True:
        yield game, means, means * rng.gamma(4, 0.25, roads.n)


def jobs(rng):
    for game, means, outcomes, _ in tickets(rng):
        yield game.replace(feedback=cpm.SemiBandit()), means, outcomes


def ties(rng):
    game, means = cpm.Game(Subset(10, 3), cpm.SemiBandit()), np.full(10, 0.3)
    while True:
        yield game, means, flips(rng, means)


# With each: the limit.
WORLDS = {
    "24 people, audit 3": (roster(cpm.AuditedSum(3)), 10),
    "48 people on 16 tasks, audit 3": (roster(cpm.AuditedSum(3), (48, 16)), 15),
    "24 people, each seen, 3 changes a step": (roster(cpm.SemiBandit(), max_changes=3), 10),
    "24 people, total, a price on changes": (roster(cpm.TotalReward(), change_cost=0.1), 30),
    "all get better, audit 2": (boom, 10),
    "a route, total, no upper bound": (route, 30),
    "new tickets, a baseline for each step": (jobs, 10),
}


def run(world, seed, *, blur, steps=STEPS, **options):
    """Yields the learner, the means, and the gain so far in expectation and as the outcomes fell.

    The old rule is the best under the means plus noise, of `blur` times their spread.
    """
    rng, learner, totals = np.random.default_rng(seed), None, np.zeros(2)
    for game, means, outcomes in itertools.islice(world(rng), steps):
        if learner is None or game is not learner.game:
            old = game.oracle.best(np.abs(means + blur * (means.std() or 1) * rng.normal(size=game.n)))
        if learner is None:
            standing = None if world is jobs else old
            learner, last = cpm.Learner(game, horizon=steps, baseline=standing, seed=seed, **options), old
        action = learner.ask(game=game, baseline=old if world is jobs else None)
        learner.tell(action, action.matrix @ outcomes)
        change = (action.solution.x - old.x) * (1 if game.oracle.maximize else -1)
        paid = game.change_cost and game.change_cost * len(
            np.setdiff1d(action.solution.indices, last.indices)
        )
        totals, last = totals + np.array([change @ means, change @ outcomes]) - paid, action.solution
        yield learner, means, totals


def limit(*, seeds=40):
    all_seeds, some_seeds = range(seeds), range(0, seeds, 4)
    print(
        f"{seeds} runs of {STEPS} steps for each share that held, and {len(some_seeds)} for the last column."
    )
    header("world", "limit", "held, best baseline", "held, good baseline", "gain kept, random baseline")
    shares = {}
    for name, (world, most) in WORLDS.items():

        def curves(blur, max_loss, seeds, world=world):
            runs = (run(world, seed, blur=blur, max_loss=max_loss) for seed in seeds)
            return np.array([[totals[0] for *_, totals in each] for each in runs])

        best, good = ((curves(blur, most, all_seeds).min(axis=1) >= -most).mean() for blur in (0, 0.7))
        limited, free = (curves(100, each, some_seeds)[:, -1].sum() for each in (most, None))
        row(name, most, f"{best:.0%}", f"{good:.0%}", f"{limited / free:.0%}")
        shares[name] = min(best, good)
    worst(shares, "share of runs within the limit", ".0%", min)


def gain(*, seeds=40):
    print(f"{seeds} runs of {STEPS} steps.")
    header("world", "holdout", "`so_far` always holds", "it ends above 0", "true gain", "its last interval")
    shares = {}
    cases = [("all items alike", ties, 0), *((name, world, 0) for name, (world, _) in WORLDS.items())]
    cases += [("all items alike", ties, 0.2), ("new tickets, a baseline for each step", jobs, 0.2)]
    for name, world, holdout in cases:
        rows = []
        for seed in range(seeds):
            holds = True
            for learner, _, totals in run(world, seed, blur=2, holdout=holdout):
                so_far = learner.gain_so_far()
                true = totals[int(so_far.proved)]
                holds &= so_far.low - 1e-9 <= true <= so_far.high + 1e-9
            rows.append((holds, so_far.low > 0, true, so_far.low, so_far.high))
        holds, shows, true, low, high = np.mean(rows, axis=0)
        row(
            name,
            holdout or "none",
            f"{holds:.0%}",
            f"{shows:.0%}",
            f"{true:z.0f}",
            f"{low:.0f} to {high:.0f}",
        )
        shares[f"{name}, holdout {holdout}"] = holds
    worst(shares, "share of runs in which it holds", ".0%", min)


def stopping(*, seeds=40):
    print(f"{seeds} runs of up to {2 * STEPS} steps, which read the bound after every fifth.")
    header("world", "stop at a bound of", "runs that stop", "their mean steps", "the gap is within the bound")
    games = {
        "1 of 5, each seen": (cpm.Game(Subset(5, 1), cpm.SemiBandit()), 0.1),
        "3 x 3, audit 1": (cpm.Game(Assignment(3, 3), cpm.AuditedSum(1)), 0.4),
    }
    for name, (game, target) in games.items():
        stops = []
        for seed in range(seeds):
            rng, learner = np.random.default_rng(seed), cpm.Learner(game, seed=seed)
            means = rng.beta(4, 4, game.n)
            for step in range(5, 2 * STEPS + 1, 5):
                cpm.simulate(learner, cpm.Bernoulli(means), 5, seed=int(rng.integers(2**32)), progress=False)
                if (best := learner.recommend()).gap_bound() <= target:
                    stops.append((step, game.oracle.best(means).value - best.solution.x @ means <= target))
                    break
        if stops:
            steps, holds = np.mean(stops, axis=0)
            row(name, target, f"{len(stops) / seeds:.0%}", f"{steps:.0f}", f"{holds:.0%}")
        else:
            row(name, target, "0%", "", "")


if __name__ == "__main__":
    main(limit=limit, gain=gain, stopping=stopping)
