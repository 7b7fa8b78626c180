"""The classes that a study can name. It loads no other, so a file runs no code."""

from importlib import import_module

LEARNERS = ("Learner", "Thompson", "GCB", "PEGE", "PEGE2", "BestSearch")
# By role: the public module that has them, and their names.
_CLASSES = {
    "learner": ("...", LEARNERS),
    "feedback": ("...", ("AuditedItems", "AuditedSum", "GroupSums", "SemiBandit", "TopItems", "TotalReward")),
    "oracle": (
        "...oracles",
        ("Assignment", "Explicit", "MILP", "Matching", "Ranking", "ShortestPath", "SpanningTree", "Subset"),
    ),
}


def class_named(role: str, name: str) -> type:
    module, names = _CLASSES[role]
    if name not in names:
        raise ValueError(f"the study's {role} is {name!r}, which this cpmsolve does not have")
    kind: type = getattr(import_module(module, __package__), name)
    return kind


def is_built_in(role: str, kind: object) -> bool:
    name = getattr(kind, "__name__", "")
    return name in _CLASSES[role][1] and kind is class_named(role, name)
