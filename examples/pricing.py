"""Dynamic pricing, a finite partial monitoring game: we see whether a customer buys, never what they would pay.

Outcome j is 1 if PRICES[j] is the most that the customer would pay, and 0 otherwise.
"""

import numpy as np

import cpmsolve as cpm
from cpmsolve.oracles import Explicit

PRICES = np.array([10, 20, 30, 40, 50])
SHARES = np.array([0.15, 0.15, 0.45, 0.15, 0.10])  # of customers with each limit; the learner never sees them

buys = np.less_equal.outer(PRICES, PRICES)  # a row per price asked, a column per limit
revenue = PRICES[:, None] * buys
oracle = Explicit(revenue, labels=[f"limit {price}" for price in PRICES])
game = cpm.Game(oracle, cpm.Linear(lambda solution: buys[oracle.row(solution)]))

random = np.random.default_rng(0)
learner, asked = cpm.Learner(game, seed=0), []
for limit in random.choice(PRICES, size=1000, p=SHARES):
    action = learner.ask()
    price = PRICES[oracle.row(action.solution)]
    learner.tell(action, float(price <= limit))
    asked.append(price)

best = oracle.best(SHARES)
print(f"learned price: {PRICES[oracle.row(learner.recommend().solution)]}; best: {PRICES[oracle.row(best)]}")
print("times each price was asked:", {price: asked.count(price) for price in PRICES.tolist()})
