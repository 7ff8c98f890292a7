import pytest

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, T5, pretrained, shared_lines
from tests.support.paper import bert_like, merging
from tokenizer_lib.analysis.compare.costly_words import costly_words
from tokenizer_lib.analysis.compare.differences import differences, vocabulary_overlap

PAIR = {"ab": merging("a+b"), "cc": merging("c+c", ".+.")}
TEXTS = ["ab ab. abab", "cc..", "a", "ab"]


def test_words_are_costed_where_they_stand_and_without_their_punctuation():
    words = differences(PAIR, TEXTS).words
    assert words[["occurrences", "tokens_first", "tokens_second", "gain"]].T.to_dict("list") == {
        "ab": [3, 4, 7, 3],  # one of the three pays for the space before it
        "abab": [1, 3, 5, 2],
        "..": [1, 2, 1, -1],
        "cc": [1, 2, 1, -1],
    }
    assert words.loc["abab", ["pieces_first", "pieces_second", "example"]].tolist() == ["ab|ab", "a|b|a|b", TEXTS[0]]


def test_the_gains_by_kind_add_up_to_the_whole_difference():
    found = differences(PAIR, TEXTS)
    assert found.kinds["gain"].to_dict() == {"words": 4, "numbers": 0, "punctuation": -1, "spacing": 0}
    assert (
        found.verdict == "On 4 documents, ab saves 3 tokens over cc. It gains most on words, such as “ab” and “abab”."
    )


def test_documents_are_numbered_from_one_and_listed_for_both_sides():
    documents = differences(PAIR, TEXTS, top=1).documents
    assert documents[["gain", "text"]].T.to_dict("list") == {1: [4, TEXTS[0]], 2: [-2, TEXTS[1]]}


def test_a_gain_that_is_bought_by_changing_or_losing_text_is_marked():
    found = differences([merging(letters="abAx "), bert_like("ab", "a")], ["Ab", "xxx", "a    a", "ab"])
    assert found.words["catch"].to_dict() == {
        "    ": "changes spacing",
        "xxx": "loses text",
        "Ab": "changes case",
        "ab": "",
    }
    assert found.documents["catch"].to_dict() == {3: "changes spacing", 2: "loses text", 1: "changes case", 4: ""}
    assert "bert-like saves 8 tokens over merging, but loses 33% of the text." in found.verdict


def test_equal_tokenizers_have_no_differences():
    found = differences([PAIR["ab"]] * 2, TEXTS)
    assert found.words.empty and found.documents.empty and "as many tokens" in found.verdict


def test_three_tokenizers_are_refused():
    with pytest.raises(tl.TokenizerError, match="Pick two"):
        differences([PAIR["ab"]] * 3, TEXTS)


def test_overlap_on_paper():
    row = vocabulary_overlap(PAIR).loc["ab", "cc"]
    assert row.to_dict() == {"shared": 5, "share_of_first": 5 / 6, "share_of_second": 5 / 7, "jaccard": 5 / 8}


@pytest.mark.parametrize("repo", [GPT2, T5])
def test_overlap_goes_by_true_bytes_across_kinds(repo):
    assert vocabulary_overlap([bert_like("the", "##ing", "zzzqqq"), pretrained(repo)])["shared"].tolist() == [2]


def test_the_costliest_words_on_paper_with_an_unknown_one_first():
    words = costly_words(bert_like("a", "##b", "."), ["abb ab. ab a", "ab xxxxx"])
    assert words.drop(columns="example").T.to_dict("list") == {
        "xxxxx": ["xxxxx", 1, 1, 0, 5],
        "ab": ["a|b", 3, 2, 3, 0],
        "abb": ["a|b|b", 1, 3, 2, 0],
    }


def test_bert_splits_medical_terms_worst():
    words = costly_words(pretrained(BERT), shared_lines("biomedical/test.txt"), top=10)
    assert words.loc["hypotension", "pieces"] == "h|yp|ote|ns|ion"
    assert words["extra_tokens"].is_monotonic_decreasing and len(words) == 10


def test_a_text_without_split_words_gives_an_empty_table():
    assert costly_words(bert_like("a"), ["a a", " "]).empty
