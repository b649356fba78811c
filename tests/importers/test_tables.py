import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.formats.files import BadFile
from runs.formats.safe_csv import csv_lines
from runs.formats.tables import read_table

COLUMNS = {"id": (), "goal": ("question",), "gold": ()}
CLEAN = [{"id": "007", "goal": "Newest, stable?", "gold": "3.10"}, {"id": "b", "goal": "Why", "gold": ""}]


def read(tmp_path, content):
    path = tmp_path / "table"
    if isinstance(content, openpyxl.Workbook):
        content.save(path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_table(path, COLUMNS, ["id", "goal"]))


@pytest.mark.parametrize(
    "text",
    [
        'id,goal,gold\n007,"Newest, stable?",3.10\nb,Why,\n',
        "\ufeffsep=;\r\nMy tasks\r\n\r\nID ;Question;Gold\r\n007;Newest, stable?;3.10\r\n;;\r\nb;Why\r\n",
        "gold\tgoal\tid\r3.10\tNewest, stable?\t007\r\tWhy\tb",
        '```csv\nid, goal, gold,\n007, "Newest, stable?", 3.10,\n  \nb, Why, ,\n```',
        '{"id": "007", "goal": "Newest, stable?", "gold": 3.10}\n\n{"goal": "Why", "id": "b", "gold": null}',
        '[\n{"id": "007", "goal": "Newest, stable?", "gold": 3.10},\n{"id": "b", "goal": "Why"}\n]',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert [row.cells for row in read(tmp_path, text)] == CLEAN


def test_rows_know_their_line_and_keep_other_columns(tmp_path):
    rows = read(tmp_path, 'id,goal,level\na,"two\nlines",hard\n\nb,one,\n')
    assert [(row.place, row.others) for row in rows] == [("line 2", {"level": "hard"}), ("line 5", {})]


def test_a_workbook_with_notes_a_title_and_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Tasks")
    for row in (["Tasks"], [], [None, "id", "goal", "gold"], [None, "007", "Sum", 12], [None, 8, None, 0.3]):
        sheet.append(row)
    sheet.merge_cells("C4:C5")
    rows = read(tmp_path, book)
    assert [list(row.cells.values()) for row in rows] == [["007", "Sum", "12"], ["8", "Sum", "0.3"]]
    assert rows[1].place == "sheet 'Tasks', row 5"


def test_a_stray_cell_in_the_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    with pytest.raises(BadFile, match="1,048,576 rows by 16,384 columns"):
        read(tmp_path, book)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "an empty file"),
        ("name,prompt\na,b\n", "no header names the columns 'id' and 'goal'.*found 'name', 'prompt'"),
        ("id,goal\na,one, two\n", "line 2: 3 cells under a header of 2"),
        ('id,goal\na,"one', "line 2: a quote is never closed"),
        ("id,goal,gold\na,one,1\nb,tw", "line 3: the last row stops short"),
        ("id,goal,Goal\n", "two columns are named"),
        ("id,goal\na,é".encode("utf-16"), "not UTF-8"),
        ('{"id": 1, "goal": "a"}\n{"id": 2, "goal": "b', "line 2.*cut off"),
        ('{"id": 1, "goal": "a"}\n{"id": 2,, }\n{}', "line 2.*not valid JSON"),
        ('{"id": 1, "goal": ' + "[" * 101 + "]" * 101 + "}", "nested more than 100"),
        pytest.param("[" * 200_000, "nested more than 100", id="very deep"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(BadFile, match=cause):
        read(tmp_path, content)


@settings(derandomize=True, deadline=None)
@given(st.text('=+-@ \t\r\n",;a1'), st.sampled_from(",;"))
def test_no_written_cell_starts_a_formula(text, separator):
    line = list(csv_lines(["a"], [[text]]))[1]
    [[cell]] = csv.reader(io.StringIO(line, newline=""), delimiter=separator)
    assert cell in (text, f"'{text}")
    assert not cell.lstrip().startswith(("=", "+", "-", "@")) or cell.strip("1") == "-"
