"""Opening the tokenizer of a GGUF file. The small files are written by the ``gguf`` package."""

import json

import gguf
import numpy as np
import pytest

import tokenizer_lib as tl
from tests.support.llama import llama_ids, llama_rows, llama_source
from tests.support.needs import SHARED_DATA, shared_lines
from tests.support.stand_in_hub import Repo
from tokenizer_lib import settings
from tokenizer_lib.tokenizer.gguf_names import WORD_RULES
from tokenizer_lib.tokenizer.probes import PROBES
from tokenizer_lib.words.byte_alphabet import BYTE_ALPHABET

TEMPLATE = "{% for message in messages %}<|user|>{{ message.content }}{% endfor %}"
PIECES = [*BYTE_ALPHABET, "12", "ab", "<|user|>", "<|end|>", "<think>", "[PAD261]"]
TWELVE, AB, USER, END, THINK = range(256, 261)
# We follow later source than build 9222, which lacks these or gives them another rule.
NEWER_NAMES = {"glm4", "glm5", "mellum2", "pixtral"}


def written(path, pre="qwen2", model="gpt2", weights=32, pieces=PIECES):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model(model)
    writer.add_tokenizer_pre(pre)
    writer.add_token_list(pieces)
    writer.add_token_types([1] * 258 + [3, 3, 4, 5])
    writer.add_token_merges(["1 2", "a b", "x y"])
    writer.add_eos_token_id(END)
    writer.add_chat_template([{"name": "default", "template": TEMPLATE}, {"name": "rag", "template": "{{ 1 }}"}])
    writer.add_tensor("token_embd.weight", np.zeros(weights // 4, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def test_special_tokens_and_chat_templates_come_along_and_spare_rows_do_not(tmp_path):
    tokenizer = tl.load(written(tmp_path / "model.gguf"))
    assert (tokenizer.name, tokenizer.vocab_size, tokenizer.provenance.notes) == ("model", 261, ())
    assert tokenizer.special_tokens == {"<|user|>": USER, "<|end|>": END}
    assert tokenizer.roles.assigned() == {"eos": "<|end|>"}
    assert tokenizer.encode_chat([{"role": "user", "content": "ab<think>"}]) == [USER, AB, THINK]
    assert [template["name"] for template in tokenizer.config["chat_template"]] == ["rag", "default"]
    assert tokenizer.decode([USER, AB, THINK], skip_special_tokens=True) == "ab<think>"


def test_the_name_chooses_the_pattern(tmp_path):
    assert tl.load(written(tmp_path / "threes.gguf", "dbrx")).encode("12") == [TWELVE]
    assert len(tl.load(written(tmp_path / "single.gguf", "qwen2")).encode("12")) == 2


def test_an_unknown_name_is_refused_until_a_pattern_is_given(tmp_path):
    path = written(tmp_path / "model.gguf", "next-year")
    with pytest.raises(tl.TokenizerError, match=r"'next-year', which is not known here.* as pattern"):
        tl.load(path)
    assert tl.load(path, pattern="gpt4").encode("12ab") == [TWELVE, AB]
    assert len(tl.load(path, pattern=r"\d|\D+").encode("12ab")) == 3


@pytest.mark.parametrize(("pre", "said"), [("", "names no pattern"), ("gpt-4o", "only approximates")])
def test_a_name_that_may_give_other_ids_is_said(tmp_path, pre, said):
    (note,) = tl.load(written(tmp_path / "model.gguf", pre)).provenance.opening_notes
    assert said in note


def test_an_entry_that_is_not_text_keeps_its_id_and_is_counted(tmp_path):
    tokenizer = tl.load(written(tmp_path / "model.gguf", pieces=[*PIECES[:TWELVE], b"\xff", *PIECES[AB:]]))
    assert tokenizer.encode("ab") == [AB]
    assert "1 entry is empty, repeated or not UTF-8" in tokenizer.provenance.notes[0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda whole: whole[:500], "cut off"),
        (lambda whole: b"<html>" + whole, "does not start as a GGUF"),
        (lambda whole: whole[:4] + b"\0\0\0\3" + whole[8:], "big-endian"),
        (lambda whole: whole[:24] + b"\xff" * 8 + whole[32:], "damaged"),
        (lambda whole: whole[:8] + bytes(16), "without a tokenizer"),
        (lambda whole: whole.replace(b"gpt2", b"rwkv"), "type 'rwkv'"),
    ],
)
def test_a_file_that_cannot_be_opened_says_why(tmp_path, spoil, message):
    path = written(tmp_path / "model.gguf")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(tl.TokenizerError, match=message):
        tl.load(path)


def test_the_weights_are_not_needed(tmp_path):
    path = written(tmp_path / "model.gguf", weights=4096)
    path.write_bytes(path.read_bytes()[:-4096])
    assert tl.load(path).encode("ab") == [AB]


def test_a_folder_of_one_models_files_opens_and_one_of_several_models_is_refused(tmp_path):
    for name in ("m-Q4_K_M-00001-of-00002.gguf", "m.BF16.gguf", "m-UD-IQ2_XXS.gguf"):
        written(tmp_path / name)
    for name in ("a-mmproj-f16.gguf", "m-Q4_K_M-00002-of-00002.gguf"):
        (tmp_path / name).write_bytes(b"no tokenizer")
    assert tl.load(tmp_path).encode("ab") == [AB]
    written(tmp_path / "other-Q4_0.gguf")
    with pytest.raises(tl.TokenizerError, match="several models"):
        tl.load(tmp_path)


