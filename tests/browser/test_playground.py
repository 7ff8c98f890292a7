import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

import tokenizer_lib as tl
from tests.support.needs import BERT, GPT2, ROBERTA, ROOT, T5, XLMR, pretrained
from tests.support.runtimes import in_newer_python
from tests.support.small import foreign_sentencepiece
from tokenizer_lib.export.gguf.vocabulary import vocabulary_file

SHIPPED = ROOT / "trained_tokenizers" / "sample-code-bpe"


@pytest.fixture
def visitor(visit):
    pretrained(GPT2), pretrained(BERT)
    visitor = visit()
    visitor.tab("Compare")
    expect(visitor["compare-splits"].locator(".tw-row")).to_have_count(3)
    return visitor


def rows(visitor):
    return visitor["compare-splits"].locator(".tw-tokens")


def test_six_tokenizers_follow_the_typing_and_each_shows_all_of_the_text(visitor):
    repos = [GPT2, BERT, ROBERTA, XLMR, T5]
    visitor.choose_all("compare-tokenizers", [*repos, SHIPPED.name])
    visitor.fill("compare-text", "")
    visitor["compare-text"].locator("textarea").press_sequentially(text := "a 🦩 語  naïve", delay=20)

    expect(rows(visitor)).to_have_text([text] * 6)
    assert rows(visitor).all_text_contents() == [text] * 6
    for row, tokenizer in enumerate([*map(pretrained, repos), tl.load(SHIPPED)]):
        assert visitor.shown_ids("compare-splits", row) == tokenizer.encode(text, add_special_tokens=False)


def test_pointer_and_keys_show_a_token_and_light_the_same_characters_in_every_row(visitor):
    visitor.choose_all("compare-tokenizers", [GPT2, BERT])
    visitor.fill("compare-text", "take ibuprofen")
    expect(rows(visitor)).to_have_text(["take ibuprofen"] * 2)
    tip = visitor.page.locator(".tw-tip")

    rows(visitor).first.locator(".tw-t").first.hover()
    expect(tip.locator("td")).to_have_text([str(pretrained(GPT2).token_to_id("take")), "take", "74 61 6b 65"])
    expect(rows(visitor).last.locator(".tw-lit")).to_have_text(["take"])

    visitor.page.mouse.move(0, 0)
    rows(visitor).first.focus()
    visitor.page.keyboard.press("End")
    expect(tip).to_contain_text("fen")
    visitor.page.keyboard.press("ArrowLeft")
    expect(rows(visitor).last.locator(".tw-lit")).to_have_text(["ro"])


def test_special_token_text_is_marked_and_a_switch_spells_it_out(visitor):
    visitor.choose_all("compare-tokenizers", [GPT2])
    visitor.fill("compare-text", "a<|endoftext|>b")
    expect(rows(visitor).locator(".tw-special")).to_have_text(["<|endoftext|>"])

    visitor["compare-as-text"].locator("input").check()
    expect(rows(visitor).locator(".tw-special")).to_have_count(0)
    assert 50256 not in visitor.shown_ids("compare-splits")


def test_a_link_wins_over_an_old_job_and_a_reload_keeps_what_was_chosen_since(visitor, visit):
    visitor.choose_all("compare-tokenizers", [BERT, GPT2])
    visitor.fill("compare-text", text := "50% & #1 café?<|endoftext|>")
    visitor["compare-as-text"].locator("input").check()
    expect(rows(visitor)).to_have_text([text] * 2)
    visitor.page.get_by_role("button", name="Link to this").click()

    colleague = visit()
    names = colleague["compare-splits"].locator(".tw-name")
    colleague.tab("Compare", "Corpus")
    colleague.choose_all("compare-tokenizers", [SHIPPED.name])
    expect(colleague.run("scores")).to_have_text("")
    colleague.open(visitor["compare-link"].locator("code").inner_text())
    expect(rows(colleague)).to_have_text([text] * 2)
    expect(names).to_have_text(["bert-base-uncased", "gpt2"])
    expect(colleague["compare-as-text"].locator("input")).to_be_checked()

    colleague.choose_all("compare-tokenizers", [GPT2])
    colleague.fill("compare-text", "my own text")
    expect(rows(colleague)).to_have_text(["my own text"])
    colleague.reload()
    expect(rows(colleague)).to_have_text(["my own text"])
    expect(names).to_have_text(["gpt2"])


