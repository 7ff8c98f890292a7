import csv
import re
import zipfile

from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, pretrained
from tests.support.reports import read_report
from tokenizer_lib.analysis.compare.comparison import full_comparison

MARKUP = "<img src=x onerror=alert(1)> ${alert(2)} {{value}}"


def test_scores_lead_to_the_words_behind_them_and_can_be_taken_along(visit, tmp_path):
    lines = [f"Hypotension followed doxorubicin in {number} patients." for number in range(30)] + [MARKUP]
    (tmp_path / "notes.txt").write_text("\n".join(lines))
    expected = full_comparison([pretrained(GPT2), pretrained(BERT)], tl.read_corpus(tmp_path / "notes.txt"))
    visitor = visit(width=390)
    visitor.tab("Compare", "Corpus")
    result = visitor["scores-result"]
    expect(result).to_contain_text("Choose a corpus and press Score")
    visitor.choose_all("compare-tokenizers", [GPT2, BERT])
    visitor.upload_corpus("compare-corpus", tmp_path / "notes.txt")
    visitor.run("scores")
    expect(result.locator(".tw-verdict").first).to_have_text(expected.sentences[0])

    visitor.unfold("All scores", "scores-result")
    expect(result.get_by_role("row", name="Fewest possible")).to_contain_text("No vocabulary, however large")
    visitor.unfold("Words that bert-base-uncased splits worst")
    worst = result.locator(".tw-entry").filter(has_text="H|yp|ote|ns|ion")
    worst.locator("summary").press("Enter")
    expect(worst.locator(".tw-tokens")).to_be_visible()
    expect(worst.locator(".tw-tokens")).to_contain_text("Hypotension followed")
    document = result.locator(".tw-entry").filter(has_text="Document 31")
    document.locator("summary").click()
    expect(document.locator(".tw-tokens")).to_have_text([MARKUP, MARKUP])
    assert visitor.page.evaluate("document.documentElement.scrollWidth") == 390

    table = visitor.download(result.get_by_role("link", name="Scores as CSV"), tmp_path)
    with table.open(encoding="utf-8-sig") as rows:
        assert [int(row["tokens"]) for row in csv.DictReader(rows)] == expected.scores["tokens"].tolist()
    report = read_report(visitor.download(result.get_by_role("link", name="Download the report"), tmp_path))
    assert expected.sentences[0] in report.text and "--corpus notes.txt" in report.command

    visitor.finish("scores", result.get_by_role("button", name="bert-base-uncased").click)
    visitor.reload()
    expect(result).to_contain_text("The baseline is bert-base-uncased")


def test_languages_start_on_the_sample_and_explain_files_that_do_not_fit(visit, tmp_path):
    pretrained(GPT2)
    (tmp_path / "a.en").write_text("One.\nTwo.\n")
    (tmp_path / "a.fr").write_text("Un.\n")
    visitor = visit(dark=True)
    visitor.tab("Compare", "Languages")
    visitor.choose_all("compare-tokenizers", [GPT2])
    visitor.run("languages")
    result = visitor["languages-result"]
    expect(result.locator(".tw-costs tbody tr")).to_have_count(16)
    expect(result).to_contain_text("model-written")
    expect(result).to_contain_text("Hindi: The pattern of gpt2 does not count vowel signs")

    visitor.page.get_by_role("radio", name="My files").check()
    visitor["languages-button"].click()
    expect(visitor["languages-status"]).to_contain_text("There are no files yet")
    visitor.upload("languages-upload", tmp_path / "a.en", tmp_path / "a.fr")
    expect(visitor["languages-upload"]).to_contain_text("a.en, a.fr")
    expect(visitor.run("languages")).to_contain_text("en has 2 sentences and fr has 1")


def test_english_is_the_reference_among_menus_also_in_a_zip(visit, tmp_path):
    menus = {"menu_de.txt": "Die Suppe.\n", "menu_en.txt": "The soup.\n", "menu_hi.txt": "सूप।\n"}
    with zipfile.ZipFile(tmp_path / "menus.zip", "w") as archive:
        for name, text in menus.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
            archive.write(tmp_path / name, f"menus/{name}")
    visitor = visit()
    visitor.tab("Compare", "Languages")
    visitor.choose_all("compare-tokenizers", ["sample-multilingual-unigram"])
    for names in (list(menus), ["menus.zip"]):
        visitor.upload("languages-upload", *(tmp_path / name for name in names))
        expect(visitor.run("languages")).to_have_text("")
        expect(visitor["languages-result"].locator(".tw-about")).to_contain_text(names[-1])
        expect(visitor["languages-result"].locator(".tw-costs tbody tr")).to_have_count(3)
        expect(visitor["languages-result"].locator(".tw-verdict").first).to_contain_text(re.compile(r"as menu_en\b"))
