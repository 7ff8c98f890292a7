"""The manual's first page, step by step.

To renew its pictures and the README's, run this file with TOKENIZER_WORKBENCH_TEST_PICTURES=docs/pictures.
"""

import os
import shutil

from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.manual import blocks, follow
from tests.support.needs import ROOT, shared_file
from tests.support.training import same_files


def photograph(page, path, first, last):
    """From the top of one element to the bottom of another."""
    page.mouse.move(0, 0)
    top, bottom = first.bounding_box(), last.bounding_box()
    height = bottom["y"] + bottom["height"] - top["y"]
    clip = {"x": top["x"] - 12, "y": top["y"] - 12, "width": top["width"] + 24, "height": height + 24}
    page.screenshot(path=path, clip=clip, animations="disabled")


def test_the_page_and_the_command_do_what_the_walkthrough_says(visit, cli, tmp_path, monkeypatch):
    pictures = ROOT / os.environ.get("TOKENIZER_WORKBENCH_TEST_PICTURES", tmp_path)
    text = (ROOT / "docs" / "walkthrough.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    corpus = shutil.copyfile(shared_file("biomedical/train.txt"), tmp_path / "abstracts.txt")
    visitor = visit(height=1800)
    page = visitor.page

    visitor.upload_corpus("train-corpus", corpus)
    expect(visitor["train-corpus-preview"]).to_contain_text("1.3 MB")
    box = page.locator("#train-tab .tw-card").first
    photograph(page, pictures / "corpus.png", box, box)

    expect(visitor.run("train")).to_have_text("")
    expect(visitor["train-verdict"]).to_contain_text(
        "fewer tokens than gpt2, with a sixth of its vocabulary, and loses"
    )
    mine, gpt2 = visitor["train-splits"].locator(".tw-tokens").all()
    expect(visitor["train-splits"].locator(".tw-name")).to_have_text(["abstracts-bpe-8000", "gpt2"])
    assert "│ tacrolimus│" in "│".join(mine.locator(".tw-t").all_text_contents())
    assert "│ tac│ro│lim│us│" in "│".join(gpt2.locator(".tw-t").all_text_contents())
    photograph(page, pictures / "result.png", visitor["train-verdict"], visitor["train-splits"])
    shown_ids = visitor.shown_ids("train-splits")

    visitor.drag_to(1000)
    expect(visitor["train-splits"].locator(".tw-name").first).to_have_text("Yours at 1,000 entries")
    photograph(page, pictures / "size.png", visitor["train-sizes"], visitor["train-splits"])
    visitor.press("train-watch", "train-verdict", "Watch it learn")
    learning = visitor["train-learning"]
    learning.get_by_role("slider").fill("11")
    expect(learning.locator(".tw-choice:visible")).to_contain_text("Merge 11 of 50")
    photograph(page, pictures / "learning.png", learning, learning.locator(".tw-after"))
    bottom = learning.locator(".tw-choices").bounding_box()
    clip = {"x": 0, "y": 0, "width": 1280, "height": bottom["y"] + bottom["height"] + 8}
    page.screenshot(path=pictures / "train.png", clip=clip, animations="disabled")

    (tmp_path / "page").mkdir()
    saved = visitor.download_folder(visitor["train-verdict"].get_by_role("link", name="Download"), tmp_path / "page")
    assert blocks(text, "bash") == [("bash", visitor.command("train-details") + "\n")]
    _, names = follow(text, cli)
    assert same_files(tl.load(saved), tl.load("abstracts-bpe-8000"))
    assert names["tokenizer"].encode(visitor.value("train-text").input_value()) == shown_ids
