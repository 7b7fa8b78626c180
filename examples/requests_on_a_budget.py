"""Send jobs to solvers under a monthly budget, beside an old rule, starting from the team's own forecasts.

The jobs and the solvers are invented. The team's forecast is out of date: the cheap solver has since become good at
dense jobs. The learner follows the forecast at first, and then finds that out.
"""

import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import cpmsolve as cpm
from cpmsolve.oracles import Assignment

PRICES = {"cheap": 1, "standard": 2, "cluster": 6}
JOBS_A_DAY, BUDGET = 10, 750
random = np.random.default_rng(0)


def forecast(jobs):
    """Each solver's chance of finishing each job. Any model's `predict_proba` could stand here."""
    size = np.log10(jobs.variables)
    odds = {"cheap": 6 - 2 * size, "standard": 7.5 - 2 * size, "cluster": 6 - 0.8 * size}
    return expit(pd.DataFrame(odds)).T


def truth(jobs):
    chances = forecast(jobs)
    chances.loc["cheap", jobs.density > 0.6] = 0.95
    return chances


def todays_game(day):
    columns = {"variables": 10 ** random.uniform(2, 5, JOBS_A_DAY), "density": random.random(JOBS_A_DAY)}
    jobs = pd.DataFrame(columns, index=[f"{day}/{number}" for number in range(JOBS_A_DAY)])
    routings = Assignment(list(PRICES), jobs.index, capacity=JOBS_A_DAY)
    return cpm.Game(routings, cpm.SemiBandit(), col_features=jobs, prior=forecast(jobs), spend=PRICES)


def old_rule(jobs):
    """The three largest jobs of the day go to the cluster."""
    largest = jobs.variables.nlargest(3).index
    return [("cluster" if job in largest else "cheap", job) for job in jobs.index]


days, options = [], {"budget": cpm.Budget(BUDGET, period="month")}
with (
    tempfile.TemporaryDirectory() as folder,
    cpm.Study(Path(folder) / "jobs.db", todays_game("sample"), options=options, seed=0) as study,
):
    for day in (date(2025, 4, 1) + timedelta(number) for number in range(61)):
        game = todays_game(day)
        old, chances = old_rule(game.col_features), truth(game.col_features)
        action = study.ask(day, game=game, baseline=old)
        study.tell(action, {pair: random.random() < chances.at[pair] for pair in action.solution.items})
        for rule, routing in ("learner", action.solution.items), ("old rule", old):
            days += [(f"{day:%B}", rule, chances.at[pair], PRICES[pair[0]]) for pair in routing]
    gain = study.gain().so_far

days = pd.DataFrame(days, columns=["month", "rule", "chance", "price"])
for (month, rule), jobs in days.groupby(["month", "rule"]):
    print(f"{month}, {rule}: {jobs.chance.mean():.0%} of jobs finished, for {jobs.price.sum()} of {BUDGET}.")
print(f"Jobs gained, as the study itself sees it: {gain}")
