"""Values as JSON. What JSON lacks is an object with a "$" tag from a fixed list, so a file names no code."""

from __future__ import annotations

import base64
import dataclasses
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from ..._problem import FEATURES, Features, Kind, Outcomes, Rows, offsets
from ...oracles import Solution
from ...oracles._toolkit import (
    Floats,
    Grid,
    Labels,
    edge_kind,
    edge_labels,
    frozen,
    in_order,
    is_frame,
    is_series,
    is_sparse,
    solution_of,
)
from ._pandas import frame_from, frame_parts, numeric_from, numeric_parts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Plain: TypeAlias = Any
"""A value that can be stored. Only the code that stored it knows its type."""
Json: TypeAlias = Any
"""None, a number or a string, or a list or a dict of these."""

_LONGEST_LIST = 16  # of floats; more are written as their bytes, in half the room and a tenth of the time


@dataclass(frozen=True)
class Omitted:
    """Stands for an object of a user's, which is passed again at each opening."""

    type_name: str


_READERS: dict[str, Callable[[Plain], Plain]] = {
    "arcs": lambda names: edge_labels(names, "arcs"),
    "bytes": bytes.fromhex,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "dict": dict,
    "edges": lambda names: edge_labels(names, "edges"),
    "features": lambda parts: Features(*parts),
    "float": float,
    "frame": lambda parts: frame_from(**parts),
    "frozenset": frozenset,
    "grid": lambda parts: Grid(*parts),
    "labels": Labels,
    "omitted": Omitted,
    "outcomes": lambda fields: outcomes_from(**fields),
    "rows": lambda parts: Rows(*parts),
    "series": lambda parts: numeric_from(*parts),
    "set": set,
    "sparse": lambda parts: _sparse_from(*parts),
    "table": lambda parts: numeric_from(*parts),
    "timedelta": lambda parts: timedelta(*parts),
    "tuple": tuple,
    "uuid": UUID,
    "zoned": lambda parts: datetime.fromisoformat(parts[0]).replace(tzinfo=ZoneInfo(parts[1]), fold=parts[2]),
}


as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
"""A quicker `dumps`, for what is only lists, numbers and strings already."""


@dataclass(frozen=True)
class Codec:
    labels: Labels | None = None
    """Solutions over these are written without them."""
    buffer: bytes | bytearray | None = None
    """Arrays lie there raw, and not in the text."""
    part: Callable[[str], Plain] | None = None
    """Gives the value that the text refers to by its digest."""

    def dumps(self, value: object) -> str:
        """The value as JSON. A `TypeError` if it would not come back as it is."""
        return as_json(self._plain(value))

    def loads(self, text: str) -> Plain:
        return self._decoder.decode(text)

    @cached_property
    def _decoder(self) -> json.JSONDecoder:
        return json.JSONDecoder(object_hook=self._read)

    def _plain(self, value: Plain) -> Json:
        kind = type(value)
        if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return [self._plain(each) for each in value]
        if kind is tuple:
            return {"$": "tuple", "is": [self._plain(each) for each in value]}
        if isinstance(value, Mapping) and all(type(key) is str and key != "$" for key in value):
            return {key: self._plain(each) for key, each in value.items()}
        if isinstance(value, np.generic) and value.dtype.kind in "biufSU":
            return self._plain(value.item())
        if isinstance(value, str):  # such as an enum's member, which equals its value
            return str.__str__(value)
        if isinstance(value, int):
            return int(value)
        if isinstance(value, float) and kind is not float:
            return self._plain(float(value))
        tag, content = self._tagged(value)
        return {"$": tag, "is": content}

    def _tagged(self, value: Plain) -> tuple[str, Json]:
        match value:
            case np.ndarray() if value.dtype.kind in "biuf":
                return "array", self._array(value)
            case float() if not math.isfinite(value):
                return "float", repr(value)
            case Mapping():
                return "dict", [[self._plain(key), self._plain(each)] for key, each in value.items()]
            case Solution():
                own = {} if value.labels is self.labels else {"labels": value.labels}
                return "solution", self._plain(solution_fields(value) | own)
            case Outcomes():
                return "outcomes", self._plain(outcomes_fields(value))
            case Features():
                return "features", self._plain(
                    [getattr(value, field.name) for field in dataclasses.fields(value)]
                )
            case Omitted():
                return "omitted", value.type_name
            case Rows():
                return "rows", self._plain([value.indptr, value.indices, value.data])
            case Grid():
                return "grid", self._plain([value.rows, value.cols, value.cells])
            case Labels():
                if any(name != name for name in value):
                    raise TypeError("a study cannot store these labels exactly: one of them is NaN")
                return "labels", self._plain(list(value))
            case frozenset():
                return "frozenset", sorted(self._plain(list(value)), key=as_json)
            case set():
                return "set", sorted(self._plain(list(value)), key=as_json)
            case bytes():
                return "bytes", value.hex()
            case datetime():
                return _tagged_time(value)
            case date():
                return "date", value.isoformat()
            case UUID():
                return "uuid", str(value)
            case timedelta():
                return "timedelta", [value.days, value.seconds, value.microseconds]
            case _ if is_sparse(value):
                matrix = value.tocsr()
                places = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
                return "sparse", self._plain([matrix.shape, matrix.data, *places])
            case _ if is_frame(value) or is_series(value):
                if (parts := numeric_parts(value)) is None:
                    return "frame", self._plain(frame_parts(value))
                return "table" if is_frame(value) else "series", self._plain(parts)
        raise TypeError(
            f"a study cannot store {value!r:.80}, of type {type(value).__name__}: use strings, numbers, "
            "dates, UUIDs or plain tuples of these"
        )

    def _array(self, array: NDArray[np.generic]) -> Json:
        layout: Json = {"dtype": array.dtype.str, "shape": array.shape}
        if self.buffer is None and array.dtype.kind == "f" and array.size > _LONGEST_LIST:
            return layout | {"base64": base64.b64encode(array.tobytes()).decode()}
        if self.buffer is None:
            values = array.ravel().tolist()
            return layout | {"values": values if np.isfinite(array).all() else self._plain(values)}
        assert isinstance(self.buffer, bytearray)
        # BLAS rounds differently on another memory order, so that is kept too.
        layout |= {"offset": len(self.buffer), "order": "F" if np.isfortran(array) else "C"}
        self.buffer.extend(array.tobytes("A"))
        return layout

    def _read(self, plain: dict[str, Plain]) -> Plain:
        if "$" not in plain:
            return plain
        tag, content = plain["$"], plain["is"]
        if tag == "array":
            return self._array_from(content)
        if tag == "solution":
            return solution_from(content, content.get("labels", self.labels))
        if tag == "part" and self.part is not None:
            return self.part(content)
        if tag not in _READERS:
            raise ValueError(f"the study holds a value of an unknown kind, {tag!r}")
        return _READERS[tag](content)

    def _array_from(self, content: Json) -> NDArray[np.generic]:
        dtype, shape = content["dtype"], content["shape"]
        if "values" in content:
            return np.array(content["values"], dtype).reshape(shape)
        if "base64" in content:
            return np.frombuffer(base64.b64decode(content["base64"]), dtype).reshape(shape).copy()
        if self.buffer is None:
            raise ValueError("an array has no values")
        view = np.frombuffer(self.buffer, dtype, math.prod(shape), content["offset"])
        return view.reshape(shape, order=content["order"]).copy("K")


