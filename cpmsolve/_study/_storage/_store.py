"""A database, seen in the newest format whatever it holds."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from .._database import FORMAT, Database

if TYPE_CHECKING:
    from .._database._tables import Tables


class Store:
    """The first write to a study of an older format migrates it. Until then, readers get a copy in memory."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._copy: tuple[object, Tables] | None = None  # with the last event that it was made at

    @contextmanager
    def transaction(self, *, write: bool, create: bool = False) -> Iterator[Tables]:
        with self.database.transaction(write=write, create=create) as tables:
            if tables.format in (0, FORMAT):
                self._copy = None
                yield tables
                return

            from . import _migrations

            if write:
                _migrations.migrate(tables)
                yield tables
                return
            last = _migrations.last_event(tables)
            if self._copy is None or self._copy[0] != last:
                self._copy = last, _migrations.migrated_copy(tables)
        yield self._copy[1]

    def copy_to(self, target: Database) -> None:
        """All of it in one transaction, as it was at one moment."""
        with self.transaction(write=False) as tables:
            contents, snapshot = tables.contents(), tables.snapshot(after=0)
        with closing(target), target.transaction(write=True, create=True) as tables:
            if tables.format:
                raise FileExistsError(
                    f"there is already a study at {target.location}: copy it to a new place"
                )
            tables.create()
            tables.fill(contents)
            if snapshot:
                tables.replace_snapshot(snapshot)
