"""A button acts on what the page shows: out of order, twice, in two tabs, and across a reload or a restart."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.parallel_text import sample_pairs, write_pairs
from tests.support.server import PageServer
from tests.support.small import small

RIVAL = "sample-code-bpe"


@pytest.fixture
def diary(tmp_path):
    (tmp_path / "diary.txt").write_text("\n".join(f"dear diary, day {n} was like day {n * 7}" for n in range(400)))
    return tmp_path / "diary.txt"


@contextmanager
def slow_uploads(visitor):
    """Files are held on their way until the block ends."""
    held = []
    visitor.page.route("**/upload/*", lambda route: held.append(route))
    yield
    assert held
    for route in held:
        route.continue_()
    visitor.page.unroute("**/upload/*")


def test_passing_through_a_list_changes_nothing(visit, tmp_path):
    table = tmp_path / "pairs.csv"
    rows = (f"what is the meaning of word {n} here,it means that thing {n} is right there" for n in range(900))
    table.write_text("\n".join(["question,answer", *rows]))
    visitor = visit()
    visitor.upload("train-corpus-upload", table)
    visitor.choose("train-corpus-column", "answer")
    visitor.unfold("Presets")
    visitor.choose("train-preset", "translation")
    expect(visitor.value("train-size")).to_have_value("32000")
    visitor.fill("train-size", 300)
    expect(visitor.run("train")).to_have_text("")

    for picker in ("train-preset", "train-corpus-column"):
        visitor.value(picker).focus()
        visitor.page.keyboard.press("Tab")
        visitor.options(picker)
    visitor.reload()
    expect(visitor.value("train-size")).to_have_value("300")
    expect(visitor["train-corpus-column"].locator(".tw-picked")).to_have_text(["answer"])
    visitor.take_size(400)
    expect(visitor["train-status"]).to_have_text("")
    assert "train pairs.csv --column answer --preset translation" in visitor.command("train-details")


def test_train_waits_for_an_upload_refuses_a_failed_one_and_takes_pasted_text(visit, diary):
    visitor = visit()
    visitor.fill("train-size", 300)
    with slow_uploads(visitor):
        visitor.upload("train-corpus-upload", diary)
        visitor["train-button"].dblclick()
        expect(visitor["train-status"]).to_contain_text("Waiting for the upload")
        visitor.fill("train-size", 400)
    expect(visitor["train-verdict"]).to_contain_text("diary-bpe-300 · trained on diary.txt")

    visitor.page.route("**/upload/*", lambda route: route.fulfill(json={"error": "The disk is full."}))
    visitor.upload("train-corpus-upload", diary)
    expect(visitor["train-corpus-upload"]).to_contain_text("The disk is full.")
    expect(visitor.run("train")).to_contain_text("The upload of this corpus failed")

    visitor.unfold("Paste text")
    visitor.fill("train-corpus-pasted", "the cat sat on the mat\nthe dog sat on the log")
    expect(visitor.run("train")).to_have_text("")
    expect(visitor["train-verdict"]).to_contain_text("2 lines of its own training text")
    expect(visitor.chosen("train-corpus")).to_have_text("Pasted text")


def test_pack_waits_for_its_uploads_and_refuses_a_failed_one(visit, tmp_path):
    src, tgt = write_pairs(tmp_path, sample_pairs()[:20])
    visitor = visit()
    visitor.tab("Pack", "Parallel text")
    with slow_uploads(visitor):
        visitor.upload("pack-src", src)
        visitor.upload("pack-tgt", tgt)
        visitor["pack-button"].click()
        expect(visitor["pack-status"]).to_contain_text("Waiting for the upload")
    expect(visitor["pack-result"]).to_contain_text(f"Shards of {src.name} and {tgt.name}")

    visitor.page.route("**/upload/*", lambda route: route.fulfill(json={"error": "The disk is full."}))
    visitor.upload("pack-tgt", tgt)
    expect(visitor.run("pack")).to_contain_text(f"The upload of {tgt.name} failed")


def test_extend_waits_for_an_uploaded_tokenizer(visit, tmp_path):
    small("bpe").library.save(str(tmp_path / "mine.json"))
    visitor = visit()
    visitor.tab("Adapt")
    visitor.fill("extend-number", 5)
    visitor.unfold("Upload a tokenizer", "adapt-tab")
    with slow_uploads(visitor):
        visitor.upload("extend-base-upload", tmp_path / "mine.json")
        visitor["extend-button"].click()
        expect(visitor["extend-status"]).to_contain_text("Waiting for the uploaded tokenizer")
    expect(visitor["extend-verdict"]).to_contain_text("With 5 new tokens, mine needs")


def test_each_browser_tab_has_its_own_form_and_result(visit, diary):
    first = visit()
    first.choose("train-rival", RIVAL)
    first.fill("train-size", 1000)
    expect(first.run("train")).to_have_text("")
    second = first.second_tab()
    expect(second.value("train-size")).to_have_value("8000")
    second.upload("train-corpus-upload", diary)
    second.fill("train-size", 300)
    expect(second.run("train")).to_have_text("")

    first.fill("train-text", "typed in the first")
    expect(first["train-splits"].locator(".tw-tokens").first).to_have_text("typed in the first")
    expect(first["train-splits"].locator(".tw-name")).to_have_text(["python-source-code-bpe-1000", RIVAL])
    first.take_size(2000)
    assert "--sample code --kind bpe --vocab-size 2000" in first.command("train-details")
    second.reload()
    expect(second["train-verdict"]).to_contain_text("diary-bpe-300 · trained on diary.txt")


def test_another_file_of_the_same_name_replaces_no_tokenizer(visit, tmp_path):
    visitor = visit()
    visitor.choose("train-rival", RIVAL)
    visitor.fill("train-size", 300)
    for word in ("apples", "oranges"):
        (tmp_path / word).mkdir()
        (tmp_path / word / "train.txt").write_text("\n".join(f"{count} {word} today" for count in range(200)))
        visitor.upload("train-corpus-upload", tmp_path / word / "train.txt")
        expect(visitor["train-corpus-preview"]).to_contain_text(word)
        expect(visitor.run("train")).to_have_text("")
    assert visitor.own_tokenizers() == ["train-bpe-300-2", "train-bpe-300"]


def test_switching_the_baseline_scores_the_results_own_corpus(visit, diary):
    visitor = visit()
    visitor.tab("Compare", "Corpus")
    visitor.choose_all("compare-tokenizers", ["sample-manual-bpe", RIVAL])
    visitor.upload("compare-corpus-upload", diary)
    expect(visitor.run("scores")).to_have_text("")

    visitor.choose("compare-corpus", "Sample: The Python manual")
    visitor.choose_all("compare-tokenizers", ["sample-multilingual-unigram"])
    visitor.press("scores", "scores-result", RIVAL)
    expect(visitor["scores-result"]).to_contain_text(f"The baseline is {RIVAL}")
    assert f"compare sample-manual-bpe {RIVAL} --corpus diary.txt" in visitor.command("scores-result")


def test_text_that_a_rival_trained_on_is_not_called_held_out(visit):
    visitor = visit()
    visitor.choose("train-corpus", "Sample: The Python manual")
    visitor.choose("train-rival", "sample-manual-bpe")
    visitor.choose("train-kind", "Try every kind")
    visitor.fill("train-size", 500)
    visitor.unfold("Presets")
    visitor.fill("train-holdout", 0.3)
    expect(visitor.run("train")).to_have_text("")
    expect(visitor["train-verdict"]).to_contain_text("was not held out from sample-manual-bpe")
    expect(visitor["train-verdict"]).not_to_contain_text("held-out")


def test_a_reload_during_a_job_still_ends_with_its_result(visit):
    visitor = visit()
    visitor.choose("train-kind", "Unigram")
    visitor.fill("train-size", 1500)
    with visitor.page.expect_request("**/runs/*"):
        visitor["train-button"].click()
    visitor.reload()
    expect(visitor["train-verdict"]).to_contain_text("python-source-code-unigram-1500")
    expect(visitor["train-splits"].locator(".tw-name").first).to_have_text("python-source-code-unigram-1500")


@pytest.mark.usefixtures("browser")
def test_an_open_page_works_on_after_a_restart_of_the_server(visit, diary, tmp_path):
    with PageServer(tmp_path, hosted=1) as server:
        visitor = visit(server.url)
        visitor.choose("train-rival", RIVAL)
        visitor.upload_corpus("train-corpus", diary)
        visitor.fill("train-size", 300)
    with PageServer(tmp_path, port=server.port, hosted=1):
        expect(visitor.run("train")).to_have_text("")
        expect(visitor["train-verdict"]).to_contain_text("trained on diary.txt")
        expect(visitor["train-splits"].locator(".tw-name").first).to_have_text("diary-bpe-300")

    visitor["train-button"].click()
    expect(visitor["train-status"]).to_contain_text("The server does not answer")
    visitor.page.close()
    visitor.problems[:] = [problem for problem in visitor.problems if "ERR_CONNECTION_REFUSED" not in problem]


def test_a_result_scrolls_into_view_inside_a_frame_as_tall_as_the_page(visit, server):
    visitor = visit(width=390, height=700)
    frame = f'<iframe src="{server.url}" style="width: 100%; height: 3000px; border: 0"></iframe>'
    visitor.page.set_content(frame)
    inside = visitor.page.frame_locator("iframe")
    expect(inside.locator("#train-splits .tw-name").last).to_have_text("gpt2")
    visitor.page.evaluate("scrollTo(0, 120)")
    inside.locator("#train-button").click()
    expect(inside.locator("#train-verdict .tw-download")).to_be_in_viewport()
