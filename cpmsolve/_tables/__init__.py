"""Tables of scores, allowed pairs, features and logs.

A source becomes a `Page` of cells (`_sources`). `_proposal` says where the `Table` is on it and what its columns
are, and refuses where two readings are open. The rest is strict: each cell is what its column should hold, or an
error that names it (`_numbers`, `_times`). `_pairs`, `_by_name`, `_features` and `_logs` each put these together.

Messages write an option as `name=value`, which the command line turns into its flag.
"""

from ._by_name import read_names, read_numbers, read_pairs
from ._cells import as_number, as_text, folded, is_gap
from ._features import read_features
from ._logs._records import ParsedLog, Record, read_log
from ._open import open_table
from ._pairs import read_allowed, read_table
from ._proposal._columns import LAYOUTS
from ._proposal._rows import Holds
from ._proposal._words import SIDES
from ._spellings import Spellings
from ._table import Table
from ._times import as_time
from ._write import write_table

__all__ = [
    "LAYOUTS",
    "SIDES",
    "Holds",
    "ParsedLog",
    "Record",
    "Spellings",
    "Table",
    "as_number",
    "as_text",
    "as_time",
    "folded",
    "is_gap",
    "open_table",
    "read_allowed",
    "read_features",
    "read_log",
    "read_names",
    "read_numbers",
    "read_pairs",
    "read_table",
    "write_table",
]
