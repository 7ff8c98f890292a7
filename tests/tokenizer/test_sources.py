"""Exports, zips, subfolders and objects open, and what does not is named."""

import base64
import json
import shutil

import pytest

import tokenizer_lib as tl
from tests.support.exports import made
from tests.support.needs import shared_file
from tests.support.real_tokenizers import real, shared_case
from tests.support.small import foreign_sentencepiece, prose, small
from tests.support.stand_in_hub import Repo
from tokenizer_lib.analysis.inspect.reachability import unreachable_ids
from tokenizer_lib.workflows.sources import GivenTokenizer, pinned

TEXTS = [*prose()[:20], "Hello Paris café", "x = [1,\n     22]  # 語"]


def bare_ids(tokenizer):
    return tokenizer.encode_batch(TEXTS, add_special_tokens=False)


@pytest.mark.parametrize(
    ("preset", "format"),
    [
        ("gpt4", "tiktoken"),
        ("gpt4", "merges"),
        ("gpt4", "json"),
        ("gpt2", "gpt2"),
        ("translation", "vocab"),
        ("llama", "sentencepiece"),
        ("llama", "transformers"),
    ],
)
def test_every_export_opens_as_a_folder_and_as_a_zip(preset, format, tmp_path):
    folder = tl.export_tokenizer(made(preset), format, tmp_path / "mine", texts=["a"]).path
    flat = shutil.make_archive(tmp_path / "flat", "zip", folder)
    nested = shutil.make_archive(tmp_path / "nested", "zip", tmp_path, "mine")
    for source in (folder, flat, nested):
        assert bare_ids(tl.load(source)) == bare_ids(made(preset))
    assert tl.load(flat).name == "flat"


@pytest.mark.parametrize(
    ("preset", "format", "guess"), [("bert", "vocab", "uncased BERT"), ("gpt2", "merges", "GPT-2")]
)
def test_a_vocabulary_alone_gets_the_usual_pipeline_and_says_so(preset, format, guess, tmp_path):
    folder = tl.export_tokenizer(made(preset), format, tmp_path / "mine", texts=["a"]).path
    (folder / "tokenizer_pipeline.json").unlink()
    tokenizer = tl.load(min(folder.iterdir()))
    assert tokenizer.encode_batch(TEXTS) == made(preset).encode_batch(TEXTS)
    assert f"The pipeline of {guess} is a guess" in tokenizer.provenance.notes[0]


def test_a_zip_of_two_tokenizers_is_refused_with_their_names(tmp_path):
    for kind in ("bpe", "wordpiece"):
        small(kind).save(tmp_path / "both" / kind)
    with pytest.raises(tl.TokenizerError, match="several tokenizers: bpe and wordpiece"):
        tl.load(shutil.make_archive(tmp_path / "both", "zip", tmp_path / "both"))


def test_the_objects_of_three_libraries_open_and_stay_as_they_are():
    import tiktoken
    from transformers import AutoTokenizer

    theirs = AutoTokenizer.from_pretrained(shared_case("named-specials"))
    theirs.add_tokens(["covid"])
    ours = tl.load(theirs)
    assert (ours.encode("<img> covid"), ours.config["image_token"]) == (theirs.encode("<img> covid"), "<img>")

    library = theirs.backend_tokenizer
    library.enable_padding(length=8)
    assert (tl.load(library).encode("covid"), library.padding["length"]) == ([61], 8)
    assert tl.train(prose(), like=library, vocab_size=300).kind == "wordpiece"

    ranks = {bytes([byte]): byte for byte in range(256)} | {b"ab": 256}
    encoding = tiktoken.Encoding("tiny", pat_str=r"\S+|\s+", mergeable_ranks=ranks, special_tokens={"<e>": 300})
    assert tl.load(encoding).encode("ab c<e>") == encoding.encode("ab c<e>", allowed_special="all")


def test_a_local_subfolder_opens_by_its_name_or_as_the_only_tokenizer():
    repo = shared_case("pipeline-repo")
    assert tl.load(repo, subfolder="tokenizer").vocab_size == tl.load(repo).vocab_size == 60
    with pytest.raises(tl.TokenizerError, match="has no folder unet"):
        tl.load(repo, subfolder="unet")


