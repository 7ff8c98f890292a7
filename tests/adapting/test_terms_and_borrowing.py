import pytest

import tokenizer_lib as tl
from tests.support.extension_bases import BASES, bare_ids, new_texts, notes, pieces, small_base, total_tokens
from tokenizer_lib import ExtensionRequest
from tokenizer_lib.adapting.extension.extending import learn_extension


def learnt(kind, corpus=None, **request):
    return learn_extension(small_base(kind), corpus, ExtensionRequest(**request))


@pytest.mark.parametrize("merges_only", [False, True])
@pytest.mark.parametrize("kind", BASES)
def test_each_term_is_one_token_at_the_start_and_after_a_space(kind, merges_only):
    terms = ["ibuprofen", "ibuprofens", "profen", "Müller", "привет"]
    grown = tl.extend(small_base(kind), terms=terms, merges_only=merges_only)
    for term in terms:
        alone, within = bare_ids(grown, [term, f"a {term}"])
        assert (len(alone), len(within)) == (1, 2)
        assert grown.decode(within) == f"a {term}"
    assert not [note for note in grown.provenance.notes if "cannot be" in note]


@pytest.mark.parametrize("kind", BASES)
def test_terms_come_on_top_of_the_tokens_from_a_corpus(kind):
    only_terms = tl.extend(small_base(kind), terms=["zolpidem"])
    both = tl.extend(small_base(kind), notes(), 10, terms=["zolpidem"])
    assert both.vocab_size == only_terms.vocab_size + 10
    assert len(pieces(both, "zolpidem")) == 1


def test_each_term_is_told_what_became_of_it():
    terms = ["statin", " statin ", "", "the", "IL-6", "heart attack", "a[SEP]", "[SEP]", "q" * 150, "q" * 300, "zinc"]
    outcomes = learnt("wordpiece", terms=terms, without=["zinc"]).terms
    assert [(term.outcome, term.reason.replace("wordpiece-800", "it")) for term in outcomes] == [
        ("added", ""),
        ("already one token", ""),
        ("refused", "it first splits it into 'IL', '-' and '6'"),
        ("refused", "it first splits it into 'heart' and 'attack'"),
        ("refused", "it first cuts out its token '[SEP]'"),
        ("already one token", ""),
        ("refused", "the model of it cannot hold it whole"),
        ("refused", "it is longer than 200 characters"),
        ("refused", "it is struck out"),
    ]


def test_a_refused_term_leaves_no_tokens_behind():
    extension = learnt("bpe", terms=["ibuprofen"], without=["ibuprofen"], merges_only=True)
    assert extension.tokens == []
    assert extension.notes == ("'ibuprofen' cannot be one token: it is struck out.",)


def test_a_base_that_does_not_split_at_spaces_takes_a_phrase():
    grown = tl.extend(small_base("llama-like"), terms=["heart attack"])
    assert pieces(grown, "a heart attack") == ["▁a", "▁heart▁attack"]


@pytest.mark.parametrize("lender_kind", ["bpe", "wordpiece", "sentencepiece-bpe"])
@pytest.mark.parametrize("kind", BASES)
def test_entries_of_another_tokenizer_are_respelt_for_the_base(kind, lender_kind):
    lender = tl.train(notes(), kind=lender_kind, vocab_size=700)
    assert len(pieces(lender, "a ibuprofen")) - len(pieces(lender, "a")) == 1
    extension = learnt(kind, from_tokenizer=lender, new_tokens=2000)
    grown, borrowed = extension.at(), extension.borrowed
    assert len(pieces(grown, "a ibuprofen")) == 2
    assert borrowed.already_there + borrowed.new == borrowed.entries
    assert 0 < borrowed.added == grown.vocab_size - small_base(kind).vocab_size
    assert total_tokens(grown, notes()) < total_tokens(small_base(kind), notes())


def test_the_report_counts_the_entries_that_the_base_has_and_lacks():
    base, lender = small_base("bpe"), tl.train(notes(), kind="bpe", vocab_size=400)
    entries = lender.get_vocab().keys() - lender.special_tokens.keys()
    new = entries - base.get_vocab().keys()
    extension = learnt("bpe", from_tokenizer=lender, new_tokens=2000)
    assert (extension.borrowed.entries, extension.borrowed.new) == (len(entries), len(new))
    assert new <= {token.piece for token in extension.tokens}


@pytest.mark.parametrize("kind", BASES)
def test_a_tokenizer_has_nothing_to_lend_to_itself(kind):
    extension = learnt(kind, from_tokenizer=small_base(kind))
    assert (extension.borrowed.new, extension.tokens) == (0, [])


def test_merges_on_the_way_count_towards_the_number():
    lender = tl.train(notes(), kind="wordpiece", vocab_size=400)
    assert len(learnt("bpe", from_tokenizer=lender, new_tokens=7).tokens) == 7


def test_with_a_corpus_only_the_entries_that_shorten_it_are_taken():
    lender = tl.train(notes(), kind="bpe", vocab_size=400)
    base, corpus = small_base("bpe"), ["the warfarin and the zolpidem"] * 9
    assert new_texts(tl.extend(base, corpus, 5, from_tokenizer=lender, merges_only=False)) == [" warfarin"]
    *steps, last = new_texts(tl.extend(base, corpus, 20, from_tokenizer=lender))
    assert last == " warfarin"
    assert all(step in last for step in steps)


def test_a_term_keeps_the_spelling_that_is_not_struck():
    extension = learnt("bpe", terms=["ibuprofen"], without_exactly=["ibuprofen"])
    grown = extension.at()
    assert [len(grown.encode(text)) == 1 for text in (" ibuprofen", "ibuprofen")] == [True, False]


def test_a_struck_special_token_is_not_added_and_takes_its_role_along():
    wishes = {"special_tokens": ["[DRUG]", "[GENE]"], "roles": {"pad": "[PAD]"}}
    grown = learnt("bpe", **wishes, without=["[DRUG]"], without_exactly=["[PAD]"]).at()
    assert (list(grown.special_tokens), grown.roles.pad) == (["<|endoftext|>", "[GENE]"], None)
