"""A game's names, from the text that was typed for them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._tables import as_text, folded
from ..oracles._toolkit import Grid, Labels


class Names:
    """Finds a game's own names from their text, in any letter case. A pair is written worker:task."""

    def __init__(self, *labels: Labels) -> None:
        self._labels = labels
        names = [name for each in labels for name in _names_in(each)]
        self._exact = {text_of(name): name for name in reversed(names)}
        self._folded: dict[str, set[Any]] = {}
        self._unpadded: dict[str, set[Any]] = {}  # a spreadsheet saves 007 as 7
        for name in names:
            self._folded.setdefault(folded(text := text_of(name)), set()).add(name)
            if text.isdecimal():
                self._unpadded.setdefault(text.lstrip("0") or "0", set()).add(name)

    def __call__(self, given: Any) -> Any:
        """What is not known stays as it was written, for the library to refuse by name."""
        text = text_of(given).strip()
        if (name := self._single(text)) is not None:
            return name
        cuts = [(text[:place], text[place + 1 :]) for place, letter in enumerate(text) if letter == ":"]
        pairs = [(self._single(row), self._single(col)) for row, col in cuts]
        known = next((pair for pair in pairs if None not in pair), None)
        return known or (cuts[0] if cuts else text)

    def pair(self, first: str, second: str) -> tuple[Any, Any]:
        """A table may have its tasks before its workers."""
        pair = self(first), self(second)
        is_reversed = any(pair not in each and pair[::-1] in each for each in self._labels)
        return (pair[1], pair[0]) if is_reversed else pair

    def knows(self, text: Any) -> bool:
        """By its full spelling: a column of years must not pass for one of staff numbers."""
        return self._single(text_of(text), unpadded=False) is not None

    def _single(self, text: str, *, unpadded: bool = True) -> Any:
        alike = self._folded.get(folded(text)) or (unpadded and self._unpadded.get(text)) or set()
        return self._exact.get(text, next(iter(alike)) if len(alike) == 1 else None)


def _names_in(labels: Labels) -> Iterable[Any]:
    """A grid's rows and columns. Other labels come with their parts, such as the nodes of an edge."""
    for name in [*labels.rows, *labels.cols] if isinstance(labels, Grid) else labels:
        yield name
        yield from name if isinstance(name, tuple) else ()


def text_of(name: Any) -> str:
    return ":".join(map(text_of, name)) if isinstance(name, tuple) else as_text(name)


def cells_of(item: Any) -> list[Any]:
    return list(item) if isinstance(item, tuple) else [item]
