"""Pyomo, PuLP, pywraplp and highspy models. Each builder makes the same one:

Give each task to one worker, who takes one task, or two with overtime. Minimise 7 plus the costs.
"""

from itertools import product

import highspy
import numpy as np
import pulp
import pyomo.environ as pyo
import pytest
from ortools.linear_solver import pywraplp
from ortools.sat.python import cp_model
from pyomo.gdp import Disjunction

import cpmsolve as cpm
from cpmsolve.oracles import MILP, Infeasible

pytestmark = pytest.mark.filterwarnings("ignore:.*PuLP 4:DeprecationWarning")

WORKERS, TASKS = ["ann", "bo"], ["billing", "sales"]
COSTS = dict(zip(product(WORKERS, TASKS), [1, 2.123456789012, 4, 3], strict=True))
OVERTIME = 0.5
PULP_4 = not pulp.__version__.startswith("3.")


def by_pyomo():
    model = pyo.ConcreteModel()
    model.x, model.overtime = pyo.Var(WORKERS, TASKS, within=pyo.Binary), pyo.Var(bounds=(0, 1))
    model.price = pyo.Param(initialize=OVERTIME, mutable=True)
    model.done = pyo.Constraint(TASKS, rule=lambda m, task: sum(m.x[:, task]) == 1)
    model.busy = pyo.Constraint(WORKERS, rule=lambda m, worker: sum(m.x[worker, :]) - 1 <= m.overtime)
    model.cost = pyo.Objective(
        expr=7 + pyo.sum_product(COSTS, model.x, index=COSTS) + model.price * model.overtime
    )
    return model, model.x


def stated(x, overtime, add):
    """Adds the constraints, and returns the objective."""
    for task in TASKS:
        add(x["ann", task] + x["bo", task] == 1, f"done_{task}")
    for worker in WORKERS:
        add(x[worker, "billing"] + x[worker, "sales"] - 1 <= overtime, f"busy_{worker}")
    return sum((cost * x[pair] for pair, cost in COSTS.items()), OVERTIME * overtime + 7)


def by_pulp():
    model = pulp.LpProblem("roster")
    x = model.add_variable_dicts("x", list(COSTS), cat="Binary")
    model += stated(x, model.add_variable("overtime", 0, 1), model.addConstraint)
    return model, x


def by_pywraplp():
    model = pywraplp.Solver.CreateSolver("SCIP")
    x = {pair: model.BoolVar(f"x{pair}") for pair in COSTS}
    model.Minimize(stated(x, model.NumVar(0, 1, "overtime"), model.Add))
    return model, x


def by_highspy():
    model = highspy.Highs()
    model.silent()
    x = model.addBinaries(WORKERS, TASKS)
    model.setObjective(stated(x, model.addVariable(0, 1, name="overtime"), model.addConstr))
    return model, x


each_library = pytest.mark.parametrize("build", [by_pyomo, by_pulp, by_pywraplp, by_highspy])


@each_library
def test_pairs_names_direction_constant_and_every_digit_are_kept(build, capfd):
    model, x = build()
    oracle = MILP.from_model(model, unknown=x)
    assert dict(zip(oracle.labels, oracle.weights, strict=True)) == COSTS
    top = oracle.top(oracle.weights, 9)
    assert [each.value for each in top] == pytest.approx(
        [10.623456789012, 11, 13.123456789012, 14.5], abs=1e-12
    )
    assert (top[0].items, top[0].variables["overtime"]) == ([("ann", "billing"), ("ann", "sales")], 1)
    assert MILP.from_model(model, maximize=True).n == 5
    assert capfd.readouterr() == ("", "")


@each_library
def test_a_worker_or_a_known_variable_can_be_unavailable(build):
    model, x = build()
    oracle = MILP.from_model(model, unknown=x)
    assert oracle.without(["ann"]).best(COSTS).value == 14.5
    assert oracle.without(["overtime"]).best(COSTS).value == 11
    with pytest.raises(Infeasible, match=r"done.billing.*done.sales.*busy.bo"):
        oracle.without(["ann", "overtime"]).best(COSTS)


@each_library
def test_foreign_variables_and_expressions_are_refused(build):
    (model, x), (_other, foreign) = build(), build()
    if build is by_pulp and PULP_4:  # where only its names tell another model from a copy
        foreign["bo", "sales"].name = "other"
    with pytest.raises(ValueError, match="not in this model"):
        MILP.from_model(model, unknown=foreign)
    with pytest.raises(TypeError, match="expression"):
        MILP.from_model(model, unknown=[x["ann", "sales"] + x["bo", "sales"]])


