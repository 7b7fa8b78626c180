"""The words that the reader knows. Each pattern is matched against the whole of a folded cell."""

import re

from ._cells import Cell, folded

SIDES = ("worker", "task")

# Headings of columns
NAME = re.compile(r"(.*[\W_])?(name|worker)s?")
PEOPLE = re.compile(
    NAME.pattern + "|who|(.*[\\W_])?(agent|employee|person|people|staff|reviewer|operator|machine|provider)s?"
)
IDS = re.compile(
    r"(.*[\W_])?(id|no|nr|num|number|badge|zip|(zip|post|postal) ?code)|.*#|(staff|employee|emp|worker|user)(id|no)"
)
HEADS_NAMES = re.compile(
    rf"{PEOPLE.pattern}|{IDS.pattern}|what|(.*[\W_])?(task|job|queue|desk|shift|skill|role|project|paper)s?"
)
HEADS_VALUES = re.compile(r"score|cost|value")
ROW_NUMBERS = re.compile(r"|unnamed: 0(\.\d)?|#|no|nr|s/n|row|index")
REMARKS = re.compile(r"remarks?|notes?|comments?")
NO_TASK = re.compile(
    IDS.pattern + r"|(age|years?|wages?|salary|hours|fte|rank|tenure|experience|capacity|supply)( \(.*\))?"
)

# Names of rows, and of columns too
SUMMARY = re.compile(
    r".*\b((sub)?total[se]?|summe|gesamt|average|avg|mean|median|overall)\b.*|(sum|all):?|sum of .*"
)
PLAIN_SUMMARY = re.compile(r"((grand )?totals?|average):?")
SUBTOTAL = re.compile(r"sub\W?total.*|.*\w total:?")
STATISTIC = re.compile(r"(min|max|count|std)(imum|\W*dev)?:?")
NO_WORKER = re.compile(
    r"(year|month|week|quarter|date|version|page|rows|records|headcount|source|author|signed|(last )?updated|exported|"
    r"generated|printed|created|target|threshold|weights?|demand|capacity|needed|required|seats)( on| at| \(.*\))?"
)

# Lines that are no data
COMMENT = re.compile(r"[#*]\s.*|```.*|.*\w:\s.*")  # such as "Source: HR"
LABEL = re.compile(r".*(:| by)")  # such as "Rows:" or "Prepared by", with the rest in the next cell
SENTENCE = re.compile(r"(?=(\S+ ){2}).*\b(by|the|is|are|was|were|from|in|on|for|of|see)\b.*")
UNIT = re.compile(r"-*|units?:?|[(\[].*[)\]]")  # what a row of units has in place of a name

# A value that cannot be read, such as 12 kg, #DIV/0! or a cross, which must not pass for a remark. A date may
SPOILT = re.compile(r"(?!\d+([-/.])\d+\1\d)\W*(\w|[a-z]{3} )?\d\S*( \S+)?|#\S+|\W?inf(inity)?|\W+|x")


def says(pattern: re.Pattern[str], cell: Cell) -> bool:
    return bool(pattern.fullmatch(folded(cell)))
