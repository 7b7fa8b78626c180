"""What the rest of a study knows of its database."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from ._base import FORMAT, Damaged

if TYPE_CHECKING:
    from ._tables import Tables


class Database(ABC):
    """One connection, for one thread at a time. It is made when it is needed, and again if it is lost."""

    location: Path | str
    """For users to see. It has no password."""
    name: str
    """A short form, for a title."""

    @abstractmethod
    def transaction(self, *, write: bool, create: bool = False) -> AbstractContextManager[Tables]:
        """Commits at the end, unless there is an exception. Writers take turns, and a reader sees one moment.

        With `create`, there may be no study yet.
        """

    @abstractmethod
    def close(self) -> None:
        """Give up the connection."""

    def has_study(self) -> bool:
        with self.transaction(write=False, create=True) as tables:
            return bool(tables.format)

    def require_readable(self, version: int) -> None:
        if version > FORMAT:
            raise ValueError(
                f"{self.location} has format version {version}, from a newer cpmsolve. This one reads up to "
                f"version {FORMAT}: upgrade it"
            )
        if version < 1:
            raise Damaged(self.location, f"its format version is {version}")

    def missing(self) -> FileNotFoundError:
        return FileNotFoundError(f"there is no study at {self.location}: give a game to start one")

    def locked(self, timeout: float) -> TimeoutError:
        return TimeoutError(
            f"{self.location} was locked by another process for over timeout={timeout:g} s. Nothing was changed"
        )
