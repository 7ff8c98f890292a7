import json

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, ROBERTA, SMOLLM2, T5, XLMR, pretrained
from tests.support.small import KEEPING_ALL_TEXT, MODERNBERT, numbered, opened, prose, small
from tokenizer_lib.analysis.health.checks import verdict
from tokenizer_lib.analysis.health.privacy import looks_private


def outcome(table, name):
    return tuple(table.loc[name, ["status", "example", "result"]])


def failed(table):
    return table.index[table["status"] == "fail"].tolist()


@pytest.mark.parametrize("kind", KEEPING_ALL_TEXT)
def test_a_default_tokenizer_fails_nothing(kind):
    table = tl.check(small(kind))
    assert failed(table) == []
    expected = ("pass", None, None) if small(kind).traits.byte_level else ("warn", "▁", " ")
    assert outcome(table, "exact round trip") == expected


@pytest.mark.parametrize("name", [GPT2, ROBERTA, MODERNBERT])
def test_byte_level_pretrained_tokenizers_fail_nothing(name):
    assert failed(tl.check(pretrained(name))) == []


@pytest.mark.parametrize("name", [BERT, T5, XLMR, SMOLLM2])
@pytest.mark.slow
def test_tokenizers_that_lose_text_fail_on_one_character(name):
    tokenizer = pretrained(name)
    table = tl.check(tokenizer)
    assert failed(table) == ["normalised round trip", "lost characters"]
    [segment] = tokenizer.split(table.loc["lost characters", "example"])
    assert (len(segment.text), segment.lost_characters) == (1, 1)


def test_a_corpus_decides_and_the_probes_then_only_warn():
    table = tl.check(pretrained(BERT), ["Plain English, nothing more."])
    assert outcome(table, "exact round trip") == ("warn", "P", "p")
    assert table.loc["exact round trip", "finding"] == "Changes 1 of 1 document (case)."
    assert (failed(table), table.loc["lost characters", "status"]) == ([], "warn")


def test_one_bad_document_in_a_corpus_is_found_and_shrunk():
    table = tl.check(pretrained(BERT), [*prose()[:50], f"see {'a' * 150} here", *prose()[50:80]])
    status, example, result = outcome(table, "lost characters")
    assert (status, len(example), result) == ("fail", 101, "[UNK]")
    assert "Loses 150 characters" in table.loc["lost characters", "finding"]
    assert "1 of 81 documents" in table.loc["normalised round trip", "finding"]


@pytest.mark.parametrize(
    ("up_to", "expected"),
    [
        (None, ("pass", None, None)),
        ("nfkc,case", ("pass", None, None)),
        ("NFKC", ("fail", "A", "a")),
        (["NFC", "case"], ("fail", "ﬁ", "fi")),
        ("nothing", ("fail", "A", "a")),
    ],
)
def test_a_round_trip_can_be_checked_up_to_a_normalisation(up_to, expected):
    table = tl.check(small("bpe", unicode_form="NFKC", lowercase=True), ["A ﬁne day"], up_to=up_to)
    assert outcome(table, "normalised round trip") == expected


def test_an_unknown_normalisation_is_refused():
    with pytest.raises(tl.WorkbenchError, match="'nfx' is not a change that can be allowed"):
        tl.check(small("bpe"), up_to="NFX")


def test_a_decoder_that_runs_words_together_is_not_excused_as_spacing():
    library = Tokenizer(models.BPE(numbered("a", "b"), []))
    library.pre_tokenizer, library.decoder = pre_tokenizers.Whitespace(), decoders.Fuse()
    table = tl.check(tl.Tokenizer(library), ["aa bb"])
    assert outcome(table, "normalised round trip") == ("fail", "a b", "ab")
    assert outcome(table, "digits") == ("fail", "0", "")


@pytest.mark.parametrize(
    "model", [models.Unigram([("a", -1.0), ("ab", -1.0)]), models.WordPiece(numbered("a", "ab"), unk_token="[UNK]")]
)
def test_a_model_that_raises_on_what_it_lacks_fails_instead_of_raising(model):
    table = tl.check(tl.Tokenizer(Tokenizer(model)))
    status, example, result = outcome(table, "lost characters")
    assert (status, len(example), result) == ("fail", 1, "(error)")
    assert (table.loc["unreachable entries", "status"], table.loc["digits", "status"]) == ("pass", "fail")


def test_digits_that_are_cut_unevenly_are_said_and_pass():
    status, finding = tl.check(pretrained(GPT2)).loc["digits", ["status", "finding"]]
    assert (status, finding[-16:]) == ("pass", "but 362 is 36|2.")
    assert tl.check(pretrained(SMOLLM2)).loc["digits", "finding"] == "Each digit is a token."


def test_indentation_can_be_lost_or_dear_or_fine():
    assert outcome(tl.check(small("wordpiece")), "indentation") == ("warn", "a\na", "a a")
    assert "8 spaces cost 7 more tokens" in tl.check(pretrained(GPT2)).loc["indentation", "finding"]
    assert tl.check(pretrained(MODERNBERT)).loc["indentation", "status"] == "pass"


def test_special_token_text_warns_only_where_it_cannot_be_spelled_out():
    assert outcome(tl.check(pretrained(T5)), "special-token text")[:2] == ("warn", "</s>")
    assert tl.check(small("unigram")).loc["special-token text", "status"] == "pass"


def test_unreachable_entries_are_counted_with_an_example():
    row = tl.check(pretrained(ROBERTA)).loc["unreachable entries"]
    assert (row["status"], row["example"]) == ("warn", "<|endoftext|>")
    assert "4 entries" in row["finding"]


@pytest.mark.parametrize("setting", ["padding", "truncation", "dropout"])
def test_a_baked_setting_fails_until_the_tokenizer_is_saved_again(setting, tmp_path):
    library = Tokenizer.from_str(small("bpe").library.to_str())
    if setting == "dropout":
        library.model.dropout = 0.1
    else:
        library.enable_padding(length=8) if setting == "padding" else library.enable_truncation(8)
    tokenizer = opened(library, tmp_path)
    table = tl.check(tokenizer)
    assert failed(table) == ["baked settings"]
    assert f"has {setting} switched on" in table.loc["baked settings", "finding"]
    assert failed(tl.check(tl.load(tokenizer.save(tmp_path / "clean")))) == []


def test_what_a_corpus_repeats_is_found_in_the_vocabulary():
    lines = ["write to jo.doe@example.org or call 4155550192 today"] * 30
    row = tl.check(tl.train(lines, splitting="whitespace", vocab_size=400)).loc["private entries"]
    assert (row["status"], row["example"]) == ("warn", "jo.doe@example.org")
    assert "e-mail address" in row["finding"]
    assert "long number" in row["finding"]


@pytest.mark.parametrize(
    ("text", "look"),
    [
        (" jo@example.org", "address"),
        ("joanna@example", "address"),
        ("hf_abc1defghij", "key"),
        ("9f86d081884c7d65", "key"),
        ("415-555-0192", "number"),
        *((text, None) for text in ["@property", "sha256digest", "10000000", "123456789", "2024", "hf_hub_download"]),
    ],
)
def test_only_telling_text_looks_private(text, look):
    assert looks_private(text) == look


def test_the_verdict_names_what_is_wrong():
    table = tl.check(pretrained(GPT2))
    warned = table.assign(status=["warn" if name in ("ids", "digits") else "pass" for name in table.index])
    assert verdict("gpt2", warned) == "gpt2 fails no check, with warnings on ids and digits."
    assert verdict("gpt2", table) == "gpt2 passes all 10 checks."
    assert json.loads(table.to_json())["example"]["baked settings"] is None
