"""The words that the reader knows. Each pattern is matched against the whole of a folded cell."""

import re

from .._cells import Cell, folded
from .._page import Page

SIDES = ("worker", "task")

# Headings of columns
NAME = re.compile(r"(.*[\W_])?(name|worker)s?")
PEOPLE = re.compile(
    NAME.pattern + "|who|(.*[\\W_])?(agent|employee|person|people|staff|reviewer|operator|machine|provider)s?"
)
TASKS = re.compile(r"what|(.*[\W_])?(task|job|queue|desk|shift|skill|role|project|paper)s?")
IDS = re.compile(
    r"(.*[\W_])?(id|no|nr|num|number|badge|zip|(zip|post|postal) ?code)|.*#|(staff|employee|emp|worker|user)(id|no)"
)
ROW_NUMBERS = re.compile(r"|unnamed: 0|#|no|nr|s/n|row|index")
REMARKS = re.compile(r"remarks?|notes?|comments?")
ATTRIBUTES = re.compile(r"age|years?|wages?|salary|hours|fte|rank|tenure|experience|capacity|supply")

# Names of rows, and of columns too
SUMMARY = re.compile(
    r".*\b((sub)?total[se]?|summe|gesamt|average|avg|mean|median|overall)\b.*|(sum|all):?|sum of .*"
)
PLAIN_SUMMARY = re.compile(r"((grand )?totals?|average):?")
SUBTOTAL = re.compile(r"sub\W?total.*|.*\w total:?")
STATISTIC = re.compile(r"(min|max|count|std)(imum|\W*dev)?:?")
FOOTER = re.compile(
    r"(year|month|week|quarter|date|version|page|rows|records|headcount|source|author|signed|(last )?updated|exported|"
    r"generated|printed|created|target|threshold|weights?|demand|capacity)( on| at)?"
)

# Lines that are no data
COMMENT = re.compile(r"[#*]\s.*|```.*|.*\w:\s.*")  # such as "Source: HR"
LABEL = re.compile(r".*(:| by)")  # such as "Rows:" or "Prepared by", with the rest in the next cell
SENTENCE = re.compile(r"(?=(\S+ ){2}).*\b(by|the|is|are|was|were|from|in|on|for|of|see)\b.*")
UNIT = re.compile(r"-*|units?:?|[(\[].*[)\]]")  # what a row of units has in place of a name


def heads_names(heading: Cell) -> bool:
    return any(pattern.fullmatch(folded(heading)) for pattern in (PEOPLE, TASKS, IDS))


def starts_with(pattern: re.Pattern[str], page: Page, row: int) -> bool:
    """Whether the row's first filled cell matches."""
    return bool(pattern.fullmatch(folded(page.first_cell(row))))
