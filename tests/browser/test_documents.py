import csv

from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.corpus.documents import pdf


def test_a_pdf_is_previewed_and_one_table_serves_languages_and_pack(visit, tmp_path):
    (tmp_path / "paper.pdf").write_bytes(pdf(["<b>Take</b> one a day."], []))
    sample = tl.aligned_sample()
    with (tmp_path / "all.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([sample, *zip(*sample.values(), strict=True)])
    visitor = visit()
    expect(visitor["train-corpus-upload"]).to_contain_text("PDF, Word, EPUB, HTML")
    visitor.upload("train-corpus-upload", tmp_path / "paper.pdf")
    expect(visitor.page.locator("body")).to_contain_text("1 page without text")
    expect(visitor.page.locator("body")).to_contain_text("<b>Take</b> one a day.")

    visitor.tab("Compare", "Languages")
    visitor.choose_all("compare-tokenizers", ["sample-multilingual-unigram"])
    visitor.upload("languages-upload", tmp_path / "all.csv")
    expect(visitor["languages-upload"]).to_contain_text("all.csv")
    expect(visitor.run("languages")).to_have_text("")
    expect(visitor["languages-result"].locator(".tw-costs tbody tr")).to_have_count(16)

    visitor.tab("Pack", "Parallel text")
    visitor.upload("pack-src", tmp_path / "all.csv")
    expect(visitor["pack-src"].get_by_role("status")).to_have_text("all.csv")
    expect(visitor.run("pack")).to_contain_text("“Source column” and “Target column”")
    visitor.unfold("Reading options")
    visitor.fill("pack-src-column", "English")
    visitor.fill("pack-tgt-column", "French")
    expect(visitor.run("pack")).to_have_text("")
    expect(visitor["pack-result"]).to_contain_text("Packed all 32 pairs")
