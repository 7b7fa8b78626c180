"""All that the rest of cpmsolve may use of the oracles, besides their public names."""

from ._arrays import NO_INDICES, Bools, Floats, Ints, frozen
from ._assignment import compile_ahead
from ._checks import as_count, as_flag, as_floats, as_number, as_time_limit, listing
from ._custom import as_oracle
from ._graphs import edge_kind, edge_labels, edge_order
from ._labelled import (
    as_list,
    as_pandas,
    by_label,
    filled,
    in_order_of,
    is_frame,
    is_mapping,
    is_positional,
    is_series,
    is_sparse,
    rows_in_order,
    table_in_order,
)
from ._labels import Grid, Labels, as_labels, python_value
from ._milp._settings import SOLVERS
from ._oracle import restricted, restrictions_of
from ._restrictions import Restrictions, as_names, as_pins
from ._solution import altered, dot, in_order, solution_of
from ._survey import Survey
from ._types import Label, Names, Table, Weights
from ._variables import VariableLabels, plain_name

__all__ = [
    "NO_INDICES",
    "SOLVERS",
    "Bools",
    "Floats",
    "Grid",
    "Ints",
    "Label",
    "Labels",
    "Names",
    "Restrictions",
    "Survey",
    "Table",
    "VariableLabels",
    "Weights",
    "altered",
    "as_count",
    "as_flag",
    "as_floats",
    "as_labels",
    "as_list",
    "as_names",
    "as_number",
    "as_oracle",
    "as_pandas",
    "as_pins",
    "as_time_limit",
    "by_label",
    "compile_ahead",
    "dot",
    "edge_kind",
    "edge_labels",
    "edge_order",
    "filled",
    "frozen",
    "in_order",
    "in_order_of",
    "is_frame",
    "is_mapping",
    "is_positional",
    "is_series",
    "is_sparse",
    "listing",
    "plain_name",
    "python_value",
    "restricted",
    "restrictions_of",
    "rows_in_order",
    "solution_of",
    "table_in_order",
]
