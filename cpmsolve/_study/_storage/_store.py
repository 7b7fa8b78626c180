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
        self._in_transaction = False
        self._copy: tuple[object, Tables] | None = None  # with the last event that it was made at

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Tables]:
        self._in_transaction = True
        try:
            with self.database.transaction(write=write) as tables:
                if tables.format == FORMAT:
                    self._copy = None
                    yield tables
                else:
                    yield self._migrated(tables, in_place=write)
        finally:
            self._in_transaction = False

    def disconnect_if_idle(self) -> None:
        """A forked child must not inherit a connection."""
        if not self._in_transaction:
            self.database.close()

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

    def _migrated(self, tables: Tables, *, in_place: bool) -> Tables:
        from . import _migrations

        if in_place:
            _migrations.migrate(tables)
            return tables
        last = _migrations.last_event(tables)
        if self._copy is None or self._copy[0] != last:
            self._copy = last, _migrations.migrated_copy(tables)
        return self._copy[1]
