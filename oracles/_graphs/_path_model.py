"""Simple paths as a MILP, for the cases that are NP-hard: negative cycles, and included edges."""

from __future__ import annotations

from typing import Any

from .._milp import MILP
from ._routes import Arcs


def path_model(arcs: Arcs, n: int, source: int, target: int) -> MILP:
    """An arc back from the target closes a path into a circuit. The outcomes are the n edges.

    CP-SAT's circuit constraint rules out cycles beside the path several times faster than linear rows do.
    """
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    edges = [model.new_bool_var(f"edge {edge}") for edge in range(n)]
    directions: list[list[Any]] = [[] for _ in edges]
    circuit: list[tuple[int, int, Any]] = [(target, source, True)]
    for tail, outgoing in arcs.items():
        if tail not in (source, target):
            circuit.append((tail, tail, model.new_bool_var(f"skip {tail}")))
        for head, edge in outgoing:
            directions[edge].append(model.new_bool_var(f"edge {edge} from {tail}"))
            circuit.append((tail, head, directions[edge][-1]))
    model.add_circuit(circuit)
    for used, either in zip(edges, directions, strict=True):
        model.add(used == sum(either))
    model.minimize(sum(edges))
    return MILP.from_model(model, unknown=range(n))
