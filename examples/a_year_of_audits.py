"""A year of daily rosters, learned from one audited total a day, in a process that restarts every morning.

The skills are real (see README.md here), and the study never sees them. The workplace is invented.
"""

import tempfile
from collections import Counter, defaultdict
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

import cpmsolve as cpm
from cpmsolve.oracles import Assignment

skills = cpm.read_table(Path(__file__).with_name("skills_57x16.csv"))
skill = skills.stack().to_dict()
random = np.random.default_rng(0)
allowed = pd.DataFrame(random.random(skills.shape) > 0.1, skills.index, skills.columns)
capacity = {worker: 2 if random.random() < 0.2 else 1 for worker in skills.index}
demand = {task: 2 if random.random() < 0.25 else 1 for task in skills.columns}
people = random.permutation(skills.index).tolist()
staff, applicants = people[:50], people[50:]


def todays_game():
    limits = {"capacity": [capacity[worker] for worker in staff], "demand": demand}
    rosters = Assignment(staff, skills.columns, allowed=allowed.loc[staff], **limits)
    return cpm.Game(rosters, cpm.AuditedSum(3))


def audit(pairs):
    """One piece of work from each pair is checked, and only the number that were right is reported."""
    return sum(random.random() < skill[pair] for pair in pairs)


def check(roster, absent):
    workers, tasks = (Counter(names) for names in zip(*roster, strict=True))
    assert tasks == demand
    assert all(allowed.at[pair] for pair in roster)
    assert all(name in staff and name not in absent and workers[name] <= capacity[name] for name in workers)


def last_years_log(rosters):
    for day in range(365):
        roster = rosters.best(random.random(rosters.n)).items
        pairs = [roster[i] for i in random.choice(len(roster), 3, replace=False)]
        yield {"id": day, "items": pairs, "total": audit(pairs)}


def values(rosters, roster):
    """The expected score of this roster, of a random one and of the best, among today's choices."""
    means = np.array([skill[pair] for pair in rosters.labels])
    randoms = [rosters.best(random.random(rosters.n)).x @ means for _ in range(5)]
    return roster.x @ means, np.mean(randoms), rosters.best(means).value


def run_year(path):
    game, post, scores = todays_game(), defaultdict(list), []
    with cpm.Study(path, game, seed=0) as study:
        print(study.import_log(pd.DataFrame(last_years_log(game.oracle))))

    for day in range(365):
        with cpm.Study(path) as study:
            if day % 50 == 49:  # one leaves, and one joins
                staff[random.integers(len(staff))] = applicants.pop()
                study.update(todays_game())
            for number, total in post.pop(day, []):
                study.tell(number, total)
            study.expire(keep=60)

            absent = [worker for worker in staff if random.random() < 0.05]
            action = study.ask(key=date(2025, 1, 1) + timedelta(day), unavailable=absent)
            check(action.solution.items, absent)
            scores.append(values(study.game.oracle.without(absent), action.solution))

        # The total comes back never, once or twice, up to two weeks late.
        report = action.id, audit(action.observed[0])
        for _ in range(random.choice(3, p=[0.1, 0.8, 0.1])):
            post[day + random.integers(1, 15)].append(report)
    return np.array(scores) / sum(demand.values())


with tempfile.TemporaryDirectory() as folder:
    accuracies = run_year(file := Path(folder) / "roster.db")
    print("All 365 rosters were valid.")
    for period, days in ("The year", accuracies), ("Its last 90 days", accuracies[-90:]):
        ours, chance, best = days.mean(axis=0)
        print(
            f"{period}: {ours:.1%} right, against {chance:.1%} for a random roster and {best:.1%} for the best. "
            f"That is {(ours - chance) / (best - chance):.0%} of the possible gain."
        )
    with cpm.Study(file) as study:
        print(study.explain(study.recommend().solution.items[0]))
