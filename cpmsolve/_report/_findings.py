"""The questions of a study's owner, answered in plain sentences."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from .._learners import Gain
from .._wording import count, decimals
from ..oracles import Assignment, Solution
from ._facts import Facts
from ._moves import moves
from ._problems import problems_of
from ._scale import Scale
from ._verdict import Tone, verdict_on
from ._words import some

_MOST_MOVES = 4


@dataclass(frozen=True)
class Finding:
    """A short `answer`, then any `points` to act on, then a `note` that qualifies it. All are plain text."""

    question: str
    answer: str
    note: str = ""
    points: tuple[str, ...] = ()
    tone: Tone = "neutral"

    def __str__(self) -> str:
        lines = [*(f"- {point}" for point in self.points), *filter(None, [self.note])]
        return "\n  ".join([f"{self.question} {self.answer}", *lines])


@dataclass(frozen=True)
class Findings:
    """The first screen of the report. `budget` is None for a study that has none."""

    verdict: Finding
    gain: Finding
    moves: Finding
    problems: Finding
    budget: Finding | None

    def __iter__(self) -> Iterator[Finding]:
        return filter(None, [self.verdict, self.gain, self.moves, self.problems, self.budget])

    def __str__(self) -> str:
        return "\n".join(map(str, self))


def findings_of(facts: Facts) -> Findings:
    return Findings(_verdict(facts), _gain(facts), _moves(facts), _problems(facts), _budget(facts))


def _verdict(facts: Facts) -> Finding:
    answer, tone, sentences = verdict_on(facts)
    return Finding("Is it working?", answer, " ".join(sentences), tone=tone)


def _gain(facts: Facts) -> Finding:
    words, gain, plan, question = facts.words, facts.gain, facts.plan, "How much has it gained?"
    if facts.belief is None:
        note = f"The method in use does not compare with an old {words.plan}."
        return Finding(question, "Not measured.", note)
    if facts.history.empty and facts.so_far is not None:
        note = f"The gain over the old {words.plan} shows once results come in."
        return Finding(question, "Nothing yet.", note)
    if gain is not None and plan is not None and facts.baseline is not None:
        answer, notes = _gain_of_plan(facts, plan, gain)
        notes += [*_gain_so_far(facts, plan), _basis(facts)]
        return Finding(question, answer, " ".join(notes), tone="good" if gain.low > 0 else "neutral")
    if facts.so_far is not None and facts.so_far.steps:
        return _gain_over_old_rule(facts, question, facts.so_far)
    return Finding(question, *_without_baseline(facts))


def _gain_over_old_rule(facts: Facts, question: str, so_far: Gain) -> Finding:
    """Where each step has its own baseline there is no standing plan, and the total is what counts."""
    style = decimals(max(abs(so_far.estimate), min(so_far.high - so_far.low, 1e15) / 10), 3)
    size, steps = f"{abs(so_far.estimate):{style}}", facts.words.steps(so_far.steps)
    side = "ahead of" if so_far.estimate >= 0 else "behind"
    start = "About" if so_far.low > 0 or so_far.high < 0 else "Perhaps"
    ends = f"{so_far.low:+{style}} and {so_far.high:+{style}}".replace("-", "−")
    notes = [f"Over {steps}, trials included, the total gain is between {ends}, with 95% confidence."]
    if so_far.proved:
        notes.append(
            f"That range is proved, by the {facts.words.step}s drawn at random to follow the old rule."
        )
    else:
        notes.append("This is an estimate, not a guarantee.")
    tone: Tone = "good" if so_far.low > 0 else "neutral"
    return Finding(question, f"{start} {size} {side} the old rule in all.", " ".join(notes), tone=tone)


def _basis(facts: Facts) -> str:
    if facts.so_far is None or not facts.so_far.proved:
        return "These are estimates, not guarantees."
    return (
        f"That last range is proved, by the {facts.words.step}s drawn at random to use the old "
        f"{facts.words.plan}. The other figures are estimates."
    )


def _gain_of_plan(facts: Facts, plan: Solution, gain: Gain) -> tuple[str, list[str]]:
    words, scale = facts.words, Scale(facts, plan, facts.baseline)
    before = scale.total - facts.step.sign * gain.estimate
    old, new = scale.level(before), scale.level(scale.total)
    if old == new:
        return f"No better than the old {words.plan} yet.", [f"Both should give about {new}."]
    side = "better" if gain.estimate > 0 else "worse"
    sure = f" (95% likely: {scale.range(gain.low, gain.high)})"
    notes = [
        f"The recommended {words.plan} looks {side} than the old one by {scale.amount(gain.estimate)}{sure}."
    ]
    if scale.averages and not scale.shares:
        each = (words.result(total / scale.work) for total in (before, scale.total))
        notes.append(f"The average result goes from {' to '.join(each)}.")
    elif facts.game.weighs and not scale.shares:
        notes.append("Totals count volumes and fixed amounts.")
    way = "up" if scale.total > before else "down"
    start = f"{way.capitalize()} from about" if gain.low > 0 else f"Perhaps {way} from"
    return f"{start} {old} to {new}{'' if scale.shares else f' a {words.step}'}.", notes


def _gain_so_far(facts: Facts, plan: Solution) -> list[str]:
    if (so_far := facts.so_far) is None or not so_far.steps:
        return []
    scale = Scale(facts, plan, facts.baseline, as_total=not facts.as_standing)
    mean, low, high = (each / so_far.steps for each in (so_far.estimate, so_far.low, so_far.high))
    lead = "level"
    if scale.size(mean) != "0":
        lead = f"{'ahead' if mean > 0 else 'behind'} by {scale.amount(mean)}"
    steps = facts.words.steps(so_far.steps)
    return [f"Over the {steps} so far, trials included, it was {lead} on average ({scale.range(low, high)})."]


def _without_baseline(facts: Facts) -> tuple[str, str]:
    words = facts.words
    if facts.stream:
        answer = "Not known."
        advice = f"Each {words.step} is different, and none has said what the old rule would do."
    elif facts.baseline is None:
        answer = f"Not known: there is no old {words.plan} to compare with."
        advice = f"Ask whoever runs the study to set your old {words.plan} as its baseline. No results will be lost."
    else:
        answer, advice = "Not known.", f"There is no recommended {words.plan} to compare with the old one."
    if facts.against_random is None:
        return answer, advice
    own, chance = map(words.result, facts.against_random)
    if facts.stream:
        note = "Its recent plans are set against the same work handed out at random. This is an estimate."
        return f"About {own}, against {chance} at random.", note
    note = f"For scale, the recommended {words.plan} is estimated at {own}, and a random one at {chance}."
    return answer, f"{advice} {note}"


def _moves(facts: Facts) -> Finding:
    words, plan, question = facts.words, facts.plan, "What should change next?"
    if facts.stream:
        note = f"Each {words.step} gets a {words.plan} of its own. The latest is shown below."
        return Finding(question, "Nothing by hand.", note)
    if plan is None:
        return Finding(question, "See what is wrong first.")
    if facts.history.empty:
        return Finding(question, "Nothing yet.", "There are no results to base a change on.")
    if facts.testing:
        note = f"It tries each of a fixed set of {words.plan}s in turn. Its best guess so far is shown below."
        return Finding(question, "Nothing yet: it is still testing.", note)
    if facts.in_force is None:
        return Finding(question, f"Start with the {words.plan} below.")
    lines = moves(facts.game, facts.in_force, plan, facts.means, words)
    if not lines:
        note = "It looks the best on the results so far."
        return Finding(question, f"Nothing: keep the present {words.plan}.", note)
    latest, notes = facts.status.latest, []
    if (lead := _worth_of_moves(facts, plan)) is not None:
        if (scale := Scale(facts, plan)).size(max(lead, 0)) == "0":
            note = f"No other {words.plan} looks noticeably better."
            return Finding(question, "Nothing worth changing.", note)
        notes.append(f"That should gain about {scale.amount(lead)}.")
    if words.pairs:
        notes.append("In brackets is the expected result.")
    if len(lines) > _MOST_MOVES:
        notes.append(f"The other {len(lines) - _MOST_MOVES:,} are in the {words.plan} below.")
    if latest and latest.pin:
        notes.append(f"This leaves out the restrictions that were set for the latest {words.plan}.")
    elif latest and latest.unavailable:
        notes.append("This assumes that the latest absences are over.")
    elif latest and latest.action.exploring:
        notes.append(f"The present {words.plan} was partly a trial.")
    answer = f"Take another {words.plan}." if words.route else f"Make {count(len(lines), 'change')}."
    return Finding(question, answer, " ".join(notes), tuple(lines[:_MOST_MOVES]))


def _worth_of_moves(facts: Facts, plan: Solution) -> float | None:
    """It is known where the solution in force is the last one asked for, with nobody absent."""
    latest = facts.status.latest
    if latest is None or latest.unavailable or latest.action.solution.items != list(facts.in_force or ()):
        return None
    if latest.action.solution.labels != facts.game.oracle.labels:
        return None
    step = facts.step
    return step.sign * (step.value(plan, facts.means) - step.value(latest.action.solution, facts.means))


def _problems(facts: Facts) -> Finding:
    question, problems = "Is anything wrong?", problems_of(facts)
    if problems:
        titles = dict.fromkeys(problem.title for problem in problems)
        points = tuple(problem.sentence for problem in problems)
        return Finding(question, f"Yes: {some(titles, len(titles))}.", points=points, tone="warning")
    if not facts.status.asked:
        return Finding(question, "Nothing so far.")
    notes = ["No results are overdue."]
    if waiting := len(facts.pending):
        ones = "one is" if waiting == 1 else "ones are"
        notes = [f"No results are overdue, though {waiting:,} recent {ones} awaited."]
    if isinstance(facts.game.oracle, Assignment):
        notes.append("The work is covered.")
    if facts.belief is None:
        notes.append("The method in use does not notice if results change over time.")
    elif not facts.history.empty:
        notes.append("There is no sign that things have changed.")
    return Finding(question, "Nothing found.", " ".join(notes), tone="good")


def _budget(facts: Facts) -> Finding | None:
    if (spending := facts.spending) is None:
        return None
    style = decimals(spending.amount, 4)
    spent, left, amount = (f"{each:{style}}" for each in (spending.spent, spending.left, spending.amount))
    notes = [f"{spent} of {amount} was spent {spending.window}."]
    if facts.pending:
        notes.append("That counts the decisions whose results are still awaited.")
    if spending.spent > spending.amount * (1 + 1e-9):
        notes.append("More was spent than this budget would have allowed: see what really ran.")
    answer = f"All {amount}: it has renewed." if spending.renewed else f"{left}."
    return Finding("What is left of the budget?", answer, " ".join(notes))
