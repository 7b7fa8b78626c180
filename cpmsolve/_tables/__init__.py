"""Tables of scores, allowed pairs and logs. pandas is loaded only once one is read or written."""

from ._log import Record, read_log
from ._pairs import read_allowed, read_table
from ._write import write_table

__all__ = ["Record", "read_allowed", "read_log", "read_table", "write_table"]
