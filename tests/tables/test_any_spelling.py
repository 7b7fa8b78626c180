"""A known table, written in many ordinary ways, is read as itself or refused. It is never another table."""

import csv
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest

import cpmsolve as cpm
from tests.conftest import at_release

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WORKERS = [
    ["Ana", "Bo Li", "Max", "NA", "Zoë", "O'Neil", "Li, Wei", "Min", "Ana de la Cruz Gil", "梁健"],
    [f"w{number}" for number in range(10)],
    [f"{number:03}" for number in range(7, 17)],
    [str(40117 + 31 * number) for number in range(10)],
]
TASKS = [
    ["chat", "mail", "phone", "back office", "café", "VIP; late", "returns"],
    [f"T{number}" for number in range(7)],
    ["08:00", "10:00", "12:00", "14:00", "16:00", "18:00", "20:00"],
    [f"2026-03-0{day}" for day in range(1, 8)],
]


def known_table(rng):
    rows, cols = rng.randint(2, 8), rng.randint(2, 6)
    draw = rng.choice(
        [
            lambda: round(rng.random(), 2),
            lambda: rng.randint(0, 9),
            lambda: round(rng.uniform(-50, 50), 1),
            lambda: round(rng.uniform(500, 9000), 2),
        ]
    )
    values = np.array([[draw() for _ in range(cols)] for _ in range(rows)], dtype=float)
    if min(rows, cols) > 2:  # a gap leaves each name a value
        for row in range(min(rows, cols) * rng.randint(0, 1)):
            values[row, (row + 1) % cols] = np.nan
    return pd.DataFrame(values, rng.sample(rng.choice(WORKERS), rows), rng.sample(rng.choice(TASKS), cols))


def as_rows(table, rng):
    """Wide or long, with whatever plainly is no data around it."""
    is_long = rng.random() < 0.35
    if is_long:
        header = rng.choice([["worker", "task", "score"], ["Agent", "Queue", "Cost"]])
        body = [[*pair, value] for pair, value in table.stack().dropna().items()]
        rng.shuffle(body)
    else:
        header = [rng.choice(["worker", "Name", "Employee", ""]), *table.columns]
        body = [[name, *values] for name, values in table.iterrows()]
    header, width = [*header], len(header)

    def chance():
        return rng.random() < 0.2

    if chance() and header[0]:
        header, body = ["No.", *header], [[str(number), *row] for number, row in enumerate(body, 1)]
    if chance():
        totals = [float(table.sum().sum())] if is_long else table.sum().tolist()
        body.append(["Total", *[""] * (len(header) - 1 - len(totals)), *totals])
    if chance():
        header.append(rng.choice(["Remarks", "Notes", "Status"]))
        body = [[*row, rng.choice(["", "new", "see above"])] for row in body]
    if chance():
        body.insert(rng.randrange(1, len(body)), [])
    above = rng.choice(
        [[], [], [["Scores of March"], []], [["# Exported: 2026-03-02"]], [["Team", *[""] * width][:2]]]
    )
    below = rng.choice([[], [], [[], ["Made by HR"]], [["Source: HR"]], [["Rows:", len(body)]]])
    return [*above, header, *body, *below]


def with_a_trap(rows, rng):
    """One more row or column that is no data, though it looks like some."""
    top = next(place for place, row in enumerate(rows) if len(row) > 2)
    width, end = len(rows[top]), max(place for place, row in enumerate(rows) if len(row) > 2) + 1
    trap = rng.choice(["footer", "heading", "ids", "empty"])
    if trap in ("footer", "heading"):
        line = (
            rng.choice([["Year", 2026], ["Version", 3], ["Confidential"]]) if trap == "footer" else ["Team A"]
        )
        place = end if trap == "footer" else top + 1
        return [*rows[:place], line + [""] * (width - len(line)), *rows[place:]]
    heading = rng.choice(["Badge", "Staff no."]) if trap == "ids" else "Reviewer"
    cells = [heading, *(rng.randrange(10**6, 10**7) if trap == "ids" else "" for _ in rows)]
    return [
        [*row, cells[place - top]] if top <= place < end and row else row for place, row in enumerate(rows)
    ]


