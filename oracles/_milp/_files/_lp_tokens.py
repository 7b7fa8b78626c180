"""The tokens of one section of an LP file."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from ._lp_sections import SUBSCRIPT, Line, Writer

NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_LETTER = r"[^\s+\-<>=:*^/[\]]"
_TOKEN = re.compile(
    rf"(?P<number>{NUMBER.pattern})"
    r"|(?P<arrow><?->)"
    r"|(?P<sign>[+-])"
    r"|(?P<sense>[<>=]=|=[<>]|[<>=])"
    rf"|(?P<name>{_LETTER}(?:{SUBSCRIPT}|\([^\s()]*\)|{_LETTER})*)"
    r"|(?P<other>.)"
)
_LABEL = re.compile(rf"((?:{SUBSCRIPT}|[^:])+):(.*)")
_OPERATOR = re.compile(r"[+\-<>=]")


class Token(NamedTuple):
    kind: str
    """One of the groups of `_TOKEN`, "label" or "end"."""
    text: str
    line: int


class Tokens:
    """The format needs no spaces, so a word such as `2a-b` is cut up, unless it is known to be one name.

    Args:
        lines: The section's lines.
        writer: The program that wrote the file, if it says so.
        declared: The words that the file lists as integer, binary or semi-continuous variables.
    """

    def __init__(self, lines: list[Line], writer: Writer | None, declared: Container[str]) -> None:
        self._writer, self._declared = writer, declared
        self._pieces: dict[str, list[tuple[str, str]]] = {}  # most words come many times
        self._tokens = [Token(*piece, line.number) for line in lines for piece in self._of_line(line.words)]
        self._end = Token("end", "", lines[-1].number if lines else 0)
        self._place = 0

    def __bool__(self) -> bool:
        return self._place < len(self._tokens)

    def peek(self, ahead: int = 0) -> Token:
        """The next token, or with -1 the last one taken."""
        place = self._place + ahead
        return self._tokens[place] if place < len(self._tokens) else self._end

    def take(self, kind: str) -> str | None:
        """The text of the next token, if it is of this kind."""
        token = self.peek()
        if token.kind != kind:
            return None
        self._place += 1
        return token.text

    def _of_line(self, words: list[str]) -> Iterator[tuple[str, str]]:
        for place, (word, following) in enumerate(zip(words, [*words[1:], ""], strict=True)):
            if following.startswith(":"):  # "name : ..."
                yield "label", word
            elif place and word.startswith(":"):
                yield from self._cut(word[1:])
            elif word.endswith(":") and word not in self._declared:
                yield "label", word[:-1]
            else:
                if word not in self._pieces:
                    self._pieces[word] = self._of_word(word)
                yield from self._pieces[word]

    def _of_word(self, word: str) -> list[tuple[str, str]]:
        if self._is_one_name(word):
            return [("name", word)]
        if labelled := _LABEL.fullmatch(word):
            pieces = self._cut(word)
            if ("other", ":") in pieces:  # and not within a subscript
                return [("label", labelled[1]), *self._cut(labelled[2])]
        return self._cut(word)

    def _is_one_name(self, word: str) -> bool:
        """Programs put spaces around all names, and allow nearly any. Only Gurobi's may hold an operator."""
        if word in self._declared:
            return True
        if word[0] in "+-<>=[]*^/" or NUMBER.fullmatch(word):
            return False
        return self._writer == "gurobi" or (self._writer is not None and not _OPERATOR.search(word))

    def _cut(self, word: str) -> list[tuple[str, str]]:
        return [(str(match.lastgroup), match[0]) for match in _TOKEN.finditer(word)]
