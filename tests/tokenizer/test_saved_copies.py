"""What ``AutoTokenizer`` sees of a pretrained tokenizer, before and after it has been through here."""

import copy
import json
import os
import shutil
import subprocess

import pytest

import tokenizer_lib as tl
from tests.support.needs import GPT2, SMOLLM2, T5, missing, pretrained, shared_file
from tests.support.real_tokenizers import real_file, shared_case
from tests.support.stand_in_hub import Repo
from tokenizer_lib.export.formats.native import TransformersFolder
from tokenizer_lib.tokenizer.probes import probe_texts

WHISPER = "openai/whisper-tiny"
CHAT = [{"role": "user", "content": "Hi"}]
ATTRIBUTES = (
    *("special_tokens_map", "added_tokens_decoder", "chat_template", "model_max_length", "model_input_names"),
    *("padding_side", "truncation_side", "clean_up_tokenization_spaces", "_processor_class"),
)


def auto(source):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(source)


def seen(loaded, texts):
    return {
        "class": type(loaded),
        "ids": loaded(texts, verbose=False)["input_ids"],
        "special ids": sorted(loaded.all_special_ids),
        "chat": loaded.chat_template and loaded.apply_chat_template(CHAT, tokenize=False),
        **{name: getattr(loaded, name) for name in ATTRIBUTES},
    }


def config_of(folder):
    return json.loads((folder / "tokenizer_config.json").read_bytes())


@pytest.fixture
def llama(tmp_path):
    """Llama 2 as its first repos have it."""
    folder = tmp_path / "llama"
    folder.mkdir()
    shutil.copyfile(real_file("llama2"), folder / "tokenizer.model")
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "LlamaTokenizer"}')
    return folder


def source_named(name):
    if name in (WHISPER, T5, GPT2):
        pretrained(name)  # skips without the Hub
        return name
    return {"qwen3": real_file, "clip": shared_file}.get(name, shared_case)(name)


@pytest.mark.parametrize(
    ("name", "special_ids"),
    [
        ("two-chat-templates", 1),
        ("named-specials", 2),
        ("added-beside-json", 1),
        ("config-only-specials", 3),
        ("clip", 2),
        ("qwen3", 14),
        (WHISPER, 107),
        (T5, 103),
        (GPT2, 1),
    ],
)
@pytest.mark.slow
def test_autotokenizer_sees_no_difference_between_the_source_and_the_saved_copy(name, special_ids, tmp_path):
    source = source_named(name)
    tokenizer = tl.load(source)
    texts = [*probe_texts(tokenizer), "covid red <turn>"]
    folder = tokenizer.save(tmp_path / "saved")
    copy = seen(auto(folder), texts)
    assert copy == seen(auto(source), texts)
    assert (copy["ids"], len(copy["special ids"])) == (tokenizer.encode_batch(texts), special_ids)
    assert config_of(folder)["tokenizer_class"] != "TokenizersBackend"


def test_tokens_declared_beside_the_main_file_get_their_ids():
    assert tl.load(shared_case("added-beside-json")).encode("covid") == [60]
    configured = tl.load(shared_case("config-only-specials"))
    assert (configured.encode("red <turn>"), configured.pad_token) == ([5, 61], "<filler>")


def test_tokens_declared_beside_a_sentencepiece_model_get_their_ids(tmp_path):
    tokenizer = tl.load(shared_case("added-tokens-json"))
    assert (tokenizer.vocab_size, tokenizer.encode("a<|done|>", add_special_tokens=False)[-1]) == (502, 501)
    assert tl.export_tokenizer(tokenizer, "json", tmp_path / "out", texts=["a <|turn|> b"]).read_back.rate == 0


def test_every_chat_template_comes_from_the_hub_and_survives_extending(hub, tmp_path):
    source = shared_case("two-chat-templates")
    files = {file.relative_to(source).as_posix(): file.read_bytes() for file in source.rglob("*.*")}
    hub.repos["me/chat"] = Repo(files)
    loaded = auto(tl.extend(tl.load("me/chat"), terms=["zebra"]).save(tmp_path / "saved"))
    assert loaded.chat_template == auto(source).chat_template
    assert loaded.apply_chat_template(CHAT, chat_template="tool_use", tokenize=False) == "tools Hi"


def test_a_named_token_still_fills_its_template_in_a_copy_and_in_a_new_vocabulary(tmp_path):
    source = tl.load(shared_case("named-specials"))
    for name, tokenizer in {"copy": source, "new": tl.train(["Hi there"], like=source)}.items():
        assert auto(tokenizer.save(tmp_path / name)).apply_chat_template(CHAT, tokenize=False) == "<img>Hi"


def test_a_conversion_that_differs_is_said_and_the_original_model_is_kept(llama, tmp_path):
    converted = tl.load(llama)
    assert converted.encode(" Hello", add_special_tokens=False) == [15043]
    assert "give that file itself" in converted.provenance.notes[0]
    folder = converted.save(tmp_path / "saved")
    assert (folder / "tokenizer.model").read_bytes() == real_file("llama2").read_bytes()
    assert json.loads((folder / "workbench.json").read_bytes())["model_encodes"] is False
    assert tl.load(folder).encode(" Hello", add_special_tokens=False) == [15043]
    assert tl.load(folder / "tokenizer.model").encode(" Hello", add_special_tokens=False) == [29871, 15043]
    assert seen(auto(folder), [" Hello"]) == seen(auto(llama), [" Hello"])


