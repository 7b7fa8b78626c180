"""Users' own oracles: a function, or an object with `n` and `best`."""

from ._adapter import as_oracle
from ._function import Custom

__all__ = ["Custom", "as_oracle"]
