import json
import shlex

from playwright.sync_api import expect

from tests.support.parallel_text import folder_bytes, sample_pairs, write_pairs

HOSTILE = "<script>alert(1)</script> ${1+1} {{x}}"


def download(visitor, folder):
    folder.mkdir()
    return visitor.download_folder(visitor["pack-result"].get_by_role("link", name="Download shards"), folder)


def test_one_click_packs_the_sample_and_its_tokenizers_reach_the_other_tabs(visit, tmp_path):
    visitor = visit(width=390)
    visitor.tab("Pack", "Parallel text")
    expect(visitor["pack-result"]).to_contain_text("Drop a source file")
    expect(visitor.run("pack")).to_have_text("")
    expect(visitor["pack-result"]).to_contain_text(f"Packed all {len(sample_pairs())} pairs")
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 390
    assert {"sample.en", "tokenizer.encoder.32000.BPE.model"} < folder_bytes(download(visitor, tmp_path / "zip")).keys()
    visitor.tab("Train")
    (name,) = (name for name in visitor.own_tokenizers() if name.startswith("packed-sample-fr-"))
    visitor.choose("train-rival", name)
    expect(visitor["train-splits"]).to_contain_text(name)


def test_own_files_are_cleaned_shown_as_typed_and_repeated_by_the_command(visit, cli, tmp_path, monkeypatch):
    pairs = [(f"{HOSTILE} {src}", f"{tgt} {HOSTILE}") for src, tgt in sample_pairs()]
    pairs += [("", "vide"), pairs[0]]
    src, tgt = write_pairs(tmp_path, pairs)
    src = src.rename(tmp_path / "<b>${1+1}.en")
    (tmp_path / "short.fr").write_text("une ligne\n")
    visitor = visit()
    visitor.tab("Pack", "Parallel text")
    result = visitor["pack-result"]

    def upload(side, path):
        visitor.upload(f"pack-{side}", path)
        expect(visitor[f"pack-{side}"].get_by_role("status")).to_have_text(path.name)

    upload("src", src)
    expect(visitor.run("pack")).to_contain_text("has only one language. Give its translation too")
    upload("tgt", tmp_path / "short.fr")
    expect(visitor.run("pack")).to_contain_text(f"{src.name} has {len(pairs)} lines, but short.fr has 1 line.")
    upload("tgt", tgt)
    visitor.fill("pack-vocab-size", 300_000)
    expect(visitor.run("pack")).to_contain_text("On your own machine, run: tokenizer-workbench pack")

    for folded in ("Options for the target", "What cleaning drops", "Shards"):
        visitor.unfold(folded)
    for name, value in {"vocab-size": 600, "tokens-per-batch": 500, "batches-per-shard": 3, "tgt-dropout": 0}.items():
        visitor.fill(f"pack-{name}", value)
    for name in ("shared-tokenizer", "drop-duplicates", "tgt-right-to-left"):
        visitor[f"pack-{name}"].locator("input").check()
    expect(visitor.run("pack")).to_have_text("")
    for text in (
        f"Packed {len(pairs) - 2} of {len(pairs)} pairs",
        "padding",
        "A side is empty",
        "The pair is a repeat",
    ):
        expect(result).to_contain_text(text)
    expect(result.get_by_role("img", name="How many pairs have each length")).to_be_visible()
    source, target = result.locator(".tw-pair").first.locator("dd").all()
    decoded = target.locator("bdi").text_content()
    assert {tgt: src for src, tgt in pairs}[decoded] in source.text_content()

    visitor.reload()
    shards = folder_bytes(download(visitor, tmp_path / "zip"))
    assert [json.loads(line)["line"] for line in shards["dropped.jsonl"].splitlines()] == [len(pairs) - 1, len(pairs)]
    monkeypatch.chdir(tmp_path)
    assert cli(*shlex.split(result.locator("code").text_content())[1:]).code == 0
    assert folder_bytes(tmp_path / "shards") == shards


def test_the_line_ends_of_code_are_kept_unless_switched_off_and_the_command_repeats_the_token_files(
    visit, cli, tmp_path, monkeypatch
):
    (tmp_path / "code.txt").write_text("".join(f"def f{n}(x):\n    return x + {n}\n\n" for n in range(300)))
    visitor = visit()
    visitor.upload_corpus("train-corpus", tmp_path / "code.txt")
    expect(visitor["train-corpus-preview"]).to_contain_text("Line ends were kept")
    visitor.unfold("Reading options", "train-tab")
    visitor.choose("train-corpus-keep_line_ends", "off")
    expect(visitor["train-corpus-preview"]).to_contain_text("600 lines")
    visitor.choose("train-corpus-keep_line_ends", "automatic")
    expect(visitor["train-corpus-preview"]).to_contain_text("300 paragraphs")

    visitor.tab("Pack", "Token files")
    expect(visitor["tokens-corpus-preview"]).to_contain_text("300 paragraphs")
    visitor.choose("tokens-tokenizer", "sample-code-bpe")
    visitor.choose("tokens-format", "Megatron")
    expect(visitor.run("tokens")).to_have_text("")
    expect(visitor["tokens-result"]).to_contain_text("sample-code-bpe turned 1 document of code.txt")
    (tmp_path / "zip").mkdir()
    files = visitor.download_folder(visitor["tokens-result"].get_by_role("link", name="Download"), tmp_path / "zip")

    command = visitor.command("tokens-result")
    assert "--keep-line-ends" in command and "--to megatron" in command
    monkeypatch.chdir(tmp_path)
    assert cli(*shlex.split(command)[1:]).code == 0
    assert folder_bytes(tmp_path / "tokens") == folder_bytes(files)
