"""CP-SAT and MathOpt models."""

from itertools import permutations, product

import numpy as np
import pytest
from ortools.math_opt.python import mathopt
from ortools.sat.python import cp_model

from cpmsolve.oracles import MILP, Infeasible


def values(oracle, k=100):
    return [each.value for each in oracle.top(oracle.weights, k)]


@pytest.mark.parametrize("factor", [2, 0.25])
@pytest.mark.parametrize("maximize", [True, False])
def test_logic_holes_direction_and_constant_are_kept(factor, maximize):
    model = cp_model.CpModel()
    a = model.new_int_var_from_domain(cp_model.Domain.from_values([-2, 0, 3]), "a")
    b, on = model.new_int_var(0, 3, "b"), model.new_bool_var("on")
    model.add_all_different(a, b)
    model.add(a + b <= 1).only_enforce_if(on)
    model.add_hint(a, 3)
    (model.maximize if maximize else model.minimize)(factor * a - 3 * b + 5 * ~on + 7)
    before = str(model.proto)
    oracle = MILP.from_model(model)
    points = [
        p for p in product([-2, 0, 3], range(4), [0, 1]) if p[0] != p[1] and (p[0] + p[1] <= 1 or not p[2])
    ]
    expected = sorted((factor * a - 3 * b + 5 * (1 - on) + 7 for a, b, on in points), reverse=maximize)
    assert values(oracle) == expected
    assert oracle.labels == ["a", "b", "on"]
    assert str(model.proto) == before
    with pytest.raises(ValueError, match="not a solution"):
        oracle.solution([1, 0, 0])


def test_a_circuit_gives_the_shortest_tours():
    model = cp_model.CpModel()
    arcs = {(i, j): model.new_bool_var(f"{i}>{j}") for i, j in permutations(range(5), 2)}
    model.add_circuit([(*arc, used) for arc, used in arcs.items()])
    length = np.random.default_rng(0).random((5, 5))
    oracle = MILP.from_model(model, unknown=arcs.values(), maximize=False)
    tours = sorted(length[[0, *tour], [*tour, 0]].sum() for tour in permutations(range(1, 5)))
    assert [each.value for each in oracle.top([length[arc] for arc in arcs], 6)] == pytest.approx(tours[:6])
    assert (oracle.binary, oracle.max_items) == (True, 5)


def test_later_changes_to_a_model_do_not_reach_the_oracle():
    model = cp_model.CpModel()
    x = model.new_bool_var("x")
    oracle = MILP.from_model(model)
    model.add(x == 0)
    assert oracle.best([1]).items == ["x"]
    assert not model.proto.has_objective()


def test_assumptions_hold():
    model = cp_model.CpModel()
    model.add_assumption(~model.new_bool_var("x"))
    assert [each.items for each in MILP.from_model(model).top([1], 2)] == [[]]


def test_missing_and_repeated_names_are_told_apart_and_constants_are_no_outcomes():
    model = cp_model.CpModel()
    x = [model.new_bool_var(name) for name in ("x", "x", "", "y")]
    model.new_constant(5)
    assert MILP.from_model(model).labels == ["x#0", "x#1", "#2", "y"]
    assert MILP.from_model(model, unknown=[x[1], "y"]).labels == ["x#1", "y"]


def test_a_domain_too_wide_for_the_weights_gives_a_bound_and_no_claim():
    model = cp_model.CpModel()
    model.add(model.new_int_var(0, 2**52, "x") + model.new_int_var(0, 2**52, "y") <= 10)
    oracle = MILP.from_model(model)
    best = oracle.best([1, 1.0001])
    assert not best.optimal
    assert best.bound >= 10.001
    assert oracle.best([1, 2]).optimal


def math_opt_model():
    model = mathopt.Model()
    model.delete_variable(model.add_variable())
    model.delete_linear_constraint(model.add_linear_constraint())
    n, y = model.add_integer_variable(lb=0, ub=3, name="n"), model.add_variable(lb=0, ub=2, name="y")
    model.add_linear_constraint(n + y <= 3.5)
    model.minimize(10 - 3 * n - y)
    return model, n, y


def test_a_math_opt_model_keeps_its_direction_and_constant():
    model, n, _ = math_opt_model()
    before = model.export_model()
    oracle = MILP.from_model(model, unknown=[n])
    assert values(oracle) == pytest.approx([0.5, 2.5, 5, 8])
    assert oracle.best([-3]).variables == pytest.approx({"n": 3, "y": 0.5})
    assert model.export_model() == before


@pytest.mark.parametrize("on_zero", [False, True])
def test_indicator_constraints_hold_only_when_switched_on(on_zero):
    model, n, y = math_opt_model()
    switch = model.add_binary_variable(name="switch")
    model.add_indicator_constraint(
        indicator=switch, activate_on_zero=on_zero, implied_expr=n - y, implied_lb=0, implied_ub=1
    )
    oracle = MILP.from_model(model, unknown=[switch])
    assert oracle.solution([on_zero]).value == pytest.approx(0.5)
    assert oracle.solution([not on_zero]).value == pytest.approx(2.5)
    assert oracle.worst([0]).value == pytest.approx(10)


def test_unsuitable_models_and_foreign_variables_are_refused():
    model, n, y = math_opt_model()
    with pytest.raises(ValueError, match="not in this model"):
        MILP.from_model(model, unknown=[math_opt_model()[1]])
    with pytest.raises(TypeError, match="expression"):
        MILP.from_model(model, unknown=[n + y])
    model.add_quadratic_constraint(n * y <= 1)
    with pytest.raises(ValueError, match="quadratic constraints"):
        MILP.from_model(model)
    with pytest.raises(TypeError, match="from_file"):
        MILP.from_model("model.mps")

    model, other = cp_model.CpModel(), cp_model.CpModel()
    with pytest.raises(ValueError, match="no variables"):
        MILP.from_model(model)
    model.add(model.new_bool_var("x") >= 2)
    with pytest.raises(ValueError, match="not in this model"):
        MILP.from_model(model, unknown=[other.new_bool_var("x")])
    with pytest.raises(Infeasible):
        MILP.from_model(model).best([1])
    model.new_int_var(1, 0, "y")
    with pytest.raises(ValueError, match="invalid"):
        MILP.from_model(model)
