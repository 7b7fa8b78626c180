"""A game as plain values, and the game that such a description stands for."""

from __future__ import annotations

from contextlib import suppress
from typing import NoReturn

import numpy as np

from ..._problem import FEATURES, Features, Feedback, Game, Linear, Outcomes, features_in
from ...oracles import Oracle
from ...oracles._toolkit import Floats, Ints, Labels, by_label, edge_order, is_frame, is_mapping, is_series
from .._database import Row
from ._classes import class_named, is_built_in
from ._codec import Plain, compact, dumps, loads, outcomes_fields, outcomes_from

Description = dict[str, Plain]
"""`outcomes`; `oracle` and `feedback`, each None if it holds a user's code; and what is not at its default."""

_DEFAULTS = {"volume": 1, "known": 0, "spend": 0, "change_cost": 0, "max_changes": None}


def described(game: Game) -> Description:
    oracle = game.oracle
    description: Description = {
        "outcomes": game.outcomes,
        "oracle": _oracle_described(oracle),
        "feedback": _feedback_described(game),
    }
    if description["oracle"] is None:
        description["traits"] = {name: getattr(oracle, name) for name in ("maximize", "binary", "ordered")}
    for name, default in _DEFAULTS.items():
        if isinstance(value := getattr(game, name), np.ndarray):
            value = _shortest(value, game)
        if isinstance(value, np.ndarray | dict) or value != default:
            description[name] = value
    if follows_objective(game):
        description["follows_objective"] = True
    return description


def follows_objective(game: Game) -> bool:
    """Whether the oracle's own coefficients are the first guess at the means."""
    return game.given["known"] is None and game.oracle.stated_weights is not None


def limits_change(description: Description) -> bool:
    return "change_cost" in description or "max_changes" in description


def self_contained(description: Description) -> bool:
    return description["oracle"] is not None and description["feedback"] is not None


def is_solvable(game: Game) -> bool:
    """False for a game that was read back without its user's oracle."""
    return not isinstance(game.oracle, _Unsolvable)


def game_from(description: Description) -> Game:
    """The game. Where it held a user's code, it is one that can be told of and predicted, but not solved."""
    outcomes: Outcomes = description["outcomes"]
    oracle, named = _oracle_from(description), outcomes.named
    arguments = {name: _flat(description.get(name, default), outcomes) for name, default in _DEFAULTS.items()}
    arguments["bounds"] = tuple(outcomes_fields(outcomes)["bounds"])
    arguments |= {name: getattr(named, name) for name in FEATURES}
    if outcomes.naming is not None:
        arguments["outcome_of"] = outcomes.naming.mapping(outcomes.labels)
    if named.prior is not None:
        arguments["prior"] = outcomes.by_item(named.prior)
    arguments |= description.get("given", {})
    has_no_known = oracle.stated_weights is None and "known" not in description
    if has_no_known or description.get("follows_objective"):
        arguments["known"] = None
    game = Game(oracle, _feedback_from(description["feedback"]), **arguments)
    for name in FEATURES:  # a user's learner may read them
        if isinstance(getattr(game, name), Features):
            setattr(game, name, features_in(game.outcomes, name))
    return game


def per_item(description: Description, name: str) -> Floats:
    """A game's `volume`, `known` or `spend`, with a number for each item."""
    outcomes = description["outcomes"]
    return np.broadcast_to(1.0 * _flat(description.get(name, _DEFAULTS[name]), outcomes), outcomes.n)


def game_columns(game: Game) -> Row:
    """The columns of the table `games` that describe a game."""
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
    """The game in a row of the table `games`."""
    labels = loads(row["labels"])
    parts = {role: loads(row[role] or "null") for role in ("oracle", "feedback")}
    details = loads(row["details"])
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
    outcomes = game.outcomes
    arguments: dict[str, Plain] = {name: getattr(game, name)[order] for name in ("volume", "known", "spend")}
    arguments["bounds"] = tuple(end[order] for end in game.bounds)
    if outcomes.features is not None:
        arguments["features"] = outcomes.features.take(order)
    if outcomes.prior is not None:
        arguments["prior"] = outcomes.prior[order]
    return None if difference(stored, game.replace(oracle=stored.oracle, **arguments)) else order


