"""The models of other libraries. They are copied and never changed, and a library is imported only for its own."""

from __future__ import annotations

from importlib import import_module

from .._source import Source

_READERS = {  # by the package and the name of a model's class
    ("highspy", "Highs"): ("._highspy", "read"),
    ("ortools", "CpBaseModel"): ("._ortools", "read_cp_sat"),
    ("ortools.linear_solver.pywraplp", "Solver"): ("._ortools", "read_pywraplp"),
    ("ortools.math_opt", "Model"): ("._ortools", "read_math_opt"),
    ("pulp", "LpProblem"): ("._pulp", "read"),
    ("pyomo", "BlockData"): ("._pyomo", "read"),
}


def read(model: object, unknown: object) -> Source:
    for kind in type(model).__mro__:
        for (package, name), (module, reader) in _READERS.items():
            if kind.__name__ == name and kind.__module__.startswith(package):
                source: Source = getattr(import_module(module, __package__), reader)(model, unknown)
                return source
    raise TypeError(
        "model must be a Pyomo ConcreteModel, a PuLP LpProblem, a highspy Highs, or from OR-Tools a CpModel, "
        f"a MathOpt Model or a pywraplp Solver, not {type(model).__name__}; "
        "any other can be written as an MPS or LP file for MILP.from_file"
    )
