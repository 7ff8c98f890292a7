import functools
import json
import re
import subprocess

import pytest
from tokenizers import Tokenizer as Library
from tokenizers import models, pre_tokenizers

import tokenizer_lib as tl
from tests.support.exports import made
from tests.support.needs import GPT2, ROOT, SMOLLM2, pretrained, shared_file, shared_lines
from tests.support.runtimes import bring_within_reach, in_newer_python, javascript_project, newer_python
from tests.support.small import opened, prose, small
from tokenizer_lib.recipe import KINDS

MANUAL = (ROOT / "docs" / "runtimes.md").read_text("utf-8")


@functools.cache
def flores(part, step):
    files = sorted(shared_file("flores200").glob(f"*.{part}.txt"))
    return [line for file in files for line in shared_lines(f"flores200/{file.name}")[::step]]


def table_in_the_manual():
    """By kind or preset: the runtimes that differ, and those that it has no file for."""
    rows = re.findall(r"^\| (`.*?) \|(.*?)\|(.*?)\|$", MANUAL.partition("## What differs")[2], re.MULTILINE)
    return {
        name: (set(re.findall(r"[\w.]+", differs)), set(re.findall(r"[\w.]+", takes)))
        for names, takes, differs in rows
        for name in re.findall(r"`([\w-]+)`", names)
    }


@pytest.mark.parametrize("name", [*KINDS, "bert"])
@pytest.mark.slow
def test_the_manual_gives_the_table_of_every_kind_on_flores(name, monkeypatch):
    bring_within_reach(monkeypatch)
    recipe = {"kind": name, "splitting": KINDS[name].splittings[0]} if name in KINDS else {"preset": name}
    tokenizer = tl.train(flores("dev", 10), vocab_size=3000, min_documents=1, **recipe)
    table = tl.verify(tokenizer, flores("devtest", 4), python=newer_python())
    table = table.rename(index={"@huggingface/tokenizers": "JavaScript"})
    differs, also_runs_in = table_in_the_manual()[name]
    always = {"tokenizers 0.23", "tokenizers 1.0", "AutoTokenizer", "JavaScript"}
    expected = dict.fromkeys(table.index, "refused") | dict.fromkeys(always | also_runs_in, "same")
    assert table["status"].to_dict() == expected | dict.fromkeys(differs, "differs")
    assert set(table["texts"].dropna()) == {2530}
    assert table.loc[list(differs), "known_limit"].notna().all()
    assert not table.loc[table["status"] == "refused", "measured"].any()


def adapted(kind):
    base = small(kind)
    yield tl.extend(base, flores("dev", 40), 100, min_documents=1)
    yield tl.extend(base, terms=["doxorubicin"], special_tokens=["<|tool|>"])
    yield tl.trim(base, prose(), 450)


def ids_in_newer(tokenizer, texts):
    table = tl.verify(tokenizer, texts, python=newer_python(), only="tokenizers")
    return [
        tuple(row) for row in table[["status", "differing_texts", "differing_probes", "example"]].astype(str).values
    ]


@pytest.mark.parametrize("name", [*(name for name, kind in KINDS.items() if not kind.baseline), *tl.PRESETS])
@pytest.mark.slow
def test_every_preset_extension_and_trim_has_the_same_ids_in_both_versions(name):
    for tokenizer in adapted(name) if name in KINDS else [made(name)]:
        older, newer = ids_in_newer(tokenizer, flores("devtest", 50))
        assert older == newer
        assert newer[0] == "same" or (newer[0] == "differs" and tokenizer.sentencepiece_model)


@pytest.mark.parametrize(
    "options", [{}, {"split_digits": True}, {"lowercase": True, "whole_tokens": ("<e1>",)}], ids=str
)
@pytest.mark.slow
def test_the_file_of_a_superword_unigram_cuts_at_every_digit_as_the_tokenizer_does(options, tmp_path):
    tokenizer = small("superword-unigram", **options)
    folder = tokenizer.save(tmp_path / "saved")
    in_file, in_memory = Library.from_file(str(folder / "tokenizer.json")), tokenizer.library

    def words(library, text):
        return [
            word
            for word, _ in library.pre_tokenizer.pre_tokenize_str(
                library.normalizer.normalize_str(text) if library.normalizer else text
            )
        ]

    text = "".join(chr(code) + "\r\n" * (code % 97 == 0) for code in range(0x20000) if not 0xD800 <= code < 0xE000)
    assert words(in_file, text) == words(in_memory, text)
    assert ids_in_newer(tokenizer, ["1234 <e1> ١٢٣٤\n\n²"])[1][0] == "same"
    # In the form in which it was trained, it has the compiled encoder's stages.
    assert tl.load(folder).library.to_str() == in_memory.to_str()


@pytest.mark.parametrize("kind", ["wordpiece", "superword-unigram"])
@pytest.mark.slow
def test_the_snippets_run_in_tokenizers_one_and_in_javascript(kind, tmp_path):
    export, expected = tl.export_tokenizer(small(kind), "json", tmp_path / "a.json"), small(kind).encode("Hello world")
    assert in_newer_python(export.snippet + "print(ids)") == expected
    command = ["node", "--input-type=module", "--eval", export.javascript + "console.log(JSON.stringify(ids))"]
    assert json.loads(subprocess.run(command, cwd=javascript_project(), capture_output=True).stdout) == expected


