import math
from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer, models, pre_tokenizers

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, SMOLLM2, T5, pretrained
from tests.support.small import (
    KINDS_AND_PRETRAINED,
    MODERNBERT,
    awkward_text,
    foreign_sentencepiece,
    numbered,
    small,
    tokenizer_named,
)
from tokenizer_lib.analysis.inspect.merge_steps import merge_steps
from tokenizer_lib.analysis.inspect.next_best import next_best_splits
from tokenizer_lib.tokenizer.probes import probe_texts


def final_ids(tokenizer, text):
    if tokenizer.model_type == "Unigram":
        table = next_best_splits(tokenizer, text, splits=2)
        rows = table.drop_duplicates("word_number", keep="first")
    else:
        rows = merge_steps(tokenizer, text).drop_duplicates("word_number", keep="last")
    return [token_id for ids in rows["ids"] for token_id in ids]


def assert_steps_end_in_the_encoding(tokenizer, texts=awkward_text):
    @settings(max_examples=60)
    @given(texts)
    def holds(text):
        assert final_ids(tokenizer, text) == tokenizer.encode(text, add_special_tokens=False)

    holds()


@pytest.mark.parametrize("name", [*KINDS_AND_PRETRAINED, SMOLLM2, MODERNBERT])
@pytest.mark.slow
def test_the_steps_end_in_exactly_the_ids_that_encode_gives(name):
    tokenizer = tokenizer_named(name)
    assert_steps_end_in_the_encoding(tokenizer, awkward_text | st.sampled_from(probe_texts(tokenizer)))


@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
@pytest.mark.parametrize("options", [{}, {"split_by_whitespace": False}, {"user_defined_symbols": ["ing", "**"]}])
@pytest.mark.slow
def test_they_do_so_for_other_peoples_sentencepiece_models(model_type, options, tmp_path):
    assert_steps_end_in_the_encoding(tl.load(foreign_sentencepiece(tmp_path, model_type=model_type, **options)))


@pytest.mark.parametrize(
    ("pieces", "merges", "options"),
    [
        (["a", "b", "##a", "##b", "##ab", "aab"], [("##a", "##b"), ("a", "##ab")], {"continuing_subword_prefix": "##"}),
        (["a", "b", "a</w>", "b</w>", "ab</w>", "aa"], [("a", "b</w>"), ("a", "a")], {"end_of_word_suffix": "</w>"}),
        (["a", "b", "aa", "aba"], [("a", "a")], {"ignore_merges": True}),
        (["?", "a", "b", "ab"], [("a", "b")], {"unk_token": "?", "fuse_unk": True}),
    ],
)
def test_they_do_so_for_every_option_of_bpe(pieces, merges, options):
    library = Tokenizer(models.BPE(numbered(*pieces), merges, **options))
    library.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    assert_steps_end_in_the_encoding(tl.Tokenizer(library), st.text("aab z", max_size=9) | st.just("aba"))


def test_merges_go_by_rank_and_then_from_the_left():
    vocab = numbered("a", "b", "ab", "aa", "aaab")
    tokenizer = tl.Tokenizer(Tokenizer(models.BPE(vocab, [("a", "b"), ("a", "a"), ("aa", "ab")])))
    steps = merge_steps(tokenizer, "aaabab")
    assert ["|".join(parts) for parts in steps["parts"]] == [
        "a|a|a|b|a|b",
        "a|a|ab|a|b",
        "a|a|ab|ab",
        "aa|ab|ab",
        "aaab|ab",
    ]
    assert steps[["rank", "position"]].iloc[1:].to_numpy().tolist() == [[1, 2], [1, 3], [2, 0], [3, 0]]


def test_bytes_read_as_a_character_once_they_are_joined():
    steps = merge_steps(pretrained(GPT2), " é")
    assert (steps["word"][0], steps["parts"][0], steps["parts"].iloc[-1]) == (" é", [" ", "\\xc3", "\\xa9"], [" é"])


def test_wordpiece_takes_one_longest_match_a_step():
    steps = merge_steps(pretrained(BERT), "Tokenizers a🦩")
    assert list(zip(steps["action"], steps["pieces"], strict=True)) == [
        ("start", ["tokenizers"]),
        ("longest match", ["token", "izers"]),
        ("longest match", ["token", "##izer", "s"]),
        ("longest match", ["token", "##izer", "##s"]),
        ("start", ["a🦩"]),
        ("unknown", ["[UNK]"]),
    ]


@given(st.text("ab", min_size=1, max_size=7))
def test_next_best_splits_are_the_best_of_all_splits(word):
    scores = {"a": -1.1, "b": -2.3, "ab": -2.9, "ba": -3.7, "aab": -4.3, "bb": -4.9}
    tokenizer = tl.Tokenizer(Tokenizer(models.Unigram([("<unk>", 0.0), *scores.items()], 0)))
    cuts = (chosen for number in range(len(word)) for chosen in combinations(range(1, len(word)), number))
    splits = ([word[start:end] for start, end in pairwise((0, *chosen, len(word)))] for chosen in cuts)
    totals = sorted((sum(map(scores.get, split)) for split in splits if set(split) <= scores.keys()), reverse=True)
    table = next_best_splits(tokenizer, word, splits=4)
    assert table["score"].tolist() == pytest.approx(totals[:4])
    assert [sum(map(scores.get, pieces)) for pieces in table["pieces"]] == pytest.approx(totals[:4])
    assert table["probability"][0] == pytest.approx(math.exp(totals[0]) / sum(map(math.exp, totals)))
    assert len(set(map(tuple, table["ids"]))) == len(table)


@pytest.mark.parametrize("word", ["attribute", "instances", "caféine"])
def test_next_best_splits_are_sentencepieces_own(word):
    tokenizer = small("sentencepiece-unigram")
    theirs = SentencePieceProcessor(model_proto=tokenizer.sentencepiece_model).nbest_encode(word, nbest_size=3)
    assert next_best_splits(tokenizer, word, splits=3)["ids"].tolist() == theirs


def test_asking_the_wrong_model_names_the_right_call():
    with pytest.raises(tl.TokenizerError, match="Use next_best_splits"):
        merge_steps(pretrained(T5), "a")
    with pytest.raises(tl.TokenizerError, match="Use merge_steps"):
        next_best_splits(small("bpe"), "a")


def test_a_word_too_long_to_show_is_refused():
    with pytest.raises(tl.TokenizerError, match="200,000 characters of this text as one word"):
        merge_steps(small("bpe"), "a" * 200_000)
