"""Simple paths as a MILP, for the cases that are NP-hard: negative cycles, and included edges."""

from __future__ import annotations

from .._milp import MILP
from ._trip import Trip


def path_model(trip: Trip, n: int, time_limit: float | None) -> MILP:
    """An arc back from the target closes a path into a circuit. The outcomes are the n edges.

    CP-SAT's circuit constraint rules out cycles beside the path several times faster than linear rows do.
    """
    from ortools.sat.python import cp_model

    model, source, target = cp_model.CpModel(), trip.start, trip.end
    edges = [model.new_bool_var(f"edge {edge}") for edge in range(n)]
    directions: list[list[cp_model.IntVar]] = [[] for _ in edges]
    circuit: list[tuple[int, int, cp_model.IntVar | bool]] = [(target, source, True)]
    for tail, leaving in trip.outgoing.items():
        if tail not in (source, target):
            circuit.append((tail, tail, model.new_bool_var(f"skip {tail}")))
        for head, arc in leaving:
            taken = model.new_bool_var(f"arc {arc}")
            directions[trip.graph.edges[arc]].append(taken)
            circuit.append((tail, head, taken))
    model.add_circuit(circuit)
    for used, either in zip(edges, directions, strict=True):
        model.add(used == sum(either))
    model.minimize(sum(edges))
    return MILP.from_model(model, unknown=range(n), time_limit=time_limit)