def test_a_copy_of_a_pulp_model_takes_its_variables_and_leaves_out_unused_ones():
    model, x = by_pulp()
    model.add_variable("unused")
    model += x["ann", "sales"] == 0
    copied = model.copy()
    assert MILP.from_model(copied, unknown=x).best(COSTS).value == 11
    assert MILP.from_model(copied).n == 5


def test_a_pulp_model_may_maximise_or_have_no_objective():
    model = pulp.LpProblem("knapsack", pulp.LpMaximize)
    x = model.add_variable_dicts("x", ["a", "b"], lowBound=0, cat="Integer")
    model += 2 * x["a"] + 3 * x["b"] <= 7
    oracle = MILP.from_model(model, unknown=x)
    assert oracle.weights.tolist() == [0, 0]
    assert oracle.best([3, 4]).value == 10


def test_a_study_keeps_the_pairs(tmp_path):
    model, x = by_pyomo()
    game = cpm.Game(MILP.from_model(model, unknown=x), cpm.TotalReward(), (None, None))
    cpm.Study(tmp_path / "s.db", game).close()
    with cpm.Study(tmp_path / "s.db", game) as study:
        assert study.ask(unavailable=["bo"]).solution.items == [("ann", "billing"), ("ann", "sales")]


@pytest.mark.parametrize(
    ("arrange", "labels"),
    [
        (lambda x: {worker: {task: x[worker, task] for task in TASKS} for worker in WORKERS}, list(COSTS)),
        (lambda x: np.array(list(x.values()), dtype=object).reshape(2, 2), [(0, 0), (0, 1), (1, 0), (1, 1)]),
        (lambda x: [x, "overtime"], [*COSTS, "overtime"]),
        (lambda x: iter([x["bo", "sales"]]), ["x_('bo',_'sales')"]),
    ],
)
def test_variables_come_in_any_container(arrange, labels):
    model, x = by_pulp()
    assert MILP.from_model(model, unknown=arrange(x)).labels == labels


def test_a_dict_of_cp_sat_variables_gives_pairs_and_a_list_gives_names():
    model = cp_model.CpModel()
    x = {pair: model.new_bool_var("-".join(pair)) for pair in COSTS}
    assert MILP.from_model(model, unknown=x).labels == list(COSTS)
    assert MILP.from_model(model, unknown=x.values()).labels == ["-".join(pair) for pair in COSTS]


def test_pyomo_slices_close_with_the_known_pairs_and_shared_pairs_keep_their_names():
    model, x = by_pyomo()
    oracle = MILP.from_model(model, unknown=x[:, "sales"])
    assert oracle.labels == [("ann", "sales"), ("bo", "sales")]
    assert oracle.without(["ann"]).best([0, 0]).variables["x[ann,billing]"] == 0
    model.y = pyo.Var(WORKERS, TASKS, within=pyo.Binary)
    both = MILP.from_model(model, unknown=[x, model.y], maximize=True).without(["ann"])
    assert both.best(np.ones(8)).items == [f"{name}[bo,{task}]" for name in "xy" for task in TASKS]


def test_a_number_closes_nothing_in_another_pyomo_variable():
    model = pyo.ConcreteModel()
    model.x, model.stock = (pyo.Var([0, 1], [5], within=pyo.Binary) for _ in range(2))
    model.gain = pyo.Objective(expr=sum(model.stock.values()), sense=pyo.maximize)
    best = MILP.from_model(model, unknown=model.x).without([0]).best([1, 1])
    assert (best.items, best.offset) == ([(1, 5)], 2)


