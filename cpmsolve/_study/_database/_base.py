"""What the rest of a study knows of its database."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

FORMAT = 2

Row = dict[str, Any]
"""Every column of the newest format, with None for those that an older file lacks."""


class Damaged(ValueError):
    """What is stored is not what was written."""


class Tables(ABC):
    """A study's tables, during one transaction. A row that is read has been checked for damage."""

    format: int
    """0 where there is no study yet."""

    @property
    def blank(self) -> bool:
        return not self.format

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def migrate(self) -> None:
        """To the newest format. Writing to a column that the present one lacks does it too."""

    @abstractmethod
    def rows(self, table: str, *, start: int | None = None, **equal: Any) -> list[Row]:
        """In the order of their keys, from `start` on."""

    @abstractmethod
    def count(self, table: str, **equal: Any) -> int: ...

    @abstractmethod
    def among(self, table: str, keys: Iterable[Any]) -> dict[Any, Row]:
        """Those of these keys that the table has."""

    @abstractmethod
    def get(self, table: str, key: Any) -> Row:
        """A row that another refers to."""

    @abstractmethod
    def last(self, table: str) -> Row | None: ...

    @abstractmethod
    def insert(self, table: str, rows: Sequence[Row]) -> list[Row]:
        """Columns that are left out are NULL. Gives the rows as they will be read back."""

    @abstractmethod
    def change(self, table: str, rows: Sequence[Row], **changes: Any) -> None: ...

    @abstractmethod
    def contents(self) -> dict[str, list[Row]]:
        """Every table but the snapshot."""

    @abstractmethod
    def snapshot(self, after: int) -> Row | None:
        """If it stands at a later event. It is only a cache, and its reader checks it."""

    @abstractmethod
    def replace_snapshot(self, row: Row) -> None: ...

    @abstractmethod
    def verify(self, *, whole: bool) -> None:
        """Look for damage between the rows, as in an index. Unless `whole`, only if that is quick."""

    @abstractmethod
    def damaged(self, cause: str) -> ValueError: ...


class Database(ABC):
    """Each transaction has a connection of its own, so none is shared by threads, or outlasts a fork or a restart."""

    location: Path | str
    """For users to see. It has no password."""
    name: str
    """A short form, for a title."""

    @abstractmethod
    def transaction(self, *, write: bool, create: bool = False) -> AbstractContextManager[Tables]:
        """Commits at the end, unless there is an exception. Writers take turns, and a reader sees one moment.

        With `create`, there may be no study yet.
        """

    def has_study(self) -> bool:
        with self.transaction(write=False, create=True) as tables:
            return not tables.blank

    def damaged(self, cause: str) -> ValueError:
        return Damaged(f"{self.location} is damaged: {cause}. Restore it from a backup")

    def require_readable(self, version: int) -> None:
        if version > FORMAT:
            raise ValueError(
                f"{self.location} has format version {version}, from a newer cpmsolve. This one reads up to "
                f"version {FORMAT}: upgrade it"
            )
        if version < 1:
            raise self.damaged(f"its format version is {version}")