def test_ids_are_shown_in_line_and_copied(visitor):
    visitor.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visitor.choose_all("compare-tokenizers", [GPT2])
    visitor.fill("compare-text", "Hello 🦩")
    expect(rows(visitor)).to_have_text(["Hello 🦩"])
    view, ids = visitor["compare-splits"], pretrained(GPT2).encode("Hello 🦩")

    view.get_by_role("button", name="Show ids").click()
    drawn = (
        rows(visitor).locator(".tw-t").evaluate_all("all => all.map(one => getComputedStyle(one, ':before').content)")
    )
    assert " ".join(drawn).replace('"', "").split() == list(map(str, ids))
    view.get_by_role("button", name="Copy ids").click()
    expect(view).to_contain_text("Copied")
    assert visitor.page.evaluate("navigator.clipboard.readText()") == str(ids)


def test_an_uploaded_tokenizer_joins_the_view_and_a_wrong_file_is_named(visitor, tmp_path):
    (mine := tmp_path / "mine.json").write_bytes((SHIPPED / "tokenizer.json").read_bytes())
    (wrong := tmp_path / "wrong.json").write_text('{"hello": 1}')
    visitor.unfold("Upload a tokenizer", within="compare-tab")

    visitor.upload("compare-tokenizers-upload", wrong)
    expect(visitor["compare-tokenizers-upload-status"]).to_contain_text("Cannot open wrong.json")
    visitor.upload("compare-tokenizers-upload", mine)
    expect(visitor["compare-splits"].locator(".tw-name").last).to_have_text("mine")


def test_a_model_with_its_vocab_and_a_second_tokenizer_each_open_under_their_own_name(visitor, tmp_path):
    model = foreign_sentencepiece(tmp_path).rename(tmp_path / "notes.model")
    (vocab := tmp_path / "notes.vocab").write_text("<unk>\t0\n<s>\t0\n</s>\t0\n")
    (other := tmp_path / "other.json").write_bytes((SHIPPED / "tokenizer.json").read_bytes())
    visitor.choose_all("compare-tokenizers", [])
    visitor.fill("compare-text", text := "the object")
    visitor.unfold("Upload a tokenizer", within="compare-tab")
    visitor.upload("compare-tokenizers-upload", model, vocab, other)

    expect(visitor["compare-splits"].locator(".tw-name")).to_have_text(["notes", "other"])
    expect(visitor["compare-tokenizers-upload-status"]).to_contain_text(
        "notes: A SentencePiece model holds no template"
    )
    for row, file in enumerate((model, other)):
        assert visitor.shown_ids("compare-splits", row) == tl.load(file).encode(text, add_special_tokens=False)


def test_a_gguf_model_of_any_size_and_a_file_of_tokenizers_one_open_with_their_ids(visitor, tmp_path):
    tokenizer = tl.load(SHIPPED)
    with (model := tmp_path / "model.gguf").open("wb") as file:
        file.write(vocabulary_file(tl.load("sample-manual-bpe")))
        file.truncate(300_000_000)
    in_newer_python(
        "Tokenizer.from_file(sys.argv[1]).save(sys.argv[2])", SHIPPED / "tokenizer.json", tmp_path / "two.json"
    )
    visitor.choose_all("compare-tokenizers", [])
    visitor.fill("compare-text", text := "the object 123")
    visitor.unfold("Upload a tokenizer", within="compare-tab")
    visitor.upload("compare-tokenizers-upload", model, tmp_path / "two.json")
    expect(visitor["compare-splits"].locator(".tw-name")).to_have_text(["model", "two"])
    for row, source in enumerate((tl.load("sample-manual-bpe"), tokenizer)):
        assert visitor.shown_ids("compare-splits", row) == source.encode(text)


def test_the_short_list_leads_with_todays_tokenizers_and_marks_the_gated(visit):
    options = visit().options("train-rival")
    assert options[0] == "GPT-4o and GPT-5"
    assert "Llama 3 (gated: sign in)" in options


def test_programs_can_split_and_compare(server):
    gpt2 = pretrained(GPT2)
    client = Client(server.url, verbose=False)
    endpoints = client.view_api(return_format="dict")["named_endpoints"]
    assert set(endpoints) == {"/split", "/compare"}
    assert [one["python_type"]["type"] for one in endpoints["/split"]["parameters"]] == ["str", "list[str]", "bool"]

    (row,) = client.predict("Hello 🦩", [GPT2], api_name="/split")
    assert row["ids"] == gpt2.encode("Hello 🦩")
    assert [segment["text"] for segment in row["segments"]] == ["Hello", " 🦩"]

    scores = client.predict(["One text.", "Another one."], [SHIPPED.name, GPT2], api_name="/compare")
    assert {score["tokenizer"]: score["tokens"] for score in scores}["gpt2"] == 6

    with pytest.raises(AppError, match="this page takes 100,000"):
        client.predict("a" * 100_001, [GPT2], api_name="/split")
    with pytest.raises(AppError, match="not a Hub id"):
        client.predict("a", [str(SHIPPED)], api_name="/split")
    client.close()
