"""Estonian, then Hindi: extend gpt2 and train anew, and learn which is better and why Hindi hits a floor."""

import re

from playwright.sync_api import expect

from tests.support.needs import GPT2, pretrained, shared_file

ESTONIAN, HINDI = "flores200/est_Latn.dev.txt", "flores200/hin_Deva.dev.txt"
WHY_A_FLOOR = "does not count vowel signs and other marks as letters"


def extend_train_and_compare(cli, corpus, folder, *train_options):
    pretrained(GPT2)
    report = cli("extend", GPT2, corpus, "--new-tokens", 1000, "--out", folder / "extended", "--json").json
    trained = cli("train", corpus, "--vocab-size", 4000, *train_options, "--out", folder / "new", "--json").json
    assert trained["holdout"]["documents"] == int(report["scores"]["scope"].split()[0])
    compared = cli("compare", GPT2, folder / "extended", folder / "new", "--corpus", corpus, "--json").json
    tokens = {row["tokenizer"]: row["tokens"] for row in compared["scores"]}
    assert (tokens["gpt2"], tokens["extended"]) == (report["scores"]["tokens_before"], report["scores"]["tokens_after"])
    return report, tokens


def test_estonian_from_the_command_line(cli, tmp_path):
    report, tokens = extend_train_and_compare(cli, shared_file(ESTONIAN), tmp_path)
    assert max(tokens["extended"], tokens["new"]) < 0.8 * tokens["gpt2"]
    assert report["verdict"].endswith("still loses nothing.")
    assert (report["notes"], "--merges-only" in report["command"]) == ([], True)


def test_hindi_from_the_command_line(cli, tmp_path):
    report, tokens = extend_train_and_compare(cli, shared_file(HINDI), tmp_path, "--splitting", "whitespace")
    floor = report["scores"]["floor"]
    assert tokens["new"] < floor <= tokens["extended"] < 1.05 * floor
    assert WHY_A_FLOOR in " ".join(report["notes"])


def test_in_the_browser(visit):
    pretrained(GPT2)
    visitor = visit()
    visitor.upload_corpus("train-corpus", shared_file(ESTONIAN))
    visitor.fill("train-size", 4000)
    expect(visitor.run("train")).to_have_text("")
    expect(visitor["train-verdict"]).to_contain_text("fewer tokens than gpt2")
    trained = visitor.trained_name()

    visitor.tab("Adapt")
    visitor.choose("extend-corpus", "est_Latn.dev.txt")
    visitor.fill("extend-number", 1000)
    expect(visitor.run("extend")).to_have_text("")
    expect(visitor["extend-verdict"]).to_contain_text(re.compile(r"gpt2 needs \d+% fewer tokens on \d+ held-out lines"))
    expect(visitor["extend-verdict"]).not_to_contain_text(WHY_A_FLOOR)

    visitor.tab("Compare", "Corpus")
    visitor.choose_all("compare-tokenizers", [GPT2, "gpt2-extended-51257", trained])
    visitor.choose("compare-corpus", "est_Latn.dev.txt")
    expect(visitor.run("scores")).to_have_text("")
    winner = rf"held-out lines, {re.escape(trained)} needs [\d.]+% fewer tokens than gpt2-extended-51257"
    expect(visitor["scores-result"]).to_contain_text(re.compile(winner))

    visitor.tab("Adapt")
    visitor.upload_corpus("extend-corpus", shared_file(HINDI))
    expect(visitor.run("extend")).to_have_text("")
    expect(visitor["extend-verdict"]).to_contain_text(WHY_A_FLOOR)
    expect(visitor["extend-details"].locator("svg[role=img]")).to_contain_text("At best, one token a word")
