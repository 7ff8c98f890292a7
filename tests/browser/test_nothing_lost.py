"""Only Delete deletes, and neither a dropped connection nor another tab changes what a visitor has."""

import shlex

import pytest
from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.parallel_text import folder_bytes, sample_pairs, write_pairs
from tests.support.server import PageServer
from tests.support.training import manual

RIVAL = "sample-code-bpe"


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes.txt").write_text("\n".join(manual(30_000)))
    return tmp_path / "notes.txt"


def test_another_option_or_size_keeps_the_earlier_tokenizer_and_the_same_result_is_stored_once(visit, notes):
    visitor = visit()
    visitor.upload_corpus("train-corpus", notes)
    for size in (400, 300, 300):
        visitor.fill("train-size", size)
        expect(visitor.run("train")).to_have_text("")
    visitor.take_size(400)
    visitor.take_size(500)
    visitor.unfold("Presets")
    visitor.choose("train-splitting", "gpt4")
    expect(visitor.run("train")).to_have_text("")
    assert visitor.own_tokenizers() == [f"notes-bpe-{end}" for end in ("500-2", 500, 300, 400)]
    assert visitor.command("train-details").endswith("--out notes-bpe-500-2")

    for size in (330, 360):
        visitor.take_size(size)
    options = visitor.options("train-rival")
    assert (options[0], options[5], options[-1]) == ("notes-bpe-360", "GPT-4o and GPT-5", "notes-bpe-400")


def test_extending_with_other_terms_and_packing_another_file_of_the_same_name_keep_the_first(visit, tmp_path):
    visitor = visit()
    visitor.tab("Adapt")
    visitor.choose("extend-base", RIVAL)
    visitor["extend-sources"].get_by_label("A corpus").uncheck()
    visitor["extend-sources"].get_by_label("My terms").check()
    for term in ("warfarin", "ibuprofen"):
        visitor.fill("extend-terms", term)
        expect(visitor.run("extend")).to_have_text("")
    visitor.tab("Pack", "Parallel text")
    for start in (0, 12):
        (folder := tmp_path / str(start)).mkdir()
        for side, file in zip(("src", "tgt"), write_pairs(folder, sample_pairs()[start:][:12]), strict=True):
            visitor.upload(f"pack-{side}", file)
        expect(visitor.run("pack")).to_have_text("")
    visitor.tab("Train")
    assert [name.partition("-")[0] for name in visitor.own_tokenizers()] == ["packed"] * 4 + ["sample"] * 2


@pytest.mark.parametrize("route", ["**/runs/*", "**/events/*"])
def test_a_job_and_the_splits_resume_after_the_network_drops(visit, notes, route):
    visitor = visit()
    visitor.upload_corpus("train-corpus", notes)
    visitor.page.route(route, lambda request: request.abort())
    visitor["train-button"].click()
    expect(visitor["train-status"]).to_contain_text("The server does not answer")
    visitor.fill("train-text", "typed meanwhile")
    visitor.page.unroute(route)
    expect(visitor["train-verdict"]).to_contain_text("trained on notes.txt")
    expect(visitor["train-splits"].locator(".tw-name").first).to_contain_text("notes-bpe")
    expect(visitor["train-splits"].locator(".tw-tokens").first).to_have_text("typed meanwhile")
    visitor.problems[:] = [problem for problem in visitor.problems if "ERR_FAILED" not in problem]


@pytest.mark.usefixtures("browser")
def test_on_ones_own_machine_a_new_tab_finds_the_job_and_its_command_names_the_saved_rival(visit, notes, cli, tmp_path):
    with PageServer(tmp_path) as server:
        first = visit(server.url)
        first.upload_corpus("train-corpus", notes)
        first.choose("train-rival", RIVAL)
        first.fill("train-size", 300)
        first.page.route("**/runs/*", lambda request: None)
        with first.page.expect_request("**/runs/*"):
            first["train-button"].click()
        first.page.goto("about:blank")
        second = first.second_tab(server.url)
        expect(second["train-verdict"]).to_contain_text("notes-bpe-300")
        second.choose("train-rival", "notes-bpe-300")
        second.choose("train-corpus", "notes.txt")
        expect(second.run("train")).to_have_text("")
        words = shlex.split(second.command("train-details"))
        second.page.close()
    assert cli("train", notes, *words[3:-1], tmp_path / "again").code == 0


def test_reading_options_belong_to_the_form(visit, notes, tmp_path):
    (other := tmp_path / "other.txt").write_text("\n".join(manual(20_000, skip=50_000)))
    visitor = visit()
    for file in (notes, other):
        visitor.upload_corpus("train-corpus", file)
    visitor.choose("train-corpus", "A mix of several sources")
    visitor.choose("train-corpus-sources", "notes.txt")
    expect(visitor["train-corpus-preview"].locator("tbody tr")).to_have_count(2)
    second = visitor.second_tab()
    visitor.tab("Compare", "Corpus")
    for one, picker in ((visitor, "compare-corpus"), (second, "train-corpus")):
        one.choose(picker, "notes.txt")
        one.unfold("Reading options")
        one.fill(f"{picker}-sample_size", 7)
        expect(one[f"{picker}-preview"]).to_contain_text("7 lines")
    visitor.tab("Train")
    visitor.fill("train-size", 300)
    expect(visitor.run("train")).to_have_text("")
    assert "--sample-size" not in visitor.command("train-details")

    second.choose("train-corpus", "other.txt")
    expect(second.value("train-corpus-sample_size")).to_have_value("0")
    second.choose("train-corpus", "notes.txt")
    expect(second.value("train-corpus-sample_size")).to_have_value("7")


def test_the_command_runs_as_shown_with_ones_own_rival_and_pasted_text_in_a_mix(visit, cli, tmp_path, monkeypatch):
    visitor = visit()
    visitor.fill("train-size", 300)
    expect(visitor.run("train")).to_have_text("")
    expect(visitor["train-details"]).not_to_contain_text("Files for the command")
    visitor.choose("train-rival", *visitor.own_tokenizers())
    visitor.choose("train-corpus", "A mix of several sources")
    visitor.choose("train-corpus-sources", "Sample: The Python manual")
    visitor.choose("train-corpus-sources", "Pasted text")
    visitor.page.keyboard.insert_text("\n".join(f"día {number} de {number * 7}" for number in range(200)))
    expect(visitor.run("train")).to_have_text("")

    made = visitor.download_folder(visitor["train-verdict"].get_by_role("link", name="Download"), tmp_path)
    link = visitor["train-details"].get_by_role("link", name="Files for the command")
    monkeypatch.chdir(visitor.download_folder(link, tmp_path))
    words = shlex.split(visitor.command("train-details"))
    assert cli(*words[1:]).code == 0
    assert folder_bytes(tmp_path / "command-files" / words[-1]) == folder_bytes(made)
    assert len(tl.load(made)) == 300


def test_deleting_ones_work_empties_every_open_tab(visit):
    first = visit()
    second = first.second_tab()
    second.choose("train-corpus", "Pasted text")
    second.page.keyboard.insert_text("my secret diary\nof secret things")
    expect(second.run("train")).to_have_text("")
    first.page.get_by_role("button", name="Delete my work").click()
    with second.page.expect_navigation():
        first.page.get_by_role("button", name="Delete it").click()
    expect(second["train-verdict"]).to_contain_text("Press Train")
    expect(second.chosen("train-corpus")).to_have_text("Sample: Python source code")
    assert "secret" not in second.page.evaluate("document.body.innerText + JSON.stringify(sessionStorage)")
