"""Route each day's new tickets to the agents who handle their kind best. No ticket ever comes twice.

The help desk is invented. The learner knows a ticket only by its topic and its length.
"""

import numpy as np
import pandas as pd

import cpmsolve as cpm
from cpmsolve.oracles import Assignment

SPECIALITY = {"Ann": "billing", "Bo": "delivery", "Cy": "login", "Dee": "billing"}
random = np.random.default_rng(0)


def todays_game(day):
    tickets = pd.DataFrame(
        {"topic": random.choice(["billing", "delivery", "login"], 12), "words": random.integers(20, 400, 12)},
        index=[f"{day}-{number}" for number in range(12)],
    )
    routings = Assignment(tickets.index, list(SPECIALITY), demand=4)  # at most four tickets an agent
    return cpm.Game(routings, cpm.AuditedItems(6), row_features=tickets)


def chance_of_solving(game, name, agent):
    ticket = game.row_features.loc[name]
    return 0.6 + 0.3 * (ticket.topic == SPECIALITY[agent]) - ticket.words / 2000


learner, shares = cpm.Learner(todays_game("sample"), seed=0), []
for day in range(80):
    game = todays_game(day)
    chances = np.array([chance_of_solving(game, *pair) for pair in game.oracle.labels])
    action = learner.ask(game=game)
    learner.tell(action, action.matrix @ (random.random(game.n) < chances))  # six tickets are followed up
    shares.append([action.solution.x @ chances / 12, chances.mean(), game.oracle.best(chances).value / 12])

for period, days in ("First 5 days", shares[:5]), ("Last 20 days", shares[-20:]):
    ours, chance, best = np.mean(days, axis=0)
    print(f"{period}: {ours:.0%} of tickets solved, against {chance:.0%} at random and {best:.0%} at best.")
