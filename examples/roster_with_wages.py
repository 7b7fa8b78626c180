"""A roster that weighs accuracy against wages and the day's volumes, covers each queue, and moves few people.

The skills are real (see README.md here), and the learner never sees them. The workplace is invented.
"""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import cpmsolve as cpm
from cpmsolve.oracles import Assignment

random = np.random.default_rng(0)
skills = cpm.read_table(Path(__file__).with_name("skills_57x16.csv")).iloc[::5, :3]
staff, queues = skills.index, skills.columns
wages = pd.Series(random.uniform(20, 30, len(staff)).round(), staff)

# Each queue gets two to four of the twelve. A pair is worth volume * accuracy - wage.
rosters = Assignment(staff, queues, demand=4, min_demand=2, partial=True)
standing = cpm.Game(rosters, cpm.AuditedItems(3), volume=40, known=-wages, change_cost=1, max_changes=3)
old_roster = list(zip(staff[:9], 3 * list(queues), strict=True))
learner = cpm.Learner(standing, baseline=old_roster, horizon=90, seed=0)

yesterday, moves, gains = set(old_roster), [], []
for _ in range(90):
    volumes = pd.Series(random.integers(30, 51, len(queues)), queues)
    action = learner.ask(game=standing.replace(volume=volumes))
    audits = {pair: random.binomial(20, skills.at[pair]) / 20 for (pair,) in action.observed}
    learner.tell(action, audits, count=20)  # of each audited person, 20 pieces of work are checked

    roster = set(action.solution.items)
    cover = Counter(queue for _, queue in roster)
    assert all(2 <= cover[queue] <= 4 for queue in queues)
    moves.append(len(roster - yesterday))
    worth = (skills * volumes).sub(wages, axis=0).stack()
    gains.append(worth[list(roster)].sum() - worth[old_roster].sum() - moves[-1])
    yesterday = roster

gain = learner.gain()
print(f"Every queue was covered, with at most {max(moves)} moves a day and {sum(moves)} in all.")
print(
    f"True gain over the old roster: {np.mean(gains):.1f} a day, and {np.mean(gains[-20:]):.1f} in the last 20."
)
print(f"The learner believes its roster gains {gain.estimate:.1f} a day ({gain.low:.1f} to {gain.high:.1f}).")
