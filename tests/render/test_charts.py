import re

import pytest

from tokenizer_lib.render.parts.charts import Axis, Line, line_chart
from tokenizer_lib.render.parts.html import bundle


def labels_up(values):
    chart = line_chart([Line("a", list(enumerate(values)))], Axis("x"), Axis("y"), label="A chart")
    return re.findall(r'text-anchor="end">([^<]+)<', chart)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([15_286, 15_294], ["15,286", "15,288", "15,290", "15,292", "15,294"]),
        ([10_000, 40_000], ["10k", "20k", "30k", "40k"]),
        ([4.001, 4.004], ["4.001", "4.002", "4.003", "4.004"]),
    ],
)
def test_no_label_of_an_axis_is_rounded(values, labels):
    assert labels_up(values) == labels


def test_eight_lines_differ_in_more_than_colour_and_the_legend_picks_one_out(browser):
    lines = [Line(f"kind {number}", [(1, 1), (2, 2)]) for number in range(8)]
    page = browser.new_page()
    page.set_content(f"<style>{bundle('.css')}</style>" + str(line_chart(lines, Axis("x"), Axis("y"), label="A chart")))
    looks = """parts => parts.map(part => {
        const style = getComputedStyle(part.querySelector("line"));
        return [style.stroke, style.strokeDasharray, part.querySelector("path")?.getAttribute("d")];
    })"""
    drawn = page.locator(".tw-curve").evaluate_all(looks)
    assert drawn == page.locator(".tw-series").evaluate_all(looks)
    assert [len(set(trait)) for trait in zip(*drawn, strict=True)] == [8, 8, 8]
    page.locator(".tw-series").nth(2).focus()
    lit = page.locator(".tw-curve").evaluate_all("parts => parts.map(part => getComputedStyle(part).opacity === '1')")
    assert lit == [number == 2 for number in range(8)]
    page.close()
