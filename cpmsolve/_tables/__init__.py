"""Tables of scores, allowed pairs, features and logs.

A source becomes a `Page` of cells (`_open`). All guesses are in four files, with their vocabulary in `_words`:
`_locate` finds the `Table` on the page, `_layout.propose` says what its columns are, `_summaries` leaves out totals,
and `_doubts` refuses what does not fit. The rest is strict: each cell is what its column should hold, or an error
that names it (`_grids`, `_numbers`, `_times`). `_pairs`, `_by_name`, `_features` and `_logs` put these together.

Messages write an option as `name=value`, which the command line turns into its flag.
"""

from ._by_name import read_names, read_numbers, read_pairs
from ._cells import as_number, as_text, folded, is_gap
from ._features import read_features
from ._layout import LAYOUTS
from ._locate import Holds
from ._logs._records import ParsedLog, Record, read_log
from ._open import open_table
from ._pairs import read_allowed, read_table
from ._spellings import Spellings
from ._table import Table
from ._times import as_time
from ._words import SIDES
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
