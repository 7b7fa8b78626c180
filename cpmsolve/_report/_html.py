"""HTML in which any text is escaped, unless it is markup made here."""

from __future__ import annotations

import base64
import html
import io
import warnings
from collections.abc import Iterable, Sequence
from importlib import resources
from typing import TYPE_CHECKING

from .._tables import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLES = {">": {"class_": "number"}, "=": {"class_": "tight"}}


class Markup(str):
    """Text that is HTML already."""


def tag(name: str, /, *content: object, **attributes: str) -> Markup:
    """An element. An attribute's trailing underscore is dropped, as in `class_`."""
    given = "".join(f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items())
    inner = "".join(part if isinstance(part, Markup) else html.escape(str(part)) for part in content)
    return Markup(f"<{name}{given}>" if name in ("img", "meta") else f"<{name}{given}>{inner}</{name}>")


def document(title: str, *body: Markup) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", **{"http-equiv": "Content-Security-Policy", "content": _POLICY}),
        tag("title", title),
        tag("style", Markup(resources.files(__package__).joinpath("style.css").read_text("utf-8"))),
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', *body), lang='en')}\n"


def section(title: str, note: str, *content: Markup) -> Markup:
    return tag("section", tag("h2", title), *([tag("p", note)] if note else []), *content)


def table(header: Sequence[str], align: str, rows: Iterable[Sequence[object]]) -> Markup:
    """A table. `align` has ">" for each column of numbers, "<" for text, and "=" for text that must not wrap."""

    def line(name: str, cells: Sequence[object]) -> Markup:
        sides = (_STYLES.get(side, {}) for side in align)
        return tag("tr", *(tag(name, cell, **side) for cell, side in zip(cells, sides, strict=True)))

    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div", tag("table", tag("thead", line("th", header)), body), class_="scroll")


def image(figure: Figure, description: str) -> Markup:
    """A figure as inline SVG. Its text stays text, so the browser's fonts serve names in any script."""
    from matplotlib import rc_context

    svg = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.image_inline": True}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
    picture = tag("img", src=_inline(svg.getvalue(), "image/svg+xml"), alt=description)
    return tag("div", picture, class_="scroll")


def download(frame: DataFrame, name: str) -> Markup:
    csv = io.BytesIO()
    write_table(frame, csv)
    return tag("a", name, href=_inline(csv.getvalue(), "text/csv"), download=name)


def _inline(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
