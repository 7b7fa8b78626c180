"""Learning what freight costs from one invoice a week, beside Thompson sampling that is tuned in hindsight.

Depots supply shops, whose demands change each week. A lane that is used has a known fixed charge, and an
unknown cost for each tonne.
"""

import time
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from page import header, main, row
from scipy.optimize import LinearConstraint, milp

import cpmsolve as cpm
from cpmsolve.oracles import MILP

DEPOTS, SHOPS = 4, 8
LANES = list(product(range(DEPOTS), range(SHOPS)))
FROM_DEPOT, TO_SHOP = np.kron(np.eye(DEPOTS), np.ones(SHOPS)), np.tile(np.eye(SHOPS), DEPOTS)
INTEGRALITY = np.repeat([0, 1], len(LANES))  # the tonnes on each lane, then whether it is used
UPPER = np.repeat([np.inf, 1], len(LANES))

# A lane's mean cost is TYPICAL plus a standard normal effect for each column: level, depot, shop and lane.
TYPICAL, NOISE = 10, 1
EFFECTS = np.column_stack([np.full(len(LANES), 2), FROM_DEPOT.T, TO_SHOP.T, 1.5 * np.eye(len(LANES))])
EXPLORATION = 0, 0.3, 0.6, 1


@dataclass
class Week:
    rules: list[LinearConstraint]
    charges: np.ndarray
    costs: np.ndarray
    """What a tonne really cost on each lane that week."""

    def plan(self, costs):
        """The tonnes on each lane."""
        goal, exact = np.append(costs, self.charges), {"mip_rel_gap": 0}
        found = milp(goal, constraints=self.rules, integrality=INTEGRALITY, bounds=(0, UPPER), options=exact)
        return found.x[: len(LANES)]

    def cost(self, tonnes, means):
        x = np.append(tonnes, tonnes > 1e-6)
        assert all(np.min(rule.residual(x)) > -1e-5 for rule in self.rules), "not a plan"
        return x @ np.append(means, self.charges)

    def game(self):
        oracle = MILP(
            self.rules,
            integrality=INTEGRALITY,
            bounds=(0, UPPER),
            names=[*LANES, *(f"used{lane}" for lane in LANES)],
            unknown=LANES,
            objective=np.append(np.zeros(len(LANES)), self.charges),
            maximize=False,
        )
        return cpm.Game(oracle, cpm.TotalReward(), bounds=(0, None))


def world(seed, horizon):
    """The mean costs, and the weeks."""
    rng = np.random.default_rng(seed)
    means = (TYPICAL + EFFECTS @ rng.standard_normal(EFFECTS.shape[1])).clip(min=1)
    charges, usual = rng.uniform(10, 40, len(LANES)), rng.uniform(10, 30, SHOPS)
    weeks = []
    for _ in range(horizon):
        demands = usual * rng.uniform(0.6, 1.4, SHOPS)
        rules = [
            LinearConstraint(np.hstack([TO_SHOP, 0 * TO_SHOP]), demands, demands),
            LinearConstraint(np.hstack([FROM_DEPOT, 0 * FROM_DEPOT]), ub=1.6 * usual.sum() / DEPOTS),
            LinearConstraint(np.hstack([np.eye(len(LANES)), -np.diag(demands @ TO_SHOP)]), ub=0),
        ]
        weeks.append(Week(rules, charges, rng.gamma((means / NOISE) ** 2, NOISE**2 / means)))
    return means, weeks


def thompson(weeks, seed, exploration):
    """Linear Thompson sampling (Agrawal and Goyal, 2013), told the typical cost, the spreads and the noise."""
    rng = np.random.default_rng([seed, 1])
    precision, evidence = np.eye(EFFECTS.shape[1]), np.zeros(EFFECTS.shape[1])
    for week in weeks:
        push = exploration * np.linalg.cholesky(precision) @ rng.standard_normal(len(evidence))
        tonnes = week.plan(TYPICAL + EFFECTS @ np.linalg.solve(precision, evidence + push))
        yield tonnes
        loads, variance = tonnes @ EFFECTS, NOISE**2 * tonnes @ tonnes
        precision += np.outer(loads, loads) / variance
        evidence += loads * (tonnes @ (week.costs - TYPICAL)) / variance


def library(weeks, seed):
    learner = cpm.Learner(weeks[0].game(), horizon=len(weeks), seed=seed)
    for week in weeks:
        action = learner.ask(game=week.game())
        yield action.solution.x
        learner.tell(action, action.solution.x @ week.costs)


def regret(*, seeds=20, horizon=104):
    policies = {f"Thompson, exploration {each}": partial(thompson, exploration=each) for each in EXPLORATION}
    policies["`Learner`"] = library
    world(0, 1)[1][0].game().oracle.best(np.ones(len(LANES)))  # imports the solvers
    runs = {name: [] for name in policies}
    for seed in range(seeds):
        means, weeks = world(seed, horizon)
        least = sum(week.cost(week.plan(means), means) for week in weeks)
        for name, policy in policies.items():
            start = time.process_time()
            plans = list(policy(weeks, seed))
            milliseconds = 1000 * (time.process_time() - start) / horizon
            paid = sum(week.cost(tonnes, means) for week, tonnes in zip(weeks, plans, strict=True))
            runs[name].append((paid - least, milliseconds))

    print(f"{seeds} runs of {horizon} weeks, with {DEPOTS} depots and {SHOPS} shops. Times are CPU times.")
    header("learner", "mean regret", "its standard error", "the worst run's", "ms a week")
    for name, results in runs.items():
        regrets, milliseconds = np.transpose(results)
        error = regrets.std() / np.sqrt(max(seeds - 1, 1))
        row(name, *(f"{each:,.0f}" for each in (regrets.mean(), error, regrets.max(), milliseconds.mean())))
    *samplers, ours = (np.mean(results, axis=0) for results in runs.values())
    loss, slowness = ours / min(samplers, key=lambda figures: figures[0])
    print(
        f"\n`Learner` has {loss:.2f} times the regret of the best sampler, and takes {slowness:.2f} times as long."
    )


if __name__ == "__main__":
    main(regret=regret)