def _shortest(numbers: Floats, game: Game) -> float | Floats | dict[str, Plain]:
    """One number, or one for each row or each column, where that says it all."""
    if isinstance(short := compact(numbers), float) or (lines := game.outcomes.lines) is None:
        return short
    for side, names, line in ("row", lines.rows, lines.row), ("col", lines.cols, lines.col):
        each = np.zeros(len(names))
        each[line] = numbers
        if np.array_equal(each[line], numbers):
            return {"per": side, "numbers": each}
    return numbers


def _flat(stored: Plain, outcomes: Outcomes) -> Plain:
    return stored["numbers"][getattr(outcomes.lines, stored["per"])] if isinstance(stored, dict) else stored


def _oracle_described(oracle: Oracle) -> dict[str, Plain] | None:
    arguments = oracle.describe() if is_built_in("oracle", type(oracle)) else None
    return None if arguments is None else {"type": type(oracle).__name__, "arguments": arguments}


def _oracle_from(description: Description) -> Oracle:
    if (stored := description["oracle"]) is None:
        return _Unsolvable(description["outcomes"].labels, **description.get("traits", {}))
    kind: type[Oracle] = class_named("oracle", stored["type"])
    return kind.rebuild(stored["arguments"])


def _feedback_described(game: Game) -> dict[str, Plain] | None:
    """Groups that a function names are stored as the mapping that it gave."""
    if not is_built_in("feedback", type(game.feedback)):
        return None
    arguments = dict(vars(game.view.groups or game.feedback))
    if not arguments.get("amounts", True):
        del arguments["amounts"]
    return {"type": type(game.feedback).__name__, "arguments": arguments}


def _feedback_from(stored: dict[str, Plain] | None) -> Feedback:
    if stored is None:
        return Linear(_needs_function)
    defaults = {"amounts": False} if stored["type"] == "GroupSums" else {}
    kind: type[Feedback] = class_named("feedback", stored["type"])
    return kind(**defaults | stored["arguments"])


def _texts(description: Description) -> dict[str, str]:
    """What makes a game the one that it is. The rest follows from that, or serves only to show it."""
    outcomes: Outcomes = description["outcomes"]
    entries: dict[str, Plain] = {"labels": outcomes.labels}
    if outcomes.naming is not None:
        entries["outcome_of"] = outcomes.named.labels, outcomes.name_of_item
    entries |= outcomes_fields(outcomes.named) | outcomes_fields(outcomes) | description
    if oracle := entries["oracle"]:
        entries["oracle"] = oracle | {"arguments": oracle["arguments"] | {"wording": None}}
    for name in entries.keys() & FEATURES:
        table = entries[name]
        entries[name] = table.names, table.numbers, table.categories, table.vectors
    ignored = "outcomes", "traits", "kind", "shared", "name_of_item", "objective", "follows_objective"
    return {name: dumps(value) for name, value in entries.items() if name not in ignored}


def _given_forms(game: Game) -> dict[str, Plain]:
    """Tables may name more than the game has, so `replace` needs them as they were given.

    One that cannot be stored exactly is left out.
    """
    kept: dict[str, Plain] = {}
    for name, given in game.given.items():
        parts = given if name == "bounds" and isinstance(given, tuple) else [given]
        has_names = any(is_frame(part) or is_series(part) or is_mapping(part) for part in parts)
        if not has_names:
            continue
        if name not in FEATURES and is_series(given):
            given = by_label(given, name) or given  # a dict is read back without loading pandas
        with suppress(TypeError, ValueError):
            if not difference(game, game.replace(**{name: loads(dumps(given))})):
                kept[name] = given
    return kept


def _needs_function(*_: object) -> NoReturn:
    raise ValueError(
        "that takes the function in the action's game, which a study cannot store: give y by item, and ran "
        "as a Solution or a mapping to amounts"
    )


class _Unsolvable(Oracle):
    """Stands in for an oracle that held a user's code. The defaults suit every feedback model."""

    def __init__(
        self, labels: Labels, maximize: bool = True, binary: bool = True, ordered: bool = True
    ) -> None:
        self.labels, self.maximize, self.binary, self.ordered = labels, maximize, binary, ordered
        self.max_items = len(labels)

    def _best(self, weights: Floats, include: Ints, exclude: Ints) -> NoReturn:
        _needs_function()
