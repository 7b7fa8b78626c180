"""GCB on a game where its theorems apply, and `Learner` on a real table. Neither is shown the means."""

from pathlib import Path

import numpy as np

import cpmsolve as cpm
from cpmsolve.oracles import Assignment

print("GCB with the paper's constants: 3 workers, 3 tasks, and one audited pair a step.")
print("Its regret stays under the theorem's bound, and all but stops growing.\n")
print(f"{'steps':>16}{'regret':>12}{'Theorem 4.2':>14}{'regret a step':>16}")
means = 0.1 + 0.8 * np.eye(3)
gcb = cpm.GCB(cpm.Game(Assignment(3, 3, partial=True), cpm.AuditedSum(1)))
regret = played = 0
for steps in 10**6, 10**7, 10**8, 10**9, 10**10:
    regret += cpm.simulate(gcb, cpm.Bernoulli(means), steps - played, seed=steps, progress=False).regret
    played = steps
    print(f"{steps:16,}{regret:12,.0f}{gcb.regret_bound(steps, means):14,.0f}{regret / steps:16.5f}")

print("\nLearner on real accuracies: 57 people, 16 tasks, and the sum of 3 audited pairs a step.")
print("Each of those pairs has 20 pieces of work checked.\n")
print(f"{'steps':>16}{'true accuracy of its recommended matching':>44}")
skills = cpm.read_table(Path(__file__).with_name("skills_57x16.csv"))
game = cpm.Game(Assignment(skills.index, skills.columns), cpm.AuditedSum(3))
learner, rng = cpm.Learner(game, horizon=500, seed=0), np.random.default_rng(0)
for step in range(1, 501):
    action = learner.ask()
    scores = [rng.binomial(20, skills.at[pair]) / 20 for pair in action.observed[0]]
    learner.tell(action, sum(scores), count=20)
    if step in (10, 50, 200, 500):
        accuracy = np.mean([skills.at[pair] for pair in learner.recommend().solution.items])
        print(f"{step:16}{accuracy:12.1%}")
print(f"{'random':>16}{skills.mean(axis=None):12.1%}")
print(f"{'the best':>16}{game.oracle.best(skills).value / 16:12.1%}")
