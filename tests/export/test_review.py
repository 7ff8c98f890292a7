"""A push stops where the vocabulary may hold a secret."""

import random

import pytest

import tokenizer_lib as tl
from tests.support.needs import GPT2, XLMR, pretrained
from tests.support.planted import KEY, planted, random_letters
from tests.support.training import trained
from tokenizer_lib.analysis.health.privacy import looks_private, secret_entries
from tokenizer_lib.export.review import check_shareable


def push(hub, tokenizer, **options):
    return tl.push(tokenizer, "tester/mine", token=hub.TOKEN, **options)


@pytest.fixture(scope="module")
def gpt2():
    return pretrained(GPT2)


@pytest.fixture(scope="module")
def xlmr():
    return pretrained(XLMR)


def test_nearly_every_key_of_letters_alone_is_found_and_no_word_of_two_real_vocabularies(gpt2, xlmr):
    chance = random.Random(0)
    assert sum(looks_private(random_letters(chance, 24)) == "key" for _ in range(500)) > 485
    assert "key" not in [*secret_entries(gpt2).values(), *secret_entries(xlmr).values()]


@pytest.mark.parametrize("extends", [False, True])
def test_a_key_in_many_documents_fails_the_check_and_stops_the_push(gpt2, hub, extends):
    corpus = planted(KEY, places=5, among=100)
    tokenizer = tl.extend(gpt2, corpus, 30) if extends else tl.train(corpus, vocab_size=400)
    assert tuple(tl.check(tokenizer).loc["private entries", ["status", "example"]]) == ("warn", KEY)
    with pytest.raises(tl.HubError, match=f"Nothing was pushed.*{KEY}.*reviewed=True"):
        push(hub, tokenizer)
    assert hub.requests == []
    assert "tokenizer.json" in push(hub, tokenizer, reviewed=True).files


def test_a_tokenizer_of_a_few_lines_asks_first_also_after_saving_and_trimming(hub, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", hub.TOKEN)
    text = ["Mrs Featherstonehaugh has gout"]
    tl.trim(tl.train(text, vocab_size=300), text, vocab_size=280).save(tmp_path / "mine")
    refused = cli("push", tmp_path / "mine", "tester/mine", "--overwrite")
    assert (refused.code, "Featherstonehaugh" in refused.err, "--reviewed" in refused.err) == (2, True, True)
    assert cli("push", tmp_path / "mine", "tester/mine", "--reviewed").code == 0


@pytest.mark.slow
def test_entries_that_came_from_the_hub_stop_nothing(xlmr):
    assert secret_entries(xlmr)
    check_shareable(xlmr)
    check_shareable(tl.extend(xlmr, terms=["doxorubicin"]))


def test_a_pass_says_what_was_not_looked_for():
    assert "were not looked for" in tl.check(trained()).loc["private entries", "finding"]
