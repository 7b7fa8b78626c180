"""The chart of results over time. Its places are percentages, so its text keeps its size on a narrow screen."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from ._html import Markup, tag
from ._trend import Period

_TOP, _BOTTOM = 14, 94  # of the drawing, in percent of the height


def chart(periods: list[Period], number: Callable[[float], str], old: tuple[str, float] | None) -> Markup:
    """Draw each period's mean and margin of error. `old` is a name and a level to draw for comparison."""
    levels = [period.mean + side * period.error for period in periods for side in (-2, 2)]
    levels += [old[1]] if old else []
    top, span = max(levels), max(levels) - min(levels)

    def height(level: float) -> float:
        return _TOP + (_BOTTOM - _TOP) * ((top - level) / span if span else 0.5)

    places = [100 * (place + 0.5) / len(periods) for place in range(len(periods))]
    points = [(x, height(period.mean)) for x, period in zip(places, periods, strict=True)]
    marks = [_mark("line", "old", x1=0, x2=100, y1=height(old[1]), y2=height(old[1]))] if old else []
    for x, period in zip(places, periods, strict=True):
        high, low = (height(period.mean + side * period.error) for side in (2, -2))
        marks.append(_mark("line", "range", x1=x, x2=x, y1=high, y2=low))
    marks += [_mark("line", "path", x1=a[0], y1=a[1], x2=b[0], y2=b[1]) for a, b in pairwise(points)]
    for (x, y), period in zip(points, periods, strict=True):
        marks.append(tag("circle", cx=f"{x:.1f}%", cy=f"{y:.1f}%", r="4.5"))
        marks.append(tag("text", number(period.mean), x=f"{x:.1f}%", y=f"{y:.1f}%", dy="-11"))
    summary = ", ".join(number(period.mean) for period in periods)
    legend = [tag("div", f"{old[0]}: about {number(old[1])}", class_="legend")] if old else []
    return tag(
        "div",
        tag("svg", *marks, role="img", **{"aria-label": f"Results, period by period: {summary}"}),
        tag("div", tag("span", periods[0].start), tag("span", periods[-1].end), class_="axis"),
        *legend,
        class_="chart",
    )


def _mark(name: str, kind: str, **places: float) -> Markup:
    return tag(name, class_=kind, **{key: f"{place:.1f}%" for key, place in places.items()})