def save(rows, folder, rng):
    if rng.random() < 0.1:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([None if cell != cell else cell for cell in row])
        book.save(folder / "t.xlsx")
        return folder / "t.xlsx"
    sep, gap = rng.choice(",;\t|"), rng.choice(["", "", "n/a", "-"])
    mark = "," if sep == ";" else "."
    style = rng.choice(["{:.10g}", "{:.2f}", "{:,.2f}", "{:.8e}", "{:.1%}", "{:.2f} €"])

    def text(cell):
        if not isinstance(cell, float):
            return cell
        written = style.format(cell)
        return (
            gap
            if np.isnan(cell)
            else written.translate(str.maketrans(".,", ",."))
            if mark == ","
            else written
        )

    width, padded = max(map(len, rows)), rng.random() < 0.5
    with open(folder / "t.csv", "w", encoding=rng.choice(["utf-8", "utf-8-sig"]), newline="") as file:
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(file, delimiter=sep, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"]))
        writer.writerows([*map(text, row), *[""] * (width - len(row)) * padded] for row in rows)
    return folder / "t.csv"


def is_read(seed, folder, *, trap):
    """False if it is refused. It fails if it is read as another table."""
    rng = random.Random(seed)
    rows = as_rows(table := known_table(rng), rng)
    path = save(with_a_trap(rows, rng) if trap else rows, folder, rng)
    try:
        read = cpm.read_table(path)
    except ValueError as error:
        if str(path) not in str(error):
            raise
        return False
    assert (sorted(read.index), sorted(read.columns)) == (sorted(table.index), sorted(table.columns)), seed
    np.testing.assert_allclose(read.loc[table.index, table.columns], table, err_msg=f"seed {seed}")
    return True


SEEDS = pytest.mark.parametrize("seeds", [100, *at_release(400)])


@SEEDS
def test_an_ordinary_file_is_read_as_its_table_and_hardly_ever_refused(tmp_path, seeds):
    assert sum(is_read(seed, tmp_path, trap=False) for seed in range(seeds)) >= 0.98 * seeds


@SEEDS
def test_what_only_looks_like_data_is_left_out_or_refused(tmp_path, seeds):
    assert {is_read(seed, tmp_path, trap=True) for seed in range(seeds)} == {True, False}


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"sep": ";", "decimal": ","},
        *at_release({"sep": "\t", "decimal": ","}, {"na_rep": "-"}, {"na_rep": "null"}),
    ],
)
def test_a_wide_table_is_read_alike_in_bulk_and_cell_by_cell(tmp_path, style):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((150, 150)) < 0.1, np.nan, rng.normal(size=(150, 150)).round(4) * 10)
    table = pd.DataFrame(values, [f"Li, {i}" for i in range(150)], [str(1000 + j) for j in range(150)])
    table.rename_axis("name").to_csv(path := tmp_path / "t.csv", **style)
    pd.testing.assert_frame_equal(cpm.read_table(path), table.rename_axis("name"))
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[:70], lines[70].rpartition(style.get("sep", ","))[0], *lines[71:]]))
    with pytest.raises(ValueError, match="line 71: 150 cells"):
        cpm.read_table(path)


@pytest.mark.parametrize("last", ["NA", *at_release("TRUE", "007")])
@pytest.mark.parametrize("workers", [["007", "08", "1e3"], ["TRUE", "FALSE"], ["NA", "Li, Wei", "n/a x"]])
def test_a_large_list_keeps_its_names_and_its_line_numbers(file, workers, last):
    tasks = [f"{number:05}" for number in range(10, 4010)] + [last]
    rows = [f'"{worker}",{task},{place}.5' for worker in workers for place, task in enumerate(tasks)]
    with pytest.warns(UserWarning, match="left out 'Scores'"):
        table = cpm.read_table(file("\n".join(["Scores", "", "worker,task,score", *rows, "Source: HR"])))
    assert ([*table.index], [*table.columns]) == (workers, tasks)
    assert (table == np.arange(len(tasks)) + 0.5).all(axis=None)
    rows[5000] += "kg"
    with pytest.raises(ValueError, match=r"line 5002: '999\.5kg'"):
        cpm.read_table(file("\n".join(["worker,task,score", *rows])))
