"""A game's names, from the text that was typed for them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from .._tables import Spellings
from ..oracles._toolkit import Grid, Labels

text_of = Spellings.text_of


class Names(Spellings):
    """Finds a game's own names from their text, in any letter case. A pair is written worker:task."""

    def __init__(self, *labels: Labels) -> None:
        super().__init__(name for each in labels for name in _names_in(each))
        self._labels = labels

    def __call__(self, given: Hashable) -> Hashable:
        """The name or pair for some text. An unknown one stays as written, for the library to refuse."""
        text = text_of(given).strip()
        name: Hashable = self.find(text)
        if name is not None:
            return name
        cuts = [(text[:place], text[place + 1 :]) for place, letter in enumerate(text) if letter == ":"]
        pairs = [(self.find(row), self.find(col)) for row, col in cuts]
        known = [pair for pair in pairs if None not in pair]
        return (known or cuts or [text])[0]

    def pair(self, first: str, second: str) -> tuple[Hashable, Hashable]:
        """The pair for two cells of a table, which may have its tasks before its workers."""
        pair = self(first), self(second)
        is_reversed = any(pair not in each and pair[::-1] in each for each in self._labels)
        return (pair[1], pair[0]) if is_reversed else pair


def _names_in(labels: Labels) -> Iterator[Hashable]:
    """A grid's rows and columns. Other labels come with their parts, such as the nodes of an edge."""
    for name in [*labels.rows, *labels.cols] if isinstance(labels, Grid) else labels:
        yield name
        if isinstance(name, tuple):
            yield from name


def cells_of(item: Hashable) -> list[Hashable]:
    return list(item) if isinstance(item, tuple) else [item]
