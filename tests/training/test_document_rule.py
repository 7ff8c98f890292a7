"""A long entry must occur in several documents."""

import random

import pytest

import tokenizer_lib as tl
from tests.support.extension_bases import BASES, small_base
from tests.support.needs import GPT2, T5, pretrained, shared_file, shared_lines
from tests.support.planted import WORD, documents, long_parts, planted
from tests.support.training import manual, same_files, ways
from tokenizer_lib.tokenizer.long_entries import is_long


@ways(without=["char"])
def test_a_word_in_two_documents_leaves_no_long_entry_and_in_three_it_does(way):
    assert long_parts(tl.train(planted(WORD, places=2), **way, vocab_size=700), WORD) == []
    forms = f"{WORD} {WORD}s {WORD}ed"  # the Unigram trainer of `tokenizers` needs a string in several words
    assert long_parts(tl.train(planted(forms, places=2), **way, vocab_size=700), WORD) == []
    assert long_parts(tl.train(planted(forms, places=3), **way, vocab_size=700), WORD)


@pytest.mark.parametrize("kind", ["bpe", "unigram", "sentencepiece-bpe", "superword-bpe", "word"])
def test_one_switches_the_rule_off_and_a_higher_number_asks_for_more(kind):
    assert long_parts(tl.train(planted(WORD, places=1), kind=kind, vocab_size=900, min_documents=1), WORD)
    assert long_parts(tl.train(planted(WORD, places=4), kind=kind, vocab_size=700, min_documents=5), WORD) == []


@pytest.mark.parametrize("kind", ["bpe", "char-bpe", "unigram", "sentencepiece-unigram"])
@pytest.mark.parametrize("name", ["王小明", "さくらこ", "김철수"])
def test_two_characters_are_long_in_han_kana_and_hangul(kind, name):
    assert long_parts(tl.train(planted(name, places=2), kind=kind, vocab_size=700), name, 1) == []
    assert long_parts(tl.train(planted(name, places=3), kind=kind, vocab_size=700), name, 1)


@pytest.mark.parametrize(
    ("entry", "long"),
    [("four", False), (" four", False), ("fives", True), ("äöüß", False), (" 王", False), ("王a", True)],
)
def test_a_leading_space_does_not_count(entry, long):
    assert is_long(entry.encode()) == long


@pytest.mark.parametrize(
    "fields", [{}, {"lowercase": True, "splitting": "o200k"}, {"kind": "wordpiece"}, {"pattern": r"\w+"}], ids=str
)
def test_every_long_entry_is_in_three_documents_by_a_plain_search(fields):
    texts = set(manual(12_000))
    tokenizer = tl.train(sorted(texts), vocab_size=5000, **fields)
    normalize = tokenizer.library.normalizer.normalize_str if tokenizer.library.normalizer else str
    texts = list(map(normalize, texts))
    entries = [tokenizer.token_bytes(at).decode(errors="ignore").removeprefix(" ") for at in range(5, len(tokenizer))]
    spread = [sum(entry in text for text in texts) for entry in entries if len(entry) > 4]
    assert (len(spread) > 100, min(spread)) == (True, 3)


def test_a_long_document_between_separators_counts_once():
    long = [f"{text} {WORD}\n" * 1000 for text in documents()[:2]]
    corpus = tl.Corpus.from_text("</s>\n".join([*long, *(f"{text}\n" for text in documents())]))
    assert long_parts(tl.train(corpus, vocab_size=700), WORD) == []


def test_holding_text_out_does_not_bring_a_corpus_under_twenty_documents():
    texts = ["\n".join(documents()[start : start + 9]) for start in range(0, 180, 9)]
    split = tl.hold_out([texts[0].replace("\n", f" {WORD}\n"), *texts[1:]])
    assert (len(list(split.training)) < 20, WORD in " ".join(split.training)) == (True, True)
    assert long_parts(tl.train(split.training, vocab_size=2000), WORD) == []


def test_copies_and_weights_do_not_make_a_document_count_more():
    corpus = planted(WORD, places=2)
    assert long_parts(tl.train(corpus * 3, vocab_size=700), WORD) == []
    mixed = tl.mix({"large": manual(), "small": corpus[:30]}, shares={"large": 1, "small": 9})
    for kind in ("bpe", "sentencepiece-bpe", "superword-bpe"):
        assert long_parts(tl.train(mixed, kind=kind, vocab_size=700), WORD) == []


def test_parity_keeps_the_rule_in_each_language():
    lines = {"a": documents(30), "b": ["the"] * 30}
    for places, found in ((2, False), (3, True)):
        mixed = tl.mix({"a": planted(WORD, places=places), "b": documents(300)})
        assert bool(long_parts(tl.train(mixed, parity=lines, vocab_size=700), WORD)) == found


