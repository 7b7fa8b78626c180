"""A game's names, from the ways in which people and spreadsheets write them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable

from ._cells import Cell, as_text, folded


class Spellings:
    """Finds a name by its text, or else in any letter case, where only one name is written so."""

    def __init__(self, names: Iterable[Hashable]) -> None:
        self._exact: dict[str, Hashable] = {}
        self._folded: dict[str, set[Hashable]] = defaultdict(set)
        self._unpadded: dict[str, set[Hashable]] = defaultdict(set)
        for name in names:
            self._exact.setdefault(text := self.text_of(name), name)
            self._folded[folded(text)].add(name)
            if text.isdecimal():
                self._unpadded[text.lstrip("0") or "0"].add(name)

    @staticmethod
    def text_of(name: Cell) -> str:
        """A pair is written worker:task."""
        return ":".join(map(Spellings.text_of, name)) if isinstance(name, tuple) else as_text(name)

    def find(self, cell: Cell) -> Cell:
        """The name, or None. 7 also finds 007, which a spreadsheet shortens."""
        if (text := self.text_of(cell)) in self._exact:
            return self._exact[text]
        alike = self._folded.get(folded(text)) or self._unpadded.get(text) or ()
        return next(iter(alike)) if len(alike) == 1 else None

    def knows(self, cell: Cell) -> bool:
        """Whether a cell spells a name in full: a column of years must not pass for one of staff numbers."""
        return (text := self.text_of(cell)) in self._exact or len(self._folded.get(folded(text), ())) == 1

    def __call__(self, cell: Cell) -> Cell:
        """The name. What is not known stays as it was written, for the library to refuse by name."""
        name = self.find(cell)
        return cell if name is None else name
