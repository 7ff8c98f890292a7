"""A vocabulary alone, as llama.cpp and the ``gguf`` package read it."""

import shlex

import gguf
import pytest

import tokenizer_lib as tl
from tests.support import extension_bases
from tests.support.llama import llama_ids, llama_program, llama_rows, run
from tests.support.needs import shared_lines
from tests.support.real_tokenizers import real
from tests.support.small import prose, small
from tokenizer_lib.export.gguf.fitting import gguf_refusal, nearest_recipe
from tokenizer_lib.export.gguf.vocabulary import vocabulary_file
from tokenizer_lib.recipe import KINDS
from tokenizer_lib.recipe.presets import PRESETS
from tokenizer_lib.tokenizer.probes import PROBES

AWKWARD = [text for text in PROBES.values() if "\0" not in text and text != " "]


def written(tokenizer, folder):
    (folder / "vocab.gguf").write_bytes(vocabulary_file(tokenizer))
    return folder / "vocab.gguf"


def fields(path):
    return {
        key.removeprefix("tokenizer.ggml."): field.contents() for key, field in gguf.GGUFReader(path).fields.items()
    }


def flores(language, part):
    return shared_lines(f"flores200/{language}.{part}.txt")


@pytest.mark.parametrize(
    ("kind", "recipe", "names"),
    [
        ("bpe", {}, ("gpt2", "trillion")),
        ("bpe", {"splitting": "gpt4"}, ("gpt2", "dbrx")),
        ("bpe", {"splitting": "gpt4", "split_digits": True}, ("gpt2", "qwen2")),
        ("char-bpe", {}, ("llama", "default")),
    ],
)
def test_the_name_follows_the_pattern(kind, recipe, names, tmp_path):
    found = fields(written(small(kind, **recipe), tmp_path))
    assert (found["model"], found["pre"]) == names


def test_roles_the_template_and_the_chat_template_are_written(tmp_path):
    tokenizer = tl.train(prose(), preset="chat", vocab_size=400, template="<|endoftext|> A")
    found = fields(written(tokenizer, tmp_path))
    assert found["tokens"][:4] == ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<think>"]
    assert found["token_type"][:8] == [3, 3, 3, 4, 4, 4, 4, 1]
    assert [found[f"{role}_token_id"] for role in ("bos", "eos", "padding")] == [0, 2, 0]
    assert (found["add_bos_token"], found["add_eos_token"]) == (True, False)
    assert found["tokenizer.chat_template"] == tokenizer.config["chat_template"]


@pytest.mark.parametrize(
    ("kind", "recipe", "advice"),
    [
        ("bpe", {"split_digits": True}, "splitting='gpt4'"),
        ("bpe", {"lowercase": True}, "lowercase=False"),
        ("bpe", {"template": "<|endoftext|> <|endoftext|> A"}, "template='A'"),
        ("char-bpe", {"byte_fallback": False}, "byte_fallback=True"),
        ("unigram", {}, "byte_fallback=False"),
    ],
)
def test_a_refusal_gives_the_nearest_recipe_and_writes_nothing(kind, recipe, advice, tmp_path):
    with pytest.raises(tl.TokenizerError, match=rf"train with {advice}\."):
        tl.export_tokenizer(small(kind, **recipe), "gguf", tmp_path / "vocab.gguf")
    assert list(tmp_path.iterdir()) == []


def test_the_command_writes_the_file_that_its_name_asks_for_and_gives_a_line_that_runs(cli, tmp_path):
    out = tmp_path / "my vocab.gguf"
    report = cli("export", small("bpe").save(tmp_path / "mine"), "--out", out, "--json").json
    assert (report["format"], report["files"], report["read_back"]["agrees"]) == ("gguf", [out.name], True)
    program, *words = shlex.split(report["snippet"])
    assert run(llama_program(program), *words, "--ids").strip() == str(small("bpe").encode("Hello world"))


def test_whole_words_take_a_name_that_looks_them_up_or_are_refused(tmp_path):
    def extended(splitting):
        return tl.extend(small("bpe", splitting=splitting), terms=["nephrotoxicity"], merges_only=False)

    assert fields(written(extended("gpt4"), tmp_path))["pre"] == "llama-bpe"
    assert "merges_only=True" in gguf_refusal(extended("gpt2"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "start", [*({"kind": kind} for kind in KINDS), *({"preset": name} for name in PRESETS)], ids=str
)
def test_every_kind_and_preset_or_its_nearest_recipe_has_our_ids_in_llama_cpp(start, tmp_path):
    corpus = [*prose()[:100], *flores("fra_Latn", "dev")[:100]]
    tokenizer = tl.train(corpus, vocab_size=700, **start)
    if gguf_refusal(tokenizer):
        recipe = tokenizer.provenance.recipe
        tokenizer = tl.train(corpus, recipe=recipe.changed(**nearest_recipe(recipe)))
    texts = [*flores("eng_Latn", "devtest")[:200], *flores("fra_Latn", "devtest")[:200]]
    texts += [] if tokenizer.model_type == "WordPiece" else AWKWARD  # whose accents are a known limit
    path = written(tokenizer, tmp_path)
    expected = tokenizer.encode_batch(texts, add_special_tokens=False)
    assert llama_rows(path, texts, tokenizer.roles.eos or tokenizer.roles.sep) == expected
    assert tl.load(path).encode_batch(texts) == tokenizer.encode_batch(texts)


@pytest.mark.slow
def test_hindi_is_sent_to_a_splitting_that_keeps_vowel_signs_and_has_our_ids(tmp_path):
    learnt, held_out = flores("hin_Deva", "dev"), flores("hin_Deva", "devtest")
    by_default = tl.train(learnt, vocab_size=2000)
    assert "train with splitting='qwen35'." in gguf_refusal(by_default)
    tokenizer = tl.train(learnt, vocab_size=2000, splitting="qwen35")
    assert len(tokenizer.encode(" किया")) == 1
    texts = [*held_out, *AWKWARD]
    assert llama_rows(written(tokenizer, tmp_path), texts, "<|endoftext|>") == tokenizer.encode_batch(texts)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["llama2", "cl100k"])
def test_an_extended_pretrained_tokenizer_has_our_ids_in_llama_cpp(name, tmp_path):
    notes = extension_bases.notes()
    tokenizer = tl.extend(real(name), notes, new_tokens=20)
    text = "\n".join([*notes[:50], *AWKWARD])
    assert tokenizer.encode(text) == llama_ids(written(tokenizer, tmp_path), text, bos=True) != real(name).encode(text)
