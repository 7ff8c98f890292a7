import csv
import io
import json
import re

import pandas as pd

from tokenizer_lib.render.parts.charts import Axis, Bar, Line, Point, bar_chart, line_chart
from tokenizer_lib.render.parts.tables import Column, csv_bytes, table_html


def test_text_that_a_spreadsheet_would_run_stays_text_and_numbers_stay_numbers():
    table = pd.DataFrame({"=word": ["=1+1", " @SUM(A1)", "-2", 'a,"b"\n'], "gain": [-2, 0.5, None, 1]})
    rows = list(csv.reader(io.StringIO(csv_bytes(table).decode("utf-8-sig"), newline="")))
    assert rows == [["'=word", "gain"], ["'=1+1", "-2.0"], ["' @SUM(A1)", "0.5"], ["'-2", ""], ['a,"b"\n', "1.0"]]


def test_a_list_keeps_its_parts_apart_in_csv():
    parts = [(" ib", "u", " ", "pro"), ['a,"b"', None]]
    rows = list(csv.reader(io.StringIO(csv_bytes(pd.DataFrame({"split": parts})).decode("utf-8-sig"))))
    assert [json.loads(cell) for (cell,) in rows[1:]] == list(map(list, parts))


def test_a_table_escapes_its_cells_and_says_when_it_is_cut_short():
    table = pd.DataFrame({"word": ["<b>", "x", "y"], "count": [1200, 2, 3]})
    html = table_html(table, [Column("word", "<Word>"), Column("count", "Count")], label="Words", most=1)
    assert re.findall(r"<bdi>(.*?)</bdi>", html) == ["&lt;b&gt;", "1,200"]
    assert "&lt;Word&gt;" in html
    assert "the first 1 of 3 rows" in html


def test_a_log_axis_spaces_doublings_evenly():
    line = Line("a", [(1000, 1), (2000, 2), (4000, 3)])
    html = line_chart([line], Axis("x", log=True), Axis("y"), label="chart", points=[Point("<i>", 2000, 2)])
    first, second, third = map(float, re.findall(r'<circle cx="([\d.]+)%"', html))
    assert (second, round(first + third)) == (50, 100)
    assert "<i>" not in html


def test_bars_of_all_groups_share_one_scale():
    html = bar_chart([("one", [Bar("a", 5, "5")]), ("two", [Bar("b", 20, "20"), Bar("c", float("nan"), "–")])])
    assert re.findall(r"--share:([\d.]+)", html) == ["0.250", "1.000", "0.000"]
