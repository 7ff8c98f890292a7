from collections import Counter

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, pretrained
from tests.support.small import numbered, opened, prose, small
from tokenizer_lib.analysis.inspect.vocabulary import type_summary, vocabulary
from tokenizer_lib.analysis.inspect.vocabulary_filter import VocabularyFilter
from tokenizer_lib.recipe.kinds import KINDS

PIECES = ("[UNK]", "cats", "cat", "##s", "scat", "кот", "猫", "2", "!", "a.b")


@pytest.fixture
def table(tmp_path):
    library = Tokenizer(models.WordPiece(numbered(*PIECES), unk_token="[UNK]"))
    library.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return vocabulary(opened(library, tmp_path), ["cat cat catss!", "кот cat"])


def test_each_entry_is_described(table):
    assert table.drop(columns="piece").loc[[0, 3, 5, 6, 7, 8, 9]].to_numpy().tolist() == [
        ["[UNK]", 0, "special", "", 5, ""],
        ["s", 1, "word part", "Latin", 1, ""],
        [" кот", 1, "word", "Cyrillic", 7, ""],
        [" 猫", 0, "word", "Han", 4, ""],
        [" 2", 0, "number", "", 2, ""],
        [" !", 1, "punctuation", "", 2, ""],
        [" a.b", 0, "mixed", "Latin", 4, "the pre-tokenizer cuts it"],
    ]
    assert type_summary(table).loc["word"].to_dict() == {"entries": 5, "unreachable": 0, "unused": 2}


@pytest.mark.parametrize(
    ("wanted", "pieces"),
    [
        ({"search": "CAT"}, ["cat", "cats", "scat"]),
        ({"search": "cat", "order": "longest"}, ["cat", "cats", "scat"]),
        ({"search": " cat"}, ["cat", "cats"]),
        ({"search": "##s"}, ["##s"]),
        ({"search": "2"}, ["cat", "2"]),
        ({"search": "."}, ["a.b"]),
        ({"search": "at$", "regex": True}, ["cat", "scat"]),
        ({"search": "dog"}, []),
        ({"search": "a", "regex": True, "script": "Greek"}, []),
        ({"script": "cyrillic"}, ["кот"]),
        ({"type": "word", "use": "unused"}, ["scat", "猫"]),
        ({"use": "unreachable"}, ["a.b"]),
        ({"use": "used", "order": "frequent"}, ["cat", "cats", "##s", "кот", "!"]),
        ({"min_bytes": 5, "order": "longest"}, ["кот", "[UNK]", "cats", "scat"]),
    ],
)
def test_filters_keep_the_right_entries_in_the_right_order(table, wanted, pieces):
    assert VocabularyFilter(**wanted).apply(table)["piece"].tolist() == pieces


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"search": "(", "regex": True}, "not a regular expression"),
        ({"type": "verb"}, "Choose word,"),
        ({"use": "unused"}, "Only a corpus"),
    ],
)
def test_a_filter_that_cannot_work_says_why(wanted, message):
    with pytest.raises(tl.WorkbenchError, match=message):
        VocabularyFilter(**wanted).apply(vocabulary(small("bpe")))


@pytest.mark.parametrize("kind", KINDS)
def test_counts_are_those_of_encoding_the_corpus(kind):
    tokenizer, texts = small(kind), [*prose()[:40], "naïve </s> ☃"]
    rows = tokenizer.encode_batch(texts, add_special_tokens=False, special_as_text=True)
    table = vocabulary(tokenizer, iter(texts))
    assert table.index.tolist() == list(range(tokenizer.vocab_size))
    assert table.loc[table["count"] > 0, "count"].to_dict() == Counter(token_id for row in rows for token_id in row)
    assert "count" not in vocabulary(tokenizer)


@pytest.mark.parametrize(("name", "piece"), [(GPT2, "ĠcafÃ©"), (BERT, "東")])
def test_an_entry_is_found_by_its_readable_text(name, piece):
    tokenizer = pretrained(name)
    text = tokenizer.decode([tokenizer.token_to_id(piece)]).strip()
    assert piece in VocabularyFilter(search=text).apply(vocabulary(tokenizer))["piece"].tolist()[:2]


def test_ids_with_gaps_are_all_listed():
    tokenizer = tl.Tokenizer(Tokenizer(models.BPE({"a": 0, "b": 7}, [])))
    assert vocabulary(tokenizer, ["abb"])["count"].to_dict() == {0: 1, 7: 2}


def test_a_merge_that_only_leads_to_longer_entries_is_counted_as_merged_further():
    texts = ["low lower lowest newer wider"]
    table = vocabulary(tl.train(texts), texts).set_index("text")
    counts = table.loc[["er", "lo", "low", "w", " wider"], ["count", "merged_further"]]
    assert counts.to_numpy().tolist() == [[0, 3], [0, 3], [1, 2], [0, 5], [1, 0]]
