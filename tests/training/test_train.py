import json
import random

import pytest

import tokenizer_lib as tl
from tests.support.training import (
    BASELINES,
    BYTE_LEVEL_KINDS,
    FROM_COUNTS,
    LOSING_TEXT,
    OWN_KINDS,
    SENTENCEPIECE_KINDS,
    learnt_pieces,
    manual,
    round_trip,
    same_files,
    trained,
    ways,
)
from tokenizer_lib.recipe import KINDS

CHINESE = [chr(0x4E00 + number) for number in range(300)]


@ways(without=["char"])
def test_the_vocabulary_has_the_size_and_the_kind_asked_for(way):
    tokenizer = trained(**way, vocab_size=500)
    assert (tokenizer.kind, tokenizer.vocab_size, tokenizer.provenance.notes) == (way["kind"], 500, ())
    assert sorted(tokenizer.get_vocab().values()) == list(range(500))


@ways()
def test_a_saved_tokenizer_knows_how_it_was_made_and_gives_the_same_ids(way, tmp_path):
    tokenizer = trained(**way)
    loaded = tl.load(tokenizer.save(tmp_path / "saved"))
    assert loaded.encode_batch(manual()) == tokenizer.encode_batch(manual())
    assert loaded.provenance.recipe == tl.Recipe(kind=way["kind"], vocab_size=600)
    usual = "sentencepiece" if way["kind"] in SENTENCEPIECE_KINDS else "workbench"
    assert loaded.provenance.engine == way.get("engine", usual)
    assert loaded.provenance.corpus["documents"] == len(manual())


@ways()
def test_special_tokens_take_the_first_ids_in_order_and_fill_the_templates(way):
    specials = ("[A]", "<a,b>", "[UNK]", "<p>")
    tokenizer = trained(**way, special_tokens=specials, roles=tl.Roles(unk="[UNK]", pad="<p>"), template="[A] A <a,b>")
    assert tokenizer.special_tokens == {token: place for place, token in enumerate(specials)}
    assert tokenizer.roles.pad == "<p>"
    the = tokenizer.encode("the", add_special_tokens=False)
    assert tokenizer.encode("the") == [0, *the, 1]
    pair = tokenizer.library.encode("the", "the")
    assert pair.ids == [0, *the, 1, *the, 1]
    assert pair.type_ids == [0] * (len(the) + 2) + [1] * (len(the) + 1)


@ways(without=[*BYTE_LEVEL_KINDS, "word"])
def test_an_alphabet_larger_than_the_size_keeps_its_most_frequent_characters(way):
    words = [character for rank, character in enumerate(CHINESE) for _ in range(1 + 5 * (rank < 20))]
    random.Random(0).shuffle(words)
    lines = ["".join(words[start : start + 8]) for start in range(0, len(words), 8)]
    tokenizer = tl.train(lines, **way, vocab_size=100, byte_fallback=False)
    assert 50 <= tokenizer.vocab_size <= 100
    assert set(CHINESE[:20]) <= set(tokenizer.get_vocab())
    assert any("no room for" in note for note in tokenizer.provenance.notes)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in LOSING_TEXT])
def test_a_size_under_the_bytes_is_refused_with_the_minimum(kind):
    with pytest.raises(tl.RecipeError, match=r"at least 2(57|61) entries"):
        tl.train(CHINESE, kind=kind, vocab_size=100)


@ways()
def test_a_tiny_corpus_trains_and_says_how_large_it_got(way):
    tokenizer = tl.train(["the cat sat on the mat", "the cat sat", "the mat"], **way, vocab_size=5000)
    assert round_trip(tokenizer, "the cat sat") == "the cat sat"
    assert f"has {tokenizer.vocab_size} entries, not the 5,000" in tokenizer.provenance.notes[0]


@ways()
def test_one_letter_is_enough_to_train_on(way):
    assert round_trip(tl.train(["a"], **way), "a") == "a"


@ways()
@pytest.mark.parametrize("corpus", [[], [""], ["", ""]])
def test_an_empty_corpus_is_refused(way, corpus):
    with pytest.raises(tl.CorpusError):
        tl.train(corpus, **way)


@pytest.mark.parametrize("kind", KINDS)
def test_the_same_corpus_gives_the_same_files_on_any_number_of_cores(kind, monkeypatch):
    results = []
    for cores in ("1", "3"):
        monkeypatch.setenv("TOKENIZER_WORKBENCH_CORES", cores)
        results.append(tl.train(iter(manual()), kind=kind, vocab_size=600))
    assert same_files(*results)
    assert same_files(results[0], trained(kind=kind))


