import json

import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.corpus.packed import parquet
from tokenizer_lib.corpus import ColumnError
from tokenizer_lib.errors import CorpusError

LAYOUTS = {
    "strings": lambda texts: texts,
    "records": lambda texts: [{"id": 10_000 + number, "Text": text} for number, text in enumerate(texts)],
    "wrapped": lambda texts: {"version": 1.25, "data": [{"text": text} for text in texts]},
    "columns": lambda texts: {"id": list(range(len(texts))), "text": texts},
    "pandas": lambda texts: {"id": dict.fromkeys(range(len(texts)), 1), "text": dict(enumerate(texts))},
    "chat": lambda texts: [{"messages": [{"role": "user", "content": text} for text in texts]}],
}
PAIRS = [{"translation": {"en": "Good morning", "fr": "Bonjour"}}, {"translation": {"en": "Thanks", "fr": "Merci"}}]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@settings(max_examples=300)
@given(
    texts=st.lists(st.text('ab "\\{}[],:/\né🦩', max_size=30).filter(str.strip), min_size=1, max_size=6),
    layout=st.sampled_from(sorted(LAYOUTS)),
    indent=st.sampled_from([None, 2]),
    escaped=st.booleans(),
    size=st.integers(3, 60),
)
def test_json_of_any_layout_comes_back_wherever_the_chunks_end(read, chunk_bytes, texts, layout, indent, escaped, size):
    chunk_bytes(size)
    content = json.dumps(LAYOUTS[layout](texts), indent=indent, ensure_ascii=escaped)
    assert (
        list(read("a.json", content, column=None if layout == "strings" else "content" if layout == "chat" else "text"))
        == texts
    )


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.NDJSON", "part-00000"])
@pytest.mark.parametrize(
    "content",
    [
        '{"text": "a"}\n\n{"text": "b"}',
        '[{"text": "a"}, {"text": "b"}]\n',
        '[\n {"text": "a"},\n {"text": "b"},\n]',
        '{\n "text": "a"\n}\n{\n "text": "b"\n}\n',
        '{"text": "a"},\n{"text": "b"},\n',
    ],
)
def test_the_content_and_not_the_name_says_which_json_it_is(read, name, content):
    assert list(read(name, content)) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(PAIRS)),
        ("a.jsonl", json_lines(PAIRS)),
        ("a.parquet", parquet({"translation": [pair["translation"] for pair in PAIRS]})),
    ],
    ids=["json", "jsonl", "parquet"],
)
def test_nested_fields_are_offered_and_read(read, name, content):
    with pytest.raises(ColumnError) as refusal:
        read(name, content)
    assert refusal.value.columns == ("translation.en", "translation.fr")
    assert list(read(name, content, column="translation.fr")) == ["Bonjour", "Merci"]


def test_values_stay_as_they_were_written_and_gaps_are_counted(read):
    corpus = read("a.jsonl", '{"text": "null"}\n{"text": 1.50}\n{"text": null}\n{"other": "x"}\n{"text": "a\\r\\nb"}\n')
    assert list(corpus) == ["null", "1.50", "a\r\nb"]
    assert corpus.summary().skipped == {"empty cell": 1, "row without text": 1}
    assert corpus.notes == ("Skipped 1 row without text.",)


@pytest.mark.parametrize(
    "broken",
    ['{"text": "cut', "{'text': 1}", '{"text": true}', '{"text": "\\udcff"}', "[" * 5000, '{"text": "x"} y'],
    ids=lambda text: text[:20],
)
@pytest.mark.parametrize("line", [1, 2])
def test_a_broken_record_is_reported_by_line_or_skipped_alone(read, broken, line):
    lines = ['{"text": "a"}', '{"text": "b"}']
    lines.insert(line - 1, broken)
    with pytest.raises(CorpusError, match=rf"a\.jsonl, line {line} "):
        read("a.jsonl", "\n".join(lines))
    corpus = read("a.jsonl", "\n".join(lines), skip_bad=True)
    assert (list(corpus), sum(corpus.summary().skipped.values())) == (["a", "b"], 1)


def test_a_cut_off_list_is_named_and_what_came_before_can_be_kept(read):
    content = '[\n{"text": "a"},\n{"text": "b"},\n{"text": "c'
    with pytest.raises(CorpusError, match="line 4 is JSON that is cut off"):
        read("a.json", content)
    corpus = read("a.json", content, skip_bad=True)
    assert (list(corpus), corpus.summary().skipped) == (["a", "b"], {"unreadable file": 1})


def test_a_code_fence_from_a_chat_is_named(read):
    with pytest.raises(CorpusError, match="Markdown code fence"):
        read("a.json", '```json\n["a"]\n```\n')


@pytest.mark.parametrize(
    "column",
    [
        pyarrow.array(["NA", None, "é"]),
        pyarrow.array(["NA", None, "é"], pyarrow.large_string()),
        pyarrow.array(["NA", None, "é"]).dictionary_encode(),
        pyarrow.array([b"NA", None, "é".encode()]),
        pyarrow.array([["NA"], [], ["é"]]),
    ],
    ids=lambda column: str(column.type),
)
def test_parquet_text_is_read_whatever_type_holds_it(read, column):
    corpus = read("data.bin", parquet({"id": [1, 2, 3], "content": column}, row_group_size=2))
    assert (list(corpus), sum(corpus.summary().skipped.values())) == (["NA", "é"], 1)


def test_parquet_finds_the_one_column_of_long_strings(read):
    content = parquet({"label": ["good"], "review": ["It kept me up all night long"], "image": [b"\x89PNG"]})
    assert list(read("a.parquet", content)) == ["It kept me up all night long"]
    with pytest.raises(ColumnError, match="no column of text"):
        read("b.parquet", parquet({"n": [1]}))
