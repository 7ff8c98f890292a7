from itertools import groupby

import pytest
from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import decoders, models, pre_tokenizers

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, ROBERTA, SMOLLM2, T5, pretrained
from tests.support.real_tokenizers import real
from tests.support.small import foreign_sentencepiece
from tests.support.training import learnt_pieces, manual, round_trip, same_files, trained
from tokenizer_lib.training.counts import cutting_of
from tokenizer_lib.training.starting_recipe import recipe_like


def wrapping(tokenizer):
    """The tokens and type ids that a pair of texts gets, with one entry for each text."""
    pair = tokenizer.library.encode("the", "the")
    rows = zip(pair.tokens, pair.type_ids, pair.special_tokens_mask, strict=True)
    parts = ((token if special else None, type_id) for token, type_id, special in rows)
    return [part for part, run in groupby(parts) for _ in (run if part[0] else [part])]


@pytest.fixture
def llama_like(tmp_path):
    """A bare SentencePiece model, whose pipeline has no pre-tokenizer."""
    (tmp_path / "mine.model").write_bytes(trained(kind="sentencepiece-bpe").sentencepiece_model)
    return tmp_path / "mine.model"


@pytest.mark.parametrize("repo", [GPT2, BERT, ROBERTA, T5, SMOLLM2])
def test_a_new_vocabulary_keeps_the_pipeline_and_the_special_tokens(repo):
    source = pretrained(repo)
    mine = tl.train(manual(), like=source, vocab_size=700)
    assert (mine.kind, mine.vocab_size, mine.roles) == (source.kind, 700, source.roles)
    assert mine.config.items() <= source.config.items()
    assert mine.config.get("chat_template") == source.config.get("chat_template")
    assert "tokenizer_class" not in mine.config
    assert list(mine.special_tokens) == list(source.special_tokens)
    assert cutting_of(mine.library) == cutting_of(source.library)
    assert wrapping(mine) == wrapping(source)
    assert round_trip(mine, "The  class, it is") == round_trip(source, "The  class, it is")


def test_the_mask_token_still_takes_the_space_before_it():
    mine = tl.train(manual(), like=pretrained(ROBERTA), vocab_size=700)
    assert list(map(mine.id_to_token, mine.encode("a <mask>"))) == ["<s>", "a", "<mask>", "</s>"]


def test_the_saved_recipe_repeats_the_run_without_the_source(llama_like, tmp_path):
    first = tl.train(manual(), like=llama_like, engine="workbench", vocab_size=500)
    folder = first.save(tmp_path / "first")
    llama_like.unlink()
    assert str(tmp_path) not in (folder / "workbench.json").read_text()
    counts = tl.count_words(manual(), tl.Recipe.load(folder))
    assert same_files(tl.train(counts, recipe=folder), first)


@pytest.mark.parametrize("engine", ["workbench", "tokenizers"])
@pytest.mark.parametrize("kind", ["char-bpe", "unigram"])
def test_a_pipeline_that_cuts_no_words_still_learns_within_them(llama_like, kind, engine):
    mine = tl.train(manual(8000), like=llama_like, kind=kind, engine=engine, vocab_size=500)
    assert mine.library.pre_tokenizer is None
    assert "▁the" in mine.get_vocab()
    assert not any("▁" in piece.lstrip("▁") for piece in learnt_pieces(mine))
    assert round_trip(mine, "  the ☃") == "  the ☃"


def test_entries_that_mark_the_end_of_a_word_keep_all_characters_within_the_size():
    clip_like = LibraryTokenizer(models.BPE({"a": 0, "a</w>": 1}, [], end_of_word_suffix="</w>"))
    cuts = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)]
    clip_like.pre_tokenizer = pre_tokenizers.Sequence(cuts)
    clip_like.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Replace("</w>", " ")])
    mine = tl.train(manual(), like=tl.Tokenizer(clip_like), vocab_size=700)
    assert (mine.vocab_size, mine.provenance.engine) == (700, "tokenizers")
    assert "the</w>" in mine.get_vocab()
    assert round_trip(mine, "the ☃ café") == "the ☃ café "


def test_a_borrowed_pipeline_is_open_to_changes():
    lines = [*manual(), *["2024"] * 50]
    changes = {"vocab_size": 800, "lowercase": True, "split_digits": True, "byte_fallback": True}
    mine = tl.train(lines, like=pretrained(T5), **changes)
    assert round_trip(mine, "The ☃") == "the ☃"
    assert mine.library.encode("2024").tokens == ["▁", "2", "0", "2", "4", "</s>"]


def test_like_llamas_model_it_follows_llamas_trainer_settings(tmp_path):
    mine = tl.train(
        [*manual(), *[f"In 1994, however, it grew {number}." for number in range(200)]],
        like=real("llama2"),
        vocab_size=1200,
    )
    assert "▁however" in mine.get_vocab()
    assert not {"▁1994", "94", "▁however,"} & mine.get_vocab().keys()
    assert tl.export_tokenizer(mine, "sentencepiece", tmp_path / "mine.model").read_back.agrees


@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
def test_a_models_user_defined_symbols_and_its_treatment_of_text_come_along(model_type, tmp_path):
    options = {"model_type": model_type, "user_defined_symbols": ["<turn>", "\n"], "add_dummy_prefix": False}
    source = tl.load(foreign_sentencepiece(tmp_path, **options))
    mine = tl.train([*manual(), *["a<turn>the\nend"] * 50], like=source, vocab_size=500)
    pieces = list(map(mine.id_to_token, mine.encode("a<turn>a\n²   the", add_special_tokens=False)))
    assert (mine.vocab_size, pieces) == (500, ["a", "<turn>", "a", "\n", "2", "▁the"])
    assert tl.export_tokenizer(mine, "json", tmp_path / "out", texts=manual()[:50]).read_back.rate < 0.05
    with pytest.raises(tl.RecipeError, match="one table of text changes"):
        tl.train(manual(), like=source, lowercase=True)


def test_one_of_our_own_gives_its_recipe():
    assert recipe_like(trained(preset="llama")) == trained(preset="llama").provenance.recipe


@pytest.mark.parametrize(
    ("changes", "message"), [({"kind": "unigram"}, "Pick bpe"), ({"splitting": "gpt4"}, "its own rule")]
)
def test_a_change_that_the_pipeline_cannot_follow_is_refused(changes, message):
    with pytest.raises(tl.RecipeError, match=message):
        tl.train(["a"], like=pretrained(GPT2), **changes)


def test_a_word_list_is_refused():
    with pytest.raises(tl.RecipeError, match="whole words"):
        tl.train(["a"], like=tl.Tokenizer(LibraryTokenizer(models.WordLevel({"a": 0}, "a"))))


@pytest.mark.parametrize("damage", [{"stages": {"normalizer": {"type": "Nonsense"}}}, {"model": 3}, {"source": None}])
def test_a_damaged_stored_pipeline_is_refused(llama_like, damage):
    saved = recipe_like(llama_like).to_dict()
    with pytest.raises(tl.RecipeError, match="like="):
        tl.Recipe.from_dict(saved | {"like": saved["like"] | damage})


def test_like_a_bare_model_still_learns_from_counts(llama_like):
    by_text = tl.train(manual(), like=llama_like, kind="char-bpe", vocab_size=500)
    counts = tl.count_words(manual(), by_text.provenance.recipe)
    assert tl.train(counts, like=llama_like, vocab_size=500).get_vocab() == by_text.get_vocab()
