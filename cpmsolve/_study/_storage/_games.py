"""A game as plain values, and the game that such a description stands for."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from ..._problem import FEATURES, Game, Linear, Outcomes, kind_of
from ...oracles import Oracle
from ...oracles._toolkit import Floats, Ints, Labels, by_label, edge_order, is_frame, is_mapping, is_series
from .._database import Row
from ._classes import class_named, is_built_in
from ._codec import compact, dumps, loads, outcomes_fields, outcomes_from

Description = dict[str, Any]
"""`outcomes`; `oracle` and `feedback`, each None if it holds a user's code; and what is not at its default."""

_DEFAULTS = {"volume": 1, "known": 0, "change_cost": 0, "max_changes": None}


def described(game: Game) -> Description:
    oracle = game.oracle
    description: Description = {"outcomes": game.outcomes}
    description |= {role: _described(role, getattr(game, role)) for role in ("oracle", "feedback")}
    if description["oracle"] is None:
        description["traits"] = {name: getattr(oracle, name) for name in ("maximize", "binary", "ordered")}
    for name, default in _DEFAULTS.items():
        value = _shortest(value, game) if isinstance(value := getattr(game, name), np.ndarray) else value
        if isinstance(value, np.ndarray | dict) or value != default:
            description[name] = value
    return description


def self_contained(description: Description) -> bool:
    return description["oracle"] is not None and description["feedback"] is not None


def game_from(description: Description) -> Game:
    """Where it held a user's code, a game that can be told of and predicted, but not solved."""
    outcomes, oracle, feedback = (description[name] for name in ("outcomes", "oracle", "feedback"))
    arguments = {name: _flat(description.get(name, default), outcomes) for name, default in _DEFAULTS.items()}
    arguments |= {name: getattr(outcomes, name) for name in FEATURES}
    return Game(
        _Unsolvable(outcomes.labels, **description.get("traits", {})) if oracle is None else _oracle(oracle),
        Linear(_needs_function) if feedback is None else _feedback(feedback),
        **{"bounds": tuple(outcomes_fields(outcomes)["bounds"])} | arguments | description.get("given", {}),
    )


def worth_in(description: Description) -> tuple[Floats, Floats] | tuple[None, None]:
    """Each outcome's volume and known part, unless items are worth their plain outcomes."""
    if "volume" not in description and "known" not in description:
        return None, None
    outcomes = description["outcomes"]
    volume, known = (_flat(description.get(name, _DEFAULTS[name]), outcomes) for name in ("volume", "known"))
    return np.broadcast_to(1.0 * volume, outcomes.n), np.broadcast_to(1.0 * known, outcomes.n)


def game_columns(game: Game) -> Row:
    """For the table `games`."""
    description = described(game)
    if self_contained(description) and (given := _given_forms(game)):
        description["given"] = given
    fields = outcomes_fields(description.pop("outcomes"))
    parts = {role: description.pop(role) for role in ("oracle", "feedback")}
    return {
        "labels": dumps(fields.pop("labels")),
        "bounds": dumps([np.asarray(end).tolist() for end in fields.pop("bounds")]),
        **{role: part and dumps(part) for role, part in parts.items()},
        "details": dumps({"outcomes": fields} | description),
    }


def description_in(row: Row) -> Description:
    """Of a row of the table `games`."""
    labels = loads(row["labels"])
    parts = {role: loads(row[role] or "null") for role in ("oracle", "feedback")}
    details = loads(row["details"] or "null") or {"outcomes": {"kind": _kind(labels, parts["oracle"])}}
    outcomes = outcomes_from(labels, loads(row["bounds"]), **details["outcomes"])
    return {**details, **parts, "outcomes": outcomes}


def difference(stored: Game, game: Game) -> str | None:
    """What tells two games apart, if anything does, short of what their functions answer."""
    first, second = (_texts(described(each)) for each in (stored, game))
    for name in first | second:
        if first.get(name) != second.get(name):
            return f"its {name} {'differ' if name.endswith('s') else 'differs'}"
    return None


