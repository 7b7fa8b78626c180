"""Whether a study is working, from the best evidence that it has."""

from __future__ import annotations

from typing import Literal

from .._wording import count
from ._facts import Facts
from ._trend import clear_change, foresight

Tone = Literal["good", "neutral", "warning", "bad"]


def verdict_on(facts: Facts) -> tuple[str, Tone, list[str]]:
    """The answer, its tone, and the sentences behind it."""
    words, status = facts.words, facts.status
    if facts.history.empty:
        return "Too early to tell.", "neutral", ["No results have come in yet."]
    if status.asked:
        extent = f"Results are in for {status.told:,} of {words.steps(status.asked)}."
    else:
        extent = f"It has read {count(len(facts.history), 'result')}, and has not yet been asked for a {words.plan}."
    answer, tone, reasons = _by_gain(facts) or _by_foresight(facts) or _by_results(facts)
    return answer, tone, [*_course(facts), *reasons, extent]


def _course(facts: Facts) -> list[str]:
    if not (periods := facts.valued or facts.reported):
        return []
    first, last = (facts.average(period.mean) for period in (periods[0], periods[-1]))
    if facts.valued:
        moved = f"went from about {first} at first to {last} lately"
        course = f"have stayed at about {last}" if first == last else moved
        return [f"Its {facts.words.plan}s {course}, by its own estimate."]
    if first == last:
        return [f"Results averaged {first} both at first and lately."]
    chance = "" if clear_change(periods[0], periods[-1]) else ", a difference that could be chance"
    return [f"Results averaged {first} at first and {last} lately{chance}."]


def _by_gain(facts: Facts) -> tuple[str, Tone, list[str]] | None:
    """Each of these intervals allows for a report after every step. What is proved goes before what is believed."""
    gain, so_far, plan = facts.gain, facts.so_far, facts.words.plan
    if so_far is None or (gain is None and not so_far.steps):
        return None
    if so_far.proved and so_far.low > 0:
        return "Yes, and that is proved.", "good", [f"It has done better than the old {plan} would have."]
    behind = so_far.high < 0
    if facts.baseline is None or gain is None:  # one step's gain says nothing of the next one's
        gain = so_far
    # A pair of the old plan that is no longer tried grows uncertain again, but what was gained over it stays.
    ahead = gain.low > 0 or (so_far.low > 0 and gain.estimate > 0)
    if ahead and not (behind and so_far.proved):
        cost = f"It has found a better {plan}, but has yet to win back what its trials cost."
        return "Yes, very likely.", "good", [cost] if behind else []
    if behind:
        return "Not so far.", "bad", [f"Its trials have left it behind the old {plan}."]
    if gain.estimate > 0:
        return "Too early to be sure.", "neutral", []
    return f"It has found no better {plan} yet.", "neutral", []


def _by_foresight(facts: Facts) -> tuple[str, Tone, list[str]] | None:
    """Audits go where there is doubt, so their average need not rise. But they can bear the estimates out."""
    if not facts.valued or not facts.against_random or (halves := foresight(facts.results)) is None:
        return None
    if clear_change(*halves) <= 0:
        return None
    worse, better = (facts.words.result(half.mean) for half in halves[:: facts.step.sign])
    reason = f"The audits that it expected to go well averaged {better}, and the others {worse}."
    return "It seems so.", "good", [reason]


def _by_results(facts: Facts) -> tuple[str, Tone, list[str]]:
    periods = facts.reported
    if not periods:
        return "Too early to tell.", "neutral", []
    change = clear_change(periods[0], periods[-1]) * facts.step.sign
    if change > 0:
        return "It seems so: results are improving.", "good", []
    if facts.valued:
        return "Too early to be sure.", "neutral", ["The audits do not yet confirm its estimates."]
    if change < 0:
        return "Results are getting worse.", "bad", []
    return "No clear change in the results yet.", "neutral", []