@ways(without=["char"])
def test_all_of_a_long_line_counts(way):
    line = "alpha beta " * 550 + " ".join(f"zyzzyva zyzzyva{letter}" for letter in "bcdefghijk")
    tokenizer = tl.train([line, "a short one"], **way, vocab_size=400)
    assert len(tokenizer.encode("zyzzyva", add_special_tokens=False)) <= 2


@ways(without=BASELINES)
def test_endless_words_give_tokens_of_sane_length(way):
    # The libraries' Unigram trainers need seconds even for words that were cut.
    length = 200_000 if way in ({"kind": kind} for kind in OWN_KINDS) else 6_000
    letters = "".join(random.Random(0).choices("acgt", k=length))
    tokenizer = tl.train([letters, "=" * (length // 4)], **way, vocab_size=400)
    assert 3 < max(map(len, learnt_pieces(tokenizer))) <= KINDS[way["kind"]].max_token_length


@ways(without=LOSING_TEXT)
@pytest.mark.parametrize(
    "text", ["Zebra ☃ naïve", "  the cat", " ", "cat  ", "the\ncat\tsat\r\n", "x² ﬁ", "a\0b▅", "a<0x41>b </s> <unk>"]
)
def test_text_unlike_the_corpus_comes_back_exactly(way, text):
    assert round_trip(trained(**way), text) == text


@pytest.mark.parametrize("engine", ["workbench", "tokenizers"])
def test_wordpiece_counts_what_it_cannot_spell_as_lost(engine):
    segments = trained(kind="wordpiece", engine=engine).split("the ☃ naïve")
    assert sum(segment.lost_characters for segment in segments) == 6


@ways(without=[*BYTE_LEVEL_KINDS, *LOSING_TEXT])
def test_the_space_mark_in_a_text_counts_as_a_change(way):
    assert tl.compare({"mine": trained(**way)}, ["a▁b"], basic=True).loc["mine", "fidelity"] == "changes text"


@ways()
def test_text_that_spells_a_reserved_entry_is_never_learnt_as_one(way):
    splitting = {} if way["kind"] in SENTENCEPIECE_KINDS else {"splitting": "whitespace"}
    lines = [f"{letter}<unk> {letter}<0x41> <unk>{letter} <0x41>{letter}" for letter in "abcdefgh"] * 5
    tokenizer = tl.train(lines, **way, **splitting, special_tokens=["<unk>"], vocab_size=500)
    assert sorted(tokenizer.get_vocab().values()) == list(range(tokenizer.vocab_size))
    if way["kind"] not in ("wordpiece", "word"):  # they take the longest entry that matches, whatever that is
        assert 0 not in tokenizer.encode("<unk>", special_as_text=True)
    assert round_trip(tokenizer, lines[0]) == lines[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_ends_do_not_change_the_result(kind, encoding, tmp_path):
    lines = ["café au lait", "un café très chaud"] * 3
    (tmp_path / "text.txt").write_bytes("\r\n".join(lines).encode(encoding))
    assert same_files(tl.train(tl.read_corpus(tmp_path / "text.txt"), kind=kind), tl.train(lines, kind=kind))


@ways()
def test_normalisation_applies_in_training_and_in_encoding(way):
    options = {"lowercase": True, "strip_accents": True, "unicode_form": "NFKC", "replacements": (("&", "and"),)}
    tokenizer = trained(**way, **options)
    assert round_trip(tokenizer, "The ﬁrst & CÁSE") == "the first and case"
    assert not any(piece.isascii() and piece != piece.lower() for piece in learnt_pieces(tokenizer) if len(piece) > 1)


@ways(without=["char"])
def test_single_digits_and_the_longest_token_are_kept_to(way):
    lines = [*manual(8000), *["in 1999 and 2024 we had x86"] * 30]
    pieces = learnt_pieces(tl.train(lines, **way, vocab_size=600, split_digits=True, max_token_length=4))
    assert max(map(len, pieces)) == 4
    assert all(len(piece) == 1 for piece in pieces if set(piece) & set("0123456789"))


@ways(without=[*SENTENCEPIECE_KINDS, *BASELINES])
def test_nothing_rarer_than_the_minimum_frequency_is_learnt(way):
    lines = ["abc"] * 5 + ["xyz"] * 4
    if way == {"kind": "unigram", "engine": "tokenizers"}:
        with pytest.raises(tl.RecipeError, match="no minimum frequency"):
            tl.train(lines, **way, min_frequency=5)
        return
    tokenizer = tl.train(lines, **way, min_frequency=5)
    assert [len(tokenizer.encode(word, add_special_tokens=False)) > 2 for word in ("abc", "xyz")] == [False, True]
    assert "lower the minimum frequency" in tokenizer.provenance.notes[0]


@ways(without=[*BYTE_LEVEL_KINDS, "char"])
def test_coverage_leaves_out_the_rarest_characters_and_still_fills_the_size(way):
    tokenizer = tl.train([*manual(12_000), "a ☃"], **way, vocab_size=200, character_coverage=0.99, byte_fallback=False)
    assert tokenizer.vocab_size == 200
    assert [segment.status for segment in tokenizer.split("☃")] == ["unknown"]


@pytest.mark.parametrize(
    ("kind", "splitting", "engine"),
    [
        (kind, name, engine)
        for kind in OWN_KINDS
        if kind not in LOSING_TEXT
        for name in KINDS[kind].splittings
        for engine in KINDS[kind].engines
    ],
)
def test_every_splitting_keeps_all_text_and_all_but_alberts_keep_its_spacing(kind, splitting, engine):
    tokenizer = tl.train(manual(3000), kind=kind, splitting=splitting, engine=engine, vocab_size=450)
    text = "  It's 12345 ☃\n\n\tx "
    assert round_trip(tokenizer, text) == ("It's 12345 ☃ x" if splitting == "albert" else text)


@pytest.mark.parametrize("kind", ["bpe", "char-bpe"])
def test_both_engines_learn_the_same_merges(kind):
    ours, theirs = (trained(kind=kind, engine=engine).library.to_str() for engine in ("workbench", "tokenizers"))
    assert json.loads(ours) == json.loads(theirs)


@ways()
def test_training_reports_progress_and_prints_nothing(way, capfd):
    steps = []
    tl.train(manual(3000), **way, vocab_size=400, lowercase=True, progress=steps.append)
    assert len({step.stage for step in steps}) >= 2
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", FROM_COUNTS)
def test_word_counts_give_the_files_that_their_corpus_gives(kind):
    counts = tl.count_words(manual(), tl.Recipe(kind=kind))
    assert same_files(tl.train(counts, kind=kind, vocab_size=600), trained(kind=kind))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "sentencepiece-bpe"}, "learns from text"),
        ({"engine": "tokenizers"}, "learns from text"),
        ({"lowercase": True}, "count again"),
    ],
)
def test_word_counts_are_refused_where_they_do_not_fit(arguments, message):
    with pytest.raises(tl.RecipeError, match=message):
        tl.train(tl.count_words(["a b"]), **arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vocab": 100}, "Did you mean vocab_size"),
        ({"preset": "gpt3"}, "gpt2"),
        ({"preset": "gpt2", "recipe": tl.Recipe()}, "Give one of them"),
        ({"engine": "rust"}, "workbench"),
        ({"engine": "sentencepiece"}, "cannot train bpe"),
        ({"recipe": 5}, "Give a Recipe"),
    ],
)
def test_a_wrong_argument_is_refused_with_the_fix(arguments, message):
    with pytest.raises(tl.RecipeError, match=message):
        tl.train(["a b"], **arguments)


def test_a_saved_folder_serves_as_the_recipe(tmp_path):
    first = trained(kind="unigram", lowercase=True)
    assert same_files(tl.train(manual(), recipe=first.save(tmp_path / "first")), first)


def test_a_list_of_file_names_gets_a_note_that_names_read_corpus(tmp_path):
    names = [str(tmp_path / name) for name in ("a.txt", "b.txt")]
    (tmp_path / "a.txt").write_text("Some text")
    assert "read_corpus" not in " ".join(tl.train(names, vocab_size=257).provenance.notes)
    (tmp_path / "b.txt").write_text("Some more")
    assert "read_corpus" in " ".join(tl.train(names, vocab_size=257).provenance.notes)
    assert sum("read_corpus" in note for note in tl.train_and_score(names).notes) == 1
    with pytest.raises(tl.CorpusError, match="read_corpus"):
        tl.train([tmp_path / "a.txt"])
