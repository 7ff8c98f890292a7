import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, models
from tokenizers import Tokenizer as LibraryTokenizer

import tokenizer_lib as tl
from tests.support.extension_bases import bare_ids, notes, pieces, prose, small_base, total_tokens
from tests.support.needs import BERT, ROOT, SMOLLM2, pretrained, shared_file, shared_lines
from tests.support.real_tokenizers import real
from tests.support.trimming_bases import BASES, SENTENCES, english, many_scripts, size_for, trimmed
from tokenizer_lib.adapting.trimming.general_cost import language_of
from tokenizer_lib.adapting.trimming.likelihood import chance_of_use
from tokenizer_lib.corpus.samples.general import general_text
from tokenizer_lib.tokenizer.reachability import unreachable_ids
from tokenizer_lib.tokenizer.saving import folder_files

every_base = pytest.mark.parametrize("kind", BASES)
fragments = st.sampled_from([" ", "  ", "\n", "the", "Über", "é", ".", "<0x41>", "##", "▁", "12", "ção", "statement"])
latin_texts = st.lists(fragments | st.text(st.characters(max_codepoint=0x17F), max_size=3), max_size=8).map("".join)


def as_old(small, texts):
    return [[small.provenance.old_ids[token_id] for token_id in row] for row in bare_ids(small, texts)]


def assert_texts_of_kept_entries_keep_their_split(base, small, texts):
    kept = set(small.provenance.old_ids)
    rows = [(old, new) for old, new in zip(bare_ids(base, texts), as_old(small, texts), strict=True) if kept >= {*old}]
    assert len(rows) > 20
    assert [new for _, new in rows] == [old for old, _ in rows]


@every_base
def test_a_trim_has_the_size_asked_for_and_maps_each_id_to_its_old_one(kind):
    base, small = many_scripts(kind), trimmed(kind)
    old_ids = small.provenance.old_ids
    assert small.vocab_size == small.highest_id + 1 == len(old_ids) == size_for(kind)
    assert list(small.get_vocab()) == list(map(base.id_to_token, old_ids))
    assert (list(small.special_tokens), small.roles, small.kind) == (list(base.special_tokens), base.roles, base.kind)
    assert [old_ids[token_id] for token_id in small.encode("a", "a")] == base.encode("a", "a")
    assert unreachable_ids(small) == ()


@every_base
def test_a_text_whose_entries_are_all_kept_is_split_as_before(kind):
    words = sorted(set(" ".join(prose()).split()))
    assert_texts_of_kept_entries_keep_their_split(many_scripts(kind), trimmed(kind), words)


@every_base
def test_with_room_the_corpus_keeps_its_split_and_the_rest_goes_to_its_script(kind):
    base, corpus = many_scripts(kind), SENTENCES["English"][:8]
    small = tl.trim(base, corpus, size_for(kind))
    assert as_old(small, corpus) == bare_ids(base, corpus)
    assert set(tl.vocabulary(small)["script"]) == {"", "Latin"}
    assert "too small to tell what is needed" in small.provenance.notes[-1]


@every_base
@settings(max_examples=60)
@given(text=latin_texts)
def test_text_in_the_corpuss_script_comes_back_as_it_did(kind, text):
    base, small = many_scripts(kind), trimmed(kind)
    assert small.decode(bare_ids(small, [text])[0]) == base.decode(bare_ids(base, [text])[0])


@every_base
def test_other_scripts_come_back_in_bytes_or_are_named_as_lost(kind):
    base, small, text = many_scripts(kind), trimmed(kind), SENTENCES["Russian"][0]
    comes_back = small.decode(bare_ids(small, [text])[0]) == base.decode(bare_ids(base, [text])[0])
    named = any("lost" in note and "Cyrillic" in note for note in small.provenance.notes)
    assert (comes_back, named) == ((False, True) if kind in ("wordpiece", "plain-unigram") else (True, False))


