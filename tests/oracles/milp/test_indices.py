"""A user's index means all of its variables, or is refused. It never means only some of them, or others."""

from datetime import date
from itertools import product

import pandas as pd
import pulp
import pyomo.environ as pyo
import pytest

import cpmsolve as cpm
from cpmsolve.oracles import MILP

NURSES, WARDS = ["ann", "bo"], ["icu", "er"]


def named(shift, overtime, nurses=NURSES, wards=WARDS):
    """As a file has it: the indices are only in the names."""
    shifts = [shift.format(*pair) for pair in product(nurses, wards)]
    return MILP([], names=[*shifts, *map(overtime.format, nurses)], unknown=shifts, objective=1)


def in_pulp():
    model = pulp.LpProblem("roster", pulp.LpMaximize)
    x = {n: {w: model.add_variable(f"x_{n}_{w}", cat="Binary") for w in WARDS} for n in NURSES}
    agency = {w: model.add_variable(f"agency_{w}", cat="Binary") for w in WARDS}
    for ward in WARDS:
        model += x["ann"][ward] + x["bo"][ward] + agency[ward] == 1
    return model, x


def in_pyomo(**indices):
    """Binary variables, each worth 1."""
    model = pyo.ConcreteModel()
    for name, sets in indices.items():
        model.add_component(name, pyo.Var(*sets, within=pyo.Binary))
    model.value = pyo.Objective(expr=sum(model.component_data_objects(pyo.Var)), sense=pyo.maximize)
    return model


def closed(oracle, unavailable):
    values = oracle.without(unavailable).best([1] * oracle.n).variables
    return [name for name in values if not values[name]]


def test_square_brackets_hold_an_index_as_a_model_does():
    assert closed(named("x[{},{}]", "overtime[{}]"), ["ann"]) == ["x[ann,icu]", "x[ann,er]"]
    assert closed(named("x[{},{}]", "y[{}]", [0, 1], [0, 1]), [1]) == ["x[1,0]", "x[1,1]"]
    dated = named("x[{},{}]", "y[{}]", [date(2026, 1, 5), date(2026, 1, 6)], ["icu"])
    for name in date(2026, 1, 6), (date(2026, 1, 6), "icu"):
        assert closed(dated, [name]) == ["x[2026-01-06,icu]"]


@pytest.mark.parametrize(
    ("oracle", "name"),
    [
        (named("x_{}_{}", "overtime_{}"), "ann"),
        (named("x({}_{})", "overtime({})"), "ann"),
        (named("x_{}_{}", "y_{}", [0, 1], [0, 1]), 1),
    ],
)
def test_a_name_that_would_close_only_some_of_its_items_is_refused(oracle, name):
    with pytest.raises(ValueError, match="may be a part of the index of 'x"):
        oracle.without([name])


def test_an_item_with_one_index_is_closed_with_the_rest():
    model = in_pyomo(open=[["f1", "f2"]], flow=[["f1", "f2"], ["a"]], short=[["f1", "f2"]])
    assert closed(MILP.from_model(model, unknown=model.open), ["f1"]) == ["open[f1]", "flow[f1,a]"]


def test_a_number_keeps_to_the_items_where_each_has_one_index():
    model = in_pyomo(x=[[0, 1]], week=[[0, 1]])
    assert closed(MILP.from_model(model, unknown=model.x), [0]) == ["x[0]"]


def test_the_index_of_a_block_closes_its_variables():
    model = in_pyomo(overtime=[NURSES, ["mon"]])
    model.nurse = pyo.Block(NURSES)
    for block in model.nurse.values():
        block.x = pyo.Var(["icu"], ["mon"], within=pyo.Binary)
    oracle = MILP.from_model(model, unknown=model.nurse[:].x[:, :])
    assert closed(oracle, ["ann"]) == ["overtime[ann,mon]", "nurse[ann].x[icu,mon]"]


@pytest.mark.parametrize("collect", [list, tuple, lambda values: values])
def test_a_collection_of_variables_stands_for_them_all(collect):
    model, x = in_pulp()
    without_ann = MILP.from_model(model, unknown=x).without([collect(x["ann"].values())])
    assert without_ann.best([2, 2, 1, 1]).items == [("bo", "icu"), ("bo", "er")]


def test_the_end_of_an_items_index_does_not_hide_a_known_variable():
    model, x = in_pulp()
    assert MILP.from_model(model, unknown=x).best([-1, 1, -1, 0]).variables["icu"] == 1


def test_indices_are_not_taken_for_positions():
    model = in_pyomo(x=[[1, 2, 3]], y=[])
    with pytest.raises(TypeError, match="not their indices"):
        MILP.from_model(model, unknown=list(model.x))
    oracle = MILP.from_model(model, unknown=model.x)
    with pytest.raises(ValueError, match="unknown names: 3, 1, 2"):
        oracle.best(pd.Series({3: 1, 1: -1, 2: -1}))
    assert oracle.best(pd.Series({1: -1, 2: -1, 3: 1})).items == ["x[3]"]


def test_variables_that_may_share_an_outcome_are_refused_in_any_container():
    model, x = in_pulp()
    views = {nurse: x[nurse].values() for nurse in NURSES}
    for unknown in views, pd.Series({nurse: list(view) for nurse, view in views.items()}):
        with pytest.raises(ValueError, match="outcome_of"):
            MILP.from_model(model, unknown=unknown)


def test_a_prior_by_bare_index_is_not_passed_over():
    model = in_pyomo(open=[["f1", "f2"]])
    with pytest.raises(ValueError, match=r"prior has 'f1'.*'open\[f1\]'"):
        cpm.Game(MILP.from_model(model), cpm.SemiBandit(), prior={"f1": 0.9, "f2": 0.1})


def test_a_function_for_indices_does_not_cut_up_names():
    oracle = named("x[{},{}]", "overtime[{}]")
    with pytest.raises(ValueError, match=r"outcome_of gives 'x\['"):
        cpm.Game(oracle, cpm.SemiBandit(), outcome_of=lambda shift: shift[:2])
    with pytest.raises(ValueError, match=r"groups gives '\['"):
        cpm.Game(oracle, cpm.GroupSums(lambda shift: shift[1]))
    by_nurse = cpm.Game(oracle, cpm.SemiBandit(), outcome_of=lambda name: name.partition(",")[0])
    assert "4 items and 2 outcomes" in repr(by_nurse)


def test_a_step_does_not_start_afresh_on_variables_whose_labels_have_changed():
    def week(night_nurse):
        model = in_pyomo(day=[["ann"], ["icu"]], night=[[night_nurse], ["icu"]])
        return cpm.Game(MILP.from_model(model), cpm.SemiBandit())

    for standing, today in ("bo", "ann"), ("ann", "bo"):  # with ann alone, two variables share an index
        with pytest.raises(ValueError, match=r"as \('ann', 'icu'\) and as 'day\[ann,icu\]'"):
            cpm.Learner(week(standing)).ask(game=week(today))
    assert cpm.Learner(week("bo")).ask(game=week("cy")).solution.items