def test_a_subfolder_on_the_hub_is_never_taken_for_the_root(hub):
    inner, outer = (small(kind).library.to_str().encode() for kind in ("wordpiece", "bpe"))
    files = {"tokenizer/tokenizer.json": inner, "unet/config.json": b"{}"}
    hub.repos = {"me/both": Repo(files | {"tokenizer.json": outer}), "me/pipeline": Repo(files)}
    page = f"{hub.url}/me/both"
    assert tl.load("me/both").kind == "bpe"
    assert tl.load(f"{page}/tree/main/tokenizer").kind == "wordpiece"
    assert tl.load(f"{page}/blob/main/tokenizer/tokenizer.json").kind == "wordpiece"
    tokenizer = tl.load("me/both", subfolder="tokenizer")
    assert tl.load(pinned(tokenizer, GivenTokenizer.of(tokenizer)).argument).kind == tokenizer.kind == "wordpiece"
    assert tl.extend(tokenizer, terms=["zebra"]).provenance.base["hub_subfolder"] == "tokenizer"
    with pytest.raises(tl.HubError, match="tree/main/unet holds no tokenizer"):
        tl.load(f"{page}/tree/main/unet")
    with pytest.raises(tl.HubError, match=r"as in hf\.co/me/pipeline/tree/main/tokenizer"):
        tl.load("me/pipeline")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"source.spm": b"", "vocab.json": b"{}", "config.json": b'{"model_type": "marian"}'}, "a Marian tokenizer"),
        ({"tokenizer_config.json": b'{"tokenizer_class": "ByT5Tokenizer"}'}, "like ByT5's"),
    ],
)
def test_a_format_that_is_not_opened_is_named_in_a_folder_and_on_the_hub(hub, tmp_path, files, message):
    hub.repos["me/other"] = Repo(files)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for source in (tmp_path, "me/other"):
        with pytest.raises(tl.WorkbenchError, match=message) as caught:
            tl.load(source)
        assert "damaged" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"#version: 0.2\nt h\nth e</w>\n", "subword-nmt"),
        (b"t h 905\nth e</w> 700\n", "fastBPE"),
        ("<unk>\t0\n<s>\t0\n▁t\t-0\n".encode(), "list of pieces"),
        (b'\x10\0\0\0\0\0\0\0{"__metadata__"', "weights"),
        (b"", "is empty"),
        (b'{"name": "notes"}', "JSON, but not a tokenizer"),
    ],
)
def test_a_file_of_another_format_is_named(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(tl.TokenizerError, match=message):
        tl.load(tmp_path / "file")


def test_a_mistyped_folder_is_not_reported_as_the_hubs_refusal(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(tl.HubError, match=r"^There is no file or folder out/mine here\. The Hub has no repo"):
        tl.load("out/mine")
    (tmp_path / "out").mkdir()
    with pytest.raises(tl.TokenizerError, match=r"^There is no file or folder out/mine\. Check the name"):
        tl.load("out/mine")


def test_a_metaspace_step_of_an_old_version_opens_without_a_prefix():
    assert tl.load(shared_case("old-metaspace.json")).encode("red fox") == [3, 4]


def test_word_end_marks_decode_as_spaces():
    for source, text in ((shared_case("word-end-bpe"), "a cat"), (shared_file("clip"), "a photo of a cat")):
        tokenizer = tl.load(source)
        assert tokenizer.decode(tokenizer.encode(text), skip_special_tokens=True) == text
        assert tokenizer.decode([]) == ""


@pytest.mark.slow
def test_clip_keeps_its_digits_and_reaches_the_entries_that_start_words():
    clip = tl.load(shared_file("clip"))
    assert tl.check(clip).status["digits"] == "pass"
    assert clip.token_to_id("proof") in clip.encode("Proofreading")
    # What is left are single bytes that cannot end a word, such as a capital letter.
    assert {len(clip.id_to_token(at).removesuffix("</w>")) for at in unreachable_ids(clip)} == {1}


def test_check_names_gaps_and_shared_ids():
    gaps, shared = (tl.load(shared_case("holes") / name) for name in ("tokenizer.json", "added-gap.json"))
    assert (gaps.vocab_size, gaps.highest_id, tl.check(gaps).status["ids"]) == (58, 59, "warn")
    assert "needs 60 embedding rows" in tl.check(gaps).finding["ids"]
    assert tl.check(shared).loc["ids", "finding"].startswith("##y and <tool> share the id 58")
    assert tl.compare([gaps], ["xyz zzz"]).tokens.iloc[0] == 6
    assert min(tl.extend(gaps, terms=["zoo"]).provenance.new_token_parts) == 60


@pytest.mark.parametrize(("name", "bos"), [("llama2", "<s>"), ("mistral", "<s>"), ("gemma3", "<bos>")])
@pytest.mark.slow
def test_a_bare_model_that_is_known_gets_its_makers_template_also_once_it_is_extended(name, bos, tmp_path):
    tokenizer = real(name)
    assert (tokenizer.encode(""), tokenizer.provenance.notes) == ([tokenizer.token_to_id(bos)], ())
    (tmp_path / "grown.model").write_bytes(tl.extend(tokenizer, terms=["doxorubicin"]).sentencepiece_model)
    assert tl.load(tmp_path / "grown.model").encode("") == [tokenizer.token_to_id(bos)]


def test_the_template_of_any_other_bare_model_is_called_a_guess_and_can_be_given(tmp_path, cli):
    (tmp_path / "tokenizer.model").write_bytes(small("sentencepiece-bpe").sentencepiece_model)
    assert "is a guess" in cli("show", tmp_path, "--text", "Hello").err
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"add_bos_token": True}))
    for tokenizer in (tl.load(tmp_path), tl.load(tmp_path / "tokenizer.model", template="<s> A")):
        assert (tokenizer.encode(""), tokenizer.provenance.notes) == ([1], ())