@every_base
def test_the_saved_folder_gives_the_same_ids_and_map_and_so_does_a_second_run(kind, tmp_path):
    small = trimmed(kind)
    loaded = tl.load(small.save(tmp_path / "small"))
    assert (loaded.encode_batch(notes()), loaded.provenance.old_ids) == (
        small.encode_batch(notes()),
        small.provenance.old_ids,
    )
    in_json = LibraryTokenizer.from_file(str(tmp_path / "small" / "tokenizer.json"))
    assert [encoding.ids for encoding in in_json.encode_batch(notes())] == small.encode_batch(notes())
    again = tl.trim(pickle.loads(pickle.dumps(many_scripts(kind))), iter(english()), size_for(kind))
    assert folder_files(again) == folder_files(small)


@every_base
def test_a_whole_script_is_kept_without_a_corpus(kind):
    base = many_scripts(kind)
    small = tl.trim(base, scripts=["cyrillic"])
    russian = [text for text in SENTENCES["Russian"] if not any("a" <= letter.lower() <= "z" for letter in text)]
    assert as_old(small, russian) == bare_ids(base, russian)
    assert small.vocab_size < 0.6 * base.vocab_size
    fewer = tl.trim(base, scripts=["Cyrillic"], vocab_size=small.vocab_size - 5)
    assert f"All would take a size of {small.vocab_size:,}." in fewer.provenance.notes[-1]


def test_a_character_that_strays_into_the_corpus_stays_without_its_alphabet():
    small = tl.trim(many_scripts("wordpiece"), [*english(), "the letter я"], size_for("wordpiece"))
    assert pieces(small, "я ж") == ["я", "[UNK]"]


def test_spare_room_brings_back_alphabets_before_words():
    base = many_scripts("wordpiece")
    latin = tl.trim(base, scripts=["Latin"]).vocab_size
    texts = [sentences[0] for sentences in SENTENCES.values()]
    alphabets = sum(len(piece.removeprefix("##")) == 1 for piece in base.get_vocab())
    roomy = tl.trim(base, english(), min(latin + alphabets, base.vocab_size - 1))
    assert roomy.decode_batch(bare_ids(roomy, texts)) == base.decode_batch(bare_ids(base, texts))


@pytest.mark.parametrize("kind", ["bpe", "wordpiece", "unigram"])
def test_added_tokens_past_the_vocabulary_stay(kind):
    library = LibraryTokenizer.from_str(many_scripts(kind).library.to_str())
    library.add_special_tokens(["<|tool|>"])
    library.add_tokens([AddedToken("zzyzx", normalized=False)])
    size = size_for(kind)
    assert bare_ids(tl.trim(tl.Tokenizer(library), english(), size), ["<|tool|>zzyzx"]) == [[size - 2, size - 1]]


def test_whole_word_entries_of_an_extension_survive_a_trim():
    grown = tl.extend(small_base("bpe"), notes(), 20, merges_only=False)
    assert pieces(tl.trim(grown, notes(), 400), "a nephrotoxicity") == ["a", "Ġnephrotoxicity"]