def test_a_fixed_pyomo_variable_keeps_its_weight_and_inactive_parts_do_not_count():
    model, x = by_pyomo()
    x["bo", "billing"].fix(1)
    model.never = pyo.Constraint(expr=model.overtime**2 >= 9)
    model.never.deactivate()
    oracle = MILP.from_model(model, unknown=x)
    assert oracle.weights.tolist() == list(COSTS.values())
    assert oracle.best([0, 1, 10, 5]).value == 18
    assert x["bo", "billing"].fixed


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (lambda m: pyo.Constraint(expr=m.overtime * m.x["bo", "sales"] <= 1), "constraint 'extra' is not"),
        (lambda m: pyo.Objective(expr=m.overtime), "several: 'cost', 'extra'"),
        (lambda m: pyo.SOSConstraint(var=m.x, sos=1), "SOSConstraint 'extra'"),
        (lambda m: Disjunction(expr=[[m.overtime <= 0], [m.overtime >= 1]]), "Disjunct.* 'extra"),
        (lambda m: pyo.Var(within=pyo.Set(initialize=[1, 2, 7])), "domain of 'extra'"),
    ],
)
def test_what_pyomo_has_beyond_linear_is_refused_by_name(part, cause):
    model, _ = by_pyomo()
    model.extra = part(model)
    with pytest.raises(ValueError, match=cause):
        MILP.from_model(model)


def test_a_transformed_disjunction_is_linear():
    model, x = by_pyomo()
    model.either = Disjunction(expr=[[model.overtime <= 0], [x["bo", "sales"] >= 1]])
    pyo.TransformationFactory("gdp.bigm").apply_to(model)
    assert MILP.from_model(model, unknown=x).best(COSTS).value == 11


def test_what_the_others_have_beyond_linear_is_refused():
    with pytest.raises(ValueError, match="create_instance"):
        MILP.from_model(pyo.AbstractModel())
    model, x = by_pulp()
    members = {each: place for place, each in enumerate(x.values())}
    if PULP_4:
        model.add_sos_group(pulp._rustcore.SosKind.Sos1, "one", members)
    else:
        model.sos1["one"] = members
    with pytest.raises(ValueError, match="SOS constraint" if PULP_4 else "SOS constraint 'one'"):
        MILP.from_model(model)
    model, _ = by_highspy()
    model.passHessian(5, 1, 1, np.array([0, 1, 1, 1, 1]), np.array([0]), np.array([2.0]))
    with pytest.raises(ValueError, match="quadratic"):
        MILP.from_model(model)
    model, _ = by_highspy()
    second = highspy.HighsLinearObjective()
    second.coefficients = [1.0] * 5
    model.addLinearObjective(second)
    with pytest.raises(ValueError, match="several"):
        MILP.from_model(model)


def test_a_fixed_pyomo_variable_with_no_value_is_named():
    model = pyo.ConcreteModel()
    model.x = pyo.Var([1, 2], within=pyo.Binary)
    model.one = pyo.Constraint(expr=model.x[1] + model.x[2] <= 1)
    model.x[1].fix()
    with pytest.raises(ValueError, match=r"'x\[1\]' with no value"):
        MILP.from_model(model)


def test_an_integer_that_is_fixed_where_a_solver_left_it_counts_as_whole():
    (first, x), (second, y), pair = by_pyomo(), by_pulp(), ("bo", "billing")
    x[pair].fix(0.9999997, skip_validation=True)
    y[pair].lowBound = y[pair].upBound = 0.9999997
    for oracle in MILP.from_model(first, unknown=x), MILP.from_model(second, unknown=y):
        assert oracle.best(oracle.weights).items == [("ann", "sales"), pair]


def by_cp_sat():
    model = cp_model.CpModel()
    x = {pair: model.new_bool_var("") for pair in COSTS}
    model.minimize(stated(x, model.new_bool_var("overtime"), lambda row, _: model.add(row)))
    return model, x


@pytest.mark.parametrize("build", [by_pyomo, by_pulp, by_pywraplp, by_highspy, by_cp_sat])
def test_the_models_own_variables_serve_as_names(build, tmp_path):
    model, x = build()
    game = cpm.Game(MILP.from_model(model, unknown=x), cpm.SemiBandit(), bounds=(0, 5))
    with cpm.Study(tmp_path / "s.db", game, seed=0) as study:
        for learner in cpm.Learner(game, seed=0), study:
            action = learner.ask(pin=[x["bo", "billing"]], unavailable=[x["bo", "sales"]])
            values = action.solution.variables
            assert action.solution.items == [("ann", "sales"), ("bo", "billing")]
            assert [values[x[pair]] for pair in COSTS] == [values[pair] for pair in COSTS] == [0, 1, 1, 0]
            learner.tell(action, {("bo", "sales"): 3}, ran=[x["ann", "billing"], x["bo", "sales"]])


