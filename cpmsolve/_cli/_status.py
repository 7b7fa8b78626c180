"""Say how a study is doing, and what it recommends."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from .._learners import BayesianLearner
from .._study._study import status_of
from .._wording import count
from . import _studies
from ._studies import Result

_MOST_WAITING = 100


def add_arguments(parser: ArgumentParser) -> None:
    _studies.add_arguments(parser)


def run(options: Namespace) -> Result:
    from .._report import findings_of

    with _studies.opened(options, read_only=True) as study:
        status, learner, waiting = status_of(study), study.learner, study.pending()
        findings, plan = findings_of(study, status), learner.recommend().solution
    gain = learner.gain() if isinstance(learner, BayesianLearner) and learner.baseline is not None else None
    data = {
        "told": status.told,
        "pending": status.pending,
        "waiting": [_studies.described(action) for action in waiting[:_MOST_WAITING]],
        "plan": plan.items,
        "value": plan.value,
        "gain": gain and _gain(gain),
        "findings": [str(finding) for finding in findings],
        "problems": list(findings.problems.points),
    }
    heading = f"{status.name}: {count(status.told, 'step')} told, {status.pending:,} pending"
    lines = [heading, "", str(findings), "", "Recommended:", *_studies.item_lines(plan.items)]
    return Result("\n".join(lines), data)


def _gain(gain: Any) -> dict[str, Any]:
    def numbers(of: Any) -> dict[str, float]:
        return {"estimate": of.estimate, "low": of.low, "high": of.high}

    return {**numbers(gain), "so_far": numbers(gain.so_far)}
