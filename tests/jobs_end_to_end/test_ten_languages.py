"""Ten languages: choose among five Hub tokenizers, and leave with a report that a colleague can open offline."""

import csv
import shlex

import pytest
from playwright.sync_api import expect

from tests.support.needs import BERT, GPT2, SMOLLM2, T5, XLMR, pretrained, shared_lines
from tests.support.reports import read_report

REPOS = [GPT2, BERT, T5, XLMR, SMOLLM2]
LANGUAGES = "arb_Arab deu_Latn eng_Latn est_Latn fra_Latn hin_Deva jpn_Jpan rus_Cyrl tha_Thai zho_Hans".split()  # noqa: SIM905
SENTENCES = 100
VERDICT = "xlm-roberta-base comes closest to charging all languages alike, but changes text"


@pytest.fixture
def files(tmp_path, monkeypatch):
    for repo in REPOS:
        pretrained(repo)
    monkeypatch.chdir(tmp_path)
    paths = [tmp_path / f"{language}.txt" for language in LANGUAGES]
    for path in paths:
        path.write_text("\n".join(shared_lines(f"flores200/{path.stem}.dev.txt")[:SENTENCES]), encoding="utf-8")
    return paths


def check_table(path, files):
    with path.open(encoding="utf-8-sig", newline="") as table:
        rows = {(row["language"], row["tokenizer"]): row for row in csv.DictReader(table)}
    assert len(rows) == 50
    for file in files:
        for tokenizer in map(pretrained, REPOS):
            lines = file.read_text(encoding="utf-8").split("\n")
            tokens = sum(map(len, tokenizer.library.encode_batch(lines, add_special_tokens=False)))
            assert int(rows[file.stem, tokenizer.name]["tokens"]) == tokens
    assert (rows["zho_Hans", "t5-small"]["fidelity"], rows["zho_Hans", "t5-small"]["premium"]) == ("loses text", "")


def open_offline(browser, report):
    """As the colleague would: from the file, with no network."""
    with browser.new_context(offline=True) as context:
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(report.as_uri())
        expect(page.locator(".tw-verdict")).to_contain_text(VERDICT)
        expect(page.locator(".tw-costs .tw-bar")).to_have_count(50)
        for repo in REPOS:
            expect(page.get_by_role("cell", name=pretrained(repo).provenance.hub_commit)).to_be_visible()
        page.get_by_text("See a sentence split").click()
        page.locator("summary", has_text="hin_Deva").click()
        page.locator(".tw-t").filter(visible=True).first.hover()
        expect(page.locator(".tw-tip")).to_contain_text("bytes")
        assert (requests, errors) == ([report.as_uri()], [])


def test_from_the_command_line(cli, files, tmp_path, request):
    outcome = cli("languages", *REPOS, "--file", "*.txt", "--report", "report.html", "--csv", "costs.csv")
    assert outcome.out.startswith(VERDICT) and "hin_Deva: The pattern of gpt2" in outcome.err
    check_table(tmp_path / "costs.csv", files)
    open_offline(request.getfixturevalue("browser"), tmp_path / "report.html")


def test_in_the_browser(visit, browser, cli, files, tmp_path):
    visitor = visit()
    visitor.tab("Compare", "Languages")
    visitor.choose_all("compare-tokenizers", REPOS)
    visitor.upload("languages-upload", *files)
    expect(visitor.page.get_by_role("radio", name="My files")).to_be_checked()
    expect(visitor.run("languages")).to_have_text("")
    result = visitor["languages-result"]
    expect(result).to_contain_text(VERDICT)
    check_table(visitor.download(result.get_by_role("link", name="Languages as CSV"), tmp_path), files)
    report = visitor.download(result.get_by_role("link", name="Download the report"), tmp_path)
    open_offline(browser, report)

    assert cli(*shlex.split(read_report(report).command)[1:]).code == 0
    assert (tmp_path / "report.html").read_bytes() == report.read_bytes()