@pytest.mark.parametrize("hosted", [False, True])
def test_on_the_hub_only_the_start_is_read_and_only_once(hub, tmp_path, monkeypatch, hosted):
    content = written(tmp_path / "model.gguf", weights=10 << 20).read_bytes()
    hub.repos["me/m-GGUF"] = Repo({"README.md": b"", "m-Q4_0.gguf": content})
    if hosted:
        monkeypatch.setenv(f"{settings.PREFIX}HOSTED", "1")
        monkeypatch.setenv(f"{settings.PREFIX}UPLOAD_BYTES", "1000000")
        assert settings.current().limits.upload_bytes < len(content)
    for _ in range(2):
        tokenizer = tl.load("me/m-GGUF")
        assert tokenizer.encode_chat([{"role": "user", "content": "ab"}]) == [USER, AB]
    (read,) = [one for one in hub.requests if one.method == "GET" and one.path.endswith(".gguf")]
    assert int(read.headers["range"].removeprefix("bytes=0-")) < len(content) / 2
    assert tokenizer.provenance.hub_commit == hub.repos["me/m-GGUF"].commit


def test_an_address_names_one_file_of_a_repo_and_a_change_is_seen(hub, tmp_path, monkeypatch):
    threes, single = (written(tmp_path / "m.gguf", pre).read_bytes() for pre in ("dbrx", "qwen2"))
    hub.repos["me/both"] = repo = Repo({"a.gguf": single, "b.gguf": threes})
    hub.repos["me/large"] = Repo({"Q4_K_M/m-00001-of-00002.gguf": threes, "Q4_K_M/m-00002-of-00002.gguf": b""})
    monkeypatch.chdir(tmp_path)
    with pytest.raises(tl.TokenizerError, match=r"several models, such as a\.gguf and b\.gguf"):
        tl.load("me/both")
    with pytest.raises(tl.HubError, match=r"no file c\.gguf"):
        tl.load("hf.co/me/both/blob/main/c.gguf")
    named = tl.load("hf.co/me/both/blob/main/b.gguf")
    for tokenizer in (
        named,
        tl.load(named.provenance.hub_name()),
        tl.load("b.gguf", repo="me/both"),
        tl.load("me/large"),
    ):
        assert tokenizer.encode("12") == [TWELVE]
    assert not (tmp_path / "b.gguf").exists()
    repo.files["b.gguf"] = single
    assert len(tl.load("hf.co/me/both/resolve/main/b.gguf").encode("12")) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["llama-spm", "gpt-neox", "falcon", "deepseek-coder", "phi-3", "gemma-4", "nomic-bert-moe"],
)
def test_llama_cpps_own_vocabularies_give_its_ids(name):
    path = llama_source(f"models/ggml-vocab-{name}.gguf")
    tokenizer = tl.load(path)
    texts = [text for text in PROBES.values() if "\0" not in text]  # llama-tokenize ends its input there
    for file in sorted(SHARED_DATA.glob("flores200/*.devtest.txt")):
        texts += shared_lines(f"flores200/{file.name}")[:30]
    assert tokenizer.encode_batch(texts, add_special_tokens=False) == llama_rows(path, texts, tokenizer.roles.eos)
    marked = f"a {tokenizer.id_to_token(max(tokenizer.added_tokens))}\nb"
    assert tokenizer.encode(marked) == llama_ids(path, marked, bos=True)


@pytest.mark.slow
def test_a_wordpiece_vocabulary_gives_llama_cpps_published_ids():
    path = llama_source("models/ggml-vocab-bert-bge.gguf")
    texts = path.with_suffix(".gguf.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")[:-1]
    expected = [[101, *map(int, line.split()), 102] for line in path.with_suffix(".gguf.out").read_text().splitlines()]
    assert tl.load(path).encode_batch(texts) == expected


@pytest.mark.slow
def test_every_name_cuts_words_and_sets_flags_as_in_llama_cpp(tmp_path):
    """The merges run over whole texts, so a cut that differs shows. No merge makes " zzz"."""
    # That build also takes ~ for no symbol, and U+2028 for no part of a range of characters.
    texts = [text.replace("~", "") for text in PROBES.values() if "\0" not in text and "\u2028" not in text]
    texts.append("We'LL pay 1234567, don't zzz")
    learnt = tl.train(texts * 3, pattern=r"[\s\S]+", vocab_size=1500, min_documents=1)
    merges = [
        " ".join(pair) for pair in json.loads(learnt.library.to_str())["model"]["merges"] if "z" not in "".join(pair)
    ]
    pieces = [piece for piece in learnt.get_vocab() if piece != "Ġzzz"] + ["Ġzzz"]
    for name in sorted(WORD_RULES.keys() - NEWER_NAMES):
        writer = gguf.GGUFWriter(path := tmp_path / f"{name}.gguf", "llama")
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(name)
        writer.add_token_list(pieces)
        writer.add_token_types([3] + [1] * (len(pieces) - 1))
        writer.add_token_merges(merges)
        writer.add_bos_token_id(0)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.close()
        text = "<|endoftext|>".join(text for text in texts if text.isascii() or not WORD_RULES[name].approximate)
        assert tl.load(path).encode(text) == llama_ids(path, text, bos=True), name
