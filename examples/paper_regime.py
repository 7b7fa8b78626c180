"""GCB with the paper's constants, over ten billion steps: its regret turns logarithmic, under both bounds.

Usage: python paper_regime.py [IMAGE]
"""

import sys

import numpy as np

import cpmsolve as cpm
from cpmsolve.oracles import Assignment

HORIZON = 10**10
means = 0.1 + 0.8 * np.eye(3)
learner = cpm.GCB(cpm.Game(Assignment(3, 3, partial=True), cpm.AuditedSum(1)))
print(f"first exploits after about {learner.first_exploit(means=means):,} steps")

result = cpm.simulate(learner, cpm.Bernoulli(means), HORIZON, seed=0)
print(f"regret {result.regret:,.0f} after {learner.rounds:,} rounds of exploration")
print(f"Theorem 4.1 allows {learner.regret_bound(HORIZON):,.0f}")
print(f"Theorem 4.2 allows {learner.regret_bound(HORIZON, means):,.0f}")
result.plot(sys.argv[1] if len(sys.argv) > 1 else "paper_regime.png", bounds=True)
