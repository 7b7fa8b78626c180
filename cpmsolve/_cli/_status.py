"""Say how a study is doing, and what it recommends."""

from __future__ import annotations

import math
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from .._learners import Gain
from .._wording import count
from . import _studies
from ._output import Result

_MOST_WAITING = 100


def add_arguments(parser: ArgumentParser) -> None:
    _studies.add_arguments(parser)


def run(options: Namespace) -> Result:
    from .._report._facts import Facts
    from .._report._findings import findings_of

    with _studies.opened(options, read_only=True) as study:
        facts = Facts(study, status := study.status())
        findings, plan, gain = findings_of(facts), facts.plan, facts.gain
        so_far, spending = facts.so_far, facts.spending
    data = {
        "told": status.told,
        "pending": len(facts.pending),
        "waiting": [_studies.described(action) for action in facts.pending[:_MOST_WAITING]],
        "plan": None if plan is None else plan.items,
        "value": None if plan is None else facts.step.value(plan, facts.means),
        "gain": gain and gain.so_far and {**_numbers(gain), "so_far": _numbers(gain.so_far)},
        "gain_so_far": so_far and {**_numbers(so_far), "steps": so_far.steps},
        "budget": spending and asdict(spending),
        "findings": [str(finding) for finding in findings],
        "problems": list(findings.problems.points),
    }
    heading = f"{status.name}: {count(status.told, 'step')} told, {len(facts.pending):,} pending"
    lines = [heading, "", str(findings)]
    if plan is not None:
        lines += ["", "Latest:" if facts.stream else "Recommended:", *_studies.item_lines(plan.items)]
    return Result("\n".join(lines), data)


def _numbers(gain: Gain) -> dict[str, float | bool | None]:
    """JSON has no infinity, so an open end is null."""
    numbers = {"estimate": gain.estimate, "low": gain.low, "high": gain.high}
    finite = {name: each if math.isfinite(each) else None for name, each in numbers.items()}
    return {**finite, "proved": gain.proved}
