"""Three learners on the same random draws of a real skill table, with a plot of their regret."""

from pathlib import Path

import cpmsolve as cpm
from cpmsolve.oracles import Assignment

skills = cpm.read_table(Path(__file__).with_name("skills_6x6.csv"))
game = cpm.Game(Assignment(skills.index, skills.columns), cpm.AuditedSum(3))

comparison = cpm.compare(
    [cpm.Learner, cpm.Thompson, cpm.PEGE], game, cpm.Bernoulli(skills), 1000, runs=4, seed=0
)
print(comparison)
comparison.plot("compare_learners.png")
