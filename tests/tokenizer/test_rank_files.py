"""OpenAI's, Meta's and Mistral's files, against tiktoken with the makers' own patterns."""

import base64
import json
import shutil

import pytest
import tiktoken
from hypothesis import given, settings

import tokenizer_lib as tl
from tests.support.needs import SHARED_DATA, shared_file, shared_lines
from tests.support.real_tokenizers import fill_tiktoken_cache, real, real_file, shared_case
from tests.support.small import awkward_text, prose, small
from tokenizer_lib.hub import openai
from tokenizer_lib.hub.names import HubId
from tokenizer_lib.tokenizer.probes import PROBES

LLAMA_3_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+"
    r"|\s+(?!\S)|\s+"
)

# Moonshot's own spelling.
KIMI_PATTERN = (
    r"[\p{Han}]+"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]+"
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]+[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*"
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TIKTOKEN_CACHE_DIR", str(fill_tiktoken_cache(tmp_path_factory.mktemp("tiktoken"))))
        found = {name: tiktoken.get_encoding(f"{name}_base") for name in ("cl100k", "o200k")}
    rows = map(bytes.split, real_file("llama3").read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in rows}
    found["llama3"] = tiktoken.Encoding("llama3", pat_str=LLAMA_3_PATTERN, mergeable_ranks=ranks, special_tokens={})
    # mistral-common runs tiktoken on the first entries, and shifts the ids past its 1,000 special tokens.
    saved = json.loads(real_file("tekken").read_bytes())
    ranks = {base64.b64decode(entry["token_bytes"]): entry["rank"] + 1000 for entry in saved["vocab"][:130_072]}
    pattern = saved["config"]["pattern"]
    found["tekken"] = tiktoken.Encoding("tekken", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return found


@pytest.fixture
def exported(tmp_path):
    """A rank file that nobody knows, with nothing beside it."""
    folder = tl.export_tokenizer(small("bpe", splitting="gpt4"), "tiktoken", tmp_path / "out", texts=["a"]).path
    return (folder / "tokenizer.tiktoken").rename(tmp_path / "mine.tiktoken")


@pytest.mark.parametrize("name", ["cl100k", "o200k", "llama3", "tekken"])
@pytest.mark.slow
def test_the_ids_are_those_of_its_own_library(name, references):
    shared_file("flores200")
    files = sorted(SHARED_DATA.glob("flores200/*.dev.txt"))
    texts = [*PROBES.values(), *(line for file in files for line in shared_lines(f"flores200/{file.name}")[:200])]
    assert len(texts) > 2000
    rows = real(name).encode_batch(texts, add_special_tokens=False)
    assert rows == list(map(references[name].encode_ordinary, texts))
    assert real(name).decode_batch(rows) == texts


@settings(max_examples=300)
@given(awkward_text)
def test_awkward_text_and_special_tokens_get_tiktokens_ids(references, text):
    for name in ("cl100k", "o200k"):
        whole = text + "<|endofprompt|>" + text
        assert real(name).encode(whole) == references[name].encode(whole, allowed_special="all")


@pytest.mark.parametrize(("name", "vectors"), [("llama2", "llama-spm"), ("llama3", "llama-bpe"), ("qwen3", "qwen2")])
def test_all_the_vectors_of_llama_cpp_pass(name, vectors):
    (inputs,) = shared_file("llama-cpp-vectors").glob(f"*{vectors}*.inp")
    texts = inputs.read_bytes().decode().split("\n__ggml_vocab_test__\n")[:-1]
    expected = [list(map(int, line.split())) for line in inputs.with_suffix(".out").read_text().splitlines()]
    assert len(texts) == 46
    assert real(name).encode_batch(texts, add_special_tokens=False) == expected


def test_a_known_file_gets_its_special_tokens_and_template():
    assert real("llama3").encode("Hi<|eot_id|>") == [128000, 13347, 128009]
    assert real("tekken").encode("[INST][/INST]") == [1, 3, 4]
    assert (real("llama3").vocab_size, real("tekken").vocab_size, real("o200k").highest_id) == (128256, 131072, 200018)
    assert real("llama3").provenance.notes == ()
    assert real("tekken").copied_files == {"tekken.json": real_file("tekken").read_bytes()}


@pytest.mark.slow
def test_a_name_of_openais_is_fetched_by_tiktoken_and_converted_once(hub, references):
    tokenizer = tl.load("gpt-4")
    assert (tokenizer.name, tokenizer.provenance.hub_repo) == ("gpt-4", None)
    assert tokenizer.encode("12345 <|endoftext|>") == real("cl100k").encode("12345 <|endoftext|>")
    assert tl.load("cl100k_base").special_tokens == references["cl100k"]._special_tokens
    assert hub.requests == []


@pytest.mark.parametrize(
    ("typed", "encoding"), [("GPT-4o", "o200k_base"), ("p50k_edit", "p50k_edit"), ("gpt2", None), ("gpt-5/mine", None)]
)
def test_a_name_that_the_hub_has_stays_the_hubs(typed, encoding):
    assert openai.encoding_name(HubId(typed)) == encoding


def test_without_a_network_an_openai_name_says_what_to_do(hub, monkeypatch, tmp_path):
    """The stand-in Hub is the proxy here, and it lets nothing through."""
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("https_proxy", hub.url)
    monkeypatch.setenv("no_proxy", "localhost")
    with pytest.raises(tl.HubError, match=r"Cannot download r50k_base from OpenAI.*\.tiktoken file"):
        tl.load("r50k_base")


def test_the_guess_for_an_unknown_file_is_said(exported):
    tokenizer = tl.load(exported)
    assert "its pattern is a guess (gpt4)" in tokenizer.provenance.notes[0]
    assert "It has no special tokens" in tokenizer.provenance.notes[0]
    assert tokenizer.encode_batch(prose()) == small("bpe", splitting="gpt4").encode_batch(prose())


def test_the_user_can_give_a_pattern_in_tiktokens_own_dialect_and_special_tokens(exported):
    pattern = r"\p{L}++|\p{N}{1,3}+|\s++$|[$]|[^\p{L}\p{N}]"
    tokenizer = tl.load(exported, pattern=pattern, special_tokens=["<|end|>"])
    cut = [word for word, _ in tokenizer.library.pre_tokenizer.pre_tokenize_str("12345  \n$  ")]
    assert cut == ["123", "45", "Ġ", "Ġ", "Ċ", "$", "ĠĠ"]
    assert (tokenizer.encode("<|end|>"), tokenizer.provenance.notes) == ([600], ())


def test_the_command_line_gives_a_pattern_to_one_tokenizer_or_to_all(exported, cli):
    def ids(*arguments):
        shown = cli("show", *arguments, "--text", "the", "--json")
        assert "guess" not in shown.err
        return shown.out

    assert "Give the right one with --pattern" in cli("show", exported, "--text", "the").err
    assert ids(exported, "--pattern", "(?=t).|.") != ids(exported, "--pattern", "gpt4")
    assert (
        cli(
            "diff",
            exported,
            small("bpe", splitting="gpt4").save(exported.with_name("own")),
            "--pattern",
            f"{exported}=.",
        ).code
        == 1
    )
    assert "not a rank file" in cli("show", exported, "sample-code-bpe", "--text", "a", "--pattern", "gpt4").err


def test_kimis_pattern_is_known_by_its_model_type_and_cuts_as_tiktoken_does(tmp_path):
    lines = real_file("o200k").read_bytes().splitlines(keepends=True)[:20_000]
    (tmp_path / "tiktoken.model").write_bytes(b"".join(lines))
    (tmp_path / "config.json").write_text('{"model_type": "kimi_k2"}')
    ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, lines)}
    reference = tiktoken.Encoding("kimi", pat_str=KIMI_PATTERN, mergeable_ranks=ranks, special_tokens={})
    texts = [*PROBES.values(), "abc中文def 的 我们，你 don't .\n//", *shared_lines("flores200/zho_Hans.dev.txt")[:100]]
    assert tl.load(tmp_path).encode_batch(texts) == list(map(reference.encode_ordinary, texts))
    assert tl.load(tmp_path, pattern="o200k").encode_batch(texts) != tl.load(tmp_path).encode_batch(texts)


