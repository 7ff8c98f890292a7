import json

import pytest
from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models, pre_tokenizers

import tokenizer_lib as tl
from tests.support import extension_bases
from tests.support.exports import made, run_snippet
from tests.support.needs import BERT, GPT2, ROBERTA, T5, pretrained
from tests.support.small import numbered, opened, prose, small
from tokenizer_lib.export import FORMATS, format_choices
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET

TEXTS = [*prose()[:20], "Hello Paris café", "x = [1,\n     22]  # 語"]

# Beside a folder and JSON, which hold everything.
HELD_BY = {
    "bpe": {"tiktoken", "gguf", "merges", "gpt2"},
    "char-bpe": {"gguf"},
    "wordpiece": {"vocab"},
    "unigram": set(),
    "sentencepiece-bpe": {"sentencepiece", "gguf"},
    "sentencepiece-unigram": {"sentencepiece"},
    "gpt2": {"tiktoken", "gguf", "merges", "gpt2"},
    "gpt4": {"tiktoken", "gguf", "merges"},
    "bert": {"gguf", "vocab", "bert"},
    "albert": set(),
    "llama": {"sentencepiece"},
    "translation": {"vocab"},
    "domain": {"merges"},
}


def export(tokenizer, format, folder, texts=TEXTS):
    return tl.export_tokenizer(tokenizer, format, folder / format, texts=texts)


def able(tokenizer):
    return {choice.name for choice in format_choices(tokenizer) if not choice.refusal} - {"transformers", "json"}


@pytest.mark.parametrize("name", HELD_BY)
def test_every_pair_of_tokenizer_and_format_keeps_the_ids_or_is_refused(name, tmp_path):
    tokenizer = made(name)
    for format, form in FORMATS.items():
        if format in {"transformers", "json", *HELD_BY[name]}:
            exported = export(tokenizer, format, tmp_path)
            twin = tokenizer.sentencepiece_model and format != "sentencepiece"
            is_known = format == "gguf" and name == "bert"  # llama.cpp strips accents in its own way
            assert exported.read_back.agrees or is_known or (twin and exported.read_back.differing_probes < 5)
            expected = tokenizer.encode("Hello world", add_special_tokens=form.holds_template)
            assert format == "gguf" or run_snippet(exported.snippet)["ids"] == expected  # whose snippet is a command
            assert sorted(exported.files) == sorted(file.name for file in exported.path.iterdir())
        else:
            with pytest.raises(tl.TokenizerError, match=rf"as {format}\. .+\. It can be exported as transformers"):
                export(tokenizer, format, tmp_path)
            assert not (tmp_path / format).exists()


@pytest.mark.parametrize(
    ("repo", "formats"),
    [(GPT2, {"tiktoken", "merges", "gpt2"}), (BERT, {"vocab", "bert"}), (ROBERTA, {"merges", "gpt2", "roberta"})],
)
@pytest.mark.slow
def test_pretrained_tokenizers_export_with_their_ids(repo, formats, tmp_path):
    assert able(pretrained(repo)) == {*formats, "gguf"}
    for format in formats:
        assert export(pretrained(repo), format, tmp_path).read_back.agrees


def test_t5_exports_as_a_folder_with_its_sentinels(tmp_path):
    assert able(pretrained(T5)) == {"gguf"}
    assert export(pretrained(T5), "transformers", tmp_path, ["a <extra_id_7> b"]).read_back.agrees


@pytest.mark.parametrize(("preset", "name"), [("bert", "BertTokenizer"), ("gpt2", "GPT2Tokenizer")])
def test_a_preset_loads_under_its_own_class_and_back_here(preset, name, tmp_path):
    from transformers import AutoTokenizer

    folder = export(made(preset), preset, tmp_path).path
    loaded = AutoTokenizer.from_pretrained(folder)
    assert (type(loaded).__name__, len(loaded)) == (name, made(preset).vocab_size)
    assert loaded(TEXTS)["input_ids"] == made(preset).encode_batch(TEXTS) == tl.load(folder).encode_batch(TEXTS)


def test_a_cased_tokenizer_stays_cased_under_berts_class(tmp_path):
    assert export(small("wordpiece", bert_cleanup=True), "bert", tmp_path).read_back.agrees


def test_robertas_class_takes_its_template_without_normalisation(tmp_path):
    cased = tl.train(prose(), preset="domain", vocab_size=500, lowercase=False, strip_accents=False, unicode_form=None)
    assert export(cased, "roberta", tmp_path).read_back.agrees


def test_alberts_class_is_written_where_texts_agree_and_refused_where_it_would_squeeze_them(tmp_path):
    specials = ("<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]")
    tokenizer = tl.train(prose(), preset="albert", vocab_size=400, special_tokens=specials, byte_fallback=False)
    with pytest.raises(tl.TokenizerError, match=r"other ids on 1 of 1 text .*For example, ' ' gives \[\]"):
        export(tokenizer, "albert", tmp_path, ["if a:\n    b"])
    result = export(tokenizer, "albert", tmp_path, [" ".join(text.split()) for text in prose()[:20]]).read_back
    assert result.differing_texts == 0 < result.differing_probes


