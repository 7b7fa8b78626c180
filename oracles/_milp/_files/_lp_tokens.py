"""The tokens of one section of an LP file."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Container
from functools import cache
from itertools import chain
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
_LOOKAHEAD = 3


class Token(NamedTuple):
    kind: str
    """One of the groups of `_TOKEN`, "label" or "end"."""
    text: str


_END = Token("end", "")


class Tokens:
    """The format needs no spaces, so a word such as `2a-b` is cut up, unless it is known to be one name.

    Args:
        lines: The section's lines.
        writer: The program that wrote the file, if it says so.
        declared: The words that the file lists as integer, binary or semi-continuous variables.
    """

    def __init__(self, lines: list[Line], writer: Writer | None, declared: Container[str]) -> None:
        self._writer, self._declared = writer, declared
        self._of_word = cache(self._read_word)  # most words come many times
        self._tokens: list[Token] = []
        self._line_numbers = [line.number for line in lines]
        self._line_starts: list[int] = []
        for line in lines:
            self._line_starts.append(len(self._tokens))
            self._tokens += chain.from_iterable(map(self._of_word, _with_colons_joined(line.words)))
        self._tokens += [_END] * _LOOKAHEAD
        self._place = 0

    def __bool__(self) -> bool:
        return self._tokens[self._place] is not _END

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[self._place + ahead]

    def line(self, ahead: int = 0) -> int:
        """The number of the next token's line, or with -1 of the last one taken."""
        return self._line_numbers[bisect_right(self._line_starts, self._place + ahead) - 1]

    def take(self, kind: str) -> str | None:
        """The text of the next token, if it is of this kind."""
        token = self._tokens[self._place]
        if token.kind != kind:
            return None
        self._place += 1
        return token.text

    def _read_word(self, word: str) -> list[Token]:
        if word.endswith(":") and word not in self._declared:
            return [Token("label", word[:-1])]
        if self._is_one_name(word):
            return [Token("name", word)]
        tokens = _cut(word)
        if ("other", ":") in tokens and (labelled := _LABEL.fullmatch(word)):
            return [Token("label", labelled[1]), *_cut(labelled[2])]
        return tokens

    def _is_one_name(self, word: str) -> bool:
        """Programs put spaces around all names, and allow nearly any. Only Gurobi's may hold an operator."""
        if word in self._declared:
            return True
        if word[0] in "+-<>=[]*^/" or NUMBER.fullmatch(word):
            return False
        return self._writer == "gurobi" or (self._writer is not None and not _OPERATOR.search(word))


def _cut(word: str) -> list[Token]:
    return [Token(str(match.lastgroup), match[0]) for match in _TOKEN.finditer(word)]


def _with_colons_joined(words: list[str]) -> list[str]:
    """A space may stand between a row's name and its colon."""
    if len(words) < 2 or not words[1].startswith(":"):
        return words
    return [word for word in (f"{words[0]}:", words[1][1:], *words[2:]) if word]
