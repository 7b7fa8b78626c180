"""A MILP learned from totals: give each job to one machine, within the machines' hours.

The hours that a job takes are known. Its yield on each machine is not, and a day shows only its total yield.
"""

import numpy as np

import cpmsolve as cpm
from cpmsolve.oracles import MILP

MACHINES, JOBS = ["lathe", "mill", "press"], ["axle", "bolt", "cog", "disc", "frame"]
HOURS = np.array([[4, 2, 3, 3, 5], [3, 3, 2, 4, 4], [5, 2, 4, 2, 3]])
YIELD = np.array([[0.9, 0.8, 0.3, 0.7, 0.2], [0.4, 0.3, 0.9, 0.2, 0.5], [0.2, 0.4, 0.3, 0.6, 0.9]]).ravel()

one_machine_a_job = np.tile(np.eye(len(JOBS)), len(MACHINES)), 1, 1
eight_hours_a_machine = np.kron(np.eye(len(MACHINES)), np.ones(len(JOBS))) * HOURS.ravel(), 0, 8
pairs = [(machine, job) for machine in MACHINES for job in JOBS]
oracle = MILP([one_machine_a_job, eight_hours_a_machine], names=pairs)

learner = cpm.Learner(cpm.Game(oracle, cpm.TotalReward()), seed=0)
rng = np.random.default_rng(0)
for _ in range(300):
    action = learner.ask()
    passed = rng.random(len(pairs)) < YIELD
    learner.tell(action, action.solution.x @ passed)

learned = learner.recommend().solution
print("learned:", learned.items)
print(f"its yield: {learned.x @ YIELD:.2f}")
print(f"the best plan's: {oracle.best(YIELD).value:.2f}; the worst plan's: {oracle.worst(YIELD).value:.2f}")