def test_the_config_beside_a_rank_file_gives_the_ids_and_flags_of_its_tokens(tmp_path):
    folder = shutil.copytree(shared_case("rank-file-folder"), tmp_path / "model")
    lines = real_file("o200k").read_bytes().splitlines(keepends=True)
    (folder / "tiktoken.model").write_bytes(b"".join(lines[:40_000]))
    tokenizer = tl.load(folder)
    assert tokenizer.special_tokens == {"[BOS]": 40_000, "[EOS]": 40_001, "<|turn_end|>": 40_002, "[PAD]": 40_255}
    assert tokenizer.encode("<|call|>[EOS]") == [40_011, 40_001]
    assert tokenizer.decode([40_011, 40_001], skip_special_tokens=True) == "<|call|>"


@pytest.mark.slow
def test_a_config_wins_over_the_special_tokens_of_a_well_known_rank_file(tmp_path):
    shutil.copy(real_file("cl100k"), tmp_path)
    declared = {
        "100257": {"content": "<|endoftext|>", "special": True},
        "100261": {"content": "<|user|>", "special": True},
    }
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"added_tokens_decoder": declared}))
    assert tl.load(tmp_path).special_tokens == {"<|endoftext|>": 100_257, "<|user|>": 100_261}
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "OwnTokenizer"}')
    assert "No config lists its special tokens" in tl.load(tmp_path).provenance.notes[0]


def test_a_file_with_a_mark_and_windows_line_ends_opens_the_same(exported):
    vocabulary = tl.load(exported).get_vocab()
    exported.write_bytes(b"\xef\xbb\xbf" + exported.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert tl.load(exported).get_vocab() == vocabulary


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": "("}, "not a regular expression"),
        ({"special_tokens": {"<|end|>": 300}}, "is an ordinary token's"),
        ({"special_tokens": "<|end|>"}, "Give a list"),
    ],
)
def test_settings_that_make_no_sense_are_refused(exported, options, message):
    with pytest.raises(tl.TokenizerError, match=message):
        tl.load(exported, **options)


def test_only_a_rank_file_takes_a_pattern():
    with pytest.raises(tl.TokenizerError, match="not a rank file"):
        tl.load("sample-code-bpe", pattern="gpt4")


@pytest.mark.parametrize(("kept", "message"), [(b"YQ== 0\nYg== 1\n", "cut off"), (b"YQ== 0\nYg=", "line 2 is not")])
def test_a_damaged_rank_file_is_called_so(tmp_path, kept, message):
    (tmp_path / "cut.tiktoken").write_bytes(kept)
    with pytest.raises(tl.TokenizerError, match=message):
        tl.load(tmp_path / "cut.tiktoken")


def test_an_id_in_a_gap_is_not_dropped_in_silence():
    with pytest.raises(tl.TokenizerError, match="has no id 200005"):
        real("o200k").decode([13225, 200005, 200018])
