"""Every number of the policies that was chosen by trial, with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # Information-directed sampling.
    rivals: int = 24  # solutions kept because they may be best; a third as many, because they teach cheaply
    draw_scales: tuple[float, float] = (0.2, 2.5)  # narrow draws find close rivals, wide ones long shots
    optimism: float = 1.2  # widens the rivals' chances: a mean seen low a few times has a long tail
    few_outcomes: int = 50  # up to which the rivals stand for all that a sum over a whole solution can teach
    follow_up: float = 1.4  # a report is worth more than its own effect, since it can be followed up

    # The optimistic index.
    bonus: float = 0.72  # scales it: with less, unlucky items are lost
    bonus_steps: float = 0.32  # so that one of a hundred items expects to matter in a tenth of the steps left
    many_items: int = 10_000  # beyond which it matters no less, as its reports teach the hidden traits
    baseline_bonus: float = 3.0  # standard deviations of the baseline's total
    one_off_bonus: float = 1.0  # the most standard deviations where the problem varies

    # Thompson sampling inside `Learner`.
    tempering: float = 0.48  # of a draw: a whole one tries more than a finite run can repay
    one_off_reach: float = 0.7  # a factor on it where the problem varies, in place of one for the steps left

    # Guards.
    epoch: float = 0.03  # the share of the steps so far for which a plan is held,
    shortest_epoch: float = 2  # or so many steps
    epoch_tempering: float = 0.35  # of the draw that opens an epoch, whose errors are paid for throughout it
    sure: float = 1.5  # standard deviations on each item, by which a change beyond doubt wins
    repeat_precision: float = 0.15  # an action is repeated until it adds this share to what is known of it,
    repeat_steps: float = 0.03  # or to the steps so far
    stake: float = 0.04  # of a loss limit's room, on one step: reports must come before it is all used
    straying: float = 0.5  # of a draw, under which a smaller move from the baseline is chosen
    price_unit: float = 0.25  # of a budget: spreads of a step's value, for each typical excess of spending
    pace: float = 2.0  # the first move of its dual; later ones shrink with the root of the steps,
    pace_steps: int = 1000  # up to so many, so that the price can follow a change


TUNING = Tuning()