@pytest.mark.parametrize("splitting", ["gpt2", "gpt4", "whitespace"])
@pytest.mark.parametrize("split_digits", [False, True])
def test_every_word_splitting_becomes_one_tiktoken_pattern(splitting, split_digits, tmp_path):
    numbers = [f"a{number}  {number}.5 x²½\n{number}" for number in range(0, 9000, 77)]
    tokenizer = tl.train([*prose()[:50], *numbers], vocab_size=500, splitting=splitting, split_digits=split_digits)
    assert export(tokenizer, "tiktoken", tmp_path, numbers).read_back.agrees
    assert export(tokenizer, "merges", tmp_path, numbers).read_back.agrees


def test_the_ranks_are_a_file_that_tiktokens_own_loader_reads(tmp_path, monkeypatch):
    from tiktoken.load import load_tiktoken_bpe

    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    tokenizer = made("gpt4")
    folder = export(tokenizer, "tiktoken", tmp_path).path
    ranks = load_tiktoken_bpe(str(folder / "tokenizer.tiktoken"))
    assert ranks == {tokenizer.token_bytes(token_id): token_id for token_id in range(5, tokenizer.vocab_size)}
    assert json.loads((folder / "tiktoken.json").read_bytes())["special_tokens"] == tokenizer.special_tokens


def byte_level(folder, pieces, merges, *, alphabet=BYTE_ALPHABET, ignore_merges=False):
    library = LibraryTokenizer(models.BPE(numbered(*alphabet, *pieces), merges, ignore_merges=ignore_merges))
    library.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return opened(library, folder)


@pytest.mark.parametrize("format", ["tiktoken", "merges", "gpt2"])
def test_whole_word_entries_are_refused_with_the_merges_only_fix(format, tmp_path):
    tokenizer = byte_level(tmp_path, ["ab", "abc"], [("a", "b")], ignore_merges=True)
    with pytest.raises(tl.TokenizerError, match=r"1 whole-word entry without a merge, such as 'abc'.*merges_only=True"):
        export(tokenizer, format, tmp_path)


def test_tiktoken_holds_a_whole_word_entry_that_no_two_entries_spell(tmp_path):
    tokenizer = byte_level(tmp_path, ["ab", "abcd"], [("a", "b")], ignore_merges=True)
    assert export(tokenizer, "tiktoken", tmp_path, ["abcd", "abcde", "x abcd"]).read_back.agrees


def test_vocabularies_that_a_format_would_misread_are_refused(tmp_path):
    header = ["#v", "#ve", "#ver", "#vers", "#versi", "#versio", "#version", "#versions"]
    for tokenizer, format, reason in [
        (byte_level(tmp_path, ["ab", "bc"], [("b", "c"), ("a", "b")]), "tiktoken", "another order"),
        (byte_level(tmp_path, [], [], alphabet=BYTE_ALPHABET[2:]), "tiktoken", "lacks 2 bytes"),
        (byte_level(tmp_path, header, [(piece[:-1], piece[-1]) for piece in header]), "merges", "as its header"),
        (small("wordpiece", special_tokens=("[UNK]",)), "sentencepiece", "train a sentencepiece-bpe"),
    ]:
        with pytest.raises(tl.TokenizerError, match=reason):
            export(tokenizer, format, tmp_path)


@pytest.mark.parametrize("merges_only", [False, True])
@pytest.mark.parametrize("kind", extension_bases.TRAINED_KINDS)
def test_an_extended_tokenizer_exports_rightly_or_names_merges_only(kind, merges_only, tmp_path):
    base, notes = extension_bases.small_base(kind), extension_bases.notes()
    extended = tl.extend(base, notes, new_tokens=20, merges_only=merges_only)
    for choice in format_choices(extended):
        if choice.refusal is None:
            assert export(extended, choice.name, tmp_path, notes[:50]).read_back.differing_texts == 0
        elif choice.name in able(base):
            assert not merges_only
            assert "merges_only=True" in choice.refusal


@pytest.mark.parametrize("format", ["transformers", "tiktoken", "merges"])
def test_odd_names_stay_text_in_the_snippet(format, tmp_path):
    odd = "\"'\\{x}" + '");raise(SystemExit)#'
    tokenizer = small("bpe", special_tokens=(odd,)).replace(name=odd + "\n")
    exported = tl.export_tokenizer(tokenizer, format, tmp_path / 'it\'s "here" é', texts=[f"a{odd}b"])
    assert exported.read_back.agrees
    assert run_snippet(exported.snippet)["ids"] == tokenizer.encode("Hello world")


@pytest.mark.parametrize(
    ("tried", "name"), [("albert", "albert"), ("domain", "roberta"), ("gpt4", "gpt2"), ("translation", "bert")]
)
def test_a_class_that_refuses_a_preset_names_one_that_fits(tried, name, tmp_path):
    with pytest.raises(tl.TokenizerError, match="For one that fits") as refusal:
        tl.export_tokenizer(tl.train(prose(), preset=tried, vocab_size=400), name, tmp_path / "first")
    (fix,) = refusal.value.settings
    fitting = tl.train(prose(), **{fix.name: fix.value}, vocab_size=400)
    assert tl.export_tokenizer(fitting, name, tmp_path / "second").read_back.agrees
