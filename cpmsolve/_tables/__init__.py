"""Tables of scores, allowed pairs, features and logs.

A source becomes a `Page` of cells (`_text_file`, `_workbook`, `_frame`). `_locate` proposes where the table is on
it, and `_layout` what its columns are. They are the only places that guess, and they refuse where two readings
are open. `Table` then reads strictly: each cell is what its column should hold, or an error that names it.

Messages write an option as `name=value`, which the command line turns into its flag.
"""

from ._by_name import read_names, read_numbers, read_pairs
from ._cells import as_number, as_text, folded, is_gap
from ._features import read_features
from ._headings import SIDES
from ._layout import LAYOUTS
from ._locate import Holds
from ._log import ParsedLog, Record, read_log
from ._pairs import read_allowed, read_table
from ._source import open_table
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
