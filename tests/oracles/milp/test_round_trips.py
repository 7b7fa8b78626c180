"""Random models with awkward names and bounds, written by each library and read back."""

import math
from dataclasses import dataclass

import highspy
import numpy as np
import pulp
import pyomo.environ as pyo
import pytest
from ortools.linear_solver import pywraplp
from scipy import sparse

from cpmsolve.oracles import MILP

pytestmark = pytest.mark.filterwarnings("ignore:.*PuLP 4:DeprecationWarning")

INF = math.inf
NAMES = [
    *(
        "x",
        "y",
        "e1",
        "E",
        "x.1",
        "x_10:00",
        "x[0,1]",
        "x[a-b]",
        "x(1,2)",
        "x{a}",
        "x#1",
        "a-b",
        "c/d",
        "50%",
    ),
    *("2nd", "3x4", "inf", "infinity", "nan", "free", "seminar", "semi", "bin", "binary", "gen", "general"),
    *("integer", "bound", "st", "max", "min", "end", "sos", "RHS", "name", "obj", "MARKER", "é", "o'neil"),
]
ROW_NAMES = ["c", "one-of-two", "1st_shift", "at_10:00", "cap[a,1]", "bounds", "end", "st", "2", "r.1", "a/b"]
BOUNDS = [(0, 1), (0, INF), (-INF, INF), (-INF, 3), (-INF, -2), (-4, -2), (-1, INF), (2, 2), (0, 0), (1, 5)]


@dataclass
class Model:
    """Each variable has a cost of its own, by which it is known whatever a writer calls it."""

    variables: list[tuple[str, float, float, bool, float]]
    rows: list[tuple[str, np.ndarray, float, float]]
    maximize: bool

    @classmethod
    def random(cls, rng):
        n, m = rng.integers(2, 26), rng.integers(1, 6)
        costs = (np.arange(n) + 1) * rng.choice([-1, 1], n) / rng.choice([1, 4])
        names = rng.choice(NAMES, n, replace=False).tolist()
        variables = [
            (name, *BOUNDS[rng.integers(len(BOUNDS))], bool(rng.integers(2)), cost)
            for name, cost in zip(names, costs.tolist(), strict=True)
        ]
        rows = []
        for name in rng.choice(ROW_NAMES, m, replace=False).tolist():
            limit, row = int(rng.integers(-5, 6)), rng.choice([0, 0, 1, -1, 2.5, -3, 1e-5], n)
            row[rng.integers(n)] = 1
            limits = [(-INF, limit), (limit, INF), (limit, limit), (limit, limit + 2)][rng.integers(4)]
            rows.append((name, row, *limits))
        return cls(variables, rows, bool(rng.integers(2)))

    def oracle(self):
        _, lower, upper, integer, costs = zip(*self.variables, strict=True)
        rows = [row[1:] for row in self.rows]
        return MILP(rows, bounds=(lower, upper), integrality=integer, objective=costs, maximize=self.maximize)

    def state(self, variables, add):
        """Add each row, a range as two, and return the objective."""
        for name, row, low, high in self.rows:
            total = sum(float(weight) * each for weight, each in zip(row, variables, strict=True) if weight)
            if low == high:
                add(total == low, name)
            elif low > -INF:
                add(total >= low, name)
            if low < high < INF:
                add(total <= high, f"{name}_" if low > -INF else name)
        return sum(cost * each for (*_, cost), each in zip(self.variables, variables, strict=True))


def finite(limit):
    return limit if math.isfinite(limit) else None


def by_pulp(model, path):
    problem = pulp.LpProblem("plan", pulp.LpMaximize if model.maximize else pulp.LpMinimize)
    variables = [
        problem.add_variable(name, finite(low), finite(high), "Integer" if integer else "Continuous")
        for name, low, high, integer, _ in model.variables
    ]
    problem += model.state(variables, problem.addConstraint)
    problem += pulp.lpSum([]) <= 4
    (problem.writeLP if path.suffix == ".lp" else problem.writeMPS)(str(path))


def by_pyomo(model, path, symbolic=True):
    block, variables = pyo.ConcreteModel(), []
    for name, low, high, integer, _ in model.variables:
        variables.append(
            pyo.Var(bounds=(finite(low), finite(high)), within=pyo.Integers if integer else pyo.Reals)
        )
        block.add_component("name_" if name == "name" else name, variables[-1])
    block.rows = pyo.ConstraintList()
    goal = model.state(variables, lambda row, _: block.rows.add(row))
    block.goal = pyo.Objective(expr=goal + 7, sense=pyo.maximize if model.maximize else pyo.minimize)
    block.write(str(path), io_options={"symbolic_solver_labels": symbolic})


def by_pyomo_numbered(model, path):
    by_pyomo(model, path, symbolic=False)


def by_highs(model, path):
    highs = highspy.Highs()
    highs.silent()
    kinds = highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger
    variables = [
        highs.addVariable(low, high, cost, kinds[integer], name)
        for name, low, high, integer, cost in model.variables
    ]
    model.state(variables, highs.addConstr)
    highs.changeObjectiveSense(highspy.ObjSense.kMaximize if model.maximize else highspy.ObjSense.kMinimize)
    highs.writeModel(str(path))


def by_ortools(model, path):
    solver = pywraplp.Solver.CreateSolver("SCIP")
    variables = [solver.Var(low, high, integer, name) for name, low, high, integer, _ in model.variables]
    (solver.Maximize if model.maximize else solver.Minimize)(model.state(variables, solver.Add) + 7)
    is_lp = path.suffix == ".lp"
    text = solver.ExportModelAsLpFormat(False) if is_lp else solver.ExportModelAsMpsFormat(False, False)
    path.write_text(text, encoding="utf-8")


def by_gurobi(model, path):
    gurobi = pytest.importorskip("gurobipy")
    with gurobi.Env(params={"OutputFlag": 0}) as environment, gurobi.Model(env=environment) as built:
        variables = [
            built.addVar(low, high, vtype="I" if integer else "C", name=name)
            for name, low, high, integer, _ in model.variables
        ]
        goal = model.state(variables, built.addConstr)
        built.setObjective(goal + 7, gurobi.GRB.MAXIMIZE if model.maximize else gurobi.GRB.MINIMIZE)
        built.update()
        built.getConstrs()[0].Lazy = len(variables) % 4
        built.write(str(path))


def essence(oracle):
    """The direction, the variables in order of cost, and the set of inequalities."""
    problem, order = oracle.describe()["problem"], np.argsort(oracle.weights)
    matrix = sparse.csr_array(problem["matrix"], shape=(len(problem["row_lower"]), oracle.n)).toarray()[
        :, order
    ]
    sides = [(matrix, problem["row_upper"]), (-matrix, -problem["row_lower"])]
    rows = {
        (*row, limit) for side in sides for row, limit in zip(*side, strict=True) if limit < INF and row.any()
    }
    columns = [problem[part][order].tolist() for part in ("lower", "upper", "integer")]
    return oracle.maximize, oracle.weights[order].tolist(), columns, rows


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.parametrize("write", [by_pulp, by_pyomo, by_pyomo_numbered, by_highs, by_ortools, by_gurobi])
def test_a_written_model_is_read_back_exactly(write, suffix, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / f"model{suffix}"
    for _ in range(12):
        model = Model.random(rng)
        write(model, path)
        assert essence(MILP.from_file(path)) == essence(model.oracle()), path.read_text()
