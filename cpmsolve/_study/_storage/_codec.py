"""Values as JSON. What JSON lacks is an object with a "$" tag from a fixed list, so a file names no code."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from ..._model import (
    Rows,
    offsets,
)
from ...oracles import Solution
from ...oracles._arrays import frozen
from ...oracles._labels import Grid, Labels
from ...oracles._solution import in_order, is_set, order_of, solution_of

_READERS: dict[str, Callable[[Any], Any]] = {
    "bytes": bytes.fromhex,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "dict": dict,
    "float": float,
    "frozenset": frozenset,
    "grid": lambda parts: Grid(*parts),
    "labels": Labels,
    "rows": lambda parts: Rows(*parts),
    "set": set,
    "tuple": tuple,
    "uuid": UUID,
}


def as_json(plain: Any) -> str:
    """For what is only lists, numbers and strings already."""
    return json.dumps(plain, separators=(",", ":"))


@dataclass(frozen=True)
class Codec:
    """`labels` go to the solutions that it reads. With a `buffer`, arrays lie there raw, not in the text."""

    labels: Labels | None = None
    buffer: bytearray | None = None

    def dumps(self, value: Any) -> str:
        """A `TypeError` if the value would not come back as it is."""
        return as_json(self._plain(value))

    def loads(self, text: str) -> Any:
        return json.loads(text, object_hook=self._read)

    def _plain(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return [self._plain(each) for each in value]
        if isinstance(value, Mapping) and all(type(key) is str and key != "$" for key in value):
            return {key: self._plain(each) for key, each in value.items()}
        if isinstance(value, np.generic) and value.dtype.kind in "biufSU":
            return self._plain(value.item())
        tag, content = self._tagged(value)
        return {"$": tag, "is": content}

    def _tagged(self, value: Any) -> tuple[str, Any]:
        match value:
            case np.ndarray() if value.dtype.kind in "biuf":
                return "array", self._array(value)
            case tuple() if type(value) is tuple:
                return "tuple", self._plain(list(value))
            case float() if not math.isfinite(value):
                return "float", repr(value)
            case Mapping():
                return "dict", [[self._plain(key), self._plain(each)] for key, each in value.items()]
            case Solution():
                return "solution", self._plain(solution_fields(value))
            case Rows():
                return "rows", self._plain([value.indptr, value.indices, value.data])
            case Grid():
                return "grid", self._plain([value.rows, value.cols, value.cells])
            case Labels():
                return "labels", self._plain(list(value))
            case frozenset():
                return "frozenset", sorted(self._plain(list(value)), key=as_json)
            case set():
                return "set", sorted(self._plain(list(value)), key=as_json)
            case bytes():
                return "bytes", value.hex()
            case date():
                return "datetime" if isinstance(value, datetime) else "date", value.isoformat()
            case UUID():
                return "uuid", str(value)
            case _ if hasattr(value, "iloc") and hasattr(value, "columns"):
                cells = value.to_numpy(float, na_value=np.nan)
                return "table", self._plain([cells, list(value.index), list(value.columns)])
            case _ if hasattr(value, "iloc"):
                return "series", self._plain([value.to_numpy(float, na_value=np.nan), list(value.index)])
        raise TypeError(
            f"a study cannot store {value!r:.80}, of type {type(value).__name__}: use strings, numbers, "
            "dates, UUIDs or plain tuples of these"
        )

    def _array(self, array: NDArray[Any]) -> dict[str, Any]:
        layout: dict[str, Any] = {"dtype": array.dtype.str, "shape": array.shape}
        if self.buffer is None:
            values = array.ravel().tolist()
            return layout | {"values": values if np.isfinite(array).all() else self._plain(values)}
        # BLAS rounds differently on another memory order, so that is kept too.
        layout |= {"offset": len(self.buffer), "order": "F" if np.isfortran(array) else "C"}
        self.buffer.extend(array.tobytes("A"))
        return layout

    def _read(self, plain: dict[str, Any]) -> Any:
        if "$" not in plain:
            return plain
        tag, content = plain["$"], plain["is"]
        if tag == "array":
            if self.buffer is None:
                return np.array(content["values"], content["dtype"]).reshape(content["shape"])
            view = np.frombuffer(
                self.buffer, content["dtype"], math.prod(content["shape"]), content["offset"]
            )
            return view.reshape(content["shape"], order=content["order"]).copy("K")
        if tag == "solution" and self.labels is not None:
            return solution_from(content, self.labels)
        if tag in ("table", "series"):
            import pandas as pd

            values, *axes = content
            return (pd.DataFrame if tag == "table" else pd.Series)(values, *map(pd.Index, axes))
        if tag not in _READERS:
            raise ValueError(f"the study holds a value of an unknown kind, {tag!r}")
        return _READERS[tag](content)


dumps, loads = Codec().dumps, Codec().loads


def solution_fields(solution: Solution) -> dict[str, Any]:
    fields = {
        "indices": solution.indices.tolist(),
        "value": solution.value,
        "amounts": None if is_set(solution) else solution.amounts.tolist(),
        "order": None if order_of(solution) is None else in_order(solution).tolist(),
        "offset": solution.offset or None,
        "optimal": None if solution.optimal else False,
        "bound": None if solution.optimal else solution.bound,
        "variables": dict(solution.variables) or None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def solution_from(fields: dict[str, Any], labels: Labels) -> Solution:
    return solution_of(
        labels,
        np.array(fields["indices"], dtype=np.intp),
        fields["value"],
        offset=fields.get("offset", 0.0),
        optimal=fields.get("optimal", True),
        bound=fields.get("bound"),
        amounts=frozen(np.array(fields["amounts"], dtype=float)) if "amounts" in fields else None,
        order=np.array(fields["order"], dtype=np.intp) if "order" in fields else None,
        variables=fields.get("variables"),
    )


def rows_text(rows: Rows) -> tuple[str, str | None]:
    """Each row's outcomes, and their coefficients unless these are all 1."""
    outcomes = as_json([indices.tolist() for indices, _ in rows])
    return outcomes, None if (rows.data == 1).all() else as_json([data.tolist() for _, data in rows])


def rows_from(outcomes: list[list[int]], coefficients: list[list[float]] | None = None) -> Rows:
    indices = np.fromiter(chain.from_iterable(outcomes), np.intp)
    data = np.fromiter(chain.from_iterable(coefficients), float) if coefficients else np.ones(len(indices))
    return Rows(offsets([len(row) for row in outcomes]), indices, data)