def test_an_unused_entry_that_is_spelt_like_the_used_ones_is_likelier():
    stems = ["".join(letters) for letters in np.random.default_rng(0).choice(list("bdfklmprst"), (400, 3))]
    texts = [f" {stem}{ending}" for stem in stems for ending in ("ing", "ää")]
    used = np.array([text.endswith("ing") and number % 3 > 0 for number, text in enumerate(texts)])
    chance = chance_of_use(texts, np.arange(len(texts)) + 1, used)
    assert chance[::2][~used[::2]].min() > chance[1::2].max()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vocab_size": 500}, "Give a corpus, or name a script"),
        ({"corpus": ["a"]}, "Give vocab_size"),
        ({"corpus": ["a"], "vocab_size": 100}, "needs 257 entries"),
        ({"corpus": ["a"], "vocab_size": 800}, "has only 800 entries"),
        ({"corpus": ["a"], "vocab_size": 2.5}, "whole number"),
        ({"corpus": "notes.txt", "vocab_size": 500}, "read_corpus"),
        ({"scripts": "Latin"}, "Give a list"),
        ({"scripts": ["German"]}, "called German. It has Latin"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused_with_the_fix(arguments, message):
    with pytest.raises(tl.WorkbenchError, match=message):
        tl.trim(small_base("bpe"), **arguments)


def test_a_word_level_base_is_refused():
    base = tl.Tokenizer(LibraryTokenizer(models.WordLevel({"a": 0, "b": 1}, "a")))
    with pytest.raises(tl.TokenizerError, match="Trim a BPE, WordPiece or Unigram"):
        tl.trim(base, ["b"], 1)


def test_a_trimmed_folder_of_an_earlier_version_opens_with_its_map():
    saved = ROOT / "tests" / "fixtures" / "saved"
    base, small = tl.load(saved / "v1" / "bpe"), tl.load(saved / "trimmed-v1")
    assert list(map(base.id_to_token, small.provenance.old_ids)) == list(small.get_vocab())


@pytest.mark.slow
@pytest.mark.parametrize("name", [SMOLLM2, BERT, "llama2"])
def test_a_real_base_keeps_its_splits_and_reads_back_beside_the_models_config(name, tmp_path):
    from transformers import AutoTokenizer

    base = pretrained(name) if "/" in name else real(name)
    test = shared_lines("biomedical/test.txt")[:500]
    small = tl.trim(base, shared_lines("biomedical/train.txt")[:2000], 8000)
    assert total_tokens(small, test) < 1.08 * total_tokens(base, test)
    assert_texts_of_kept_entries_keep_their_split(base, small, test)
    assert unreachable_ids(small) == ()

    folder = small.save(tmp_path / "small")
    (folder / "config.json").write_text(json.dumps({"model_type": base.provenance.model_type or "mistral"}))
    loaded = AutoTokenizer.from_pretrained(folder)
    assert loaded(test, test)["input_ids"] == small.encode_batch(test, test)
    if name == SMOLLM2:
        chat = [{"role": "user", "content": "the"}]
        prompt = loaded.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
        assert [small.provenance.old_ids[one] for one in prompt] == base.encode_chat(chat, add_generation_prompt=True)


@pytest.mark.slow
def test_a_base_that_marks_the_ends_of_words_keeps_every_byte_in_both_places():
    base = tl.load(shared_file("clip"))
    small, text = tl.trim(base, ["a photo of a cat"], 600), "a õ 語 🦩 ж q~"
    assert small.decode(small.encode(text)) == base.decode(base.encode(text))


def test_the_notes_give_the_cost_on_general_english():
    before, after = (total_tokens(one, general_text()) for one in (many_scripts("bpe"), trimmed("bpe")))
    assert f"general English takes {after / before - 1:.0%} more tokens" in trimmed("bpe").provenance.notes[0]


@pytest.mark.parametrize(
    ("file", "language"),
    [("deu_Latn", "German"), ("jpn_Jpan", "Japanese"), ("zho_Hans", "Chinese"), ("est_Latn", None)],
)
def test_a_corpuss_language_is_recognised_only_if_there_is_a_sample_of_it(file, language):
    assert language_of("\n".join(shared_lines(f"flores200/{file}.devtest.txt")).encode()) == language


@pytest.mark.slow
@pytest.mark.parametrize("repo", ["FacebookAI/xlm-roberta-base", "google-bert/bert-base-multilingual-cased"])
def test_a_german_trim_keeps_the_greek_letters_that_are_symbols(repo):
    base, text = pretrained(repo), "Die Faser misst 5 µm, 10µm oder 2 μm, hat 3 kΩ und bindet β-Blocker."
    corpus = [line for line in shared_lines("flores200/deu_Latn.dev.txt") if not set(line) & set("µμΩβ")]
    small = tl.trim(base, corpus, 8000)
    assert small.decode(small.encode(text)) == base.decode(base.encode(text))
    assert small.unknown_id not in small.encode(text)