@pytest.mark.parametrize(
    "fields",
    [{}, {"kind": "unigram"}, {"preset": "bert"}, {"kind": "sentencepiece-bpe"}, {"kind": "superword-bpe"}],
    ids=str,
)
def test_under_twenty_documents_lines_count_unless_a_unit_was_given(fields):
    def train(places, **reading):
        text = "\n".join(planted(WORD, places=places, among=400))
        return tl.train(tl.Corpus.from_text(text, **reading) if reading else [text], **fields, vocab_size=700)

    by_lines = train(3)
    assert long_parts(by_lines, WORD)
    assert "lines were counted" in by_lines.provenance.notes[-1]
    assert long_parts(train(2), WORD) == long_parts(train(3, unit="file"), WORD) == []


@ways(without=["char"])
def test_a_classroom_text_is_learnt_whole(way):
    tokenizer = tl.train(["lowest lowest newest newest widest"] * 30, **way, vocab_size=400)
    assert long_parts(tokenizer, "lowest") or way["kind"].endswith("unigram")
    assert tokenizer.provenance.from_few_lines


def test_saved_counts_keep_their_documents_also_when_they_are_added(tmp_path):
    corpus = planted(WORD, places=3)
    for name, part in (("two", corpus[1:]), ("one", corpus[:1])):
        tl.count_words(part).save(tmp_path / name)
    two, one = (tl.WordCounts.load(tmp_path / name) for name in ("two", "one"))
    assert long_parts(tl.train(two.weighted(9) + two, vocab_size=700), WORD) == []
    assert tl.train(two + one, vocab_size=700).get_vocab() == tl.train(corpus, vocab_size=700).get_vocab()
    with pytest.raises(tl.RecipeError, match="Count again with min_documents=5"):
        tl.train(two, min_documents=5)


@pytest.mark.parametrize(("times", "learnt"), [(2, False), (3, True)])
def test_counts_without_documents_count_unweighted_uses(times, learnt):
    counts = tl.count_words(planted(WORD, places=1, times=times), tl.Recipe(min_documents=1))
    assert counts.witnesses is None
    assert bool(long_parts(tl.train(counts.weighted(50), vocab_size=9000), WORD)) == learnt


def test_the_order_of_the_documents_does_not_matter():
    shuffled = random.Random(0).sample(documents(), 1000)
    assert (tl.count_words(shuffled).witnesses == tl.count_words(documents()).witnesses).all()


@pytest.mark.parametrize("base", [*BASES, GPT2, T5])
def test_extending_keeps_the_rule_but_not_for_terms(base):
    base = small_base(base) if base in BASES else pretrained(base)
    rare, common = (planted(WORD, places=places, among=100) for places in (2, 3))
    assert long_parts(tl.extend(base, rare, 30), WORD) == []
    assert long_parts(tl.extend(base, common, 30), WORD)
    assert long_parts(tl.extend(base, rare, 30, min_documents=1), WORD)
    assert long_parts(tl.extend(base, rare, 30, terms=[WORD]), WORD)


def test_a_pipeline_that_is_copied_does_not_bring_a_lower_number_along():
    source = tl.train(manual(), vocab_size=700, min_documents=1)
    assert same_files(tl.train(manual(), like=source), tl.train(manual(), vocab_size=700))


@pytest.mark.parametrize("kind", ["bpe", "wordpiece", "unigram"])
def test_it_costs_little_where_the_size_suits_the_corpus(kind):
    corpus, unseen = tl.read_corpus(shared_file("biomedical/train.txt")), shared_lines("biomedical/test.txt")
    ruled, free = (tl.train(corpus, kind=kind, vocab_size=8000, min_documents=least) for least in (3, 1))
    assert len(ruled) == 8000
    assert len(ruled.encode_corpus(unseen).ids) < 1.003 * len(free.encode_corpus(unseen).ids)


def test_a_result_lists_its_rarest_long_entries():
    corpus = planted(WORD, places=3, times=1)
    run = tl.train_and_score(corpus, tl.Plan(tl.Recipe(vocab_size=20_000), holdout=0))
    uses = [" ".join(corpus).count(entry) for entry in run.rarest_entries]
    assert (len(uses) > 20, sorted(uses)[len(uses) // 2] <= 4) == (True, True)
    extended = tl.run_extension(
        small_base("bpe"), planted(WORD, places=9, among=99), tl.ExtensionRequest(new_tokens=12)
    )
    assert WORD in extended.report.rarest_entries
