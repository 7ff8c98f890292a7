import re

import pytest

from tokenizer_lib.render.parts.charts import Axis, Line, line_chart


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