def test_a_snippet_that_needs_the_older_tokenizers_says_so(tmp_path):
    export = tl.export_tokenizer(small("wordpiece"), "vocab", tmp_path / "out", texts=["a"])
    assert export.snippet.startswith('# pip install "tokenizers<1"')
    assert export.javascript is None


def test_a_missing_runtime_is_not_tried_and_no_pass(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = cli("verify", "sample-manual-bpe", "--only", "llama", "--only", "tokenizers", "--json")
    rows = {row["runtime"]: row for row in json.loads(result.out)["runtimes"]}
    assert (result.code, [row["status"] for row in rows.values()]) == (1, ["same", "not tried", "not tried"])
    assert "--python" in rows["tokenizers 1.0"]["how_to_get"] and "llama-tokenize" in rows["llama.cpp"]["how_to_get"]


def test_a_hosted_page_runs_no_outside_program(monkeypatch):
    bring_within_reach(monkeypatch)
    monkeypatch.setenv("TOKENIZER_WORKBENCH_HOSTED", "1")
    assert set(tl.verify(small("bpe"), ["a"], only=["llama", "@"])["status"]) == {"not tried"}
    with pytest.raises(tl.WorkbenchError, match="There is no Python"):
        tl.verify(small("bpe"), python=newer_python())


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--python", "nowhere"], "There is no Python at nowhere"), (["--only", "vllm"], "There is no runtime 'vllm'")],
)
def test_a_wrong_flag_is_refused_before_anything_runs(cli, flags, message):
    result = cli("verify", "sample-manual-bpe", *flags)
    assert (result.code, message in result.err) == (2, True)


@pytest.mark.slow
def test_a_difference_comes_with_its_shortest_example_and_its_cause(cli, monkeypatch):
    bring_within_reach(monkeypatch)
    row = tl.verify(small("unigram"), ["The object 語 has a value."], only="@").iloc[0]
    assert (row["example"], row["runtime_ids"]) == ("語", [small("unigram").unk_token_id])
    assert row["ids"] == [small("unigram").token_to_id(f"<0x{byte:02X}>") for byte in "語".encode()]
    result = cli("verify", "sample-multilingual-unigram")
    assert result.code == 1
    assert "gets other ids in @huggingface/tokenizers" in result.out and "Known: @huggingface" in result.out
    assert cli("verify", "sample-manual-bpe").code == 0


@pytest.mark.slow
def test_a_runtime_that_fails_on_the_file_is_quoted(tmp_path):
    library = Library(models.WordLevel({"?": 0, "▁a": 1}, "?"))
    library.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Digits(), pre_tokenizers.Metaspace()])
    table = tl.verify(opened(library, tmp_path), ["a"], python=newer_python(), only="tokenizers")
    assert (list(table["status"]), table.attrs["passed"]) == (["same", "refused"], False)
    assert "Metaspace" in table.loc["tokenizers 1.0", "cause"]


@pytest.mark.slow
def test_what_javascript_is_known_to_do_to_a_pair_does_not_hide_the_single_texts(monkeypatch):
    bring_within_reach(monkeypatch)
    row = tl.verify(pretrained(GPT2), prose(), only="@").iloc[0]
    assert (row["status"], row["texts"], "second text of a pair" in row["known_limit"]) == ("same", 300, True)


@pytest.mark.slow
def test_llama_cpp_takes_many_texts_of_a_tokenizer_without_special_tokens(monkeypatch):
    bring_within_reach(monkeypatch)
    assert list(tl.verify(small("bpe", special_tokens=()), prose(), only="llama")["status"]) == ["same"]


@pytest.mark.slow
def test_where_auto_tokenizer_disagrees_with_a_repos_file_verify_and_compare_say_so():
    from transformers import AutoTokenizer

    smol, texts = pretrained(SMOLLM2), ["a  1", "b    22 and  3"]
    row = tl.verify(smol, texts, only="AutoTokenizer").iloc[0]
    assert (row["status"], row["example"] in ("  1", "  2", "  3")) == ("differs", True)
    assert "ByteLevel instead of Digits + ByteLevel" in row["cause"]

    theirs = sum(map(len, AutoTokenizer.from_pretrained(SMOLLM2)(texts)["input_ids"]))
    (note,) = [note for note in tl.study_corpus([smol, pretrained(GPT2)], texts).notes if "AutoTokenizer" in note]
    assert note.startswith(smol.name) and f"but {theirs} in AutoTokenizer" in note

    chat = [{"role": "user", "content": text} for text in texts]
    theirs = len(AutoTokenizer.from_pretrained(SMOLLM2).apply_chat_template(chat)["input_ids"])
    assert any(f"but {theirs} in AutoTokenizer" in note for note in tl.study_corpus([smol], [chat]).notes)