def _tagged_time(value: datetime) -> tuple[str, Json]:
    """In the hour that repeats when clocks go back, a time equals only those of its own zone."""
    text = value.isoformat()
    if value.tzinfo is None or value.replace(fold=1 - value.fold).utcoffset() == value.utcoffset():
        return "datetime", text
    if isinstance(value.tzinfo, ZoneInfo) and value.tzinfo.key:
        return "zoned", [value.replace(tzinfo=None).isoformat(), value.tzinfo.key, value.fold]
    raise TypeError(
        f"a study cannot store {text}, when clocks change, in that kind of zone: use zoneinfo, or UTC"
    )


def _sparse_from(shape: tuple[int, int], *parts: NDArray[np.generic]) -> csr_array:
    from scipy.sparse import csr_array

    return csr_array(parts, shape=shape)


dumps, loads = Codec().dumps, Codec().loads


def compact(numbers: Floats) -> Floats | float:
    """One number, if all are equal."""
    return float(numbers[0]) if len(numbers) and (numbers == numbers[0]).all() else numbers


def outcomes_fields(outcomes: Outcomes) -> dict[str, Plain]:
    fields = {"labels": outcomes.labels, "bounds": [compact(outcomes.low), compact(outcomes.high)]}
    optional = *FEATURES, "prior", "objective", "shared", "name_of_item"
    described = {name: value for name in optional if (value := getattr(outcomes, name)) is not None}
    return fields | {"kind": outcomes.kind} | described


def outcomes_from(labels: Labels, bounds: list[Floats | float], kind: Kind, **described: Plain) -> Outcomes:
    low, high = (np.broadcast_to(np.asarray(end, float), len(labels)) for end in bounds)
    if (kind == "arcs" or kind == "edges") and not edge_kind(labels):
        labels = edge_labels(list(labels), kind)
    return Outcomes(labels, low, high, kind, **described)


def solution_fields(solution: Solution) -> dict[str, Plain]:
    fields = {
        "indices": solution.indices.tolist(),
        "value": solution.value,
        "amounts": None if solution.is_set else solution.amounts.tolist(),
        "order": None if solution.order is None else in_order(solution).tolist(),
        "offset": solution.offset or None,
        "optimal": None if solution.optimal else False,
        "bound": None if solution.optimal else solution.bound,
        "variables": dict(solution.variables) or None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def solution_from(fields: dict[str, Plain], labels: Labels) -> Solution:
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