@pytest.mark.parametrize("model_type", [None, "unigram"])
def test_a_user_defined_symbol_is_not_normalised_in_an_export(model_type, tmp_path):
    from transformers import AutoTokenizer

    if model_type:
        file = foreign_sentencepiece(tmp_path, model_type=model_type, user_defined_symbols=["\n", "\n\n", "²"])
    else:
        file = shared_case("user-symbols.model")
    tokenizer, texts = tl.load(file), ["the\ncat", "the \n\n\n cat x²"]
    assert tokenizer.token_to_id("\n") in tokenizer.encode("the\ncat")
    assert AutoTokenizer.from_pretrained(tokenizer.save(tmp_path / "out"))(texts).input_ids == tokenizer.encode_batch(
        texts
    )


@pytest.mark.parametrize("kind", ["char-bpe", "unigram", "sentencepiece-bpe", "sentencepiece-unigram"])
def test_check_tells_of_the_space_that_follows_a_control_id(kind):
    tokenizer = small(kind)
    assert tokenizer.decode(tokenizer.encode("one</s>two", add_special_tokens=False)) == "one</s> two"
    spelt = tokenizer.encode("one</s>two", add_special_tokens=False, special_as_text=True)
    assert tokenizer.decode(spelt) == "one</s>two"
    assert "comes back with a space after it" in tl.check(tokenizer).finding["special-token text"]


def test_a_lone_rank_file_of_any_name_takes_the_config_beside_it(hub, tmp_path):
    files = {
        "own.tiktoken": b"".join(b"%s %d\n" % (base64.b64encode(bytes([byte])), byte) for byte in range(256)),
        "tokenizer_config.json": b'{"added_tokens_decoder": {"300": {"content": "<|end|>", "special": true}}}',
    }
    hub.repos["me/ranks"] = Repo(files)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for source in (tmp_path, tmp_path / "own.tiktoken", "me/ranks", "me/ranks"):
        assert tl.load(source).encode("a<|end|>") == [97, 300]
    assert sum(one.method == "GET" and one.path.endswith(".tiktoken") for one in hub.requests) == 1
