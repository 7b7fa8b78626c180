import zipfile
from datetime import time

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

import cpmsolve as cpm
from cpmsolve._tables import read_log
from cpmsolve.oracles import Assignment

ROWS = [["worker", "chat", "mail"], ["ida", 7, 2], ["lev", 3, 8]]
SCORES = {"ida": {"chat": 7, "mail": 2}, "lev": {"chat": 3, "mail": 8}}
PAIRS = Assignment(["ida", "lev"], ["chat", "mail"]).labels


@pytest.fixture
def saved(tmp_path):
    def save(rows, *merges, change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merges:
            book.active.merge_cells(cells)
        change(book.active)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


@pytest.fixture
def written(tmp_path):
    """By XlsxWriter, which saves 0 for each formula and escapes control characters."""

    def write(rows):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            sheet = book.add_worksheet()
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
        return tmp_path / "book.xlsx"

    return write


def edited(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(old, new))
    return path


def read(path, **options):
    return cpm.read_table(path, **options).to_dict("index")


def test_a_workbook_has_no_usual_decimal_mark_for_numbers_stored_as_text(tmp_path):
    pd.DataFrame({"x": ["1.200", 81]}, index=["a", "b"]).to_excel(path := tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match="decimal=','"):
        cpm.read_table(path)
    assert cpm.read_table(path, decimal=",")["x"].tolist() == [1200, 81]


def test_a_workbook_reads_as_its_csv_would(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "skills.xlsx") as book:
        pd.DataFrame({"Read me": ["Scores of March"]}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame({7: [1.234, 0]}, index=["NA", 12]).to_excel(
            book, sheet_name="March", startrow=2, startcol=1
        )
        pd.DataFrame({"x": ["#DIV/0!", 1]}, index=["a", "b"]).to_excel(book, sheet_name="April")
    with pytest.warns(UserWarning, match="sheet='April'"):
        assert cpm.read_table(path).to_dict() == {"7": {"NA": 1.234, "12": 0}}
    with pytest.raises(ValueError, match="sheet 'April', row 2: '#DIV/0!'"):
        cpm.read_table(path, sheet="April")
    with pytest.raises(ValueError, match="no sheet 'May'"):
        cpm.read_table(path, sheet="May")
    path.write_text("worker,x\na,1\n")
    with pytest.raises(ValueError, match=r"not an \.xlsx workbook"):
        cpm.read_table(path)


def test_cells_at_the_far_corner_cost_no_more_than_others(saved):
    def far(sheet):
        sheet["XFD1048575"].font = openpyxl.styles.Font(bold=True)
        sheet["XFD1048576"] = "checked"

    with pytest.warns(UserWarning, match="row 1048576: left out 'checked'"):
        assert read(saved(ROWS, change=far)) == SCORES


def test_a_wrong_statement_of_the_sheets_size_loses_nothing(saved):
    assert read(edited(saved(ROWS), b'ref="A1:C3"', b'ref="A1:B2"')) == SCORES


def test_a_formula_that_was_never_computed_is_refused_unless_it_is_a_total(saved, written):
    for write in saved, written:
        with pytest.raises(ValueError, match=r"row 4: '=B3\+1' under 'chat' is a formula that was never"):
            read(write([*ROWS, ["noa", "=B3+1", 1]]))
        with pytest.raises(ValueError, match="never computed"):
            read(write([*ROWS, ["=A1", 4, 1]]))
        with pytest.warns(UserWarning, match="left out 'Total'"):
            assert read(write([*ROWS, ["Total", "=SUM(B2:B3)", "=SUM(C2:C3)"]])) == SCORES


def test_a_formula_that_a_spreadsheet_computed_as_0_is_0(written):
    path = edited(written([*ROWS, ["noa", "=1-1", 1]]), b' fullCalcOnLoad="1"', b"")
    assert read(path)["noa"]["chat"] == 0


def test_a_merged_cell_counts_for_each_that_it_covers(saved):
    with pytest.warns(UserWarning, match="left out 'Scores of March'"):
        table = read(saved([["Scores of March"], ROWS[0], ["ida", 6], ROWS[2]], "A1:C1", "B3:C3"))
    assert table["ida"] == {"chat": 6, "mail": 6}
    long = [
        ["worker", "task", "score"],
        ["ida", "chat", 7],
        [None, "mail", 2],
        ["lev", "chat", 3],
        [None, "mail", 8],
    ]
    assert read(saved(long, "A2:A3", "A4:A5")) == SCORES


def test_a_merged_sum_is_not_taken_for_each_rows_score(saved):
    rows = [["day", "worker", "task", "total"], ["mon", "ida", "chat", 1], [None, "lev", "mail"]]
    with pytest.raises(ValueError, match=r"row 3: .* merged.*id="):
        read_log(saved(rows, "A2:A3", "D2:D3"), PAIRS)
    (record,) = read_log(saved(rows, "A2:A3", "D2:D3"), PAIRS, id="day").records
    assert (record.items, record.y) == ([("ida", "chat"), ("lev", "mail")], 1)


def test_an_escaped_character_is_read_as_itself(written):
    assert read(written([ROWS[0], ["ida\r", 7, 2], ROWS[2]])) == SCORES


def test_a_hidden_sheet_is_read_only_by_name(saved):
    def hide(sheet):
        shown = sheet.parent.create_sheet("Now")
        for row in ROWS:
            shown.append(row)
        sheet.sheet_state, sheet.parent.active = "hidden", 1

    path = saved([ROWS[0], ["old", 1, 1]], change=hide)
    assert (read(path), [*read(path, sheet="Sheet")]) == (SCORES, ["old"])


def test_a_bare_number_among_cells_shown_as_percentages_is_refused(saved):
    def percent(sheet):
        for cell in "B2", "C2", "C3":
            sheet[cell].number_format = "0%"

    with pytest.raises(ValueError, match="row 3: '70' under 'chat'"):
        read(saved([ROWS[0], ["ida", 0.91, 1], ["lev", 70, 0.88]], change=percent))


def test_durations_are_seconds(saved):
    rows = [
        ["worker", "task", "score"],
        ["ida", "chat", time(0, 2, 30)],
        ["lev", "mail", pd.Timedelta(hours=25)],
    ]
    assert [record.y for record in read_log(saved(rows), PAIRS).records] == [150, 90_000]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"</fills>", b"<fill/></fills>"),
        (b"</sheetData>", b""),
        (
            b"schemas.openxmlformats.org/officeDocument/2006/relationships",
            b"purl.oclc.org/ooxml/relationships",
        ),
    ],
)
def test_a_workbook_that_cannot_be_read_is_named(saved, old, new):
    with pytest.raises(ValueError, match=r"book\.xlsx.*save it"):
        read(edited(saved(ROWS), old, new))


def test_damage_inside_the_archive_is_named(saved):
    with zipfile.ZipFile(path := saved(ROWS)) as archive:
        entry = archive.getinfo("xl/worksheets/sheet1.xml")
    with open(path, "r+b") as file:
        file.seek(entry.header_offset + 30 + len(entry.filename) + len(entry.extra))
        file.write(b"\xff" * 8)
    with pytest.raises(ValueError, match=r"book\.xlsx"):
        read(path)


def test_a_formula_is_read_as_its_saved_result(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ROWS[0])
        for column, result in enumerate(["ida", 7, 2.5]):
            sheet.write_formula(1, column, "=Z1", None, result)
    assert read(path) == {"ida": {"chat": 7, "mail": 2.5}}