def test_an_extension_gets_a_model_of_its_own_in_place_of_the_original(llama, tmp_path):
    import sentencepiece

    grown = tl.extend(tl.load(llama), terms=["ibuprofen"])
    assert not any("tokenizer.model" in note for note in grown.provenance.notes)
    model = sentencepiece.SentencePieceProcessor(str(grown.save(tmp_path / "grown") / "tokenizer.model"))
    assert model.encode("Take ibuprofen 語", add_bos=True) == [
        1,
        *grown.encode("Take ibuprofen 語", add_special_tokens=False),
    ]
    assert model.encode("ibuprofen")[0] >= 32_000


def test_an_extension_says_that_a_model_which_cannot_follow_stays_behind():
    base = copy.copy(pretrained(T5))
    base.copied_files = {"spiece.model": b""}
    grown = tl.extend(base, terms=["ibuprofen"])
    assert any("spiece.model lacks the new tokens" in note for note in grown.provenance.notes)


@pytest.mark.parametrize(("merges_only", "name"), [(True, "GPT2Tokenizer"), (False, "PreTrainedTokenizerFast")])
def test_the_class_is_kept_only_if_it_also_reaches_the_new_tokens(merges_only, name, tmp_path):
    grown = tl.extend(pretrained(GPT2), terms=["acetylcholinesterase"], merges_only=merges_only)
    folder = grown.save(tmp_path / "grown")
    assert config_of(folder)["tokenizer_class"] == name
    assert len(auto(folder).encode(" acetylcholinesterase")) == 1
    assert not (folder / "vocab.json").exists()


def test_a_class_that_gives_other_ids_is_dropped_with_the_reason(tmp_path):
    exported = tl.export_tokenizer(pretrained(SMOLLM2), "transformers", tmp_path / "out", texts=["a"])
    assert (exported.read_back.agrees, exported.read_back.changed_settings) == (True, ())
    assert exported.notes[0].startswith("It is saved as PreTrainedTokenizerFast, since GPT2Tokenizer gives other ids")
    assert tl.load(exported.path).provenance.notes == exported.notes


def test_code_and_paths_are_not_copied_but_other_settings_are(tmp_path):
    folder = shutil.copytree(shared_case("added-beside-json"), tmp_path / "source", copy_function=shutil.copyfile)
    settings = {"tokenizer_class": "OwnTokenizer", "auto_map": {"AutoTokenizer": ["own.OwnTokenizer", None]}}
    settings |= {"name_or_path": "/home/me/model", "processor_class": "OwnProcessor", "own_setting": [1]}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    exported = tl.export_tokenizer(tl.load(folder), "transformers", tmp_path / "out", texts=["a"])
    saved = config_of(exported.path)
    assert saved.keys() & settings.keys() == {"tokenizer_class", "processor_class", "own_setting"}
    assert "OwnTokenizer is not a class of transformers" in exported.notes[0]


def test_under_a_models_class_the_users_roles_are_saved_and_our_guesses_are_not(tmp_path):
    library = tl.load(pretrained(GPT2).library).library
    library.add_special_tokens(["<mask>"])
    library.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "GPT2Tokenizer"}')
    changed = tl.load(tmp_path).with_roles(bos=None, pad="<|endoftext|>")
    loaded = auto(changed.save(tmp_path / "saved"))
    assert (changed.mask_token, loaded.mask_token) == ("<mask>", None)
    assert (loaded.bos_token, loaded.pad_token) == (None, "<|endoftext|>")


def test_the_read_back_notices_lost_settings(tmp_path, monkeypatch):
    whole = TransformersFolder.files
    monkeypatch.setattr(TransformersFolder, "files", lambda *given: whole(*given) | {"tokenizer_config.json": b"{}"})
    exported = tl.export_tokenizer(
        tl.load(shared_case("named-specials")), "transformers", tmp_path / "out", texts=["a"]
    )
    assert "differs from the source in unk_token, image_token and chat templates" in exported.read_back.summary


READ_UNDER_4 = """
import json, sys, transformers
loaded = [transformers.AutoTokenizer.from_pretrained(folder) for folder in sys.argv[1:]]
print(json.dumps([[one.encode("red <turn>"), sorted(one.all_special_ids), one.chat_template] for one in loaded]))
"""


def test_transformers_4_reads_the_same_special_tokens_and_templates(tmp_path):
    if not (python := os.environ.get("TOKENIZER_WORKBENCH_TEST_TRANSFORMERS4")):
        missing("needs TOKENIZER_WORKBENCH_TEST_TRANSFORMERS4, the Python that .ci/transformers4 prints")
    sources = [auto(shared_case(name)) for name in ("two-chat-templates", "named-specials", "config-only-specials")]
    folders = [tl.load(source).save(tmp_path / str(number)) for number, source in enumerate(sources)]
    answer = subprocess.run([python, "-c", READ_UNDER_4, *folders], capture_output=True, text=True, check=False)
    assert answer.returncode == 0, answer.stderr
    expected = [[one.encode("red <turn>"), sorted(one.all_special_ids), one.chat_template] for one in sources]
    assert json.loads(answer.stdout) == expected
