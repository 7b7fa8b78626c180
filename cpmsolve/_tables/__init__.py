"""Tables of scores, allowed pairs and logs. Messages write an option as `name=value`, for the command line."""

from ._cells import as_number, as_text, as_time, folded, is_gap
from ._log import Record, read_log
from ._pairs import read_allowed, read_table
from ._write import write_table

__all__ = ["Record", "as_number", "as_text", "as_time", "folded", "is_gap"]
__all__ += ["read_allowed", "read_log", "read_table", "write_table"]
