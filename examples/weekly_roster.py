"""A weekly roster in Pyomo. Demands change each week, and a newcomer joins in week 40.

The model has a variable for each nurse, ward and day, but a nurse is as good on a ward on any day. Each ward
reports only how many of its week's shifts went well. All of the numbers are made up.
"""

import numpy as np
import pyomo.environ as pyo

import cpmsolve as cpm
from cpmsolve.oracles import MILP

NURSES = ["ida", "lev", "noa", "max", "eva", "sam"]
WARDS, DAYS = ["icu", "er", "maternity"], ["mon", "tue", "wed", "thu", "fri"]
NEWCOMER, JOINS, WEEKS = "oli", 40, 80


def roster_model(nurses, needs):
    """Written with no thought of learning. Its objective has what is known: the price of agency staff."""
    model = pyo.ConcreteModel()
    model.works = pyo.Var(nurses, WARDS, DAYS, within=pyo.Binary)
    model.agency = pyo.Var(WARDS, DAYS, within=pyo.NonNegativeIntegers, bounds=(0, 2))
    model.covered = pyo.Constraint(
        WARDS,
        DAYS,
        rule=lambda m, ward, day: sum(m.works[:, ward, day]) + m.agency[ward, day] == needs[ward, day],
    )
    model.one_ward = pyo.Constraint(nurses, DAYS, rule=lambda m, nurse, day: sum(m.works[nurse, :, day]) <= 1)
    model.days_off = pyo.Constraint(nurses, rule=lambda m, nurse: sum(m.works[nurse, :, :]) <= 4)
    model.value = pyo.Objective(expr=-0.5 * pyo.summation(model.agency), sense=pyo.maximize)
    return model


def game_of(model):
    return cpm.Game(
        MILP.from_model(model, unknown=model.works),
        cpm.GroupSums(lambda shift: shift[1]),  # a total for each ward
        outcome_of=lambda shift: shift[:2],  # a mean for each nurse and ward
    )


rng = np.random.default_rng(0)
skill = {(nurse, ward): rng.uniform(0.1, 0.9) for nurse in [*NURSES, NEWCOMER] for ward in WARDS}
skill[NEWCOMER, "er"] = 0.95

usual_needs = {(ward, day): 1 for ward in WARDS for day in DAYS}
learner = cpm.Learner(game_of(roster_model(NURSES, usual_needs)), horizon=WEEKS, seed=0)
lost = []
for week in range(WEEKS):
    nurses = NURSES if week < JOINS else [*NURSES, NEWCOMER]
    model = roster_model(nurses, {shift: 1 + (rng.random() < 0.3) for shift in usual_needs})
    game, away = game_of(model), list(model.works["ida", :, "fri"])
    action = learner.ask(game=game, unavailable=away)

    went_well = dict.fromkeys(WARDS, 0)
    for nurse, ward, _ in action.solution.items:
        went_well[ward] += rng.random() < skill[nurse, ward]
    learner.tell(action, went_well)

    truth = np.array([skill[shift[:2]] for shift in game.oracle.labels])
    lost.append(game.oracle.without(away).best(truth).value - game.oracle.value(action.solution, truth))

print("Good shifts a week, short of the best roster's:")
for start in range(0, WEEKS, 20):
    print(f"  weeks {start + 1:2} to {start + 20}: {np.mean(lost[start : start + 20]):.1f}")

plan = learner.recommend(game=game, pin=[model.works["lev", "icu", "mon"]]).solution.variables
agency_shifts = sum(plan[each] for each in model.agency.values())
print(f"\nThe last week's plan with Lev on the ICU on Monday, and {agency_shifts:.0f} agency shifts:")
for ward in WARDS:
    staff = ("+".join(nurse for nurse in nurses if plan[nurse, ward, day]) for day in DAYS)
    print(f"  {ward:10}", *(f"{names:8}" for names in staff))
