import pandas as pd
import pytest

import tokenizer_lib as tl
from tokenizer_lib.corpus import ColumnError

WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "txt": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet": lambda table, path: table.to_parquet(path),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
}


def written(folder, extension, columns):
    WRITERS[extension](pd.DataFrame(columns), folder / f"answers.{extension}")
    return folder / f"answers.{extension}"


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize("heading", ["If so,\nwhy", "If so, \r\nwhy", "If\u00a0so,  why"])
def test_a_heading_is_found_whatever_its_spacing(tmp_path, extension, heading):
    path = written(
        tmp_path, extension, {"Your\nrole": ["the first of the answers"], heading: ["and the second answer"]}
    )
    for asked in (heading, "if so, why", "If so,\nwhy"):
        assert list(tl.read_corpus(path, column=asked)) == ["and the second answer"]
    assert len(list(tl.read_corpus(path, column=["Your\nrole", heading]))) == 2


@pytest.mark.parametrize("heading", ["Your\nanswer", "Your\u200banswer", "Your answer " + "at length " * 9])
def test_a_column_can_be_typed_as_the_message_offers_it(tmp_path, heading):
    path = written(tmp_path, "jsonl", {"Role": ["the first of the answers"], heading: ["and the second answer"]})
    with pytest.raises(ColumnError) as raised:
        list(tl.read_corpus(path))
    offered = str(raised.value).split("'")[3]
    assert offered != heading and list(tl.read_corpus(path, column=offered)) == ["and the second answer"]


def test_headings_that_differ_only_in_spacing_are_still_told_apart(tmp_path):
    path = written(tmp_path, "parquet", {"a b": ["one"], "a\nb": ["two"]})
    assert [list(tl.read_corpus(path, column=name)) for name in ("a b", "a\nb")] == [["one"], ["two"]]