def reordering(stored: Game, game: Game) -> Ints | None:
    """Where `game` has each edge of `stored`, if the two differ only in how they list their graph."""
    if (order := edge_order(stored.oracle, game.oracle)) is None:
        return None
    features = game.outcomes.features
    arguments: dict[str, Any] = {"features": features and features.take(order), "volume": game.volume[order]}
    arguments |= {"bounds": tuple(end[order] for end in game.bounds), "known": game.known[order]}
    return None if difference(stored, game.replace(oracle=stored.oracle, **arguments)) else order


def _shortest(numbers: Floats, game: Game) -> Any:
    """One number, or one for each row or each column, where that says it all."""
    if isinstance(short := compact(numbers), float) or (lines := game.outcomes.lines) is None:
        return short
    for side, names, line in ("row", lines.rows, lines.row), ("col", lines.cols, lines.col):
        each = np.zeros(len(names))
        each[line] = numbers
        if np.array_equal(each[line], numbers):
            return {"per": side, "numbers": each}
    return numbers


def _flat(stored: Any, outcomes: Outcomes) -> Any:
    return stored["numbers"][getattr(outcomes.lines, stored["per"])] if isinstance(stored, dict) else stored


def _described(role: str, part: Any) -> dict[str, Any] | None:
    if not is_built_in(role, type(part)):
        return None
    arguments = part.describe() if role == "oracle" else vars(part)
    return None if arguments is None else {"type": type(part).__name__, "arguments": arguments}


def _oracle(description: dict[str, Any]) -> Oracle:
    kind: type[Oracle] = class_named("oracle", description["type"])
    return kind.rebuild(description["arguments"])


def _feedback(description: dict[str, Any]) -> Any:
    return class_named("feedback", description["type"])(**description["arguments"])


def _texts(description: Description) -> dict[str, str]:
    outcomes: Outcomes = description["outcomes"]
    entries = outcomes_fields(outcomes) | description
    if oracle := entries["oracle"]:  # names that serve only its messages, which format 1 lacks
        entries["oracle"] = oracle | {"arguments": oracle["arguments"] | {"wording": None}}
    ignored = "outcomes", "traits", "kind"
    return {name: dumps(value) for name, value in entries.items() if name not in ignored}


def _kind(labels: Labels, oracle: dict[str, Any] | None) -> str:
    """Format 1 did not store it."""
    if oracle is not None and "graph" in oracle["arguments"]:
        return "arcs" if oracle["arguments"]["graph"]["directed"] else "edges"
    return kind_of(_Unsolvable(labels))


def _given_forms(game: Game) -> dict[str, Any]:
    """Tables may name more than the game has, so `replace` needs them as they were given.

    One that cannot be stored exactly is left out.
    """
    kept: dict[str, Any] = {}
    for name, given in game.given.items():
        has_names = is_frame(given) or is_series(given) or is_mapping(given)
        if given is None or not (name in FEATURES or has_names):
            continue
        if name not in FEATURES:
            given = by_label(given, name) or given  # a dict is read back without loading pandas
        with suppress(TypeError, ValueError):
            if not difference(game, game.replace(**{name: loads(dumps(given))})):
                kept[name] = given
    return kept


def _needs_function(*_: Any) -> NoReturn:
    raise ValueError(
        "that takes the function in the action's game, which a study cannot store: give y by item, and ran "
        "as a Solution or a mapping to amounts"
    )


class _Unsolvable(Oracle):
    """Format 1 has no traits, so the defaults suit every feedback model."""

    def __init__(
        self, labels: Labels, maximize: bool = True, binary: bool = True, ordered: bool = True
    ) -> None:
        self.labels, self.maximize, self.binary, self.ordered = labels, maximize, binary, ordered
        self.max_items = len(labels)

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> NoReturn:
        _needs_function()
