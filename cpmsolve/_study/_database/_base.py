"""The format's version, its rows, and the error for rows that are damaged."""

from pathlib import Path
from typing import Any

FORMAT = 3
APPLICATION_ID = int.from_bytes(b"CPMS")

Row = dict[str, Any]
Contents = dict[str, list[Row]]
"""The rows of every table but the snapshot, in the order of their keys."""


class Damaged(ValueError):
    """What is stored is not what was written."""

    def __init__(self, location: Path | str, cause: str) -> None:
        super().__init__(location, cause)

    def __str__(self) -> str:
        return "{} is damaged: {}. Restore it from a backup".format(*self.args)