def depots_by_pyomo():
    model = pyo.ConcreteModel()
    model.x = pyo.Var(WORKERS, TASKS, [0, 1], within=pyo.Binary)
    model.on_call, model.open = (
        pyo.Var(WORKERS, [0, 1], within=pyo.Binary),
        pyo.Var(["New York"], within=pyo.Binary),
    )
    model.cost = pyo.Objective(expr=pyo.summation(model.on_call) + 10 * model.open["New York"])
    return model, model.x, model.on_call, model.open


def depots_by_pulp():
    model = pulp.LpProblem("depots")
    x = model.add_variable_dicts("x", list(product(WORKERS, TASKS, [0, 1])), cat="Binary")
    on_call = model.add_variable_dicts("on_call", list(product(WORKERS, [0, 1])), cat="Binary")
    is_open = model.add_variable_dicts("open", ["New York"], cat="Binary")
    model += pulp.lpSum(on_call.values()) + 10 * is_open["New York"]
    model += pulp.lpSum(x.values()) >= 0
    return model, x, on_call, is_open


@pytest.mark.parametrize("build", [depots_by_pyomo, depots_by_pulp])
def test_known_variables_go_by_variable_or_by_index(build):
    model, x, on_call, is_open = build()
    learner = cpm.Learner(cpm.Game(MILP.from_model(model, unknown=x, maximize=True), cpm.SemiBandit()))
    for names in [on_call["bo", 1], is_open["New York"]], [("bo", 1), "New York"]:
        values = learner.recommend(unavailable=names).solution.variables
        assert [values[name] for name in names] == [0, 0]
        assert values["bo", 0] == values[on_call["ann", 1]] == 1
    assert not [
        item
        for item in learner.recommend(unavailable=[("bo", "sales")]).solution.items
        if item[:2] == ("bo", "sales")
    ]

    learner = cpm.Learner(cpm.Game(MILP.from_model(model, unknown=x), cpm.SemiBandit()))
    for names in [on_call["bo", 1], is_open["New York"]], [("bo", 1), "New York"]:
        assert learner.recommend(pin=names).solution.offset == 11
        with pytest.raises(Infeasible, match="which is unavailable"):
            learner.ask(pin=names, unavailable=names[1:])


def test_an_index_of_two_known_variables_is_refused_where_one_is_needed():
    model, x, *_ = depots_by_pyomo()
    model.late = pyo.Var(WORKERS, [0, 1], within=pyo.Binary)
    learner = cpm.Learner(cpm.Game(MILP.from_model(model, unknown=x), cpm.SemiBandit()))
    with pytest.raises(ValueError, match=r"on_call\[bo,1\].*late\[bo,1\].*the variable itself"):
        learner.ask(pin=[("bo", 1)])
    with pytest.raises(KeyError, match="the variable itself"):
        learner.ask().solution.variables["bo", 1]


@each_library
def test_lists_of_variables_under_a_name_are_refused_with_the_way_to_share(build):
    model, x = build()
    with pytest.raises(ValueError, match="outcome_of"):
        MILP.from_model(model, unknown={worker: [x[worker, task] for task in TASKS] for worker in WORKERS})


@pytest.mark.parametrize("values", [(0.1, 0.2, 0.3), (1000000.1, 2000000.2, 3000000.3)])
@pytest.mark.parametrize("with_free_variable", [0, 1])
def test_rounding_in_fixed_pyomo_variables_breaks_no_row(values, with_free_variable):
    model = pyo.ConcreteModel()
    model.pick, model.share = (
        pyo.Var(within=pyo.Binary),
        pyo.Var(range(3), initialize=dict(enumerate(values))),
    )
    model.share.fix()
    excess = model.share[0] + model.share[1] - model.share[2]
    model.fits = pyo.Constraint(expr=excess + with_free_variable * model.pick == 0)
    assert MILP.from_model(model, unknown=[model.pick]).best([1]).value == 0
    model.share[2].fix(values[2] - 0.01)
    with pytest.raises(Infeasible):
        MILP.from_model(model, unknown=[model.pick]).best([1])


def test_a_whole_pyomo_var_or_a_slice_stands_for_its_variables():
    model, x, on_call, is_open = depots_by_pyomo()
    learner = cpm.Learner(cpm.Game(MILP.from_model(model, unknown=x), cpm.SemiBandit()))
    assert learner.recommend(pin=on_call).solution.offset == 4
    assert learner.recommend(pin=[on_call["bo", :], is_open]).solution.offset == 12
